"""Imports skills into Python, whatever the language of their entrypoints."""

from collections.abc import Callable
from typing import Any

from jupyter_skills.catalog.view import SkillView
from jupyter_skills.config import InterpreterConfig
from jupyter_skills.interpreter.javascript.engine import Engine
from jupyter_skills.interpreter.javascript.entrypoint import JavaScriptEntrypoint
from jupyter_skills.interpreter.javascript.session import Session
from jupyter_skills.interpreter.module import Entrypoint, ExportLink, SkillModule
from jupyter_skills.interpreter.packages import Packages
from jupyter_skills.interpreter.python.entrypoint import PythonEntrypoints
from jupyter_skills.interpreter.python.runner import LocalPython
from jupyter_skills.interpreter.resolver import Resolver, language
from jupyter_skills.skill.model import IMPORT_PREFIX, Skill


class Interpreter:
    """Imports the skills of one view. It starts nothing until a skill is imported.

    `guard` is called with a skill before any of its Python runs, and refuses by raising.
    `recheck`, if given, takes its place before each use of Python that is loaded already.
    `packages` installs what the skills declare.
    """

    def __init__(
        self,
        view: SkillView,
        limits: Callable[[], InterpreterConfig] = InterpreterConfig,
        guard: Callable[[Skill], object] = lambda skill: None,
        recheck: Callable[[Skill], object] | None = None,
        packages: Packages | None = None,
    ) -> None:
        self.view = view
        self.packages = packages or Packages()
        self.cells = Session(view, limits, LocalPython(self.import_skill), self.packages)
        """Runs the notebook's JavaScript, in a process that a runaway call cannot take down."""
        self.parser = Engine()
        """Parses JavaScript for `check`, which so never waits for a call or ends one."""
        self._limits = limits
        self._engine = Engine()
        self._modules: dict[str, SkillModule] = {}
        self._python = PythonEntrypoints(
            view, guard, recheck or guard, self.import_names, self.packages
        )
        self._javascript: dict[str, JavaScriptEntrypoint] = {}

    def import_skill(self, spec: str) -> SkillModule:
        """Import the entrypoint of the skill `@/skills/NAME`, or `NAME`."""
        skill = Resolver(self.view).find(spec)
        name = skill.name
        link = ExportLink(lambda: self._current(name))
        link.current()
        module = self._modules.setdefault(name, SkillModule(IMPORT_PREFIX + name, link))
        vars(module)["__doc__"] = skill.description
        return module

    def import_names(self, spec: str, *names: str) -> Any:
        """Serve an import statement: the module, the named exports, or for `*` a dict of all."""
        module = self.import_skill(spec)
        if names == ("*",):
            return module.__link__.everything()
        return [module.__link__.get(name) for name in names] if names else module

    def close(self) -> None:
        """End the child processes and forget all modules. The next use starts afresh."""
        self.cells.close()
        self.parser.close()
        self._engine.close()
        self._python.close()

    def _current(self, name: str) -> tuple[Skill, Entrypoint]:
        skill = self.view.find(name)
        entrypoint: Entrypoint
        if language(skill) == "python":
            entrypoint = self._python[name]
        elif name in self._javascript:
            entrypoint = self._javascript[name]
        else:
            new = JavaScriptEntrypoint(self._engine, self.view, self._limits, self.packages, skill)
            entrypoint = self._javascript.setdefault(name, new)
        entrypoint.refresh(skill)
        return skill, entrypoint
