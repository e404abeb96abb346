"""Take away the access to a PostgreSQL database that `grant` gave. The users' rows are kept."""

from argparse import ArgumentParser, Namespace

from jupyter_skills.commands.result import Message
from jupyter_skills.workspace import Workspace


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("users", nargs="+", metavar="USER")
    add("--database", metavar="VARIABLE", help="which database, if skills.yaml names several")


def run(workspace: Workspace, args: Namespace) -> Message:
    users = list(dict.fromkeys(args.users))
    workspace.roles(args.database).revoke(users)
    return Message(
        f"Revoked the access of {', '.join(users)}."
        " Their skills and conversations are kept, and `grant` gives them back."
    )
