"""Copy a skill to your personal source, where it shadows the original."""

from argparse import ArgumentParser, Namespace

from jupyter_skills.commands.changes import Changes
from jupyter_skills.commands.parser import UsageError
from jupyter_skills.library import Library
from jupyter_skills.workspace import Workspace


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("name", help="a skill's name, path or folder")
    parser.add_argument("--to", metavar="SOURCE", help="the source to copy it to")


def run(workspace: Workspace, args: Namespace) -> Changes:
    skill, library = workspace.find(args.name), workspace.library
    target = library.mounts.source(args.to or _personal(library))
    copy = library.transfer.plan(skill, target, skill.home.folder_name)
    change = library.transfer.fork(copy)
    winner = library.find(skill.name)
    effect = f"It shadows {skill.path}."
    if winner.path != copy.path:
        effect = f"{winner.path} still wins, as its source comes later in skills.yaml."
    return Changes.of(f"Forked {skill.name} to {copy.path}. {effect}", [change], diff=False)


def _personal(library: Library) -> str:
    names = [name for name, source in library.sources.items() if source.scope == "user"]
    if "personal" in library.sources or names:
        return "personal" if "personal" in library.sources else names[-1]
    raise UsageError(
        "There is no personal source. Name one with `--to`, or set one up with `init`."
    )
