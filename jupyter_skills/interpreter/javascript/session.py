"""Cells of JavaScript that share their variables, for `%%skill_js` and for an agent's `eval`."""

import threading
from collections.abc import Callable
from dataclasses import replace
from typing import Any, Literal

from jupyter_skills.catalog.view import SkillView
from jupyter_skills.config import InterpreterConfig
from jupyter_skills.errors import SkillError
from jupyter_skills.interpreter.javascript.bundle import Bundler
from jupyter_skills.interpreter.javascript.cell import prepare
from jupyter_skills.interpreter.javascript.context import Heap, Invocation, write_to_streams
from jupyter_skills.interpreter.javascript.engine import Engine
from jupyter_skills.interpreter.python.runner import PythonRunner
from jupyter_skills.interpreter.resolver import Module

LOST = "The engine had to start anew, so the variables of earlier code are gone."


class Session:
    """A run of cells, in a child process of their own that starts with the first."""

    def __init__(
        self,
        view: SkillView,
        limits: Callable[[], InterpreterConfig],
        python: PythonRunner | None = None,
        bundler: Bundler | None = None,
    ) -> None:
        self._view = view
        self._limits = limits
        self._python = python
        self._bundler = bundler
        self._engine = Engine()
        self._context: Heap | None = None

    def run(
        self,
        source: str,
        *,
        variables: dict[str, Any] | None = None,
        result: Literal["value", "display", "text"] = "value",
        timeout: float | None = None,
        write: Callable[[str, str], object] = write_to_streams,
        used: Callable[[Module], object] = lambda module: None,
        stop: threading.Event | None = None,
    ) -> Any:
        """Run a cell, and return the value of its last expression.

        As `result`, "display" prints a value that cannot pass to Python, and "text" gives any
        value as text. `used` hears of each module of the skills that the cell imported or called.
        Another thread can end the run by setting `stop`.
        """
        limits = replace(self._limits(), timeout=timeout) if timeout else self._limits()
        run = Invocation("The code", limits, write=write, stop=stop)
        with self._engine.lock:
            if self._context and not self._context.alive:
                write("stderr", f"{LOST}\n")
                self._context = None
            context = self._context or Heap(self._engine, self._view, self._python, self._bundler)
            request = {
                "operation": "cell",
                "load": _forget_stale(context),
                "variables": variables or {},
                "result": result,
            }
            try:
                return context.run(run, request, prepare(source))
            except SkillError as error:
                if self._context and not context.alive:
                    error.message += f" {LOST}"
                    self._context = None
                raise
            finally:
                if context.alive:
                    self._context = context
                for graph in filter(None, map(context.imports.get, run.used)):
                    for module in graph.resolver.modules:
                        used(module)

    def close(self) -> None:
        """End the process, and with it the variables. The next cell starts anew."""
        self._context = None
        self._engine.close()


def _forget_stale(context: Heap) -> list[str]:
    """Name the skills to import again, so that the functions that cells hold call the new code."""
    stale = [
        spec for spec, graph in context.imports.items() if not (graph and graph.resolver.is_fresh())
    ]
    context.imports.update(dict.fromkeys(stale))
    return stale
