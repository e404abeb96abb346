"""The parts of a trace: each step of a run, and its use of each skill."""

from dataclasses import dataclass, field
from typing import Any, Literal

State = Literal[
    "running", "done", "error", "denied", "pending", "applied", "rejected", "refused", "stopped"
]


@dataclass
class Step:
    """A call of a tool with its result, or else a reply's text."""

    id: str
    agent: str
    parent: str | None = None
    """The step that handed this agent its task."""
    tool: str | None = None
    args: dict[str, Any] = field(default_factory=dict)
    text: str = ""
    state: State = "running"
    call: str | None = None
    request: str | None = None
    skills: list[str] = field(default_factory=list)
    """Those that it read, imported or ran."""
    outage: str | None = None
    """Why the sandbox could not serve it, if it could not."""


@dataclass
class Use:
    """What a run did with one skill."""

    agents: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    imported: bool = False
    lines: int = 0
    """The length of the `SKILL.md`, if any of it was read."""
    seen: dict[str, list[int]] = field(default_factory=dict)
    """By agent, the numbers of the lines of it that were read."""

    @property
    def read(self) -> bool:
        return bool(self.seen)

    @property
    def partly(self) -> str | None:
        """How much of the `SKILL.md` was read, if an agent began it and did not finish."""
        least = min(map(len, self.seen.values()), default=self.lines)
        return f"{least} of {self.lines} lines" if least < self.lines else None
