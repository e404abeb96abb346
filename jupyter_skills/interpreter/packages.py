"""The packages that an entrypoint declares. What installs them is imported only if it is needed."""

import logging
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from jupyter_skills.errors import SkillError, logging_suppress
from jupyter_skills.interpreter.javascript.bundle import PackageBundle
from jupyter_skills.interpreter.resolver import Module, Resolver
from jupyter_skills.skill.model import Skill

if TYPE_CHECKING:
    from jupyter_skills.sandbox.environments import Environments

_log = logging.getLogger(__name__)

_PYTHON_FILES = ("requirements.txt", "pyproject.toml")

Entrypoints = list[tuple[Skill, str]]
"""Python entrypoints that run together, each as its skill and its file."""


def _default_environments() -> "Environments":
    from jupyter_skills.sandbox.environments import Environments

    return Environments()


class Packages:
    """`environments` gives what builds them, which in a workspace also asks for trust."""

    _first: Entrypoints | None = None
    """Those whose Python packages come first on `sys.path`."""

    def __init__(self, environments: Callable[[], "Environments"] = _default_environments) -> None:
        self.environments = environments

    def bundle(self, importer: Module, spec: str, resolver: Resolver) -> PackageBundle:
        """The bundle that holds the npm package `spec`."""
        from jupyter_skills.interpreter.javascript import npm

        return npm.bundle(self.environments(), importer, spec, resolver)

    def declaring(self, entrypoints: Entrypoints, resolver: Resolver) -> Entrypoints:
        """Those of the entrypoints that name packages. `resolver` will notice if that changes."""
        return [(skill, entry) for skill, entry in entrypoints if _declares(skill, entry, resolver)]

    def activate(self, entrypoints: Entrypoints) -> None:
        """Let this process import the packages of entrypoints. A clash of versions raises."""
        if Packages._first is not entrypoints:
            self.environments().activate(entrypoints)
            Packages._first = entrypoints


def _declares(skill: Skill, entry: str, resolver: Resolver) -> bool:
    _follow(skill, _PYTHON_FILES, resolver)
    if not any(_may_declare(skill, name) for name in skill.files.fingerprints()):
        return False  # without importing the readers of declarations, which takes a while
    from jupyter_skills.sandbox.environments.declarations import python_declaration

    declaration = python_declaration(skill, [entry])
    _follow(skill, declaration.files, resolver)
    return bool(declaration.requirements)


def _follow(skill: Skill, names: Iterable[str], resolver: Resolver) -> None:
    for name in names:
        with logging_suppress(_log, f"Edits of {name} are not followed", SkillError):
            resolver.read(skill, name)


def _may_declare(skill: Skill, name: str) -> bool:
    if name.endswith(".py"):
        with logging_suppress(_log, f"Cannot look for a header in {name}", SkillError):
            return b"# /// script" in skill.files.read(name).data
    return name.rpartition("/")[2] in _PYTHON_FILES
