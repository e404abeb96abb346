"""Make a skill that passes `check` and `test` as it is, from a template or from your functions."""

from argparse import Namespace

from IPython.core.interactiveshell import InteractiveShell

from jupyter_skills.commands.verbs import new
from jupyter_skills.commands.verbs.new import configure
from jupyter_skills.workspace import Workspace

__all__ = ["configure", "run"]


def run(workspace: Workspace, args: Namespace) -> new.NewSkill:
    if not args.functions:
        return new.run(workspace, args)
    from jupyter_skills.authoring.extraction.extract import extract
    from jupyter_skills.authoring.new import create_from

    shell = InteractiveShell.instance()
    found = extract(args.functions, shell.user_ns, shell.user_ns["_ih"])
    skill = create_from(workspace, args.name, found, args.source, args.description)
    return new.made(workspace, skill, found.requirements, list(map(str, found.omissions)))
