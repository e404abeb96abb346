"""Put back what a change replaced: an earlier version, or a deleted skill."""

from argparse import ArgumentParser, Namespace

from jupyter_skills.commands.changes import Changes
from jupyter_skills.workspace import Workspace


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("which", help="a change's id; or a skill or a path, for its last change")


def run(workspace: Workspace, args: Namespace) -> Changes:
    change = workspace.library.history.restore(args.which)
    return Changes.of(f"Restored. `restore {change.id}` undoes this in turn.", [change])
