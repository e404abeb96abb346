"""The record of one run: what was said and done, and which skills were used."""

import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Literal

from jupyter_skills.agent.reporting.narration import clip, remark, subject, usage
from jupyter_skills.agent.reporting.steps import Step, Use
from jupyter_skills.text import visible

Status = Literal["running", "finished", "paused", "stopped", "failed"]

INPUTS_LEAD = "\n\nInput files: "
"""What comes between a prompt and the paths of its input files."""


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
    first_input_tokens: int | None = None
    """The provider's count of the run's first request."""
    output_tokens: int | None = None
    cached_tokens: int = 0
    seconds: float = 0
    requests: list[str] = field(default_factory=list)
    """The ids of those that the run waits for."""
    files: dict[str, bytes] = field(default_factory=dict)
    """The conversation's scratch files, once the run has finished or paused."""
    inputs: dict[str, str] = field(default_factory=dict)
    """The version of each file that came with the prompt, by its path."""
    originals: dict[str, bytes] = field(default_factory=dict)
    """Those files as they came. The agent may have changed them in `files`."""
    is_follow_up: bool = False
    """Whether the agent had replied in this conversation before."""

    def without_files(self) -> "Trace":
        """A copy with no file's content, which can be written as JSON."""
        return replace(self, files={}, originals={})

    @property
    def answer(self) -> str:
        """The reply that the run finished with."""
        last = self.steps[-1] if self.steps and self.status == "finished" else None
        return last.text if last and not last.tool and not last.parent else ""

    def below(self, parent: str | None) -> list[Step]:
        """The steps of the subagent that `parent` called, or with None the run's own."""
        return [step for step in self.steps if step.parent == parent]

    def excerpt(self, step: Step) -> str:
        """The start of a tool's result, unless the trace says as much in another way."""
        is_plain = step.tool in ("read_file", "write_file", "edit_file", "delete")
        if step.state in ("pending", "applied") or (
            step.state == "done" and (is_plain or self.below(step.id))
        ):
            return ""
        lines = step.text.splitlines()
        return clip("\n".join(lines[:6] + ["…"] * (len(lines) > 6)), 400)

    def summary(self) -> list[str]:
        """Which skills a run used, once it has come to rest."""
        if self.status == "running" or not self.calls:
            return []
        lines = [f"Used the skill {name}: {usage(use)}" for name, use in self.skills.items()]
        loaded = [f"Loaded in the prompt: {', '.join(self.loaded)}"] if self.loaded else []
        return (lines or ["No skill was read, imported or run."]) + loaded

    def ending(self) -> str:
        """The last line: how the run stands, and what it cost."""
        facts = [f"{self.calls} model call{'' if self.calls == 1 else 's'}"]
        if self.input_tokens is not None:
            cached = f" ({self.cached_tokens:,} cached)" if self.cached_tokens else ""
            facts.append(f"{self.input_tokens:,} tokens in{cached}, {self.output_tokens:,} out")
        facts.append("scripted replies, not a model's choices" if self.scripted else self.model)
        waits = (
            f" for the approval of {', '.join(self.requests)}" if self.status == "paused" else ""
        )
        return " · ".join([f"{self.status.capitalize()}{waits}", *facts])

    def text(self) -> str:
        return "\n".join([*self._tell(None), "", *self.summary(), self.ending()]).lstrip()

    def _tell(self, parent: str | None) -> Iterator[str]:
        for step in self.below(parent):
            if not step.tool:
                yield step.text
                continue
            yield f"> {step.tool} {subject(step)}  [{remark(step)}]".removesuffix("  []")
            inner = [*self._tell(step.id), self.excerpt(step)]
            yield from (textwrap.indent(text, "    ") for text in inner if text)

    def __repr__(self) -> str:
        return visible(self.text())
