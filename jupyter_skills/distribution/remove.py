"""Plans to remove skills, and their entries in the lock file."""

import os
from collections.abc import Sequence

from jupyter_skills.distribution.install import listed
from jupyter_skills.distribution.plan import InstallPlan, InstallSlot, InstallStep
from jupyter_skills.skill.files import is_manifest, is_unlisted
from jupyter_skills.sources.paths import join
from jupyter_skills.workspace import Workspace


def plan_removal(workspace: Workspace, names: Sequence[str]) -> InstallPlan:
    """Plan to remove skills, whether they were installed or written here."""
    plan = InstallPlan(workspace, "remove")
    for slot in dict.fromkeys(map(plan.named, names)):
        plan.add(InstallStep(slot.folder.rpartition("/")[2], slot, slot.read(), {}, None))
        if staying := _staying(slot):
            note = f"The folder {slot.location} stays, with what is no part of the skill:"
            plan.notes.append(f"{note} {listed(staying)}.")
    return plan


def _staying(slot: InstallSlot) -> list[str]:
    """The unlisted files and folders in a skill's folder on disk, and the skills inside it."""
    top = slot.source.folder and slot.source.folder / slot.folder
    names: list[str] = []
    for folder, folders, files in os.walk(top) if top and not top.is_symlink() else ():
        start = os.path.relpath(folder, str(top)).replace(os.sep, "/")
        start = "" if start == "." else start
        is_skill = bool(start) and any(map(is_manifest, files))
        names += (
            [start] if is_skill else [join(start, n) for n in folders + files if is_unlisted(n)]
        )
        folders[:] = [] if is_skill else [name for name in folders if not is_unlisted(name)]
    return sorted(names)
