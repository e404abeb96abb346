"""What the sidebar can ask of the kernel. Each public method is one call."""

from typing import Literal

from IPython.core.getipython import get_ipython

from jupyter_skills.authoring.new import create
from jupyter_skills.authoring.testing.runner import run_tests
from jupyter_skills.changes.rules import Operation
from jupyter_skills.interpreter.syntax import python_name
from jupyter_skills.notebook.sidebar import editing
from jupyter_skills.notebook.sidebar.protocol import FileContent
from jupyter_skills.notebook.sidebar.view import View

LOOKING = frozenset({"can", "read"})
"""The calls that change nothing, and so need no update before their answer."""


class Calls:
    def __init__(self, view: View) -> None:
        self._view = view
        self._workspace = view.workspace

    def inspect(self, path: str) -> None:
        """Send this skill's details with the state from now on."""
        if path not in self._view.inspected:
            self._view.inspected.append(path)

    def load(self, name: str) -> None:
        """Do what `%load_skill` does, less its output."""
        skill = self._workspace.load(name)
        if skill.entrypoint and (shell := get_ipython()):
            shell.user_ns[python_name(skill.name)] = self._workspace.import_skill(skill.name)

    def unload(self, name: str) -> None:
        self._workspace.unload(name)

    def create(self, name: str, template: str, source: str) -> str:
        return create(self._workspace, name, template, source or None).path

    def test(self, name: str) -> None:
        run_tests(self._workspace, name)

    def measure(self, agent: str) -> None:
        self._view.measure(agent)

    def can(self, path: str) -> list[dict[str, str]]:
        operations: list[Operation] = ["read", "write"]
        decisions = [self._workspace.can(operation, path) for operation in operations]
        return [{"mode": each.mode, "explanation": each.explain()} for each in decisions]

    def approve(self, id: str) -> None:
        self._workspace.approve(id)

    def reject(self, id: str, message: str) -> None:
        self._workspace.reject(id, message.strip() or None)

    def read(self, path: str, format: Literal["text", "base64"] | None) -> FileContent:
        return editing.read(self._workspace, path, format)

    def write(self, path: str, text: str, expected: str | None) -> FileContent:
        return editing.write(self._workspace, path, text, expected)
