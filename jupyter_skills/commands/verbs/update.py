"""Bring installed skills up to their origins, and show the diff.

Local edits are kept. If one conflicts, nothing is changed. New Python is not trusted.
"""

from argparse import ArgumentParser, Namespace

from jupyter_skills.commands.installed import Installation
from jupyter_skills.workspace import Workspace


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("names", nargs="*", metavar="NAME", help="default: all that are installed")
    parser.add_argument("--dry-run", action="store_true", help="only show the diff")
    parser.add_argument(
        "--force", action="store_true", help="in a conflict, take the origin's file"
    )


def run(workspace: Workspace, args: Namespace) -> Installation:
    from jupyter_skills.distribution.update import plan_update

    plan = plan_update(workspace, args.names, force=args.force)
    return Installation.of(plan, dry_run=args.dry_run)
