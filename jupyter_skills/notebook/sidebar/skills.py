"""The sources and the skills, as the sidebar lists them."""

from collections.abc import Iterable

from jupyter_skills import errors
from jupyter_skills.authoring.testing.results import last_result
from jupyter_skills.commands.facts import Facts
from jupyter_skills.distribution.forks import fork_status
from jupyter_skills.notebook.sidebar import protocol
from jupyter_skills.notebook.sidebar.findings import Findings
from jupyter_skills.notebook.sidebar.places import Places
from jupyter_skills.skill.model import BrokenSkill, Skill, SkillLocation
from jupyter_skills.sources.paths import within
from jupyter_skills.workspace import Workspace

Rows = dict[str, tuple[Skill | BrokenSkill, protocol.SkillRow]]
"""By path, each skill with the row that was made from it."""


class SkillList:
    """Describes a workspace's skills as they are at one moment."""

    def __init__(self, workspace: Workspace, places: Places, findings: Findings) -> None:
        self._workspace = workspace
        self._places = places
        self._findings = findings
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

    def rows(self, known: Rows) -> Rows:
        """Every skill: those that do not load first, and then the others by name.

        A skill whose `SKILL.md` is unchanged keeps the row that it has in `known`.
        """
        rows: Rows = {}
        skills: list[Skill | BrokenSkill] = [*self.catalog.broken]
        skills += sorted(self.catalog.all, key=lambda skill: skill.name)
        for skill in skills:
            old = known.get(path := skill.home.path)
            if old and old[0] is skill:
                rows[path] = old
            elif isinstance(skill, Skill):
                rows[path] = skill, self._row(skill)
            else:
                rows[path] = skill, self._broken_row(skill)
        return rows

    def _row(self, skill: Skill) -> protocol.SkillRow:
        problems = self._findings.problems.get(skill.path, self.catalog.problems_of(skill))
        fork = fork_status(self._workspace, skill) if self.catalog.shadows(skill) else None
        return protocol.SkillRow(
            **vars(self._facts.skill(skill)),
            served=self._places.served(skill.home.folder),
            manifest=skill.home.manifest,
            broken=False,
            problems=self._problems(problems, skill.home),
            tests=self._tests(skill),
            unreviewed=self._findings.unreviewed.get(skill.path, False),
            fork=fork.state if fork else None,
        )

    def _tests(self, skill: Skill) -> protocol.TestsTag | None:
        last = last_result(self._workspace, skill)
        if last is None:
            return None
        return {"ok": last.result.ok, "summary": last.result.summary, "stale": not last.is_current}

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
            tests=None,
            unreviewed=False,
            fork=None,
        )

    def _problems(
        self, problems: Iterable[errors.Problem], home: SkillLocation | None = None
    ) -> list[protocol.ProblemView]:
        return [self._places.problem(problem, home) for problem in problems]
