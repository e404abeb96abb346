"""Undo a change, or the latest changes to a skill or a path. It can restore a deleted skill."""

from argparse import ArgumentParser, Namespace
from dataclasses import dataclass

from jupyter_skills.changes.change import removed
from jupyter_skills.changes.diffs import diff
from jupyter_skills.changes.undo import Restoration, Undo
from jupyter_skills.commands.changes import Changes, Preview, naming
from jupyter_skills.commands.proposal import Proposal
from jupyter_skills.commands.result import Result
from jupyter_skills.workspace import Workspace


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("which", help="a change's id, or a skill or a path")
    parser.add_argument("--dry-run", action="store_true", help="only show the difference")
    parser.add_argument("--force", action="store_true", help="go on where work would be lost")


def run(workspace: Workspace, args: Namespace) -> Result:
    return propose(workspace, args.which).result(dry_run=args.dry_run, force=args.force)


def propose(workspace: Workspace, which: str) -> "Restoring":
    return Restoring(workspace.undo, workspace.undo.plan(which))


@dataclass
class Restoring(Proposal):
    undo: Undo
    plan: Restoration

    @property
    def is_needed(self) -> bool:
        return any(edit.before != edit.after for edit in self.plan.edits)

    @property
    def loss(self) -> str | None:
        return naming("This overwrites later work in", self.plan.overwritten).strip() or None

    def preview(self) -> Preview:
        plan, top = self.plan, self.plan.source.path
        if not self.is_needed:
            message = f"Nothing to undo: {plan.path} is already as this restore would leave it."
            return Preview.of(message, "", [])
        message = f"This would restore {self._subject()}"
        if self.gives_commands:
            message += naming("With `--force`, it would overwrite later work in", plan.overwritten)
        edits = [edit for edit in plan.edits if edit.before != edit.after]
        return Preview.of(message, diff(edits, top), removed(plan.edits, top))

    def carry_out(self, *, force: bool = False) -> Changes:
        plan, message = self.plan, f"Restored {self._subject()}"
        change = self.undo.make(plan, force=force)
        message += naming("It overwrote later work in", plan.overwritten)
        result = Changes.of(message, [change], removed=removed(plan.edits, plan.source.path))
        if self.gives_commands:
            result.message += f" `restore {change.id}` undoes this in turn."
        return result

    def _subject(self) -> str:
        plan = self.plan
        first, count = plan.undone[-1], len(plan.undone)
        what = f"the {first.action} {first.id}" if count == 1 else f"{count:,} changes"
        words = f"{plan.path} to before {what} by {first.actor}."
        if "" in plan.undoes.values():
            words = f"{plan.path} to what the {first.action} {first.id} made."
        return words + naming("The same act's other changes stay:", self.undo.rest_of_act(plan))
