"""The calls of the list of skills."""

from IPython.core.getipython import get_ipython

from jupyter_skills.authoring import new
from jupyter_skills.authoring.testing.runner import run_tests
from jupyter_skills.interpreter.syntax import python_name
from jupyter_skills.notebook.sidebar.registry import call
from jupyter_skills.notebook.sidebar.view import WorkspaceView


@call
def inspect(view: WorkspaceView, path: str) -> None:
    """Send this skill's details with the state from now on."""
    if path not in view.inspected:
        view.inspected.append(path)


@call
def load(view: WorkspaceView, name: str) -> None:
    """Do what `%load_skill` does, less its output."""
    skill = view.workspace.load(name)
    if skill.entrypoint and (shell := get_ipython()):
        shell.user_ns[python_name(skill.name)] = view.workspace.import_skill(skill.name)


@call
def unload(view: WorkspaceView, name: str) -> None:
    view.workspace.unload(name)


@call
def create(view: WorkspaceView, name: str, template: str, source: str) -> str:
    """Make a skill, and return its virtual path."""
    return new.create(view.workspace, name, template, source or None).path


@call
def test(view: WorkspaceView, name: str) -> None:
    run_tests(view.workspace, name)
