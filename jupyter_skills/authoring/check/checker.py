"""Runs every check on a skill, and gives the two verdicts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from jupyter_skills.authoring.check import stock
from jupyter_skills.authoring.check.bundle import Bundle
from jupyter_skills.authoring.check.description import DescriptionChecker
from jupyter_skills.authoring.check.determinism import check_determinism
from jupyter_skills.authoring.check.instructions import check_instructions
from jupyter_skills.authoring.check.syntax import check_syntax
from jupyter_skills.authoring.check.text import check_text
from jupyter_skills.catalog.catalog import Catalog
from jupyter_skills.errors import Problem, Severity
from jupyter_skills.interpreter.analysis import analyse
from jupyter_skills.interpreter.javascript.engine import Engine
from jupyter_skills.skill.model import BrokenSkill, Skill
from jupyter_skills.workspace import Workspace

_AGAINST_SPEC = frozenset(
    {"byte-order-mark", "duplicate-key", "leading-blank", "manifest-name", "missing-name"}
    | {"name-format", "name-mismatch", "too-long", "unknown-key", "unquoted-value", "wrong-type"}
    | {"metadata-structure", "tools-list", "yaml-anchor"}
)
_ABOUT_STOCK = frozenset(
    {"altered-value", "byte-order-mark", "comment-in-value", "grouping-folder", "invalid-value"}
    | {"leading-blank", "manifest-name", "metadata-structure", "missing-name", "nested-skill"}
    | {"no-final-newline", "too-long", "tools-split", "unquoted-value", "wrong-type"}
)


@dataclass(frozen=True)
class Report:
    """What `check` found in one skill."""

    name: str
    path: str
    """Where a person finds the skill's folder."""
    meets_spec: bool
    stock: stock.Verdict
    stock_reason: str
    problems: list[Problem]


class Checker:
    """Checks skills beside the others of a catalog, which is the workspace's or a collection's.

    A collection may import the workspace's skills, as it would once installed.
    """

    def __init__(self, workspace: Workspace, catalog: Catalog) -> None:
        self._workspace = workspace
        self._catalog = catalog
        self._descriptions = DescriptionChecker(catalog)

    @cached_property
    def _parser(self) -> Engine:
        return self._workspace.interpreter.parser

    def catalog(self) -> Catalog:
        return self._catalog

    def find(self, name: str) -> Skill:
        is_beside = name not in self._catalog and name in self._workspace.skills
        return (self._workspace.skills if is_beside else self._catalog)[name]

    def check(self, skill: Skill | BrokenSkill) -> Report:
        home = skill.home
        bundle = Bundle(home)
        verdict = stock.judge(skill, bundle.data.get(home.manifest))
        problems = [*skill.problems, *check_text(bundle)]
        if isinstance(skill, Skill):
            problems += (*self._further(skill, bundle), *_unexplained(skill, verdict))
        manifest = home.locate()
        problems.sort(key=lambda found: (found.path != manifest, found.path, found.line or 0))
        return Report(
            name=skill.name if isinstance(skill, Skill) else home.folder_name,
            path=home.location,
            meets_spec=isinstance(skill, Skill) and _meets_spec(skill),
            stock=verdict.verdict,
            stock_reason=verdict.reason,
            problems=[found if found.line else replace(found, line=1) for found in problems],
        )

    def _further(self, skill: Skill, bundle: Bundle) -> Iterator[Problem]:
        if skill.name in self._catalog:
            yield from self._catalog.problems_of(skill)[len(skill.problems) :]
        yield from self._descriptions.problems(skill)
        yield from check_instructions(skill, bundle)
        reached: Sequence[str] = ()
        parser = self._parser
        if skill.entrypoint:
            analysis = analyse(skill, self, parser)
            reached = analysis.files
            yield from analysis.problems
            yield from check_determinism(bundle, reached)
        yield from check_syntax(skill, bundle, reached, parser)


def check_skill(skill: Skill | BrokenSkill, workspace: Workspace) -> Report:
    """Check one of a workspace's skills."""
    return Checker(workspace, workspace.skills).check(skill)


def _meets_spec(skill: Skill) -> bool:
    return not any(problem.code in _AGAINST_SPEC for problem in skill.problems)


def _unexplained(skill: Skill, verdict: stock.Stock) -> Iterator[Problem]:
    """Give a verdict against the skill a problem, if none of the skill's own speaks of it."""
    if verdict.verdict == "loads" or any(p.code in _ABOUT_STOCK for p in skill.problems):
        return
    line = skill.lines.get((verdict.field,), 1)
    message = f"Stock Deep Agents {verdict.reason}."
    severity: Severity = "note"
    if verdict.verdict == "alters":
        message += " Put the value in quotes, or remove the key if it has none."
    elif verdict.is_missed:
        message += " Deploy a copy that lies directly in a source's folder."
    else:
        message += " Put odd values in quotes, and use spaces in place of tabs."
        severity = "warning"
    yield Problem(skill.locate(), line, "stock-differs", severity, message)
