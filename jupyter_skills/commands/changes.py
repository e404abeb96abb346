"""How changes and requests are shown, for every verb that makes or lists them."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from jupyter_skills.changes.change import Change
from jupyter_skills.commands.result import Result

MAX_DIFF_CHARACTERS = 200_000


@dataclass(frozen=True)
class ChangeFacts:
    """A change as plain data."""

    id: str
    source: str
    path: str
    action: str
    status: str
    actor: str
    actor_kind: str
    at: str
    rule: str | None
    settled_by: str | None
    message: str | None
    diff: str

    @classmethod
    def of(cls, change: Change, *, diff: bool = True) -> "ChangeFacts":
        text = change.diff() if diff else ""
        if len(text) > MAX_DIFF_CHARACTERS:
            more = len(text) - MAX_DIFF_CHARACTERS
            text = f"{text[:MAX_DIFF_CHARACTERS]}\n@@ {more:,} more characters are not shown @@\n"
        return cls(
            id=change.id,
            source=change.source,
            path=change.path,
            action=change.action,
            status=change.status,
            actor=change.actor.name,
            actor_kind=change.actor.kind,
            at=change.at.isoformat(timespec="seconds"),
            rule=change.rule,
            settled_by=change.settled_by,
            message=change.message,
            diff=text,
        )

    @property
    def who(self) -> str:
        return f"agent {self.actor}" if self.actor_kind == "agent" else self.actor

    @property
    def when(self) -> str:
        return f"{datetime.fromisoformat(self.at).astimezone():%Y-%m-%d %H:%M}"

    @property
    def outcome(self) -> str:
        if self.status == "pending":
            return f"waits for approval under {self.rule}"
        word = "approved" if self.status == "applied" and self.settled_by else self.status
        by = f" by {self.settled_by}" if self.settled_by else ""
        return word + by + (f": {self.message}" if self.message else "")

    def text(self) -> str:
        head = f"{self.id}  {self.when}  {self.who}: {self.action} {self.path} ({self.outcome})"
        return f"{head}\n{self.diff}".rstrip("\n")


@dataclass(repr=False)
class Changes(Result):
    """A sentence, and the changes that it is about."""

    template = "changes.html"
    message: str
    changes: list[ChangeFacts]

    @classmethod
    def of(cls, message: str, changes: Iterable[Change], *, diff: bool = True) -> "Changes":
        return cls(message, [ChangeFacts.of(change, diff=diff) for change in changes])

    def text(self) -> str:
        return "\n\n".join([self.message, *(change.text() for change in self.changes)])


@dataclass(repr=False)
class Preview(Result):
    """What a verb would do, were it not for `--dry-run`."""

    template = "preview.html"
    message: str
    diff: str

    def text(self) -> str:
        return f"{self.message}\n\n{self.diff}".rstrip("\n")
