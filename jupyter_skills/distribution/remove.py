"""Plans to remove skills, and their entries in the lock file."""

from collections.abc import Sequence

from jupyter_skills.distribution.plan import InstallPlan, InstallStep
from jupyter_skills.workspace import Workspace


def plan_removal(workspace: Workspace, names: Sequence[str]) -> InstallPlan:
    """Plan to remove skills, whether they were installed or written here."""
    plan = InstallPlan(workspace, "remove")
    for slot in dict.fromkeys(map(plan.named, names)):
        plan.add(InstallStep(slot.folder.rpartition("/")[2], slot, slot.read(), {}, None))
    return plan
