"""The skills of several sources, and which one wins each name."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from jupyter_skills.errors import Problem, Severity, UnknownSkillError, did_you_mean
from jupyter_skills.skill.model import BrokenSkill, Skill

HOW_TO_BEGIN = "Make one with `%skills new NAME`, or put a folder with a SKILL.md in skills/."
GAP_CODES = ("source-unavailable", "renamed-source", "missing-source", "unreadable", "limit")
"""The problems of a source which mean that it may hold more than is shown."""


class Catalog(Mapping[str, Skill]):
    """The winning skills by name, as they were at one moment.

    `skills` come source by source. A later source wins a name; within a source the shallowest
    folder does, and then the first in the alphabet.
    """

    def __init__(
        self,
        skills: Iterable[Skill] = (),
        broken: Iterable[BrokenSkill] = (),
        source_problems: Iterable[Problem] = (),
    ) -> None:
        self.all: Sequence[Skill] = tuple(skills)
        """Every skill that loads, shadowed or not."""
        self.broken: Sequence[BrokenSkill] = tuple(broken)
        self.source_problems: Sequence[Problem] = tuple(source_problems)
        """The problems that belong to no skill."""
        order = {source: i for i, source in enumerate(dict.fromkeys(s.source for s in self.all))}
        self._rivals: dict[str, list[Skill]] = {}
        for skill in sorted(self.all, key=lambda skill: skill.name):
            self._rivals.setdefault(skill.name, []).append(skill)
        for rivals in self._rivals.values():
            if len(rivals) > 1:
                rivals.sort(key=lambda s: (-order[s.source], s.path.count("/"), s.path))

    @property
    def problems(self) -> list[Problem]:
        """Every problem: those of the sources, of broken skills, and of skills that load."""
        broken = (problem for skill in self.broken for problem in skill.problems)
        loaded = (problem for skill in self.all for problem in self.problems_of(skill))
        return [*self.source_problems, *broken, *loaded]

    @property
    def unavailable(self) -> list[Problem]:
        """A problem for each source that is down or damaged, at its virtual path."""
        return [problem for problem in self.source_problems if problem.code == "source-unavailable"]

    def problems_of(self, skill: Skill) -> Sequence[Problem]:
        """The skill's own problems, and that it is shadowed if it is."""
        winner = self.shadowed_by(skill)
        if winner is None:
            return skill.problems
        severity: Severity = "warning" if winner.source == skill.source else "note"
        message = f"{winner.path} has the same name and wins. Rename one of them to use both."
        line = skill.lines.get(("name",))
        return (*skill.problems, Problem(skill.locate(), line, "shadowed", severity, message))

    def shadowed_by(self, skill: Skill) -> Skill | None:
        winner = self._rivals[skill.name][0]
        return None if winner.path == skill.path else winner

    def shadows(self, skill: Skill) -> list[Skill]:
        return [] if self.shadowed_by(skill) else self._rivals[skill.name][1:]

    def __getitem__(self, name: str) -> Skill:
        if name in self._rivals:
            return self._rivals[name][0]
        for skill in self.broken:
            if skill.home.folder_name == name:
                raise cannot_load(skill)
        hint = did_you_mean(str(name), self)
        if down := "".join(f"\n{p}" for p in self.source_problems if p.severity == "error"):
            raise UnknownSkillError(f"No source that can be read has a skill {name!r}.{hint}{down}")
        hint = hint or (
            " `%skills` lists them." if self else f" There are no skills yet. {HOW_TO_BEGIN}"
        )
        raise UnknownSkillError(f"There is no skill {name!r}.{hint}")

    def __contains__(self, name: object) -> bool:
        return name in self._rivals

    def __iter__(self) -> Iterator[str]:
        return iter(self._rivals)

    def __len__(self) -> int:
        return len(self._rivals)

    def __repr__(self) -> str:
        return f"<Catalog of {len(self)} skills>"


def cannot_load(skill: BrokenSkill) -> UnknownSkillError:
    """The error for asking after a broken skill, which says why it is broken."""
    problem = next(problem for problem in skill.problems if problem.severity == "error")
    message = f"The skill {skill.home.folder_name!r} cannot be loaded. {problem.message}"
    return UnknownSkillError(message, path=problem.path, line=problem.line)
