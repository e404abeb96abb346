"""Continue the agent's paused runs whose requests have all been answered."""

from argparse import Namespace
from functools import partial

from IPython.core.interactiveshell import InteractiveShell

from jupyter_skills.commands.result import Message, Result
from jupyter_skills.commands.verbs import resume
from jupyter_skills.errors import SkillError
from jupyter_skills.workspace import Workspace


def run(workspace: Workspace, args: Namespace) -> Result | None:
    from jupyter_skills.notebook.runs import kernel_runs, stopping_quietly

    if args.json:
        return resume.run(workspace, args)
    runs = kernel_runs(InteractiveShell.instance())
    with stopping_quietly():
        result = resume.resume_all(workspace, partial(runs.resume, workspace))
    notes = " ".join(result.notes)
    if result.failed:
        raise SkillError(notes)
    return Message(notes) if notes else None
