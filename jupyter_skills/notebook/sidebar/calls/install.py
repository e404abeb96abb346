"""The calls of the dialog Install Skill."""

from jupyter_skills.commands.verbs.install import Arriving
from jupyter_skills.distribution.install import OfferedSkill, list_offer, plan_install
from jupyter_skills.notebook.page.proposals import ProposalView
from jupyter_skills.notebook.sidebar.registry import query
from jupyter_skills.notebook.sidebar.view import WorkspaceView


@query
def list_origin(view: WorkspaceView, origin: str) -> list[OfferedSkill]:
    """Fetch an origin, and list its skills."""
    return list_offer(origin.strip())


@query
def propose_install(
    view: WorkspaceView, origin: str, skills: list[str], source: str | None, replace: bool
) -> ProposalView:
    """Fetch some of an origin's skills, by their paths there, and say what they would bring."""
    names = [f"./{path}" for path in skills]
    plan = plan_install(view.workspace, origin.strip(), source=source, names=names, force=replace)
    return view.proposals.show(Arriving(plan), "install.html")
