"""Take skills from a git repository, an archive or a folder into a source.

They are installed together or not at all, and none of their code runs. With no origin, this
installs what skills.lock names.
"""

from argparse import ArgumentParser, Namespace

from jupyter_skills.commands.installed import Installation, Installing
from jupyter_skills.commands.parser import UsageError
from jupyter_skills.commands.result import Result
from jupyter_skills.workspace import Workspace

MAX_CHECKED = 10


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("origin", nargs="?", help="OWNER/REPO, a URL, an archive or a folder")
    parser.add_argument("--source", help="default: the last source that you may write to")
    which = parser.add_mutually_exclusive_group()
    which.add_argument("--all", action="store_true", help="take every skill")
    which.add_argument(
        "--skill",
        action="extend",
        nargs="+",
        default=[],
        metavar="NAME",
        help="the skills to take: NAME, PLUGIN:NAME or a path in the origin",
    )
    parser.add_argument("--ref", help="a branch, a tag or a commit of a git repository")
    edits = parser.add_mutually_exclusive_group()
    edits.add_argument("--force", action="store_true", help="replace skills, but keep evals/")
    edits.add_argument(
        "--keep-edits", action="store_true", help="with no origin: do not fail on edited skills"
    )
    parser.add_argument("--keep-going", action="store_true", help="leave out what is refused")
    parser.add_argument("--dry-run", action="store_true", help="say what would happen")
    parser.add_argument("--trust", action="store_true", help="let the Python run unconfined")


def run(workspace: Workspace, args: Namespace) -> Result:
    from jupyter_skills.distribution.install import plan_install, plan_locked

    if args.origin is None and len(args.skill) > 1:  # as in `install --skill NAME URL`
        args.origin = args.skill.pop()
    if args.origin is not None and args.keep_edits:
        raise UsageError("`--keep-edits` takes no origin. `update` keeps your edits too.")
    if args.origin is not None:
        plan = plan_install(
            workspace,
            args.origin,
            source=args.source,
            names=args.skill,
            everything=args.all,
            ref=args.ref,
            force=args.force,
            keep_going=args.keep_going,
        )
    elif args.all or args.skill or args.ref or args.source or args.keep_going:
        raise UsageError("Name where to install from. Alone, `install` follows skills.lock.")
    else:
        plan = plan_locked(workspace, force=args.force, keep_edits=args.keep_edits)
    return Arriving(plan, args.trust).result(dry_run=args.dry_run)


class Arriving(Installing):
    """An install, whose result also says what the new skills shadow and what is wrong with them."""

    def carry_out(self, *, force: bool = False) -> Installation:
        from jupyter_skills.authoring.placing import shadowing_note
        from jupyter_skills.distribution.install import ignored_notes

        result, workspace = super().carry_out(), self.plan.workspace
        catalog = workspace.skills
        paths = {skill.path for skill in result.shown}
        skills = [skill for skill in catalog.all if skill.path in paths]
        for skill in skills:
            if catalog.shadowed_by(skill) or catalog.shadows(skill):
                result.notes.append(f"{skill.name}: {shadowing_note(workspace, skill)}")
        result.notes += ignored_notes(skills)
        if len(skills) > MAX_CHECKED:
            result.notes.append("`check` looks for problems in them.")
        else:
            from jupyter_skills.authoring.check.checker import check_skill

            found = (problem for s in skills for problem in check_skill(s, workspace).problems)
            result.problems = [problem for problem in found if problem.severity != "note"]
        return result
