"""Show the sidebar's facts as widgets, for a front end that has no sidebar."""

from argparse import Namespace
from functools import cache, partial
from typing import TYPE_CHECKING

from IPython.core.interactiveshell import InteractiveShell

from jupyter_skills.workspace import Workspace

if TYPE_CHECKING:
    from jupyter_skills.notebook.widgets.panel import Panel


def run(workspace: Workspace, args: Namespace) -> None:
    _panel(workspace).show()


@cache
def _panel(workspace: Workspace) -> "Panel":
    """Every cell shows the same panel, so that all stay fresh through one listener."""
    from jupyter_skills.notebook.loading import load_and_bind
    from jupyter_skills.notebook.widgets.panel import Panel

    return Panel(workspace, partial(load_and_bind, workspace, InteractiveShell.instance().user_ns))
