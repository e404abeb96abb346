"""`check` as a whole: choose the skills, repair them if asked, and report on them."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from typing import TypeVar

from jupyter_skills.authoring.check.checker import Checker, Report
from jupyter_skills.authoring.check.fixer import Fix, fix
from jupyter_skills.authoring.check.selection import Group, select
from jupyter_skills.changes.change import new_act
from jupyter_skills.config.codes import ignores
from jupyter_skills.errors import Problem
from jupyter_skills.skill.files import is_manifest
from jupyter_skills.skill.model import IMPORT_PREFIX, Skill
from jupyter_skills.sources.paths import SKILLS, within
from jupyter_skills.workspace import Workspace

Located = TypeVar("Located", Problem, Report, Fix)


@dataclass
class CheckResult:
    reports: list[Report] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    """Those of the sources, and then those of each report."""
    fixes: list[Fix] = field(default_factory=list)
    ignored: int = 0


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
        groups = select(workspace, targets, opened)
        if repair:
            act = new_act()
            for group in groups:
                fixes = _fix(group, _checker(workspace, group, ignore), act)
                result.fixes += (_seen_from(workspace, group, each) for each in fixes)
            groups = select(workspace, _still(targets, groups), opened)
        for group in groups:
            checker = _checker(workspace, group, ignore)
            kept = [each for each in group.problems if not ignores(checker.ignore, each.code)]
            result.problems += (_seen_from(workspace, group, each) for each in kept)
            result.ignored += len(group.problems) - len(kept)
            for path in sorted(group.skills):
                report = checker.check(group.skills[path])
                problems = [_seen_from(workspace, group, each) for each in report.problems]
                result.reports.append(
                    _seen_from(workspace, group, replace(report, problems=problems))
                )
                result.problems += problems
                result.ignored += report.ignored
    return result


def _checker(workspace: Workspace, group: Group, ignore: Sequence[str]) -> Checker:
    return Checker(group.workspace or workspace, group.catalog, ignore)


def _fix(group: Group, checker: Checker, act: str) -> Iterator[Fix]:
    gate = group.workspace.gate if group.workspace else None
    for skill in group.skills.values():
        if isinstance(skill, Skill) and (problems := checker.check(skill).problems):
            done = fix(skill, problems, group.catalog, gate, act)
            if done.codes or done.refused:
                yield done


def _still(targets: Sequence[str], groups: list[Group]) -> list[str]:
    """The same targets, in a spelling that outlasts the repair of a name or a file's name."""
    paths: dict[str, list[str]] = {}
    for group in groups:
        for path, skill in group.skills.items():
            if group.workspace and isinstance(skill, Skill):
                paths.setdefault(skill.name, []).append(path)
    return [
        path
        for target in targets
        for path in paths.get(target.removeprefix(IMPORT_PREFIX)) or [_folder_of(target)]
    ]


def _folder_of(target: str) -> str:
    folder, base = os.path.split(target)
    return (folder or ".") if is_manifest(base) else target


def _seen_from(workspace: Workspace, group: Group, found: Located) -> Located:
    """Respell the paths of another workspace, so that they lead there from the working folder."""
    if not group.workspace or group.workspace is workspace or within(found.path, SKILLS):
        return found
    return replace(found, path=os.path.relpath(group.workspace.root / found.path))
