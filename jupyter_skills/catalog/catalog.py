"""The skills of several sources, and which one wins each name."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from jupyter_skills.errors import Problem, Severity, UnknownSkillError, did_you_mean
from jupyter_skills.skill.model import BrokenSkill, Skill

HOW_TO_BEGIN = "Make one with `%skills new NAME`, or put a folder with a SKILL.md in skills/."
GAP_CODES = ("source-unavailable", "renamed-source", "missing-source", "unreadable", "limit")
"""The problems of a source which mean that it may hold more than is shown."""


class Catalog(Mapping[str, Skill]):
    """The winning skills by name, as they were at one moment.

    `skills` come source by source. A later source wins a name; within a source the shallowest
    folder does, and then the first in the alphabet. One skill that links put in several places
    counts once, and skills of one name from several plugins are named `plugin:name`.
    """

    def __init__(
        self,
        skills: Iterable[Skill] = (),
        broken: Iterable[BrokenSkill] = (),
        source_problems: Iterable[Problem] = (),
    ) -> None:
        skills = tuple(skills)
        self.aliases: list[Skill] = []
        """The skills that are only another path to one in `all`."""
        self.broken: Sequence[BrokenSkill] = _distinct(tuple(broken)[::-1])[::-1]
        self.source_problems: Sequence[Problem] = tuple(source_problems)
        """The problems that belong to no skill."""
        order = {source: i for i, source in enumerate(dict.fromkeys(s.source for s in skills))}
        self._rivals: dict[str, list[Skill]] = {}
        for skill in sorted(skills, key=lambda skill: skill.name):
            self._rivals.setdefault(skill.name, []).append(skill)
        replaced: dict[str, Skill] = {}
        for rivals in [rivals for rivals in self._rivals.values() if len(rivals) > 1]:
            rivals.sort(key=lambda s: (-order[s.source], s.path.count("/"), s.path))
            replaced |= self._tell_apart(rivals)
        if replaced:
            skills = tuple(replaced.get(skill.path, skill) for skill in skills)
            self._rivals = {name: self._rivals[name] for name in sorted(self._rivals)}
        self.found: Sequence[Skill] = skills
        """Every skill that loads, under each of its paths."""
        aliases = {skill.path for skill in self.aliases}
        self.all = tuple(s for s in skills if s.path not in aliases) if aliases else skills
        """Every skill that loads, shadowed or not."""

    def _tell_apart(self, rivals: list[Skill]) -> dict[str, Skill]:
        """Drop the aliases among skills of one name, and rename those of rival plugins."""
        del self._rivals[rivals[0].name]
        distinct = {_identity(skill): skill for skill in reversed(rivals)}
        is_clash = len({skill.home.plugin for skill in distinct.values()} - {None}) > 1
        replaced: dict[str, Skill] = {}
        for skill in rivals:
            first = distinct[_identity(skill)]
            is_qualified = is_clash and first.home.plugin
            named = (
                replace(skill, name=f"{first.home.plugin}:{skill.name}") if is_qualified else skill
            )
            if skill is first:
                self._rivals.setdefault(named.name, []).append(named)
            else:
                self.aliases.append(named)
            replaced[skill.path] = named
        return replaced

    @property
    def everything(self) -> list[Skill | BrokenSkill]:
        """Every folder with a `SKILL.md`, under each of its paths."""
        return [*self.found, *self.broken]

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

    @cached_property
    def importable(self) -> Sequence[Skill]:
        """The winning skills that have an entrypoint."""
        return [skill for skill in self.values() if skill.entrypoint]

    def holder_of(self, path: str) -> Skill | None:
        """The innermost skill in which a virtual path lies, shadowed or not."""
        while path and path not in self._by_path:
            path = path.rpartition("/")[0]
        return self._by_path.get(path)

    @cached_property
    def _by_path(self) -> dict[str, Skill]:
        return {skill.path: skill for skill in self.all}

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
        return (
            None if winner.path == skill.path or _identity(winner) == _identity(skill) else winner
        )

    def shadows(self, skill: Skill) -> list[Skill]:
        return [] if self.shadowed_by(skill) else self._rivals[skill.name][1:]

    def __getitem__(self, name: str) -> Skill:
        if name in self._rivals:
            return self._rivals[name][0]
        plugin, _, own_name = str(name).rpartition(":")
        namesakes = [skill for skill in self.found if skill.own_name == own_name]
        if of_plugin := [skill for skill in namesakes if plugin and skill.home.plugin == plugin]:
            return next(s for s in self.all if _identity(s) == _identity(of_plugin[0]))
        if namesakes and not plugin:
            choices = " or ".join(sorted({repr(skill.name) for skill in namesakes}))
            raise UnknownSkillError(f"Several plugins have a skill {name!r}. Name {choices}.")
        for broken in self.broken:
            if broken.home.folder_name == own_name and plugin in ("", broken.home.plugin):
                raise cannot_load(broken)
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


def _identity(skill: Skill | BrokenSkill) -> str:
    """What is the same for every path that links give one skill."""
    return os.path.realpath(skill.home.disk_path) if skill.home.disk_path else skill.home.path


def _distinct(skills: Sequence[BrokenSkill]) -> list[BrokenSkill]:
    first: dict[str, BrokenSkill] = {}
    return [skill for skill in skills if first.setdefault(_identity(skill), skill) is skill]


def cannot_load(skill: BrokenSkill) -> UnknownSkillError:
    """The error for asking after a broken skill, which says why it is broken."""
    problem = next(problem for problem in skill.problems if problem.severity == "error")
    message = f"The skill {skill.home.folder_name!r} cannot be loaded. {problem.message}"
    return UnknownSkillError(message, path=problem.path, line=problem.line)
