"""The calls of the section Context."""

from jupyter_skills.notebook.sidebar.context.costs import RequestLog
from jupyter_skills.notebook.sidebar.registry import call
from jupyter_skills.notebook.sidebar.view import WorkspaceView


@call
def measure(view: WorkspaceView, agent: str) -> None:
    """Capture an agent's request, which gives each part its text."""
    RequestLog.of(view.workspace).measure(view.workspace, agent)
