"""Runs every check on a skill, and gives the verdicts."""

import shutil
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from jupyter_skills.authoring.check.bundle import Bundle, CheckMemory
from jupyter_skills.authoring.check.description import DescriptionChecker
from jupyter_skills.authoring.check.determinism import check_determinism
from jupyter_skills.authoring.check.references import ReferenceChecker, check_length
from jupyter_skills.authoring.check.syntax import SAMPLES, check_syntax, excused
from jupyter_skills.authoring.check.text import check_text
from jupyter_skills.authoring.check.verdicts import stock, upload
from jupyter_skills.authoring.dependencies.needs import check_dependencies, check_peers
from jupyter_skills.catalog.catalog import Catalog
from jupyter_skills.catalog.listed import list_files
from jupyter_skills.config.codes import ignores
from jupyter_skills.errors import Problem, Severity
from jupyter_skills.interpreter.analysis import analyse
from jupyter_skills.interpreter.resolver import language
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
    upload: upload.Verdict
    """Whether claude.ai would take the skill's pack."""
    upload_reason: str
    problems: list[Problem]
    ignored: int
    """How many more problems it has, which `check.ignore` names."""


class Checker:
    """Checks skills beside the others of a catalog, which is the workspace's or a collection's.

    A collection may import the workspace's skills, as it would once installed. `ignore` adds to
    the workspace's `check.ignore`.
    """

    def __init__(self, workspace: Workspace, catalog: Catalog, ignore: Sequence[str] = ()) -> None:
        self._workspace = workspace
        self._catalog = catalog
        self._descriptions = DescriptionChecker(catalog)
        self._parser = workspace.interpreter.parser
        self._tools = workspace.config.sandbox.tool_folders(workspace.root)
        self._bash = shutil.which("bash")
        self.ignore = (*workspace.config.check.ignore, *ignore)

    def catalog(self) -> Catalog:
        return self._catalog

    def find(self, name: str) -> Skill:
        is_beside = name not in self._catalog and name in self._workspace.skills
        return (self._workspace.skills if is_beside else self._catalog)[name]

    def check(self, skill: Skill | BrokenSkill) -> Report:
        return self._check(skill, Bundle(skill.home))

    def check_all(self, skills: Collection[Skill | BrokenSkill]) -> Iterator[Report]:
        """Check several skills. For a whole catalog, what still holds is not worked out again."""
        is_whole = len(skills) >= len(self._catalog.all) + len(self._catalog.broken)
        listed = list_files(skill.home for skill in skills) if is_whole else {}
        memory = self._workspace.resources.pool(CheckMemory)
        for skill in skills:
            files = listed.get(skill.home.path)
            yield self._check(skill, memory.bundle(skill, files) if files else Bundle(skill.home))

    def _check(self, skill: Skill | BrokenSkill, bundle: Bundle) -> Report:
        beside = tuple(self._beside_others(skill)) if isinstance(skill, Skill) else ()
        key = "report", beside, self.ignore, self._bash
        return bundle.once(key, lambda: self._report(skill, bundle, beside))

    def _report(
        self, skill: Skill | BrokenSkill, bundle: Bundle, beside: Sequence[Problem]
    ) -> Report:
        home = skill.home
        name = skill.name if isinstance(skill, Skill) else home.folder_name
        verdict = bundle.once("stock", lambda: stock.judge(skill, bundle.data.get(home.manifest)))
        uploaded = upload.judge(skill, bundle)
        found = [*skill.problems, *bundle.problems, *uploaded.problems]
        found += bundle.once("text", lambda: list(check_text(bundle)))
        if isinstance(skill, Skill):
            found += (*beside, *self._further(skill, bundle), *_unexplained(skill, verdict))
        if _is_sample(skill):
            found = [replace(p, severity="warning") if p.severity == "error" else p for p in found]
        own_name = skill.own_name if isinstance(skill, Skill) else name
        problems = [p for p in found if not ignores(self.ignore, p.code, name, own_name)]
        manifest = home.locate()
        problems.sort(key=lambda each: (each.path != manifest, each.path, each.line or 0))
        return Report(
            name=name,
            path=home.location,
            meets_spec=isinstance(skill, Skill) and _meets_spec(skill),
            stock=verdict.verdict,
            stock_reason=verdict.reason,
            upload=uploaded.verdict,
            upload_reason=uploaded.reason,
            problems=[each if each.line else replace(each, line=1) for each in problems],
            ignored=len(found) - len(problems),
        )

    def _beside_others(self, skill: Skill) -> Iterator[Problem]:
        if skill.name in self._catalog:
            yield from self._catalog.problems_of(skill)[len(skill.problems) :]
        yield from self._descriptions.problems(skill)

    def _further(self, skill: Skill, bundle: Bundle) -> Iterator[Problem]:
        yield from check_length(skill)
        references = ReferenceChecker(skill, bundle, self._owner)
        yield from bundle.once("references", lambda: list(references.problems()))
        reached: Sequence[str] = ()
        if skill.entrypoint:
            bundle.look_outside()  # at the skills and the packages that it imports
            analysis = analyse(skill, self, self._parser)
            reached = analysis.files
            names = {skill.locate(name): name for name in reached}
            for problem in analysis.problems:
                name = names.get(problem.path) if problem.code == "syntax" else None
                yield excused(bundle, name, problem, "warning") if name else problem
            yield from check_determinism(bundle, reached)
            if language(skill) == "python":
                yield from check_peers(skill, self)
        faults = check_syntax(skill, bundle, reached, self._parser)
        yield from bundle.once(("syntax", self._bash, *reached), lambda: list(faults))
        bundled = [name for name in reached if not name.endswith(".py")]  # analysed above
        yield from check_dependencies(skill, bundle, self._tools, bundled)

    def _owner(self, path: str) -> str | None:
        return self._owners.get(path)

    @cached_property
    def _owners(self) -> dict[str, str]:
        """For the path of each file, the first skill that has one."""
        skills = reversed(self._catalog.all)
        return {name: skill.name for skill in skills for name in skill.files.fingerprints()}


def check_skill(skill: Skill | BrokenSkill, workspace: Workspace) -> Report:
    """Check one of a workspace's skills."""
    return Checker(workspace, workspace.skills).check(skill)


def _is_sample(skill: Skill | BrokenSkill) -> bool:
    """Whether the skill lies among another's samples or a test's, where it may be meant to fail."""
    above = skill.home.location.rpartition("/")[0] + "/"
    if any(problem.code == "nested-skill" for problem in skill.problems):
        return bool(SAMPLES.search(above))
    return any(p.code == "grouping-folder" for p in skill.problems) and "/fixtures/" in above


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
