"""The figures of the section Context."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from jupyter_skills.agent.graph.importable import Importable
from jupyter_skills.agent.reporting.estimate import estimate_tokens
from jupyter_skills.agent.reporting.trace import Trace
from jupyter_skills.agent.specs import GENERAL_PURPOSE, MAIN, AgentSpec, agent_specs, find_agent
from jupyter_skills.commands.verbs.context import measure
from jupyter_skills.context import RunContext
from jupyter_skills.errors import SkillError
from jupyter_skills.notebook.sidebar.context.content import (
    LOADED,
    MEMORY,
    SKILL_LIST,
    Content,
    content_of,
)
from jupyter_skills.notebook.sidebar.context.overhead import PROMPTED, TOOLS, Overhead, Overheads
from jupyter_skills.notebook.sidebar.protocol import (
    ContextCost,
    ContextPart,
    ContextView,
    ProviderCount,
)
from jupyter_skills.workspace import Workspace


@dataclass
class _Run:
    trace: Trace
    content: Content
    """What the agent's request held when the run began."""


class RequestLog:
    """What is known of a workspace's real requests. Each is tied to the content that it had."""

    def __init__(self) -> None:
        self.runs: dict[str, _Run] = {}
        self.measured: dict[str, tuple[Content, list[ContextPart]]] = {}
        self._exports: dict[tuple[str, ...] | None, Importable] = {}

    @classmethod
    def of(cls, workspace: Workspace) -> "RequestLog":
        return workspace.resources.pool(cls)

    def content(self, workspace: Workspace, spec: AgentSpec) -> Content:
        if spec.prefixes not in self._exports:
            self._exports[spec.prefixes] = Importable(workspace.agent_view(spec.prefixes))
        return content_of(workspace, spec, self._exports[spec.prefixes])

    def note_run(self, trace: Trace, content: Content) -> None:
        """Keep a run in which a provider counted the first request."""
        if trace.first_input_tokens and not trace.scripted:
            self.runs[trace.agent] = _Run(trace, content)

    def measure(self, workspace: Workspace, agent: str) -> None:
        """Capture an agent's request, to stand in place of the estimate until it would differ."""
        content = self.content(workspace, find_agent(workspace, agent))
        report = measure(workspace, agent)
        parts: dict[str, ContextPart] = {}
        for each in (*report.of("prompt"), *report.of("tool")):
            label = TOOLS if each.kind == "tool" else each.label
            part = parts.setdefault(label, ContextPart(label, 0))
            part.tokens += each.tokens
            part.text = f"{part.text or ''}\n{each.text}".strip()
        self.measured[agent] = content, list(parts.values())

    def close(self, context: RunContext | None = None) -> None:
        """It holds no process and no connection."""


class ContextCosts:
    """Describes every agent's request. It calls `changed` when it has learned more."""

    def __init__(self, workspace: Workspace, changed: Callable[[], None]) -> None:
        self._workspace = workspace
        self._log = RequestLog.of(workspace)
        self._overheads = Overheads(changed)

    def revision(self) -> object:
        """A cheap token that differs after a provider has counted a request."""
        return [(run.trace.conversation, id(run)) for run in list(self._log.runs.values())]

    def views(self) -> dict[str, ContextView]:
        return {spec.name: self._view(spec) for spec in agent_specs(self._workspace)}

    def _view(self, spec: AgentSpec) -> ContextView:
        try:
            content = self._log.content(self._workspace, spec)
        except SkillError as error:  # a tool that no agent could be given
            return ContextView(problem=str(error))
        view = ContextView(costs=_costs(content), unsent=sum(map(estimate_tokens, content.unsent)))
        if run := self._log.runs.get(spec.name):
            tokens, is_stale = run.trace.first_input_tokens or 0, run.content != content
            view.counted = ProviderCount(tokens, run.trace.model, is_stale)
        measured = self._log.measured.get(spec.name)
        if measured and measured[0] == content:
            view.parts, view.measured = measured[1], True
        else:
            try:
                overhead = self._overheads.of(content.model)
            except SkillError as error:
                overhead, view.problem = None, str(error)
            view.parts = _estimate(spec, content, overhead) if overhead else []
        view.parts = sorted(view.parts, key=lambda part: -part.tokens)
        view.guidelines = _guidelines(view.parts, content)
        view.total = sum(part.tokens for part in view.parts) or None
        return view


def _estimate(spec: AgentSpec, content: Content, overhead: Overhead) -> list[ContextPart]:
    texts: dict[str, list[str]] = {}
    for passage in content.passages:
        texts.setdefault(passage.part, []).append(passage.text)
    kind = MAIN if spec.name == MAIN else PROMPTED if spec.system_prompt else GENERAL_PURPOSE
    tokens = Counter({part: estimate_tokens("".join(each)) for part, each in texts.items()})
    absent = {MEMORY, SKILL_LIST} - texts.keys()  # their guidance comes only with some content
    tokens += {part: count for part, count in overhead[kind].items() if part not in absent}
    return [ContextPart(label, count) for label, count in tokens.items()]


def _guidelines(parts: list[ContextPart], content: Content) -> list[ContextPart]:
    """What is left of the memory and of the skill list without the files and the skills."""
    rest = Counter({p.label: p.tokens for p in parts if p.label in (MEMORY, SKILL_LIST)})
    for passage in content.passages:
        if passage.path:
            rest[passage.part] -= estimate_tokens(passage.text)
    return [ContextPart(label, tokens) for label, tokens in rest.items() if tokens > 0]


def _costs(content: Content) -> list[ContextCost]:
    """What each skill and memory file adds to every request, the most first."""
    costs: dict[str, ContextCost] = {}
    for passage in content.passages:
        if passage.path:
            new = ContextCost(passage.name, passage.path, "skill", 0)
            cost = costs.setdefault(passage.path, new)
            cost.tokens += estimate_tokens(passage.text)
            if passage.part in (MEMORY, LOADED):
                cost.kind = "memory" if passage.part == MEMORY else "loaded"
    return sorted(costs.values(), key=lambda cost: -cost.tokens)
