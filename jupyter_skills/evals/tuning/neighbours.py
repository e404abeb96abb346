"""The other skills' queries that a new description must not take."""

import logging
from collections.abc import Iterable
from dataclasses import replace

from jupyter_skills.catalog.search import overlap
from jupyter_skills.errors import SkillError
from jupyter_skills.evals.suite import Query, read_suite
from jupyter_skills.skill.model import Skill
from jupyter_skills.workspace import Workspace

MAX_FURTHER_QUERIES = 20
"""How many queries a description is tried on, beyond those of the skills that `overlap` names."""

_log = logging.getLogger(__name__)


class Neighbours:
    """Chooses the queries for each description, within a number that is known before any run.

    A description can take a query from a skill whose own description it does not resemble, and a
    model's proposal is not known beforehand. So the closest queries of all other skills count too.
    """

    def __init__(self, workspace: Workspace, skill: Skill, descriptions: Iterable[str]) -> None:
        self._workspace, self._skill = workspace, skill
        names = (name for text in descriptions for name in self._overlapping(text))
        self._rivals: dict[str, list[Query]] = {name: [] for name in names}
        self._further: list[tuple[Skill, Query]] = []
        self._unread: list[str] = []
        for other in workspace.agent_view().catalog().values():
            if other.name == skill.name or not other.model_invocable:
                continue
            try:
                queries = [query for query in read_suite(other).triggers if query.should_trigger]
            except SkillError as error:
                if other.name in self._rivals:
                    raise
                _log.info("A skill's queries are not guarded: %s", error)
                self._unread.append(other.name)
                continue
            if other.name in self._rivals:
                self._rivals[other.name] = queries
            else:
                self._further += [(other, query) for query in queries]

    def queries(self, description: str) -> dict[str, list[Query]]:
        """The queries on which to try a description, by the skill that should get them."""
        chosen = {name: queries for name, queries in self._rivals.items() if queries}
        texts = {
            str(place): replace(other, description=f"{query.text}\n{other.description}")
            for place, (other, query) in enumerate(self._further)
        }
        ours = {"ours": replace(self._skill, description=description)}
        closest = [pair.b for pair in overlap(texts | ours, "ours", MAX_FURTHER_QUERIES)]
        for place in list(dict.fromkeys([*closest, *texts]))[:MAX_FURTHER_QUERIES]:
            other, query = self._further[int(place)]
            chosen.setdefault(other.name, []).append(query)
        return chosen

    def count(self, descriptions: int = 1) -> int:
        """How many different queries so many descriptions are tried on, at most."""
        further = min(len(self._further), descriptions * MAX_FURTHER_QUERIES)
        return sum(map(len, self._rivals.values())) + further if descriptions else 0

    def notes(self, description: str) -> list[str]:
        """Say what a description was not tried on."""
        known = {other.name for other, _ in self._further} | {*self.queries(description)}
        rivals = dict.fromkeys([*self._rivals, *self._overlapping(description)])
        lacking = [name for name in rivals if name not in known and name not in self._unread]
        notes = {
            "they overlap but have no trigger set": ", ".join(lacking),
            "their files in evals/ cannot be read": ", ".join(self._unread),
        }
        left = len(self._further) - MAX_FURTHER_QUERIES
        untried = [f"Less similar queries of other skills, which were not run: {left:,}."]
        named = [
            f"Some skills were not tested, as {why}: {names}."
            for why, names in notes.items()
            if names
        ]
        return named + untried * (left > 0)

    def _overlapping(self, description: str) -> list[str]:
        skill = replace(self._skill, description=description)
        return [other.name for other in neighbours_of(self._workspace, skill)]


def neighbours_of(workspace: Workspace, skill: Skill) -> list[Skill]:
    """The skills that `overlap` names, of those that the agent is offered."""
    skills = {**workspace.agent_view().catalog(), skill.name: skill}
    return [skills[pair.b] for pair in overlap(skills, skill.name)]
