"""Show the sidebar's facts as widgets, for a front end that has no sidebar."""

import shlex
from argparse import Namespace

from IPython.core.interactiveshell import InteractiveShell

from jupyter_skills.workspace import Workspace


def run(workspace: Workspace, args: Namespace) -> None:
    from IPython.utils.capture import capture_output

    from jupyter_skills.notebook.magics import load_skill
    from jupyter_skills.notebook.widgets.panel import Panel

    def load(name: str) -> None:
        with capture_output():  # the panel shows the skill itself
            load_skill.run(InteractiveShell.instance(), shlex.quote(name))

    Panel(workspace, load).show()
