"""Checks whether a description lets a model choose its skill: alone, and beside the others."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from jupyter_skills.cache import LruCache
from jupyter_skills.catalog.catalog import Catalog
from jupyter_skills.catalog.search import Similarity, subject_words
from jupyter_skills.catalog.words import words
from jupyter_skills.errors import Problem, Severity
from jupyter_skills.skill.model import Skill

COMPETING = 0.45
NEAR_COPY = 0.75

_VAGUE = re.compile(
    r"(?:help(?:er|ful)?|assist(?:ant)?|handle|process(?:e)?|work|manage|provide|support|doe"
    r"|stuff|thing|task|tool|utility|utilitie|data|file|document|job|description|test|sample"
    r"|(?:any|every|some)thing|variou|misc|general|purpose|useful|simple|basic|needed|goe|other)s?"
)
_UNFINISHED = re.compile(
    r"\W*(?:TODO|TBD|FIXME)\s*(?:[:\]]|$)|(?i:replace (?:this )?with|lorem ip)"
)


class _Remark(NamedTuple):
    code: str
    severity: Severity
    message: str


class _Descriptions:
    """Judges the descriptions that a model is offered together. Each is judged once."""

    def __init__(self, skills: Mapping[str, Skill]) -> None:
        self._similarity = Similarity(skills)
        self._remarks: dict[str, _Remark | None] = {}

    def remark(self, name: str, skill: Skill) -> _Remark | None:
        if name not in self._remarks:
            subject = self._similarity.words[name]
            self._remarks[name] = _vagueness(skill, subject) or self._likeness(name, subject)
        return self._remarks[name]

    def _likeness(self, name: str, subject: Sequence[str]) -> _Remark | None:
        for other, score in self._similarity.rivals(name, COMPETING, limit=1).items():
            # One that only repeats the name, as a new skill's does, is as distinct as that.
            if set(subject) <= set(words(name)):
                break
            message = f"The description is {score:.0%} like that of {other!r}, so a model may"
            message += " take either. Say in each what sets it apart."
            severity: Severity = "warning" if score >= NEAR_COPY else "note"
            return _Remark("similar-description", severity, message)
        return None


_judged = LruCache[_Descriptions](4)


class DescriptionChecker:
    """Checks the descriptions of one catalog's skills."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog

    def problems(self, skill: Skill) -> Iterator[Problem]:
        if not skill.model_invocable:
            return
        if name := self._names.get(skill.path):
            remark = self._descriptions.remark(name, self._catalog[name])
        else:
            remark = _vagueness(skill, subject_words(skill))
        if remark:
            yield Problem(skill.locate(), skill.lines.get(("description",), 1), *remark)

    @cached_property
    def _names(self) -> dict[str, str]:
        """The name that a model knows each skill by, for its path. A shadowed one has none."""
        return {skill.path: name for name, skill in self._catalog.items()}

    @cached_property
    def _descriptions(self) -> _Descriptions:
        offered = (skill for skill in self._catalog.values() if skill.model_invocable)
        key = tuple((skill.name, skill.description, skill.when_to_use) for skill in offered)
        return _judged.get(key, lambda: _Descriptions(self._catalog))


def _vagueness(skill: Skill, subject: Sequence[str]) -> _Remark | None:
    if not all(map(_VAGUE.fullmatch, subject)) and not _UNFINISHED.match(skill.description):
        return None
    message = "The description gives a model nothing to choose the skill by."
    message += " Say what it does, and when to use it, in the words that a user would."
    return _Remark("vague-description", "warning", message)
