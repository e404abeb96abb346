"""Which of the packages and programs that a skill uses are missing."""

import logging
import os
import posixpath
import re
import shutil
import sys
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from importlib.machinery import PathFinder
from pathlib import Path

from packaging.utils import canonicalize_name

from jupyter_skills.authoring.check.bundle import Bundle
from jupyter_skills.authoring.dependencies.uses import Kind, Usage, uses, uses_in_examples
from jupyter_skills.catalog.view import SkillView
from jupyter_skills.errors import ConflictError, Problem, Severity, SkillError
from jupyter_skills.interpreter.python.peers import peers_of, sharing_packages
from jupyter_skills.sandbox.environments import Environments, known, uv
from jupyter_skills.sandbox.environments.declarations import (
    HEADER_START,
    PythonDeclaration,
    python_declaration,
)
from jupyter_skills.sandbox.environments.joint import declarers, joined
from jupyter_skills.sandbox.environments.package_json import node_declaration
from jupyter_skills.sandbox.environments.target import Target
from jupyter_skills.sandbox.hints import advice
from jupyter_skills.sandbox.providers.allowlist import program_folders
from jupyter_skills.sandbox.scripts import language_of
from jupyter_skills.skill.model import Skill

_log = logging.getLogger(__name__)

_NOT_RUN = re.compile(
    r"(?:^|/)(?:assets|evals|examples?|fixtures?|references?|resources|samples?|templates?|"
    r"test_samples|tests?)/|\.d\.ts$|(?:^|/)(?:test_[^/]*|conftest)\.py$|\.(?:test|spec)\.[jt]s$"
)
_NAMES_PYTHON = re.compile(r"python3?|uv")
_NAMES_NODE = re.compile(r"tsx|ts-node|bun")


@dataclass
class Need:
    """A module, an npm package or a program that a skill uses and does not declare."""

    kind: Kind
    name: str
    package: str | None
    """What brings it, if the skill's own text or our table says."""
    path: str
    line: int
    """Where it is first used."""
    advice: str

    @property
    def declaration(self) -> str | None:
        """The word that `deps --add` takes for it."""
        prefixes = {"python": "", "npm": "npm:"}
        return (
            prefixes[self.kind] + self.package if self.package and self.kind in prefixes else None
        )


@dataclass
class Dependencies:
    """What one skill declares, and what it uses beyond that."""

    declared: list[str] = field(default_factory=list)
    """As the skill spells them, with `npm:` before an npm package."""
    missing: list[Need] = field(default_factory=list)
    """What a script needs, and would not get here."""
    optional: list[Need] = field(default_factory=list)
    """What is missing too, but only an example uses, or a script can do without."""
    undeclared: list[Need] = field(default_factory=list)
    """The packages that a script gets only because this machine has them."""
    problems: list[Problem] = field(default_factory=list)
    """Why a declaration cannot be installed."""


