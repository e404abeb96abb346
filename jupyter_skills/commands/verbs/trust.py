"""Show what nobody has reviewed in a skill, and let its Python run outside the sandbox."""

from argparse import ArgumentParser, Namespace
from dataclasses import dataclass, replace

from jupyter_skills.changes.change import Change
from jupyter_skills.changes.trust import Review, Trust, describe
from jupyter_skills.commands.changes import ChangeFacts, naming
from jupyter_skills.commands.proposal import Proposal
from jupyter_skills.commands.result import Result
from jupyter_skills.errors import UnknownSkillError
from jupyter_skills.workspace import Workspace


@dataclass(repr=False)
class Reviewed(Result):
    template = "preview.html"
    message: str
    diff: str
    changes: list[ChangeFacts]
    files: list[str]
    """Every file that was unseen."""
    untrusted: list[str]
    """The code that is too long to show or binary, and so stays unseen."""
    dry_run: bool

    @property
    def ok(self) -> bool:
        return self.dry_run or not self.untrusted

    def text(self) -> str:
        return f"{self.diff}\n{self.message}".lstrip("\n")


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("name", help="a skill's name, or the path of a file or a folder")
    parser.add_argument("--dry-run", action="store_true", help="only show the difference")
    parser.add_argument("--force", action="store_true", help="also trust code that is not shown")


def run(workspace: Workspace, args: Namespace) -> Result:
    proposal = propose(workspace, args.name, force=args.force)
    result = proposal.preview() if args.dry_run else proposal.carry_out()
    result.message += " Read the difference before you run the code." * bool(result.changes)
    return result


def propose(workspace: Workspace, name: str, *, force: bool = False) -> "Trusting":
    """Review a skill or a path. With `force`, code that cannot be shown is to be trusted too."""
    from jupyter_skills.authoring.placing import mounted_skill

    try:
        workspace, skill = mounted_skill(workspace, name)
        path, subject = skill.path, skill.name
    except UnknownSkillError:
        if not workspace.trust.has_files(name):
            raise
        path = subject = name
    return Trusting(workspace.trust, workspace.trust.review(path), subject, force)


@dataclass
class Trusting(Proposal):
    trust: Trust
    review: Review
    subject: str
    takes_unshown: bool

    @property
    def is_needed(self) -> bool:
        return len(self.review.files) > len(self._held)

    def preview(self) -> Reviewed:
        return self._result(None, dry_run=True)

    def carry_out(self, *, force: bool = False) -> Reviewed:
        return self._result(self.trust.accept(self.review, force=self.takes_unshown), dry_run=False)

    @property
    def _held(self) -> list[str]:
        return [] if self.takes_unshown else self.review.unshown

    def _result(self, change: Change | None, *, dry_run: bool) -> Reviewed:
        review, held = self.review, self._held
        names = [file.name for file in review.files]
        if not names:
            message = f"Nothing in {self.subject} is unseen, so it needs no trust."
        elif change:
            message = f"{self.subject} is {'not yet' if held else 'now'} trusted."
            message += naming("You have accepted", [n for n in names if n not in held], len(names))
            if self.gives_commands and all(file.by == "agent" for file in review.files):
                message += f" `restore {change.id}` takes those changes back."
        else:
            message = describe(review.files, len(names))
        if held:
            message += naming("This code is too long to show, or binary, and stays unseen:", held)
            message += " To accept it, check it yourself and add `--force`."
            if any(file.is_code and file.name not in held for file in review.files):
                message += " Another `trust` after this one has room to show more."
        elif review.unshown:
            message += naming("This code is not shown whole:", review.unshown, len(names))
        changes = [replace(ChangeFacts.of(change, diff=False), diff=review.diff)] if change else []
        return Reviewed(message, review.diff, changes, names, held, dry_run)
