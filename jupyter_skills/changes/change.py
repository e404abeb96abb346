"""A change to a source's files. One that waits for approval is a request."""

import difflib
import secrets
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Literal, NamedTuple

from jupyter_skills.skill.files import File
from jupyter_skills.sources.paths import join
from jupyter_skills.sources.source import Edit

MAX_DIFF_LINES = 5_000

Status = Literal["applied", "pending", "rejected", "refused"]


class Actor(NamedTuple):
    """Who asks for a change."""

    name: str
    kind: Literal["person", "agent"] = "person"
    user: str | None = None
    """For an agent, the user for whom it works."""

    def __str__(self) -> str:
        return self.name if self.kind == "person" else f"agent {self.name}"


@dataclass(frozen=True, repr=False)
class Change:
    """One write, delete, fork, publish or restore, whole or not at all."""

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
    id: str = field(default_factory=lambda: secrets.token_hex(4))
    at: datetime = field(default_factory=lambda: datetime.now(UTC))
    top: str = ""
    """The virtual path of the source."""
    edits: Callable[[], Sequence[Edit]] = field(default=tuple, compare=False)
    """Fetches the files, which a list of changes does not need."""

    def diff(self) -> str:
        """The change as a unified diff."""
        return diff(self.edits(), self.top)

    def __repr__(self) -> str:
        return f"<Change {self.id}: {self.action} {self.path}, {self.status}>"


def diff(edits: Iterable[Edit], top: str) -> str:
    """Show edits of files below the virtual path `top` as a unified diff."""
    return "".join(_diff_file(join(top, edit.name), edit.before, edit.after) for edit in edits)


def _diff_file(path: str, before: File | None, after: File | None) -> str:
    head = f"--- {path if before else '/dev/null'}\n+++ {path if after else '/dev/null'}\n"
    if after and after.executable != bool(before and before.executable):
        head += f"The file is {'now' if after.executable else 'no longer'} executable.\n"
    old, new = _lines(before), _lines(after)
    if old is None or new is None:
        sizes = [f"{len(file.data):,} bytes" if file else "nothing" for file in (before, after)]
        return f"{head}Binary content: from {sizes[0]} to {sizes[1]}.\n"
    if min(len(old), len(new)) > MAX_DIFF_LINES:  # difflib can take quadratic time
        lines = ["@@ too long to compare: shown whole @@\n"]
        lines += [*(f"-{line}" for line in old), *(f"+{line}" for line in new)]
    else:
        lines = list(difflib.unified_diff(old, new))[2:]
    return head + "".join(line if line.endswith("\n") else f"{line}\n" for line in lines)


def _lines(file: File | None) -> list[str] | None:
    """The lines of a file, or None if it is binary. Code in any encoding stays readable."""
    if file is None:
        return []
    if b"\0" in file.data:
        return None
    if file.link:
        return [f"A link to {file.data.decode(errors='replace')}\n"]
    return file.data.decode(errors="backslashreplace").splitlines(keepends=True)
