"""The sources and the skills, as the sidebar lists them."""

import shlex
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property

from jupyter_skills import errors
from jupyter_skills.authoring.check.checker import Checker
from jupyter_skills.authoring.testing.files import has_tests
from jupyter_skills.commands.facts import Facts
from jupyter_skills.commands.verbs.show import describe
from jupyter_skills.interpreter.exports import import_line
from jupyter_skills.notebook.sidebar import protocol
from jupyter_skills.notebook.sidebar.places import Places
from jupyter_skills.sandbox.scripts import list_scripts
from jupyter_skills.skill.model import BrokenSkill, Skill, SkillLocation
from jupyter_skills.sources.paths import within
from jupyter_skills.workspace import Workspace


class SkillList:
    """Describes a workspace's skills as they are at one moment."""

    def __init__(self, workspace: Workspace, places: Places) -> None:
        self._workspace = workspace
        self._places = places
        self._facts = Facts(workspace)
        self.catalog = self._facts.catalog
        self.strays = list(self.catalog.source_problems)
        """The problems that belong to no skill and to no one source."""
        self.sources: dict[str, protocol.SourceRow] = {}
        for source in self._facts.sources():
            tops = source.path, source.location
            own = [p for p in self.strays if any(within(p.path, top) for top in tops)]
            self.strays = [problem for problem in self.strays if problem not in own]
            problems = self._problems(own)
            self.sources[source.name] = protocol.SourceRow(**vars(source), problems=problems)

    def rows(self) -> list[protocol.SkillRow]:
        """Every skill: those that do not load first, and then the others by name."""
        skills = sorted(self.catalog.all, key=lambda skill: skill.name)
        return [*map(self._broken_row, self.catalog.broken), *map(self._row, skills)]

    def details(self, paths: Iterable[str]) -> dict[str, protocol.Details]:
        """More about those of the skills at `paths` that still exist."""
        skills: list[Skill | BrokenSkill] = [*self.catalog.all, *self.catalog.broken]
        wanted = set(paths)
        details = {}
        for skill in skills:
            if skill.home.path in wanted:
                with suppress(errors.SkillError):  # it is going; the next look leaves it out
                    details[skill.home.path] = self._details(skill)
        return details

    @cached_property
    def _checker(self) -> Checker:
        return Checker(self._workspace, self.catalog)

    def _row(self, skill: Skill) -> protocol.SkillRow:
        return protocol.SkillRow(
            **vars(self._facts.skill(skill)),
            served=self._places.served(skill.home.folder),
            manifest=skill.home.manifest,
            broken=False,
            problems=self._problems(self.catalog.problems_of(skill), skill.home),
        )

    def _broken_row(self, skill: BrokenSkill) -> protocol.SkillRow:
        home = skill.home
        return protocol.SkillRow(
            name=home.folder_name,
            description=next(p.message for p in skill.problems if p.severity == "error"),
            source=home.source,
            path=home.path,
            location=home.location,
            entrypoint=None,
            loaded=False,
            hidden=False,
            model_invocable=True,
            write=self.sources[home.source].write,
            shadows=[],
            shadowed_by=None,
            served=self._places.served(home.folder),
            manifest=home.manifest,
            broken=True,
            problems=self._problems(skill.problems, home),
        )

    def _details(self, skill: Skill | BrokenSkill) -> protocol.Details:
        problems = self._problems(self._checker.check(skill).problems, skill.home)
        if isinstance(skill, BrokenSkill):
            return protocol.Details(list(skill.home.files.fingerprints()), problems)
        shown = describe(self._workspace, skill)
        return protocol.Details(
            files=shown.files,
            problems=problems,
            exports=[{"signature": e.signature, "summary": e.summary} for e in shown.exports],
            import_line=import_line(skill, self._workspace),
            scripts={s: f"%skill_run {shlex.join([skill.name, s])}" for s in list_scripts(skill)},
            untrusted=shown.untrusted,
            has_tests=has_tests(skill),
            failures=self._problems(self._failures(skill), skill.home),
        )

    def _failures(self, skill: Skill) -> Iterator[errors.Problem]:
        _, outcome = self._workspace.test_results.get(skill.path, (None, None))
        for case in outcome.cases if outcome else ():
            if case.outcome in ("failed", "error"):
                path = case.path or skill.home.location
                yield errors.Problem(path, case.line, case.name, "error", case.message)

    def _problems(
        self, problems: Iterable[errors.Problem], home: SkillLocation | None = None
    ) -> list[protocol.ProblemView]:
        return [self._places.problem(problem, home) for problem in problems]
