"""Show what nobody has reviewed in a skill, and let its Python run outside the sandbox."""

from argparse import ArgumentParser, Namespace
from dataclasses import dataclass, replace

from jupyter_skills.commands.changes import ChangeFacts, naming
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


def run(workspace: Workspace, args: Namespace) -> Reviewed:
    from jupyter_skills.authoring.placing import mounted_skill
    from jupyter_skills.changes.trust import describe

    try:
        with mounted_skill(workspace, args.name) as (workspace, skill):
            path, subject = skill.path, skill.name
    except UnknownSkillError:
        if not workspace.trust.has_files(args.name):
            raise
        path = subject = args.name
    review = workspace.trust.review(path)
    change = None if args.dry_run else workspace.trust.accept(review, force=args.force)
    names = [file.name for file in review.files]
    held = [] if args.force else review.unshown
    if not names:
        message = f"Nothing in {subject} is unseen, so it needs no trust."
    elif change:
        message = f"{subject} is {'not yet' if held else 'now'} trusted."
        message += naming("You have accepted", [n for n in names if n not in held], len(names))
        message += " Read the difference before you run the code."
        if all(file.by == "agent" for file in review.files):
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
    return Reviewed(message, review.diff, changes, names, held, args.dry_run)
