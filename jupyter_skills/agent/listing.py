"""What an agent is told of a skill. This needs no Deep Agents, so an estimate can use it too."""

import html
from collections.abc import Iterable

from jupyter_skills.catalog.catalog import Catalog
from jupyter_skills.skill.model import Skill

LOADED_HEADING = "## Loaded skills"
_LOADED = "The instructions of these skills are here in full, so you need not read their SKILL.md."


def offered(catalog: Catalog) -> list[Skill]:
    """The skills that a model may choose. A person can still load the others."""
    return [skill for skill in catalog.values() if skill.model_invocable]


def summary(skill: Skill) -> str:
    """The text by which a model chooses a skill."""
    return f"{skill.description} {skill.when_to_use}" if skill.when_to_use else skill.description


def loaded_block(skills: Iterable[Skill]) -> str:
    """The part of the prompt that holds the instructions of loaded skills, or "" for none."""
    bodies = [
        f'<skill name="{html.escape(skill.name)}" path="{html.escape(skill.manifest_path)}">\n'
        f"{skill.body.strip()}\n</skill>"
        for skill in skills
    ]
    return "\n\n".join([LOADED_HEADING, _LOADED, *bodies]) if bodies else ""
