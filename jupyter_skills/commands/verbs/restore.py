"""Undo a change, or the last act on a skill or a path. It brings back a deleted skill."""

from argparse import ArgumentParser, Namespace

from jupyter_skills.changes.change import removed
from jupyter_skills.changes.diffs import diff
from jupyter_skills.commands.changes import Changes, Preview, naming
from jupyter_skills.workspace import Workspace


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("which", help="a change's id; or a skill or a path, for its last act")
    parser.add_argument("--dry-run", action="store_true", help="only show the difference")
    parser.add_argument("--force", action="store_true", help="go on where work would be lost")


def run(workspace: Workspace, args: Namespace) -> Changes | Preview:
    undo = workspace.undo
    plan = undo.plan(args.which)
    first, count, top = plan.undone[-1], len(plan.undone), plan.source.path
    what = f"the {first.action} {first.id}" if count == 1 else f"{count:,} changes"
    message = f"{plan.path} to before {what} by {first.actor}."
    if "" in plan.undoes.values():
        message = f"{plan.path} to what the {first.action} {first.id} made."
    message += naming("The same act's other changes stay:", undo.rest_of_act(plan))
    gone = removed(plan.edits, top)
    if args.dry_run:
        message += naming("With `--force`, it would overwrite later work in", plan.overwritten)
        edits = [edit for edit in plan.edits if edit.before != edit.after]
        return Preview.of(f"This would restore {message}", diff(edits, top), gone)
    change = undo.make(plan, force=args.force)
    message += naming("It overwrote later work in", plan.overwritten)
    result = Changes.of(f"Restored {message}", [change], removed=gone)
    result.message += f" `restore {change.id}` undoes this in turn."
    return result
