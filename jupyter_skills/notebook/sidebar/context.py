"""What an agent is told, as the parts of the sidebar's bar and table."""

from jupyter_skills.library.context import estimate
from jupyter_skills.notebook.sidebar.protocol import Context, ContextPart
from jupyter_skills.workspace import Workspace


def estimated(workspace: Workspace) -> Context:
    """Memory, the skill list and the bodies, without building an agent."""
    costs = estimate(workspace.library, workspace.loaded)
    loaded = [body.tokens for body in costs.bodies if body.loaded]
    others = [body.tokens for body in costs.bodies if not body.loaded]
    memory = sum(file.tokens for file in costs.memory)
    parts = [
        ContextPart(label="Memory", when="always", tokens=memory, text=None),
        ContextPart(label="Skill list", when="always", tokens=costs.skill_list, text=None),
        ContextPart(
            label=f"Bodies ({len(loaded):,})", when="loaded", tokens=sum(loaded), text=None
        ),
        ContextPart(
            label=f"Bodies ({len(others):,})", when="on demand", tokens=sum(others), text=None
        ),
    ]
    return Context(measured=None, parts=parts, notes=[])
