"""A change to a source's files. One that waits for approval is a request."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Literal, NamedTuple

from jupyter_skills.changes.diffs import diff
from jupyter_skills.errors import Problem
from jupyter_skills.sources.paths import join
from jupyter_skills.sources.source import Edit
from jupyter_skills.text import visible

Status = Literal["applied", "pending", "rejected", "refused"]


class Actor(NamedTuple):
    """Who asks for a change."""

    name: str
    kind: Literal["person", "agent"] = "person"
    user: str | None = None
    """The person, or the user for whom the agent works. Format 1 did not record it."""

    def __str__(self) -> str:
        if self.kind == "person":
            return self.name
        return f"{self.user}'s agent {self.name}" if self.user else f"agent {self.name}"


@dataclass(frozen=True, repr=False)
class Change:
    """One write, delete, fork, publish, install, restore or trust, whole or not at all."""

    source: str
    path: str
    action: str
    actor: Actor
    status: Status = "applied"
    rule: str | None = None
    """The rule that asked for approval."""
    settled_by: str | None = None
    message: str | None = None
    """Why a request was rejected or refused."""
    act: str | None = None
    """What the changes of one act, such as an agent's run, have in common."""
    undoes: Mapping[str, str] = field(default_factory=dict, compare=False)
    """For each file of a restore, the id of the change to before which the file went back."""
    origin: Mapping[str, Any] | None = field(default=None, compare=False)
    """For an install, where the skills came from. For a fork's update, the original's versions."""
    id: str = field(default_factory=lambda: os.urandom(4).hex())
    at: datetime = field(default_factory=lambda: datetime.now(UTC))
    top: str = ""
    """The virtual path of the source."""
    edits: Callable[[], Sequence[Edit]] = field(default=tuple, compare=False)
    """Fetches the files, which a list of changes does not need."""

    def diff(self, limit: int | None = None) -> str:
        """The change as a unified diff: whole, or cut after about `limit` characters."""
        return diff(self.edits(), self.top, limit)

    def __repr__(self) -> str:
        return visible(f"<Change {self.id}: {self.action} {self.path}, {self.status}>")


class ChangeList(list[Change]):
    """Changes of several sources. It lacks those of the sources that `problems` names."""

    def __init__(self, changes: Iterable[Change] = (), problems: Iterable[Problem] = ()) -> None:
        super().__init__(changes)
        self.problems = list(problems)

    def __repr__(self) -> str:
        return "\n".join([super().__repr__(), *map(str, self.problems)])


def new_act() -> str:
    """An id for changes that `restore` undoes together."""
    return os.urandom(8).hex()


def removed(edits: Iterable[Edit], top: str) -> list[str]:
    """The virtual paths of the files that edits remove from the source at `top`."""
    return [join(top, edit.name) for edit in edits if edit.before and not edit.after]
