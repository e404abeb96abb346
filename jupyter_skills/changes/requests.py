"""Changes that wait for a person, and their settling."""

from dataclasses import replace
from datetime import UTC, datetime

from jupyter_skills.changes.change import Change, ChangeList, Status
from jupyter_skills.changes.code import is_code
from jupyter_skills.changes.diffs import compare
from jupyter_skills.changes.gate import ChangePlan, Gate
from jupyter_skills.changes.history import gather
from jupyter_skills.changes.ledger import Ledger
from jupyter_skills.errors import (
    ConflictError,
    DeniedError,
    NotFoundError,
    UnavailableError,
    did_you_mean,
)
from jupyter_skills.sources.source import Edit, Source


class Requests:
    """A request lives in its source's database, so it is settled in the transaction that writes."""

    def __init__(self, gate: Gate) -> None:
        self._gate = gate

    def pending(self) -> ChangeList:
        """The open requests, oldest first."""
        found = gather(self._gate.mounts.all, lambda source: Ledger(source).pending())
        found.sort(key=lambda request: request.at)
        return found

    def get(self, id: str) -> Change:
        """Return a request or any other change, as it stands now."""
        return self.locate(id)[1]

    def locate(self, id: str) -> tuple[Source, Change]:
        """Return a change with its source."""
        for source in self._gate.mounts.all:
            if found := gather([source], lambda source: filter(None, [Ledger(source).get(id)])):
                return source, found[0]
        pending = self.pending()
        causes = "".join(f"\n{problem.message}" for problem in pending.problems)
        if any(problem.severity == "error" for problem in pending.problems):
            raise UnavailableError(f"No source that can be read has the change {id!r}.{causes}")
        hint = did_you_mean(id, [request.id for request in pending])
        hint = hint or " `%skills pending` and `%skills history` list them."
        raise NotFoundError(f"There is no request or change {id!r}.{hint}{causes}")

    def approve(self, id: str) -> Change:
        """Apply a request. If its file has changed or a rule now denies it, it ends as refused."""
        source, request = self.locate(id)

        def plan() -> ChangePlan:
            edits = list(_open(source, id).edits())
            _check_unchanged(source, request, edits)
            if request.actor.kind != "agent":
                return ChangePlan(edits)
            cut = compare(edits, source.path).incomplete  # the approver was not shown all of these
            code = [edit for edit in edits if edit.after and is_code(edit.name, edit.after)]
            whole = [edit.name for edit in code if edit.name not in cut and edit.before is None]
            return ChangePlan(
                edits, {edit.name: "agent" for edit in code if edit.name in cut}, whole
            )

        user = self._gate.person.name
        change = replace(request, status="applied", settled_by=user, at=datetime.now(UTC))
        try:
            return self._gate.commit(source, change, plan, approved=True)
        except (ConflictError, DeniedError) as error:
            self._end(source, id, "refused", str(error))  # raises if it was settled already
            raise type(error)(f"The request {id} is refused. {error}") from None

    def reject(self, id: str, message: str | None = None) -> Change:
        """End a request with nothing written. An agent that asked is given `message`."""
        return self._end(self.locate(id)[0], id, "rejected", message)

    def _end(self, source: Source, id: str, status: Status, message: str | None) -> Change:
        with source.transaction():
            request = _open(source, id)
            ended = Ledger(source).settle(request, status, self._gate.person.name, message)
        self._gate.notify()
        return ended


def _open(source: Source, id: str) -> Change:
    request = Ledger(source).get(id)
    if request is None or request.status != "pending":
        outcome = f"{request.status} by {request.settled_by or request.actor}" if request else ""
        raise ConflictError(f"The request {id} is already {outcome or 'settled'}.") from None
    return request


def _check_unchanged(source: Source, request: Change, edits: list[Edit]) -> None:
    name = request.path[len(source.path) + 1 :]
    if request.action == "delete":
        now = {name: file.data for name, file in source.contents(name).items()}
    else:
        now = {edit.name: file.data for edit in edits if (file := source.current(edit.name))}
    if now != {edit.name: edit.before.data for edit in edits if edit.before}:
        raise ConflictError(f"{request.path} has changed since the request was made. Ask again.")
