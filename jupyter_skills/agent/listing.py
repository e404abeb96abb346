"""What an agent is told of a skill. This needs no Deep Agents, so an estimate can use it too."""

import html
from collections.abc import Iterable

from jupyter_skills.agent.environment import AgentEnvironment
from jupyter_skills.agent.specs import AgentSpec
from jupyter_skills.catalog.catalog import Catalog
from jupyter_skills.skill.model import Skill
from jupyter_skills.sources.paths import within

LOADED_HEADING = "## Loaded skills"
LOADED_INTRODUCTION = f"""{LOADED_HEADING}

The instructions of these skills are here in full, so you need not read their SKILL.md."""


def sources_of(env: AgentEnvironment, spec: AgentSpec) -> list[str]:
    """The paths of the sources that an agent has skills in, or may make skills in."""
    library = env.library
    paths = [source.path for source in library.sources.values()]
    # A loaded folder's source is named after its skill, which an eval's baseline must not hear of.
    mounted = {library.sources[name].path for name, _ in env.context.folders}
    homes = [path for path in paths if spec.reaches(path) and path not in mounted]
    usable = {*library.mounts.readable(homes)}
    if len(usable) < len(paths):
        skills = library.agent_view(spec.prefixes).catalog().all
        usable.update(path for path in paths if any(within(s.path, path) for s in skills))
    return [path for path in paths if path in usable]


def offered(catalog: Catalog) -> list[Skill]:
    """The skills that a model may choose. A person can still load the others."""
    return [skill for skill in catalog.values() if skill.model_invocable]


def summary(skill: Skill) -> str:
    """The text by which a model chooses a skill."""
    return f"{skill.description} {skill.when_to_use}" if skill.when_to_use else skill.description


def loaded_block(skills: Iterable[Skill]) -> str:
    """The part of the prompt that holds the instructions of loaded skills, or "" for none."""
    entries = [loaded_entry(skill) for skill in skills]
    return "\n\n".join([LOADED_INTRODUCTION, *entries]) if entries else ""


def loaded_entry(skill: Skill) -> str:
    """One loaded skill's instructions, as the prompt has them."""
    name, path = html.escape(skill.name), html.escape(skill.manifest_path)
    return f'<skill name="{name}" path="{path}">\n{skill.body.strip()}\n</skill>'
