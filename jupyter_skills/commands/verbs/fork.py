"""Copy a skill to your personal source, where it shadows the original."""

from argparse import ArgumentParser, Namespace

from jupyter_skills.commands.changes import Changes
from jupyter_skills.commands.parser import UsageError
from jupyter_skills.workspace import Workspace


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("name", help="a skill's name, path or folder")
    parser.add_argument("--to", metavar="SOURCE", help="the source to copy it to")


def run(workspace: Workspace, args: Namespace) -> Changes:
    from jupyter_skills.distribution.transfer import fork, personal_source

    skill = workspace.find(args.name)
    if not (to := args.to or personal_source(workspace)):
        message = "There is no personal source. Name one with `--to`, or set one up with `init`."
        raise UsageError(message)
    change = fork(workspace, skill, to)
    copy = workspace.find(change.path)
    if winner := workspace.skills.shadowed_by(copy):
        effect = f"{winner.path} still wins, as its source comes later in skills.yaml."
    elif copy.name == skill.name:
        effect = f"It shadows {skill.path}."
    else:  # the original has a plugin's name before its own
        effect = f"The copy is named {copy.name}."
    return Changes.of(f"Forked {skill.name} to {change.path}. {effect}", [change], diff=False)
