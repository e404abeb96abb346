"""Checks whether a description lets a model choose its skill: alone, and beside the others."""

import re
from collections.abc import Iterator
from functools import cached_property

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


class DescriptionChecker:
    """Checks the descriptions of one catalog's skills."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog

    def problems(self, skill: Skill) -> Iterator[Problem]:
        if not skill.model_invocable:
            return
        line = skill.lines.get(("description",), 1)
        name = self._names.get(skill.path)
        subject = self._similarity.words[name] if name else subject_words(skill)
        if all(map(_VAGUE.fullmatch, subject)) or _UNFINISHED.match(skill.description):
            message = "The description gives a model nothing to choose the skill by."
            message += " Say what it does, and when to use it, in the words that a user would."
            yield Problem(skill.locate(), line, "vague-description", "warning", message)
        # A description that only repeats the name, as a new skill's does, is as distinct as that.
        elif name and not set(subject) <= set(words(skill.name)):
            for other, score in self._similarity.rivals(name, COMPETING, limit=1).items():
                severity: Severity = "warning" if score >= NEAR_COPY else "note"
                message = f"The description is {score:.0%} like that of {other!r}, so a model may"
                message += " take either. Say in each what sets it apart."
                yield Problem(skill.locate(), line, "similar-description", severity, message)

    @cached_property
    def _names(self) -> dict[str, str]:
        """The name that a model knows each skill by, for its path. A shadowed one has none."""
        return {skill.path: name for name, skill in self._catalog.items()}

    @cached_property
    def _similarity(self) -> Similarity:
        return Similarity(self._catalog)
