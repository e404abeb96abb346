"""Finding a skill's script, and the interpreter that it asks for."""

import os
import posixpath
import re
from codecs import BOM_UTF8
from collections.abc import Iterable
from dataclasses import dataclass

from jupyter_skills.errors import NotFoundError, SkillError, did_you_mean
from jupyter_skills.skill.model import Skill

_BY_SUFFIX = {
    ".py": "python",
    ".sh": "bash",
    ".bash": "bash",
    ".js": "node",
    ".mjs": "node",
    ".cjs": "node",
    ".ts": "node",
    ".mts": "node",
    ".cts": "node",
}
_NODE_PROGRAMS = frozenset({"node", "npx", "tsx", "ts-node", "bun"})
_SHELLS = frozenset({"sh", "bash", "dash", "zsh"})


@dataclass(frozen=True)
class Script:
    name: str
    program: str
    options: tuple[str, ...] = ()

    def interpreter(self, python: str) -> list[str]:
        """The words before the script's path. Any Python is `python`, which has the packages."""
        if re.fullmatch(r"python[\d.]*", self.program):
            return [python, *self.options]
        if self.program == "uv":  # what the script declares is installed before it starts
            return [python]
        return [self.program, *self.options]


def list_scripts(skill: Skill) -> list[str]:
    """Name the files under `scripts/` that look runnable, less the entrypoint."""
    entrypoint = posixpath.normpath(skill.entrypoint or ".")
    return sorted(
        name
        for name in skill.files.fingerprints()
        if name.startswith("scripts/")
        and name != entrypoint
        and posixpath.splitext(name)[1].lower() in {"", *_BY_SUFFIX}
        and not posixpath.basename(name).startswith((".", "__"))
    )


def find_script(skill: Skill, script: str | os.PathLike[str]) -> Script:
    """Take a path in the skill, or the bare name of a file in its `scripts/`."""
    names = skill.files.fingerprints()
    wanted = posixpath.normpath(script).removeprefix(f"{skill.path}/")
    name = next((name for name in (wanted, f"scripts/{wanted}") if name in names), None)
    if name is None:
        scripts = ", ".join(list_scripts(skill)[:20])
        hint = did_you_mean(wanted, names) or (f" Its scripts are {scripts}." if scripts else "")
        raise NotFoundError(f"The skill {skill.name} has no file {wanted!r}.{hint}")
    data = skill.files.read(name).data
    words = _shebang(data) or _BY_SUFFIX.get(posixpath.splitext(name)[1].lower(), "").split()
    if not words:
        raise SkillError(
            "Nothing says how to run this file. Begin it with a line such as "
            "`#!/usr/bin/env python3`, or end its name in .py, .sh or .js.",
            path=skill.locate(name),
        )
    program = posixpath.basename(words[0])
    first_line = data.partition(b"\n")[0]
    if program in _SHELLS and (first_line.endswith(b"\r") or first_line.startswith(BOM_UTF8)):
        raise SkillError(
            "A shell cannot read a script with Windows line ends or a byte-order mark. "
            "Save it as plain UTF-8 with LF line ends.",
            path=skill.locate(name),
            line=1,
        )
    return Script(name, program, tuple(words[1:]))


def language_of(name: str, data: bytes = b"") -> str | None:
    """Say what runs a file: `python`, `node`, `shell`, another program, or None for data."""
    words = _shebang(data) or _BY_SUFFIX.get(posixpath.splitext(name)[1].lower(), "").split()
    program = posixpath.basename(words[0]) if words else None
    if program and re.fullmatch(r"python[\d.]*|uv", program):
        return "python"
    return "node" if program in _NODE_PROGRAMS else "shell" if program in _SHELLS else program


def arguments(values: Iterable[object]) -> list[str]:
    """Spell each value as one argument."""
    words = [os.fsdecode(value) if isinstance(value, bytes) else str(value) for value in values]
    if any("\0" in word for word in words):
        raise SkillError("An argument cannot hold a NUL. Pass such data as a file or as stdin.")
    return words


def _shebang(data: bytes) -> list[str]:
    line = data.removeprefix(BOM_UTF8).partition(b"\n")[0]
    words = os.fsdecode(line[2:]).split() if line.startswith(b"#!") else []
    if words and posixpath.basename(words[0]) == "env":
        rest = words[2:] if words[1:2] == ["-S"] else words[1:]
        return words if rest and (rest[0].startswith("-") or "=" in rest[0]) else rest
    return words
