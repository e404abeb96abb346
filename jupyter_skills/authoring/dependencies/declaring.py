"""Adding packages to a skill's `requirements.txt` and `package.json`. Nothing is installed."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from jupyter_skills.changes.change import Change, new_act
from jupyter_skills.changes.gate import Gate
from jupyter_skills.errors import SkillError
from jupyter_skills.sandbox.environments.files import DeclarationFiles
from jupyter_skills.sandbox.environments.locks import is_from_registry
from jupyter_skills.skill.model import Skill

_NPM = re.compile(r"(?:npm:)?(@?[^@]+)(?:@(.+))?")


def declare(gate: Gate, skill: Skill, words: Sequence[str], npm: Sequence[str]) -> list[Change]:
    """Declare packages, in place of what the same file says of them.

    Args:
        gate: Writes the files, under the rules.
        skill: Whose packages they are.
        words: Requirements such as `pypdf>=6`, and npm packages such as `npm:zod@^4`.
        npm: The names that mean an npm package without that prefix.
    """
    requirements, versions = [], {}
    for word in words:
        found = _NPM.fullmatch(word)
        if found and (word.startswith(("npm:", "@")) or found[1] in npm):
            versions[found[1]] = found[2] or "*"
            if not is_from_registry(found[1], versions[found[1]]):
                raise SkillError(f"{word!r} is not an npm package such as `npm:zod@^4`.")
        else:
            requirements.append(_requirement(word))
    files, act = DeclarationFiles(skill), new_act()
    texts = dict(_package_json(files, versions)) if versions else {}
    if requirements:
        texts["requirements.txt"] = _with_requirements(files.text("requirements.txt"), requirements)
    changed = {name: text for name, text in texts.items() if text != _lines(files, name)}
    return [gate.write(f"{skill.path}/{name}", text, act=act) for name, text in changed.items()]


def _requirement(word: str) -> Requirement:
    message = f"{word!r} is not a package such as `pypdf`, `pypdf>=6` or `npm:zod@^4`."
    try:
        requirement = Requirement(word)
    except InvalidRequirement:
        raise SkillError(message) from None
    if requirement.url:
        raise SkillError(message)
    return requirement


def _with_requirements(text: str, requirements: Sequence[Requirement]) -> str:
    text = text.replace("\r\n", "\n")
    for requirement in requirements:
        name = canonicalize_name(requirement.name).replace("-", "[-_.]+")
        line = rf"(?im)^{name}(?![\w.-])(?:\\\n|[^\n#])*?(?=[ \t]*(?:#|$))"
        if not (old := re.search(line, text)):
            text += "\n" * bool(text and not text.endswith("\n")) + f"{requirement}\n"
        elif str(requirement) != requirement.name:  # a bare name keeps the versions that are there
            text = f"{text[: old.start()]}{requirement}{text[old.end() :]}"
    return text


def _package_json(files: DeclarationFiles, new: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """Change each `package.json` that serves the scripts, since only the nearest one is read."""
    names = [name for name in ("package.json", "scripts/package.json") if name in files.names]
    for name in names or ["package.json"]:
        document: Any = files.json(name) if names else {"private": True}
        with files.expecting(name, "a package.json"):
            versions = document.setdefault("dependencies", {})
            for package, spec in new.items():
                versions[package] = versions.get(package, spec) if spec == "*" else spec
        indent = re.search(r'\n([ \t]+)"', files.text(name))
        text = json.dumps(document, indent=indent[1] if indent else 2, ensure_ascii=False)
        yield name, f"{text}\n"


def _lines(files: DeclarationFiles, name: str) -> str:
    return files.text(name).replace("\r\n", "\n")
