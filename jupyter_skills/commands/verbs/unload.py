"""Take a skill's instructions out of the agent's context."""

from argparse import ArgumentParser, Namespace

from jupyter_skills.commands.result import Message
from jupyter_skills.workspace import Workspace


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("name", help="a skill that this kernel has loaded")


def run(workspace: Workspace, args: Namespace) -> Message:
    workspace.unload(args.name)
    return Message(f"Unloaded {args.name}. The agent can still read it on demand.")
