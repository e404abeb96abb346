"""Show the sidebar's facts as widgets, for a front end that has no sidebar."""

import shlex
from argparse import Namespace
from functools import cache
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
    from IPython.utils.capture import capture_output

    from jupyter_skills.notebook.magics import load_skill
    from jupyter_skills.notebook.widgets.panel import Panel

    def load(name: str) -> None:
        with capture_output():  # the panel shows the skill itself
            load_skill.run(InteractiveShell.instance(), shlex.quote(name))

    return Panel(workspace, load)
