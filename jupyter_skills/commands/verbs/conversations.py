"""List your conversations with the agent, or delete finished ones."""

from argparse import ArgumentParser, Namespace
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING

from jupyter_skills.agent.reporting.narration import clip
from jupyter_skills.commands.parser import UsageError
from jupyter_skills.commands.result import Result
from jupyter_skills.workspace import Workspace

if TYPE_CHECKING:
    from jupyter_skills.agent.running.conversations import Conversation


@dataclass(frozen=True)
class ConversationFacts:
    id: str
    status: str
    updated: str
    prompt: str

    @classmethod
    def of(cls, conversation: "Conversation") -> "ConversationFacts":
        updated = conversation.updated.isoformat(timespec="seconds")
        return cls(conversation.id, conversation.status, updated, conversation.prompt)

    @property
    def when(self) -> str:
        return f"{datetime.fromisoformat(self.updated).astimezone():%Y-%m-%d %H:%M}"

    @property
    def topic(self) -> str:
        return clip(" ".join(self.prompt.split()), 60)


@dataclass(repr=False)
class ConversationList(Result):
    template = "conversations.html"
    message: str
    conversations: list[ConversationFacts]
    deleted: list[ConversationFacts]

    def text(self) -> str:
        lines = (f"{c.id}  {c.when}  {c.status:10}  {c.topic}" for c in self.conversations)
        return "\n".join([self.message, *lines])


def configure(parser: ArgumentParser) -> None:
    action = parser.add_mutually_exclusive_group()
    action.add_argument(
        "--prune", type=float, metavar="DAYS", help="delete the finished ones that are this old"
    )
    action.add_argument("--delete", metavar="ID", help="delete one, whatever its status")
    action.add_argument("--claim", metavar="ID", help="take over one that has no owner")


def run(workspace: Workspace, args: Namespace) -> ConversationList:
    conversations, deleted, message = workspace.agents.conversations, [], ""
    if args.prune is not None:
        if not args.prune >= 0:
            raise UsageError("--prune takes a number of days, from 0 up.")
        deleted = conversations.prune(args.prune)
    elif args.delete:
        deleted = [conversations.delete(args.delete)]
    elif args.claim:
        conversations.claim(args.claim)
    if args.prune is not None or args.delete:
        message = f"Deleted {_count(len(deleted))}. "
    kept = conversations.all()
    message += f"{workspace.user} has {_count(len(kept))}."
    return ConversationList(
        message, [*map(ConversationFacts.of, kept)], [*map(ConversationFacts.of, deleted)]
    )


def _count(number: int) -> str:
    return f"{number or 'no'} conversation{'s' * (number != 1)}"
