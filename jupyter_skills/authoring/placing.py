"""How skills from outside come into a workspace: for good, or for the time of one verb."""

from jupyter_skills.errors import DeniedError
from jupyter_skills.lookup import outside_folder
from jupyter_skills.skill.fields import is_valid_name
from jupyter_skills.skill.model import Skill
from jupyter_skills.sources.source import Source
from jupyter_skills.workspace import Workspace


def destination(workspace: Workspace, source: str | None, folder: str) -> Source:
    """The source of that name, or else the last one in which the rules allow the folder."""
    library = workspace.library
    if source:
        return library.mounts.source(source)
    for name in reversed(workspace.config.sources):
        if workspace.can("write", f"{library.sources[name].path}/{folder}/SKILL.md").mode != "deny":
            return library.sources[name]
    raise DeniedError("The rules deny writes to every source. Add a writable one to skills.yaml.")


def folder_for(skill: Skill) -> str:
    """The name that a copy's folder gets: the skill's own, as the specification asks."""
    return skill.own_name if is_valid_name(skill.own_name) else skill.home.folder_name


def shadowing_note(workspace: Workspace, skill: Skill) -> str:
    """A sentence on other skills of the same name, or "" if there are none."""
    catalog = workspace.skills
    if winner := catalog.shadowed_by(skill):
        return f"{winner.path} has the same name and wins."
    shadowed = ", ".join(other.path for other in catalog.shadows(skill))
    return shadowed and f"It shadows {shadowed}."


def mounted_skill(workspace: Workspace, name: str) -> tuple[Workspace, Skill]:
    """Find a skill. One in a folder outside the sources comes with a view that mounts it."""
    if not outside_folder(workspace, name):
        return workspace, workspace.find(name)
    wider = workspace.with_context(workspace.context)
    return wider, wider.load(name)
