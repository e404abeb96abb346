"""Apply a request, unless its file has changed or a rule now denies it."""

from argparse import ArgumentParser, Namespace

from jupyter_skills.commands.changes import Changes
from jupyter_skills.workspace import Workspace


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("id", help="as `pending` lists it")


def run(workspace: Workspace, args: Namespace) -> Changes:
    return Changes.of("Approved and applied.", [workspace.approve(args.id)])
