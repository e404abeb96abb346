"""What an agent is told, as the parts of the sidebar's bar and table."""

from jupyter_skills.agent.reporting.estimate import estimate
from jupyter_skills.commands.verbs.context import measure
from jupyter_skills.notebook.sidebar.protocol import ContextPart, ContextView
from jupyter_skills.workspace import Workspace


def estimated(workspace: Workspace) -> ContextView:
    """Memory, the skill list and the bodies, without building an agent."""
    costs = estimate(workspace.library, workspace.loaded)
    loaded = [body.tokens for body in costs.bodies if body.loaded]
    parts = [
        ContextPart("Memory", "always", sum(file.tokens for file in costs.memory)),
        ContextPart("Skill list", "always", costs.skill_list),
        ContextPart(f"Bodies ({len(loaded):,})", "loaded", sum(loaded)),
        _unsent([body.tokens for body in costs.bodies if not body.loaded]),
    ]
    return ContextView(parts)


def measured(workspace: Workspace, agent: str) -> ContextView:
    """The request that the agent would send, with its tools as one part."""
    request = measure(workspace, agent)
    tools = request.of("tool")
    schemas = "\n".join(tool.text for tool in tools)
    parts = [
        *(ContextPart(p.label, p.when, p.tokens, p.text) for p in request.of("prompt")),
        ContextPart(f"Tools ({len(tools)})", "always", sum(t.tokens for t in tools), schemas),
        _unsent([body.tokens for body in request.of("skill")]),
    ]
    return ContextView(parts, request.agent, request.notes)


def _unsent(bodies: list[int]) -> ContextPart:
    return ContextPart(f"Bodies ({len(bodies):,})", "on demand", sum(bodies))
