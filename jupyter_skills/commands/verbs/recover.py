"""Put back a missing database or a renamed folder's history, and undo an interrupted change."""

from argparse import ArgumentParser, Namespace

from jupyter_skills.changes.diffs import diff
from jupyter_skills.commands.changes import Preview
from jupyter_skills.commands.result import Message
from jupyter_skills.workspace import Workspace


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--dry-run", action="store_true", help="only show what would be done")


def run(workspace: Workspace, args: Namespace) -> Message | Preview:
    stores, journals, edits, moves = workspace.recover(dry_run=args.dry_run)
    restored, undone = ("Would restore", "Would undo") if args.dry_run else ("Restored", "Undid")
    sentences = [f"{restored} {store} from its backup." for store in stores]
    sentences += [f"{undone} the change in {journal}." for journal in journals]
    moved = "Would move" if args.dry_run else "Moved"
    sentences += [f"{moved} the history of {m.old} to {m.source.location}." for m in moves]
    message = " ".join(sentences) or "There is nothing to recover."
    return Preview(message, diff(edits, "")) if edits else Message(message)
