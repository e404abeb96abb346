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


def _default_environments() -> "Environments":
    from jupyter_skills.sandbox.environments import Environments

    return Environments()


class Packages:
    """`environments` gives what builds them, which in a workspace also asks for trust."""

    _first: Module | None = None
    """The entrypoint whose Python packages come first on `sys.path`, of which there is only one."""

    def __init__(self, environments: Callable[[], "Environments"] = _default_environments) -> None:
        self.environments = environments

    def bundle(self, importer: Module, spec: str, resolver: Resolver) -> PackageBundle:
        """The bundle that holds the npm package `spec`."""
        from jupyter_skills.interpreter.javascript import npm

        return npm.bundle(self.environments(), importer, spec, resolver)

    def declares_python(self, entry: Module, resolver: Resolver) -> bool:
        """Whether a Python entrypoint names packages. `resolver` will notice if that changes."""
        _follow(entry, _PYTHON_FILES, resolver)
        if not any(_may_declare(entry.skill, name) for name in entry.skill.files.fingerprints()):
            return False  # without importing the readers of declarations, which takes a while
        from jupyter_skills.sandbox.environments.declarations import python_declaration

        declaration = python_declaration(entry.skill, [entry.name])
        _follow(entry, declaration.files, resolver)
        return bool(declaration.requirements)

    def activate(self, entry: Module) -> None:
        """Let this process import a Python entrypoint's packages. A clash of versions raises."""
        if Packages._first is not entry:
            self.environments().activate(entry.skill, entry.name)
            Packages._first = entry


def _follow(entry: Module, names: Iterable[str], resolver: Resolver) -> None:
    for name in names:
        with logging_suppress(_log, f"Edits of {name} are not followed", SkillError):
            resolver.read(entry.skill, name)


def _may_declare(skill: Skill, name: str) -> bool:
    if name.endswith(".py"):
        with logging_suppress(_log, f"Cannot look for a header in {name}", SkillError):
            return b"# /// script" in skill.files.read(name).data
    return name.rpartition("/")[2] in _PYTHON_FILES
