"""Show the latest changes through the gate: who, when and what."""

from argparse import ArgumentParser, Namespace

from jupyter_skills.commands.changes import Changes
from jupyter_skills.commands.parser import UsageError
from jupyter_skills.workspace import Workspace


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("about", nargs="?", help="a skill's name or a path")
    parser.add_argument("-n", "--limit", type=int, default=20, help="how many (default: 20)")


def run(workspace: Workspace, args: Namespace) -> Changes:
    if args.limit < 1:
        raise UsageError("--limit must be at least 1.")
    changes = workspace.history(args.about, args.limit)
    message = "Newest first. `restore ID` undoes a change."
    if not changes:
        message = "The history holds no such change."
    if changes.problems or any(gap.code == "renamed-source" for gap in workspace.gaps):
        message = f"This list may lack the changes of a source. {message * bool(changes)}".strip()
    return Changes.of(message, changes)
