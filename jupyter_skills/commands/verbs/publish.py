"""Replace the shared copy of a skill with yours, whole, whatever the rules say.

Given a source or a folder of skills, it publishes each: that is how skills get into a store.
"""

from argparse import ArgumentParser, Namespace

from jupyter_skills.changes.change import removed
from jupyter_skills.changes.diffs import diff
from jupyter_skills.commands.changes import Changes, Preview
from jupyter_skills.workspace import Workspace


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("name", help="a skill's name, a virtual path, or a folder")
    parser.add_argument(
        "--to", metavar="SOURCE", help="default: where it was forked from, or shared"
    )
    parser.add_argument("--dry-run", action="store_true", help="only show the difference")
    parser.add_argument("--force", action="store_true", help="replace changes that you do not have")


def run(workspace: Workspace, args: Namespace) -> Changes | Preview:
    from jupyter_skills.distribution.transfer import plan_publish, publish

    copies = plan_publish(workspace, args.name, args.to)
    if not copies:
        return Changes("There is nothing to publish: the two are the same.", [])
    paths = ", ".join(copy.path for copy in copies)
    gone = [path for copy in copies for path in removed(copy.edits, copy.target.path)]
    if args.dry_run:
        text = "".join(diff(copy.edits, copy.target.path) for copy in copies)
        return Preview.of(f"This would change {paths}.", text, gone)
    changes = publish(copies, force=args.force)
    return Changes.of(f"Published to {paths}. Your copy stays as it is.", changes, removed=gone)
