"""The calls of the section Context."""

from jupyter_skills.notebook.sidebar.registry import call
from jupyter_skills.notebook.sidebar.view import WorkspaceView


@call
def measure(view: WorkspaceView, agent: str) -> None:
    view.measure(agent)
