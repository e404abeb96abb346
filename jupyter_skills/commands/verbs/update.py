"""Update installed skills from their origins, or a fork from its original, and show the diff.

Local edits are kept. If one conflicts, nothing is changed. New Python is not trusted.
"""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from jupyter_skills.changes.change import removed
from jupyter_skills.changes.diffs import diff
from jupyter_skills.commands.changes import Changes, Preview, naming
from jupyter_skills.commands.installed import Installing
from jupyter_skills.commands.parser import UsageError
from jupyter_skills.commands.proposal import Proposal
from jupyter_skills.commands.result import Result
from jupyter_skills.workspace import Workspace

if TYPE_CHECKING:
    from jupyter_skills.distribution.forks import ForkUpdate


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("names", nargs="*", metavar="NAME", help="default: all that are installed")
    parser.add_argument("--dry-run", action="store_true", help="only show the diff")
    parser.add_argument(
        "--force", action="store_true", help="in a conflict, take the origin's file"
    )


def run(workspace: Workspace, args: Namespace) -> Result:
    proposal = propose(workspace, args.names, force=args.force)
    return proposal.result(dry_run=args.dry_run, force=args.force)


def propose(workspace: Workspace, names: Sequence[str], *, force: bool) -> Proposal:
    """Plan an update. Without `force`, a conflict in an installed skill raises at once."""
    from jupyter_skills.distribution.forks import find_fork, plan_fork_update
    from jupyter_skills.distribution.update import plan_update

    forks = [fork for name in names if (fork := find_fork(workspace, name))]
    if not forks:
        return Installing(plan_update(workspace, names, force=force))
    if len(names) > 1:
        raise UsageError(f"{forks[0].name} is a fork. Update it by itself.")
    return UpdatingFork(plan_fork_update(workspace, forks[0]))


@dataclass
class UpdatingFork(Proposal):
    update: "ForkUpdate"

    @property
    def is_needed(self) -> bool:
        return self.update.is_needed

    @property
    def loss(self) -> str | None:
        return naming("This overwrites your edits in", self.update.conflicts).strip() or None

    def preview(self) -> Preview:
        copy, conflicts = self.update.copy, self.update.conflicts
        message = self._message("This would update")
        if self.gives_commands:
            message += naming("With `--force`, it would overwrite your edits in", conflicts)
        return Preview.of(message, diff(copy.edits, copy.target.path), self._gone)

    def carry_out(self, *, force: bool = False) -> Changes:
        change = self.update.make(force=force)
        result = Changes.of(self._message("Updated"), filter(None, [change]), removed=self._gone)
        if change and self.gives_commands:
            result.message += f" `restore {change.id}` undoes this."
        return result

    def _message(self, lead: str) -> str:
        copy = self.update.copy
        if not copy.edits:
            return f"{copy.path} has every change of {copy.skill.path}."
        kept = naming("Your edits stay in", self.update.kept)
        return f"{lead} {copy.path} from {copy.skill.path}.{kept}"

    @property
    def _gone(self) -> list[str]:
        return removed(self.update.copy.edits, self.update.copy.target.path)
