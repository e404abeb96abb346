"""Replace the whole shared copy of a skill with yours. Permission rules do not apply.

Given a source or a folder of skills, it publishes each: that is how skills get into a store.
"""

from argparse import ArgumentParser, Namespace
from dataclasses import dataclass
from typing import TYPE_CHECKING

from jupyter_skills.changes.change import removed
from jupyter_skills.changes.diffs import diff
from jupyter_skills.commands.changes import Changes, Preview
from jupyter_skills.commands.proposal import Proposal
from jupyter_skills.commands.result import Result
from jupyter_skills.workspace import Workspace

if TYPE_CHECKING:
    from jupyter_skills.distribution.transfer import Copy


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("name", help="a skill's name, a virtual path, or a folder")
    parser.add_argument(
        "--to", metavar="SOURCE", help="default: where it was forked from, or shared"
    )
    parser.add_argument("--dry-run", action="store_true", help="only show the difference")
    parser.add_argument("--force", action="store_true", help="replace changes that you do not have")


def run(workspace: Workspace, args: Namespace) -> Result:
    return propose(workspace, args.name, args.to).result(dry_run=args.dry_run, force=args.force)


def propose(workspace: Workspace, name: str, to: str | None) -> Proposal:
    from jupyter_skills.distribution.transfer import plan_publish

    return Publishing(plan_publish(workspace, name, to))


@dataclass
class Publishing(Proposal):
    copies: "list[Copy]"

    @property
    def is_needed(self) -> bool:
        return bool(self.copies)

    @property
    def loss(self) -> str | None:
        from jupyter_skills.distribution.transfer import objection

        found = ((copy.path, objection(copy)) for copy in self.copies)
        return " ".join(f"{path} {why}. This replaces it." for path, why in found if why) or None

    def preview(self) -> Result:
        if not self.copies:
            return self.carry_out()
        text = "".join(diff(copy.edits, copy.target.path) for copy in self.copies)
        return Preview.of(f"This would change {self._paths}.", text, self._gone)

    def carry_out(self, *, force: bool = False) -> Changes:
        from jupyter_skills.distribution.transfer import publish

        if not self.copies:
            return Changes("Nothing to publish: the target already has this version.", [])
        message = f"Published to {self._paths}. Your copy stays as it is."
        return Changes.of(message, publish(self.copies, force=force), removed=self._gone)

    @property
    def _paths(self) -> str:
        return ", ".join(copy.path for copy in self.copies)

    @property
    def _gone(self) -> list[str]:
        return [path for copy in self.copies for path in removed(copy.edits, copy.target.path)]
