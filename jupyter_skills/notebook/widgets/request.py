"""The card on which a person approves or rejects a request."""

from collections.abc import Callable

import ipywidgets

from jupyter_skills.changes.change import Change
from jupyter_skills.commands.changes import ChangeFacts
from jupyter_skills.commands.result import Message, render
from jupyter_skills.errors import SkillError
from jupyter_skills.notebook.sidebar.protocol import REQUEST_KEY, RequestMark
from jupyter_skills.notebook.widgets.live import html_view, show
from jupyter_skills.workspace import Workspace


class RequestCard:
    """Follows one request until it is settled, here or anywhere else."""

    def __init__(self, workspace: Workspace, request: Change) -> None:
        self._workspace = workspace
        self._id = request.id
        self._body = html_view()
        self._error = html_view()
        self._reason = ipywidgets.Text(placeholder="Why you reject it (optional)")
        approve = ipywidgets.Button(description="Approve", button_style="primary")
        reject = ipywidgets.Button(description="Reject")
        approve.on_click(lambda _: self._settle(lambda: workspace.approve(self._id)))
        reject.on_click(lambda _: self._settle(self._reject))
        self._controls = ipywidgets.HBox([approve, reject, self._reason])
        layout = {"border": "1px solid var(--jp-border-color1, gray)", "padding": "8px"}
        self.widget = ipywidgets.VBox([self._body, self._controls, self._error], layout=layout)
        self._unsubscribe = workspace.subscribe(self._follow, elsewhere=True)
        self._draw(request)

    def _reject(self) -> Change:
        return self._workspace.reject(self._id, self._reason.value or None)

    def _settle(self, action: Callable[[], Change]) -> None:
        try:
            action()
        except SkillError as error:
            self._error.value = Message(str(error)).html()
            self._follow()

    def _follow(self) -> None:
        try:
            request = self._workspace.requests.get(self._id)
        except SkillError as error:
            self._error.value = Message(str(error)).html()
        else:
            if request.status != "pending":
                self._draw(request)

    def _draw(self, request: Change) -> None:
        self._body.value = render("request.html", change=ChangeFacts.of(request), static=False)
        if request.status != "pending":
            # They keep their room, so that a second click cannot land on the card below.
            self._controls.layout.visibility = "hidden"
            self._error.value = ""
            self._unsubscribe()


def show_request(workspace: Workspace, request: Change) -> None:
    """Display the card of a request in the cell."""
    facts = ChangeFacts.of(request)
    html = render("request.html", change=facts, static=True)
    mark = RequestMark(id=request.id, status=request.status)
    show(RequestCard(workspace, request).widget, html, facts.text(), **{REQUEST_KEY: mark})
