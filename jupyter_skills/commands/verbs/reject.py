"""Reject a request. Nothing is written."""

from argparse import ArgumentParser, Namespace

from jupyter_skills.commands.changes import Changes
from jupyter_skills.workspace import Workspace


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("id", help="as `pending` lists it")
    parser.add_argument("-m", "--message", help="why; an agent that asked is told this")


def run(workspace: Workspace, args: Namespace) -> Changes:
    change = workspace.reject(args.id, args.message)
    return Changes.of("Rejected. Nothing was written.", [change], diff=False)
