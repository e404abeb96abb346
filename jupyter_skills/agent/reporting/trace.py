"""The record of one run: what was said and done, and which skills were used."""

from dataclasses import dataclass, field
from typing import Any, Literal

from jupyter_skills.text import visible

Status = Literal["running", "finished", "paused", "stopped", "failed"]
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


@dataclass(repr=False)
class Trace:
    """One run, from a prompt to its end. It grows while the run goes on."""

    prompt: str
    agent: str
    conversation: str
    model: str
    scripted: bool = False
    loaded: list[str] = field(default_factory=list)
    status: Status = "running"
    error: str | None = None
    steps: list[Step] = field(default_factory=list)
    skills: dict[str, Use] = field(default_factory=dict)
    calls: int = 0
    """How often a model replied, in any agent."""
    input_tokens: int | None = None
    output_tokens: int | None = None
    cached_tokens: int = 0
    seconds: float = 0
    requests: list[str] = field(default_factory=list)
    """The ids of those that the run waits for."""
    files: dict[str, bytes] = field(default_factory=dict)
    """The conversation's scratch files, once the run has finished or paused."""

    @property
    def answer(self) -> str:
        """The reply that the run finished with."""
        last = self.steps[-1] if self.steps and self.status == "finished" else None
        return last.text if last and not last.tool and not last.parent else ""

    def below(self, parent: str | None) -> list[Step]:
        """The steps of the subagent that `parent` called, or with None the run's own."""
        return [step for step in self.steps if step.parent == parent]

    def text(self) -> str:
        from jupyter_skills.agent.reporting.narration import narrate

        return narrate(self)

    def __repr__(self) -> str:
        return visible(self.text())
