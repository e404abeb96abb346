"""Give users a PostgreSQL role each, with which they reach only their own rows and the team's.

Run it with the URL of the database's owner. It makes the tables and turns on row-level security.
"""

from argparse import ArgumentParser, Namespace
from dataclasses import dataclass

from jupyter_skills.commands.parser import UsageError
from jupyter_skills.commands.result import Result
from jupyter_skills.sources.databases.roles import Grant
from jupyter_skills.workspace import Workspace


@dataclass(repr=False)
class Grants(Result):
    """The roles that were made or changed."""

    template = "grants.html"
    message: str
    grants: list[Grant]

    def text(self) -> str:
        lines = (f"{grant.user}  {grant.access}  {grant.url}" for grant in self.grants)
        return "\n".join([self.message, "", *lines])


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("users", nargs="+", metavar="USER", help="the name that JupyterHub gives the user")
    add("--read-only", action="store_true", help="do not let them change the org's sources")
    add("--new-password", action="store_true", help="replace the password of a role that exists")
    add("--role", help="the role of one user, which may exist already (default: ORG.USER)")
    add("--database", metavar="VARIABLE", help="which database, if skills.yaml names several")


def run(workspace: Workspace, args: Namespace) -> Grants:
    users = list(dict.fromkeys(args.users))
    if args.role and len(users) > 1:
        raise UsageError("A role belongs to one user. Name one user with `--role`.")
    grants = workspace.roles(args.database).grant(
        users, role=args.role, read_only=args.read_only, new_password=args.new_password
    )
    message = "Give each user their own URL, and no other."
    if any(grant.has_password for grant in grants):
        message += " The passwords are not shown again."
    if not all(grant.has_password for grant in grants):
        message += " A URL without a password is of a role that existed, and that keeps its own."
    return Grants(message, grants)
