"""Giving a command what its scripts need: their packages, their skill's folder, and TypeScript."""

import posixpath
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from jupyter_skills.errors import SkillError
from jupyter_skills.sandbox.base import Sandbox
from jupyter_skills.sandbox.environments import Environments
from jupyter_skills.sandbox.environments.declarations import python_declaration
from jupyter_skills.sandbox.environments.files import DeclarationFiles, folders_above
from jupyter_skills.sandbox.environments.joint import Declarer, declarers
from jupyter_skills.sandbox.environments.package_json import node_declaration
from jupyter_skills.sandbox.guest.kit.facts import installed
from jupyter_skills.sandbox.guest.protocol import ENVIRONMENTS, KIT, Loan
from jupyter_skills.sandbox.mirror import copy_path
from jupyter_skills.sandbox.run import Command
from jupyter_skills.sandbox.scripts import language_of
from jupyter_skills.sandbox.shell.locator import SKILL_VARIABLES
from jupyter_skills.skill.model import Skill

_TYPESCRIPT = re.compile(r"\w\.[cm]?tsx?\b(?!\.)")
_STARTS_NODE = re.compile(r"\b(?:node|np[mx]|tsx)\b")
_STARTS_NPM_SCRIPT = re.compile(r"\bnpm\b[^\n;&|]*\b(?:run|start|test)\b")
_STARTS_TSX = re.compile(r"(?<![.\w])(?:tsx|ts-node) ")
_STARTS_PYTHON = re.compile(r"\bpython3?\b")


