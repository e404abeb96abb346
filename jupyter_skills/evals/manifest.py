"""Sets one field of a `SKILL.md`, and leaves every other byte."""

import re

import yaml

from jupyter_skills.errors import SkillError
from jupyter_skills.skill.model import Skill
from jupyter_skills.skill.parser import parse


def with_description(skill: Skill, data: bytes, description: str) -> bytes:
    """The manifest `data` of `skill`, with another description."""
    return _with_field(skill, data, "description", description, description=description)


def not_offered(skill: Skill, data: bytes) -> bytes:
    """The manifest `data` of `skill`, such that no model is offered the skill."""
    return _with_field(skill, data, "disable-model-invocation", True, model_invocable=False)


def _with_field(skill: Skill, data: bytes, key: str, value: object, **meant: object) -> bytes:
    lines = re.findall(r".*\n|.+", data.decode())
    closing = skill.body_line - 2
    start = end = skill.lines.get((key,), closing + 1) - 1
    for index in range(start, closing):  # a value goes on while the lines are indented
        if index > start and lines[index][:1].strip():
            break
        end = index + 1 if lines[index].strip() else end
    entry = yaml.safe_dump({key: value}, allow_unicode=True, width=2**20)
    lines[start:end] = [entry.replace("\n", "\r\n") if b"\r\n" in data else entry]
    changed = "".join(lines).encode()
    found = parse(changed, skill.home)
    if not isinstance(found, Skill) or _meaning(found) != _meaning(skill) | meant:
        message = f"`{key}` cannot be set in this frontmatter. Put each key on a line of its own."
        raise SkillError(message, path=skill.locate())
    return changed


def _meaning(skill: Skill) -> dict[str, object]:
    names = "name", "description", "body", "metadata", "license", "allowed_tools", "model_invocable"
    return {name: getattr(skill, name) for name in names}
