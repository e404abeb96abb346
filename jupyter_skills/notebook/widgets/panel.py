"""The sidebar's facts as ipywidgets."""

from collections.abc import Callable
from typing import Any

import ipywidgets

from jupyter_skills.commands import verbs
from jupyter_skills.commands.parser import VerbParser
from jupyter_skills.commands.result import Message
from jupyter_skills.errors import SkillError
from jupyter_skills.notebook.widgets.live import html_view, show
from jupyter_skills.notebook.widgets.request import RequestCard
from jupyter_skills.workspace import Workspace

_TABS = ("Skills", "Context", "Permissions", "Requests", "Agents", "History")


class Panel:
    """A tab for each verb. Only the open one is drawn, and again after a change in this kernel."""

    def __init__(self, workspace: Workspace, load: Callable[[str], str | None]) -> None:
        self._workspace = workspace
        self._parser = VerbParser("%skills", verbs)
        self._views = {title: html_view() for title in _TABS}
        self._cards: dict[str, RequestCard] = {}
        self._requests = ipywidgets.VBox()
        self._notice = html_view()
        self._skill = ipywidgets.Dropdown(description="Skill")
        self._operation = ipywidgets.Dropdown(options=["write", "read"], layout={"width": "auto"})
        self._path = ipywidgets.Text(placeholder="/skills/shared/name/SKILL.md")
        self._answer = html_view()
        for control in (self._operation, self._path):
            control.observe(self._decide, "value")
        loading = [
            self._skill,
            self._button("Load", lambda: load(self._skill.value or "")),
            self._button("Unload", lambda: workspace.unload(self._skill.value or "")),
        ]
        below = {
            "Skills": [ipywidgets.HBox(loading)],
            "Permissions": [ipywidgets.HBox([self._operation, self._path]), self._answer],
            "Requests": [self._requests],
        }
        pages = [ipywidgets.VBox([self._views[title], *below.get(title, [])]) for title in _TABS]
        self._tabs = ipywidgets.Tab(pages, titles=_TABS)
        self._tabs.observe(lambda _: self._draw(), "selected_index")
        refresh = self._button("Refresh", self._draw)
        self._widget = ipywidgets.VBox([self._tabs, ipywidgets.HBox([refresh, self._notice])])
        workspace.subscribe(self._draw)

    def show(self) -> None:
        self._draw()
        show(self._widget, self._views["Skills"].value, "The panel needs a front end with widgets.")

    def _draw(self) -> None:
        title = _TABS[self._tabs.selected_index or 0]
        try:
            self._views[title].value = self._page(title)
        except SkillError as error:
            self._views[title].value = Message(str(error)).html()

    def _page(self, title: str) -> str:
        if title == "Requests":
            return self._draw_requests()
        if title == "Skills" and (names := tuple(self._workspace.skills)) != self._skill.options:
            self._skill.options = names
            self._skill.index = 0 if names else None
        return self._run({"Skills": "list", "Permissions": "can"}.get(title, title.lower()))

    def _draw_requests(self) -> str:
        requests = self._workspace.pending
        self._cards = {
            request.id: self._cards.get(request.id) or RequestCard(self._workspace, request)
            for request in requests
        }
        self._requests.children = [card.widget for card in self._cards.values()]
        gaps = {gap.path: gap for gap in [*self._workspace.gaps, *requests.problems]}
        result = Message("" if requests or gaps else "No request is open.")
        result.note_gaps(gaps.values(), of_all=True)
        return result._repr_html_()

    def _decide(self, change: object) -> None:
        try:
            path = self._path.value
            self._answer.value = self._run("can", self._operation.value, "--", path) if path else ""
        except SkillError as error:
            self._answer.value = Message(str(error)).html()

    def _run(self, *words: str) -> str:
        args = self._parser.parse_verb(list(words))
        return str(args.run(self._workspace, args)._repr_html_())

    def _button(self, label: str, action: Callable[[], str | None]) -> Any:
        def click(button: object) -> None:
            try:
                note = action()
                self._notice.value = Message(note).html() if note else ""
            except SkillError as error:
                self._notice.value = Message(str(error)).html()

        button = ipywidgets.Button(description=label)
        button.on_click(click)
        return button
