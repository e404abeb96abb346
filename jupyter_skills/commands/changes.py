"""How changes and requests are shown, for every verb that makes or lists them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from jupyter_skills.changes.change import Change, ChangeList
from jupyter_skills.changes.diffs import MAX_DIFF_CHARACTERS
from jupyter_skills.commands.result import Result
from jupyter_skills.errors import Problem
from jupyter_skills.text import visible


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
    user: str | None
    """The person who asked, or whose agent did."""
    who: str
    """The actor in words, as in "ada's agent main"."""
    act: str | None
    at: str
    rule: str | None
    settled_by: str | None
    message: str | None
    diff: str

    @classmethod
    def of(cls, change: Change, *, diff: bool = True) -> "ChangeFacts":
        return cls(
            id=change.id,
            source=change.source,
            path=visible(change.path),
            action=change.action,
            status=change.status,
            actor=change.actor.name,
            actor_kind=change.actor.kind,
            user=change.actor.user,
            who=visible(str(change.actor)),
            act=change.act,
            at=change.at.isoformat(timespec="seconds"),
            rule=change.rule,
            settled_by=change.settled_by,
            message=change.message,
            diff=change.diff(MAX_DIFF_CHARACTERS) if diff else "",
        )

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
    """A sentence, the changes that it is about, and the sources that it could not read."""

    template = "changes.html"
    message: str
    changes: list[ChangeFacts]
    problems: list[Problem] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    """The virtual paths of the files that are gone."""

    @classmethod
    def of(
        cls,
        message: str,
        changes: Iterable[Change],
        *,
        diff: bool = True,
        removed: Sequence[str] = (),
    ) -> "Changes":
        problems = changes.problems if isinstance(changes, ChangeList) else []
        facts = [ChangeFacts.of(change, diff=diff) for change in changes]
        return cls(message + naming("It removed", removed), facts, problems, list(removed))

    @property
    def ok(self) -> bool:
        return super().ok and all(problem.severity != "error" for problem in self.problems)

    def text(self) -> str:
        changes = (change.text() for change in self.changes)
        return "\n\n".join([self.message, *changes, *map(str, self.problems)])


@dataclass(repr=False)
class Preview(Result):
    """What a verb would do, were it not for `--dry-run`."""

    template = "preview.html"
    message: str
    diff: str
    removed: list[str] = field(default_factory=list)
    """The virtual paths of the files that would go."""

    @classmethod
    def of(cls, message: str, diff: str, removed: Sequence[str]) -> "Preview":
        return cls(message + naming("It would remove", removed), diff, list(removed))

    def text(self) -> str:
        return f"{self.message}\n\n{self.diff}".rstrip("\n")


def naming(lead: str, names: Sequence[str], most: int = 20) -> str:
    """A sentence, led by a space, that ends in a list of names; or "" if there are none."""
    more = f" and {len(names) - most:,} more" * (len(names) > most)
    return f" {lead} {', '.join(names[:most])}{more}." if names else ""
