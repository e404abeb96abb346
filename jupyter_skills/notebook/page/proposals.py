"""What a page has shown and a person has yet to confirm."""

import secrets
from dataclasses import dataclass, replace

from jupyter_skills.commands.changes import Changes
from jupyter_skills.commands.installed import Installation
from jupyter_skills.commands.proposal import Proposal
from jupyter_skills.commands.result import Message, Result
from jupyter_skills.commands.verbs.trust import Reviewed
from jupyter_skills.errors import ConflictError
from jupyter_skills.notebook.page.cards import Card

MAX_OPEN = 8


@dataclass(frozen=True)
class ProposalView:
    """What an action would do."""

    id: str | None
    """None if there is nothing to do."""
    card: Card
    loss: str | None
    """Says what work it would overwrite."""


@dataclass(frozen=True)
class Outcome:
    """What a confirmed action did."""

    card: Card
    next: str | None
    """The id of a proposal that follows from it, such as to keep a tuned description."""
    undo: str | None
    """The id of its change, if it made exactly one."""
    skills: list[str]
    """The paths of the skills that an install or an update changed."""
    unreviewed: list[str]
    """Those of them with which code came."""


@dataclass(frozen=True)
class _Shown:
    proposal: Proposal
    loss: str | None
    keep_for: str | None


class OpenProposals:
    """Each is carried out at most once, and overwrites only what its view warned of."""

    def __init__(self) -> None:
        self._open: dict[str, _Shown] = {}
        self._kept: dict[str, tuple[Outcome, Proposal | None]] = {}

    def show(
        self, proposal: Proposal, template: str | None = None, *, keep_for: str | None = None
    ) -> ProposalView:
        """Preview a proposal. With `keep_for`, its outcome is kept for the skill at that path."""
        proposal.gives_commands = False
        loss, card = proposal.loss, Card.of(proposal.preview(), template)
        if not proposal.is_needed:
            return ProposalView(None, card, loss)
        if len(self._open) >= MAX_OPEN:
            self.dismiss(next(iter(self._open)))
        id = secrets.token_hex(8)
        self._open[id] = _Shown(proposal, loss, keep_for)
        return ProposalView(id, card, loss)

    def confirm(self, id: str) -> Outcome:
        for path, (kept, following) in self._kept.items():
            if following and kept.next == id:
                outcome = _outcome(following.carry_out())  # if this fails, the result stays
                self.discard(path)
                return outcome
        if id not in self._open:
            raise ConflictError("This is no longer open, so nothing was done. Start it again.")
        shown = self._open.pop(id)
        result = shown.proposal.carry_out(force=shown.loss is not None)
        if not shown.keep_for:
            return _outcome(result)
        following = shown.proposal.following(result)
        outcome = _outcome(result, secrets.token_hex(8) if following else None)
        self._kept[shown.keep_for] = outcome, following
        return outcome

    def dismiss(self, id: str) -> None:
        self._open.pop(id, None)

    def kept(self, path: str) -> Outcome | None:
        """The outcome that was paid for, until it is saved, discarded or replaced by the next."""
        return self._kept[path][0] if path in self._kept else None

    def discard(self, path: str) -> None:
        self._kept.pop(path, None)


def _outcome(result: Result, next: str | None = None) -> Outcome:
    changes = _change_ids(result)
    undo = changes[0] if len(changes) == 1 else None
    skills = result.shown if isinstance(result, Installation) else []
    paths, unreviewed = [s.path for s in skills], [s.path for s in skills if s.scripts]
    return Outcome(Card.of(_without_diff(result)), next, undo, paths, unreviewed)


def _change_ids(result: Result) -> list[str]:
    if isinstance(result, Installation):
        return result.changes
    if isinstance(result, Changes):
        changes = result.changes
    else:
        changes = [change] if (change := getattr(result, "change", None)) else []
    return [each.id for each in changes if each.status == "applied" and each.action != "trust"]


def _without_diff(result: Result) -> Result:
    """The person has just read it in the preview."""
    if isinstance(result, Installation):
        return replace(result, diff="")
    return Message(result.message) if isinstance(result, Changes | Reviewed) else result