class Preparation:
    """Builds the environments of one command's scripts.

    A script does not run without the packages of its own language. Any others it may not need,
    so a failure to build those is one of the `notes`.
    """

    def __init__(self, sandbox: Sandbox, environments: Environments, command: Command) -> None:
        self.notes: list[str] = []
        self._sandbox = sandbox
        self._environments = environments
        self._command = command
        self._env = dict(command.env)
        self._paths: dict[str, list[str]] = {"PATH": [], "NODE_PATH": []}
        self._folders: list[Path] = []
        self._links = dict(command.links)
        self._lent = dict(command.lent)
        self._python_lines: list[str] = []
        self._shared: list[tuple[Skill, list[Requirement], Path | None]] = []
        """What each skill declares and has built for Python code that is none of its scripts."""
        self._lacking = set(command.asked)

    def command(self) -> Command:
        """The command with all that it needs."""
        command = self._command
        typed = " ".join(command.argv)
        has_typescript = command.typescript or bool(_STARTS_TSX.search(typed))
        for skill, file in sorted(command.scripts, key=lambda each: not self._is_main(each[0])):
            data = skill.files.read(file).data if file else b""
            language, text = language_of(file, data), data.decode(errors="replace")
            if language != "node" or _STARTS_PYTHON.search(text):
                with self._optional(unless=language == "python"):
                    self._add_python(skill, file, is_shared=language != "python")
            if language != "python" or _STARTS_NODE.search(text):
                with self._optional(unless=language == "node"):
                    self._add_node(skill, file)
                has_typescript |= bool(_TYPESCRIPT.search(f"{file} {text}"))
                if _STARTS_NPM_SCRIPT.search(text if file else typed):
                    has_typescript |= _npm_runs_typescript(skill, file)
        if has_typescript:
            with self._optional(unless=False):  # a new Node reads most TypeScript by itself
                self._add_typescript()
        if command.asked and self._lacking <= self._sandbox.target().installed.keys():
            self._env["JUPYTER_SKILLS_WITH"] = "1"  # `uv run --with` has nothing left to install
        if command.skill:
            folder = self._folder(command.skill)
            self._env |= dict.fromkeys(SKILL_VARIABLES, folder)
            if not any(f"\t{folder}\t" in line for line in self._python_lines):
                self._python_lines.insert(0, f"\t{folder}\t")
            self.notes += self._hidden_versions(command.skill)
        if self._python_lines:
            self._env["JUPYTER_SKILLS_PATH"] = "\n".join(self._python_lines)
        return replace(
            command,
            env=self._env,
            search_paths={name: paths for name, paths in self._paths.items() if paths},
            environments=self._folders,
            links=self._links,
            lent=self._lent,
        )

    def _add_python(self, skill: Skill, file: str, is_shared: bool) -> None:
        declaration = python_declaration(skill, [file], asked=self._command.asked)
        if (skill, file) in self._command.together:
            built = self._together
        else:
            built = self._environments.install_together([Declarer(skill, [file], declaration)])
        self._lacking.difference_update(declaration.names)
        packages = self._offer(built) if built else ""
        if built:
            self._paths["PATH"].append(f"{packages}/bin")
        top = self._folder(skill) if self._command.skill else ""
        self._python_lines.append(f"{self._folder(skill)}/{file}\t{top}\t{packages}")
        if is_shared and declaration.requirements:
            self._shared.append((skill, declaration.requirements, built))
        if file and declaration.pythons:
            note = declaration.other_python(self._sandbox.target().facts["version"])
            self.notes += filter(None, [note])

    @cached_property
    def _together(self) -> Path | None:
        return self._environments.install_together(declarers(self._command.together))

    def _hidden_versions(self, main: Skill) -> Iterator[str]:
        """Notes on what other skills declare, where code in no skill gets another version."""
        if all(self._is_main(skill) for skill, _, _ in self._shared):
            return
        target = self._sandbox.target()
        built = [(self._is_main(skill), str(path)) for skill, _, path in self._shared if path]
        versions = installed(path for is_main, path in built if not is_main) | target.installed
        versions |= installed(path for is_main, path in built if is_main)
        for skill, requirements, _ in self._shared:
            for each in filter(target.needs, () if self._is_main(skill) else requirements):
                version = versions.get(canonicalize_name(each.name))
                if version and not each.specifier.contains(version, prereleases=True):
                    yield (
                        f"Code outside a skill's scripts gets {each.name} {version}, as "
                        f"{main.name} is the skill that was used last. The scripts of {skill.name} "
                        f"get {each}."
                    )

    def _is_main(self, skill: Skill) -> bool:
        return self._command.skill is not None and skill.path == self._command.skill.path

    def _add_node(self, skill: Skill, file: str) -> None:
        declaration = node_declaration(skill, file)
        if not (built := self._environments.install_node(skill, file, declaration)):
            return
        modules = f"{self._offer(built)}/node_modules"
        # An `import` looks only in the folders above its file.
        beside = posixpath.dirname(f"{copy_path(skill.path)}/{declaration.files[0]}")
        self._links[f"{beside}/node_modules"] = modules
        if not file:
            self._lent.setdefault("node_modules", Loan(source=modules, copy=False))
        self._paths["NODE_PATH"].append(modules)
        self._paths["PATH"].append(f"{modules}/.bin")
        self._env["JUPYTER_SKILLS_NODE"] = "1"
        if declaration.unread_lock:
            self.notes.append(
                f"{declaration.unread_lock} is not read, so the versions may differ from it. "
                "`npm install --package-lock-only` makes a lock file that is."
            )

    def _add_typescript(self) -> None:
        modules = f"{self._offer(self._environments.esbuild())}/node_modules"
        self._env["JUPYTER_SKILLS_ESBUILD"] = f"{modules}/esbuild"
        self._env["NODE_OPTIONS"] = f"--import {self._sandbox.base}{KIT}/guest/kit/typescript.mjs"

    def _offer(self, folder: Path) -> str:
        if folder not in self._folders:
            self._folders.append(folder)
        return f"{self._sandbox.base}{ENVIRONMENTS}/{folder.name}"

    def _folder(self, skill: Skill) -> str:
        return self._sandbox.base + copy_path(skill.path)

    @contextmanager
    def _optional(self, unless: bool) -> Iterator[None]:
        try:
            yield
        except SkillError as error:
            if unless:
                raise
            self.notes.append(str(error))


def _npm_runs_typescript(skill: Skill, file: str) -> bool:
    files = DeclarationFiles(skill)
    names = {posixpath.join(folder, "package.json") for folder in folders_above(file)}
    texts = map(files.glance, names & files.names)
    return any(_TYPESCRIPT.search(text) or _STARTS_TSX.search(text) for text in texts)
