"""Makes a skill that passes `check` and `test` as it is."""

import json
import math
import re
from pathlib import Path
from typing import TYPE_CHECKING

import yaml

from jupyter_skills.authoring.placing import destination
from jupyter_skills.errors import SkillError, did_you_mean
from jupyter_skills.skill.fields import MAX_LENGTHS, is_valid_name
from jupyter_skills.skill.files import MANIFEST, File
from jupyter_skills.skill.model import Skill
from jupyter_skills.sources.source import ABSENT
from jupyter_skills.workspace import Workspace

if TYPE_CHECKING:
    from jupyter_skills.authoring.extraction.extract import Extract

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
    if template not in TEMPLATES:
        hint = did_you_mean(template, TEMPLATES) or f" There are: {', '.join(TEMPLATES)}."
        raise SkillError(f"There is no template {template!r}.{hint}")
    entrypoint = _ENTRYPOINTS.get(template)
    texts = _starters(name, [template, "entrypoint"] if entrypoint else [template])
    return _save(workspace, name, texts, source, description, entrypoint)


def create_from(
    workspace: Workspace,
    name: str,
    extract: "Extract",
    source: str | None = None,
    description: str | None = None,
) -> Skill:
    """As `create`, with functions of a kernel as the skill's Python entrypoint."""
    lines = extract.functions.items()
    texts = _starters(
        name,
        ["functions"],
        names=", ".join(extract.functions),
        quoted=json.dumps([*extract.functions], ensure_ascii=False),
        listing="\n".join(f"- `{function}`: {text}".removesuffix(": ") for function, text in lines),
    )
    texts[_ENTRYPOINTS["python"]] = extract.source
    if extract.requirements:
        texts["requirements.txt"] = "".join(f"{each}\n" for each in extract.requirements)
    return _save(workspace, name, texts, source, description, _ENTRYPOINTS["python"])


def _starters(name: str, folders: list[str], **values: str) -> dict[str, str]:
    """The text of the starter files in some folders, by their paths in the skill."""
    topic = name.replace("-", " ")
    values |= {"name": name, "topic": topic, "title": topic.capitalize()}
    return {
        file.relative_to(_STARTERS / folder).as_posix().removesuffix(".in"): re.sub(
            r"@(\w+)@", lambda found: values[found[1]], file.read_text("utf-8")
        )
        for folder in ["all", *folders]
        for file in (_STARTERS / folder).rglob("*.in")
    }


def _save(
    workspace: Workspace,
    name: str,
    texts: dict[str, str],
    source: str | None,
    description: str | None,
    entrypoint: str | None,
) -> Skill:
    header = _frontmatter(name, " ".join((description or "").split()), entrypoint)
    texts = {**texts, MANIFEST: f"---\n{header}---\n\n{texts[MANIFEST]}"}
    files = {path: File(text.encode(), text.startswith("#!")) for path, text in texts.items()}
    path = f"{destination(workspace, source, name).path}/{name}"
    workspace.gate.replace(path, files, action="new", expected=ABSENT)
    return workspace.find(path)


def _frontmatter(name: str, description: str, entrypoint: str | None) -> str:
    if not is_valid_name(name):
        near = "-".join(re.findall(r"[^\W_]+", name.lower()))
        hint = f" Try {near!r}." if is_valid_name(near) else ""
        message = "A name is at most 64 lower-case letters, digits and single hyphens."
        raise SkillError(f"{name!r} cannot name a skill. {message}{hint}")
    if len(description) > (limit := MAX_LENGTHS["description"]):
        raise SkillError(f"A description has at most {limit:,} characters. Shorten it.")
    fields: dict[str, object] = {
        "name": name,
        "description": description or f"Use when the user asks about {name.replace('-', ' ')}.",
    }
    if entrypoint:
        fields["metadata"] = {"entrypoint": entrypoint}
    return yaml.safe_dump(fields, allow_unicode=True, sort_keys=False, width=math.inf)
