"""`check` as a whole: choose the skills, repair them if asked, and report on them."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from typing import TypeVar

from jupyter_skills.authoring.check.checker import Checker, Report
from jupyter_skills.authoring.check.fixing.fixer import Fix, fix
from jupyter_skills.authoring.check.selection import Group, Selection
from jupyter_skills.changes.change import new_act
from jupyter_skills.config.codes import ignores
from jupyter_skills.config.root import is_root
from jupyter_skills.errors import Problem
from jupyter_skills.layout.elsewhere import left_over
from jupyter_skills.skill.model import Skill
from jupyter_skills.sources.state import CONFIG
from jupyter_skills.workspace import Workspace

Located = TypeVar("Located", Problem, Report, Fix)


@dataclass
class CheckResult:
    reports: list[Report] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    """Those of the sources, and then those of each report."""
    fixes: list[Fix] = field(default_factory=list)
    ignored: int = 0
    unchecked: int = 0
    """With no targets, how many skills below the root lie in no source."""


def check(
    workspace: Workspace,
    targets: Sequence[str] = (),
    *,
    repair: bool = False,
    ignore: Sequence[str] = (),
) -> CheckResult:
    """Check skills, running none of their code.

    Args:
        workspace: Whose skills names mean.
        targets: Names, virtual paths and folders. With none, all the skills that are here.
        repair: Whether to make the safe repairs first, and report what is left.
        ignore: More entries for `check.ignore`.
    """
    result = CheckResult()
    with ExitStack() as opened:
        selection = Selection(workspace, targets, opened)
        if repair:
            act = new_act()
            for group in selection.groups:
                fixes = _fix(group, _checker(workspace, group, ignore), act)
                result.fixes += (_shown(group, each) for each in fixes)
            selection = Selection(workspace, selection.lasting_targets, opened)
        if not targets and is_root(workspace.root):
            specs = workspace.config.sources.values()
            whole = [spec.path for spec in specs if spec.path and not spec.shallow]
            catalog = selection.groups[0].catalog
            result.unchecked = len(left_over(workspace.root, catalog, whole).skills)
        for group in selection.groups:
            checker = _checker(workspace, group, ignore)
            kept = [each for each in group.problems if not _is_ignored(each, checker.ignore)]
            result.problems += (_shown(group, each) for each in kept)
            result.ignored += len(group.problems) - len(kept)
            for report in checker.check_all([group.skills[path] for path in sorted(group.skills)]):
                if group.start:
                    problems = [_shown(group, each) for each in report.problems]
                    report = _shown(group, replace(report, problems=problems))
                result.reports.append(report)
                result.problems += report.problems
                result.ignored += report.ignored
    return result


def _checker(workspace: Workspace, group: Group, ignore: Sequence[str]) -> Checker:
    """A folder that has no settings of its own is checked as if it were installed here."""
    is_apart = group.workspace is not workspace and (group.workspace.root / CONFIG).exists()
    return Checker(group.workspace if is_apart else workspace, group.catalog, ignore)


def _is_ignored(problem: Problem, entries: Sequence[str]) -> bool:
    """A problem that belongs to no skill is named by its path, or by any one name in that."""
    return ignores(entries, problem.code, problem.path, *problem.path.split("/"))


def _fix(group: Group, checker: Checker, act: str) -> Iterator[Fix]:
    for skill in group.skills.values():
        if isinstance(skill, Skill) and (problems := checker.check(skill).problems):
            done = fix(skill, problems, group.catalog, group.gate, act)
            if done.codes or done.refused:
                yield done


def _shown(group: Group, found: Located) -> Located:
    return replace(found, path=group.shown(found.path))
