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


class OpenProposals:
    """Each is carried out at most once, and overwrites only what its view warned of."""

    def __init__(self) -> None:
        self._open: dict[str, tuple[Proposal, str | None]] = {}

    def show(self, proposal: Proposal, template: str | None = None) -> ProposalView:
        loss, card = proposal.loss, Card.of(proposal.preview(), template)
        return ProposalView(self._add(proposal, loss) if proposal.is_needed else None, card, loss)

    def confirm(self, id: str) -> Outcome:
        if id not in self._open:
            raise ConflictError("This is no longer open, so nothing was done. Start it again.")
        proposal, loss = self._open.pop(id)
        result = proposal.carry_out(force=loss is not None)
        following = proposal.following(result)
        next_id = self._add(following, None) if following else None
        return Outcome(Card.of(_without_diff(result)), next_id)

    def dismiss(self, id: str) -> None:
        self._open.pop(id, None)

    def _add(self, proposal: Proposal, loss: str | None) -> str:
        if len(self._open) >= MAX_OPEN:
            self.dismiss(next(iter(self._open)))
        id = secrets.token_hex(8)
        self._open[id] = proposal, loss
        return id


def _without_diff(result: Result) -> Result:
    """The person has just read it in the preview."""
    if isinstance(result, Installation):
        return replace(result, diff="")
    return Message(result.message) if isinstance(result, Changes | Reviewed) else result