class DependencyFinder:
    """Reads a skill's code. `tools` are the folders of `sandbox.tools`.

    With `environments`, a declaration that waits for `trust` is a problem too.
    """

    def __init__(
        self,
        skill: Skill,
        bundle: Bundle,
        tools: Sequence[Path],
        environments: Environments | None = None,
    ) -> None:
        self._environments = environments
        self._skill = skill
        self._bundle = bundle
        self._tools = tools
        self._found = Dependencies()
        self._python: dict[str, PythonDeclaration] = {}

    def find(self, skipped: Container[str] = (), examples: bool = True) -> Dependencies:
        """Look at all files but the `skipped`, and with `examples` also at the instructions."""
        bundle, found = self._bundle, self._found
        lists = {"missing": found.missing, "optional": found.optional, "here": found.undeclared}
        used: list[tuple[str, Usage]] = []
        for name in sorted(bundle.data):
            language = None if _NOT_RUN.search(name) else language_of(name, bundle.data[name])
            if language and b"\0" not in bundle.data[name]:
                self._note_declarations(name, language)
                if name not in skipped:
                    used += ((name, use) for use in self._uses(name, language))
        self._note_declarations("", "python")
        self._note_declarations("", "node")
        if examples and (manifest := bundle.home.manifest) in bundle.data:
            used += (("", use) for use in uses_in_examples(bundle.text(manifest)))
        listed: set[tuple[str, str]] = set()
        for name, use in sorted(used, key=lambda each: each[1].optional):
            if (use.kind, use.name) not in listed and (state := self._state(name, use)):
                need = self._need(name, use)
                if name or (need.package and state != "here"):
                    listed.add((use.kind, use.name))
                    lists[state].append(need)
        return found

    def _uses(self, name: str, language: str) -> list[Usage]:
        bundle = self._bundle
        return bundle.once(("uses", name), lambda: list(uses(bundle.text(name), language)))

    def _note_declarations(self, name: str, language: str) -> None:
        if not self._declares:
            return
        self._bundle.look_outside()
        words: list[str] = []
        errors: list[SkillError] = []
        try:
            if language == "node":
                node = node_declaration(self._skill, name)
                words = [f"npm:{package}@{spec}" for package, spec in node.versions.items()]
                errors += node.refusals
                if self._environments:
                    self._environments.check(self._skill, name, node)
            else:
                python = self._python[name] = python_declaration(self._skill, [name])
                words = [*map(str, python.requirements)]
                errors += python.refusals
                if self._environments:
                    self._environments.check(self._skill, name, python)
        except SkillError as error:
            errors.append(error)
        found = self._found
        found.declared += (word for word in words if word not in found.declared)
        for each in errors:
            where = each.path or self._skill.locate()
            problem = Problem(where, each.line, "declaration", "warning", each.message)
            found.problems += [problem] * (problem not in found.problems)

    def _state(self, name: str, use: Usage) -> str | None:
        """Which list a use belongs in. None if the skill has or declares what it uses."""
        absent = "optional" if use.optional else "missing"
        if use.name in (self._own_programs if use.kind == "program" else self._own_modules):
            return None
        self._bundle.look_outside()
        if use.kind == "program":
            return None if self._has_program(use.name) else absent
        if use.kind == "npm":
            if any(word.startswith(f"npm:{use.name}@") for word in self._found.declared):
                return None
            return "here" if self._has_node_package(use.name) else absent
        declaration = self._python.get(name, PythonDeclaration())
        pinned = (canonicalize_name(pin.requirement.name) for pin in declaration.pins)
        if known.provider(use.name, {*declaration.names, *pinned}):
            return None
        built = self._built(declaration)
        if built and PathFinder.find_spec(use.name, [str(built)]):
            return None
        if PathFinder.find_spec(use.name, [place for place in sys.path if _is_shared(place)]):
            return "here"
        is_unknown = not built and not known.python_package(use.name, self._text)
        # Until it is installed, nobody can say which modules a declared package brings.
        return None if is_unknown and uv.lacking(declaration, self._target) else absent

    def _need(self, name: str, use: Usage) -> Need:
        package, sentence = advice(use.kind, use.name, self._skill.name, self._text)
        return Need(use.kind, use.name, package, self._skill.locate(name), use.line, sentence)

    def _has_program(self, name: str) -> bool:
        declared = (re.split(r"(?<=\w)[^\w./-]", word)[0] for word in self._found.declared)
        if _NAMES_PYTHON.fullmatch(name) or name in (w.removeprefix("npm:") for w in declared):
            return True
        if name == "node" or _NAMES_NODE.fullmatch(name):
            return bool(shutil.which("node"))
        return bool(shutil.which(name, path=os.pathsep.join(program_folders(self._tools))))

    def _has_node_package(self, name: str) -> bool:
        node = shutil.which("node")
        return bool(node and (Path(node).resolve().parents[1] / "lib/node_modules" / name).is_dir())

    def _built(self, declaration: PythonDeclaration) -> Path | None:
        if not declaration.requirements:
            return None
        return uv.find(uv.cache_key(declaration, self._target), self._target)

    @cached_property
    def _declares(self) -> bool:
        files = ("requirements.txt", "pyproject.toml", "package.json")
        data = self._bundle.data
        marked = (each for each in data.values() if b"///" in each)
        return any(name.endswith(files) for name in data) or any(map(HEADER_START.search, marked))

    @cached_property
    def _own_modules(self) -> set[str]:
        """The skill's modules and their folders."""
        code = (name for name in self._bundle.names if name.endswith(".py"))
        return {part.removesuffix(".py") for name in code for part in name.split("/")}

    @cached_property
    def _own_programs(self) -> set[str]:
        return {posixpath.basename(name) for name in self._bundle.names}

    @cached_property
    def _target(self) -> Target:
        return Target.kernel()

    @cached_property
    def _text(self) -> str:
        return known.text_of(self._skill)


def check_dependencies(
    skill: Skill, bundle: Bundle, tools: Sequence[Path], checked: Container[str]
) -> Iterator[Problem]:
    """What the scripts lack, as problems. The files that are `checked` already are left out."""
    found = DependencyFinder(skill, bundle, tools).find(checked, examples=False)
    yield from found.problems
    severities: dict[Severity, list[Need]] = {"warning": found.missing, "note": found.optional}
    for severity, needs in severities.items():
        for need in needs:
            code, lack = "import-not-installed", "is neither declared nor installed here"
            if need.kind == "program":
                code, lack = "missing-program", "is not among the sandbox's programs"
            message = f"`{need.name}` {lack}. {need.advice}"
            yield Problem(need.path, need.line, code, severity, message)


def check_peers(skill: Skill, view: SkillView) -> Iterator[Problem]:
    """A version that a Python entrypoint pins, and a skill that it imports rules out."""
    if len(peers := peers_of(skill, view)) > 1:
        try:
            joined(declarers(sharing_packages(peers, view)), Target.kernel())
        except ConflictError as error:
            line = skill.lines.get(("metadata", "entrypoint"))
            yield Problem(skill.locate(), line, "declaration", "warning", error.message)
        except SkillError as error:  # which is a problem of the skill that declares it
            _log.debug("The packages of %s are not compared: %s", skill.name, error)


def _is_shared(place: str) -> bool:
    """Whether a folder of the import path holds packages, and not the notebook's own files."""
    return bool(place) and place != os.getcwd()
