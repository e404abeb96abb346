"""Show the request that an agent would send, part by part. No model is called."""

import json
import textwrap
from argparse import ArgumentParser, Namespace
from dataclasses import dataclass
from typing import Any, Literal

from jupyter_skills.agent.reporting.estimate import (
    LARGE_MEMORY_TOKENS,
    Cost,
    estimate_tokens,
    memory_costs,
)
from jupyter_skills.agent.specs import MAIN, find_agent
from jupyter_skills.commands.result import Result
from jupyter_skills.workspace import Workspace

When = Literal["always", "loaded", "on demand"]

RULE_OF_THUMB = (
    "Needed in every conversation: memory. Needed for one kind of task: a skill."
    " One action: a tool."
)


@dataclass(frozen=True)
class Part:
    """A block of the system prompt, a tool's schema, or a skill's body that is not sent."""

    label: str
    when: When
    tokens: int
    text: str
    kind: Literal["prompt", "tool", "skill"] = "prompt"


@dataclass(repr=False)
class ContextReport(Result):
    template = "context.html"
    agent: str
    model: str | None
    parts: list[Part]
    memory: list[Cost]
    """The files within the part "Memory"; the rest of it is Deep Agents' guidance."""
    bodies: list[Cost]
    """Each of the agent's skills, loaded or not."""
    sent: int
    """The estimated tokens of every request, before the conversation."""
    saved: int
    """Those of the bodies that stay out of it."""
    notes: list[str]
    full: bool = False

    @property
    def heading(self) -> str:
        to = f" to {self.model}" if self.model else ""
        return (
            f"The agent {self.agent} sends about {self.sent:,} tokens{to} with every request."
            " The text is exact; tokens are estimated."
        )

    def of(self, kind: str) -> list[Part]:
        return [part for part in self.parts if part.kind == kind]

    def within(self, part: Part) -> list[Cost]:
        """The files that a block of the prompt holds."""
        loaded = [body for body in self.bodies if body.loaded]
        return {"Memory": self.memory, "Loaded skills": loaded}.get(part.label, [])

    def json(self) -> dict[str, Any]:
        return {key: value for key, value in super().json().items() if key != "full"}

    def text(self) -> str:
        lines = [self.heading, ""]
        for part in self.parts:
            lines.append(f"{part.tokens:>8,}  {part.when:<9}  {part.label}")
            lines += [f"{'':23}{cost.name}: {cost.tokens:,}" for cost in self.within(part)]
            if self.full:
                lines += ["", textwrap.indent(part.text.strip(), "    "), ""]
        return "\n".join([*lines, "", *self.notes])


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--agent", default=MAIN, metavar="NAME", help="a subagent's request")
    parser.add_argument("--full", action="store_true", help="print each part's text too")


def run(workspace: Workspace, args: Namespace) -> ContextReport:
    context = measure(workspace, args.agent)
    context.full = args.full
    return context


def measure(workspace: Workspace, agent: str = MAIN) -> ContextReport:
    """Capture an agent's request, and set the bodies of its skills beside it."""
    request = workspace.agents.capture(agent)
    skills = workspace.agent_view(find_agent(workspace, agent).prefixes).catalog().values()
    loaded = workspace.loaded if agent == MAIN else ()
    memory = memory_costs(workspace.library) if agent == MAIN else []
    sent = [
        Part(label, "loaded" if label == "Loaded skills" else "always", estimate_tokens(text), text)
        for label, text in request.system
    ]
    sent += map(_tool, request.tools)
    bodies = [Cost(s.name, estimate_tokens(s.body), s.name in loaded) for s in skills]
    unsent = [
        Part(f"Skill {skill.name}", "on demand", cost.tokens, skill.body, "skill")
        for skill, cost in zip(skills, bodies, strict=True)
        if not cost.loaded
    ]
    total, saved = (sum(part.tokens for part in parts) for parts in (sent, unsent))
    notes = [*request.notes, *(_too_large(c) for c in memory if c.tokens > LARGE_MEMORY_TOKENS)]
    if saved:
        notes.append(
            f"Loading on demand saves about {saved:,} tokens a request: with every skill's"
            f" instructions in memory, it would be {total + saved:,}."
        )
    notes.append(RULE_OF_THUMB)
    return ContextReport(agent, request.model, sent + unsent, memory, bodies, total, saved, notes)


def _tool(schema: dict[str, Any]) -> Part:
    name = schema.get("function", schema).get("name") or schema.get("type")
    tokens = estimate_tokens(json.dumps(schema, ensure_ascii=False, default=str))
    text = json.dumps(schema, ensure_ascii=False, default=str, indent=2)
    return Part(f"Tool {name}", "always", tokens, text, "tool")


def _too_large(file: Cost) -> str:
    return (
        f"{file.name} is large, at about {file.tokens:,} tokens in every request."
        " Move the parts that only some tasks need into skills."
    )
