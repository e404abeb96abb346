"""Remove skills, and their entries in skills.lock. `restore` brings both back."""

from argparse import ArgumentParser, Namespace

from jupyter_skills.commands.installed import Installation
from jupyter_skills.workspace import Workspace


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("names", nargs="+", metavar="NAME", help="a skill's name, path or folder")
    parser.add_argument("--dry-run", action="store_true", help="say what would be removed")


def run(workspace: Workspace, args: Namespace) -> Installation:
    from jupyter_skills.distribution.remove import plan_removal

    return Installation.of(plan_removal(workspace, args.names), dry_run=args.dry_run)
