"""Looking back over changes, and undoing one."""

from contextlib import suppress

from jupyter_skills.changes.change import Change
from jupyter_skills.changes.gate import Gate, touched
from jupyter_skills.changes.ledger import Ledger, Marks
from jupyter_skills.changes.requests import Requests
from jupyter_skills.errors import NotFoundError, SkillError, UnavailableError
from jupyter_skills.skill.files import File
from jupyter_skills.sources.paths import within
from jupyter_skills.sources.source import Edit, Source


class History:
    """The settled changes of all sources."""

    def __init__(self, gate: Gate, requests: Requests) -> None:
        self._gate = gate
        self._requests = requests

    def changes(self, about: str | None = None, limit: int | None = None) -> list[Change]:
        """Newest first. `about` is a virtual path, or the name of a skill's folder."""
        changes: list[Change] = []
        if about and "/" in about:
            source, name = self._gate.mounts.resolve(about)
            ids = {id for id, edited in Ledger(source).edited_names() if within(edited, name)}
            changes = [change for change in Ledger(source).history() if change.id in ids]
        else:
            for source in self._gate.mounts.all:
                with suppress(UnavailableError):
                    changes += _in_folder(source, about) if about else Ledger(source).history(limit)
            changes.sort(key=lambda change: change.at, reverse=True)
        return changes[:limit]

    def restore(self, which: str) -> Change:
        """Put back what a change replaced. `which` is its id, or what it was the last change to."""
        source, undone = self._choose(which)
        if undone.status != "applied":
            raise SkillError(f"The change {undone.id} is {undone.status}, so it replaced nothing.")
        name = undone.path[len(source.path) + 1 :]
        # A publish ignores the rules, and so must its undoing, and the undoing of that.
        is_exempt = undone.action in ("publish", "unpublish")
        change = self._gate.draft(source, name, "unpublish" if is_exempt else "restore")
        with self._gate.transaction(source):
            old = Ledger(source).edits(undone.id)
            edits = [Edit(edit.name, _now(source, edit), edit.before) for edit in old]
            decision = (
                None if is_exempt else self._gate.permit(change.path, *touched(source, edits))
            )
            change = self._gate.submit(source, change, edits, decision, approved=True)
            for edit in old:
                if edit.was_marked:
                    Marks(source).add(source.key(edit.name), None)
            return change

    def _choose(self, which: str) -> tuple[Source, Change]:
        applied = [change for change in self.changes(which) if change.status == "applied"]
        if not applied and "/" in which:
            raise NotFoundError("The history holds no change to this.", path=which)
        return self._requests.locate(applied[0].id if applied else which)


def _in_folder(source: Source, folder: str) -> list[Change]:
    ids = {id for id, name in Ledger(source).edited_names() if folder in name.split("/")[:-1]}
    return [change for change in Ledger(source).history() if change.id in ids]


def _now(source: Source, edit: Edit) -> File | None:
    if any(file and file.link for file in (edit.before, edit.after)):
        return source.contents(edit.name).get(edit.name)
    return source.current(edit.name)
