"""Makes a skill that passes `check` and `test` as it is."""

import math
import re
from pathlib import Path

import yaml

from jupyter_skills.authoring.placing import destination
from jupyter_skills.errors import SkillError, did_you_mean
from jupyter_skills.skill.fields import MAX_LENGTHS, is_valid_name
from jupyter_skills.skill.files import MANIFEST, File
from jupyter_skills.skill.model import Skill
from jupyter_skills.sources.source import ABSENT
from jupyter_skills.workspace import Workspace

TEMPLATES = ("instructions", "script", "typescript", "python")

_STARTERS = Path(__file__).with_name("starters")
_ENTRYPOINTS = {"typescript": "scripts/index.ts", "python": "scripts/index.py"}


def create(
    workspace: Workspace,
    name: str,
    template: str = "instructions",
    source: str | None = None,
    description: str | None = None,
) -> Skill:
    """Make the skill in `source`, which is by default the last that may be written."""
    if not is_valid_name(name):
        near = "-".join(re.findall(r"[^\W_]+", name.lower()))
        hint = f" Try {near!r}." if is_valid_name(near) else ""
        message = "A name is at most 64 lower-case letters, digits and single hyphens."
        raise SkillError(f"{name!r} cannot name a skill. {message}{hint}")
    if template not in TEMPLATES:
        hint = did_you_mean(template, TEMPLATES) or f" There are: {', '.join(TEMPLATES)}."
        raise SkillError(f"There is no template {template!r}.{hint}")
    description = " ".join((description or "").split())
    if len(description) > MAX_LENGTHS["description"]:
        limit = MAX_LENGTHS["description"]
        raise SkillError(f"A description has at most {limit:,} characters. Shorten it.")
    path = f"{destination(workspace, source, name).path}/{name}"
    files = _files(name, template, description)
    workspace.library.gate.replace(path, files, action="new", expected=ABSENT)
    return workspace.find(path)


def _files(name: str, template: str, description: str) -> dict[str, File]:
    topic = name.replace("-", " ")
    fields: dict[str, object] = {
        "name": name,
        "description": description or f"Use when the user asks about {topic}.",
    }
    folders = ["all", template]
    if template in _ENTRYPOINTS:
        fields["metadata"] = {"entrypoint": _ENTRYPOINTS[template]}
        folders.append("entrypoint")
    values = {"name": name, "topic": topic, "title": topic.capitalize()}
    texts = {
        file.relative_to(_STARTERS / folder).as_posix().removesuffix(".in"): re.sub(
            r"@(\w+)@", lambda found: values[found[1]], file.read_text("utf-8")
        )
        for folder in folders
        for file in (_STARTERS / folder).rglob("*.in")
    }
    header = yaml.safe_dump(fields, allow_unicode=True, sort_keys=False, width=math.inf)
    texts[MANIFEST] = f"---\n{header}---\n\n{texts[MANIFEST]}"
    return {path: File(text.encode(), text.startswith("#!")) for path, text in texts.items()}
