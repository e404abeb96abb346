"""Changes that wait for a person, and their settling."""

from contextlib import suppress

from jupyter_skills.changes.change import Change
from jupyter_skills.changes.gate import Gate, apply, touched
from jupyter_skills.changes.ledger import Ledger, Marks
from jupyter_skills.errors import (
    ConflictError,
    DeniedError,
    NotFoundError,
    SkillError,
    UnavailableError,
    did_you_mean,
)
from jupyter_skills.sources.source import Edit, Source


class Requests:
    """A request lives in its source's database, so it is settled in the transaction that writes."""

    def __init__(self, gate: Gate) -> None:
        self._gate = gate

    def pending(self) -> list[Change]:
        """The open requests of every source that can be reached, oldest first."""
        requests = []
        for source in self._gate.mounts.all:
            with suppress(UnavailableError):
                requests += Ledger(source).pending()
        return sorted({r.id: r for r in requests}.values(), key=lambda request: request.at)

    def get(self, id: str) -> Change:
        """Return a request or any other change, as it stands now."""
        return self.locate(id)[1]

    def locate(self, id: str) -> tuple[Source, Change]:
        down = None
        for source in self._gate.mounts.all:
            try:
                if change := Ledger(source).get(id):
                    return source, change
            except UnavailableError as error:
                down = error
        hint = did_you_mean(id, [request.id for request in self.pending()])
        hint = hint or " `%skills pending` and `%skills history` list them."
        raise down or NotFoundError(f"There is no request or change {id!r}.{hint}")

    def approve(self, id: str) -> Change:
        """Apply a request. If its file has changed or a rule now denies it, it ends as refused."""
        source, _ = self.locate(id)
        user = self._gate.person.name
        with self._gate.transaction(source):
            request = self._open(source, id)
            edits = Ledger(source).edits(id)
            try:
                self._gate.permit(request.path, *touched(source, edits))
                _check_unchanged(source, request, edits)
            except (ConflictError, DeniedError) as error:
                refusal: SkillError = type(error)(f"The request {id} is refused. {error}")
                Ledger(source).settle(request, "refused", user, str(error))
            else:
                # Marks stay as they are: the approver saw this change, and not those before it.
                marked = Marks(source).keys()
                Ledger(source).note_marked(
                    id, [e.name for e in edits if source.key(e.name) in marked]
                )
                apply(source, request, edits)
                return Ledger(source).settle(request, "applied", user, None)
        raise refusal

    def reject(self, id: str, message: str | None = None) -> Change:
        """End a request with nothing written. An agent that asked is given `message`."""
        source, _ = self.locate(id)
        with self._gate.transaction(source):
            request = self._open(source, id)
            return Ledger(source).settle(request, "rejected", self._gate.person.name, message)

    def _open(self, source: Source, id: str) -> Change:
        request = Ledger(source).get(id)
        if request is None or request.status != "pending":
            outcome = (
                f"{request.status} by {request.settled_by or request.actor}" if request else ""
            )
            raise ConflictError(f"The request {id} is already {outcome or 'settled'}.")
        return request


def _check_unchanged(source: Source, request: Change, edits: list[Edit]) -> None:
    name = request.path[len(source.path) + 1 :]
    if request.action == "delete":
        now = {name: file.data for name, file in source.contents(name).items()}
    else:
        now = {name: file.data} if (file := source.current(name)) else {}
    if now != {edit.name: edit.before.data for edit in edits if edit.before}:
        raise ConflictError(f"{request.path} has changed since the request was made. Ask again.")
