"""Finds descriptions so alike that an agent cannot tell which skill to take."""

import math
import re
from collections import defaultdict

from jupyter_skills.catalog.catalog import Catalog
from jupyter_skills.errors import Problem
from jupyter_skills.skill.model import Skill

THRESHOLD = 0.75
_MAX_SHARERS = 20
"""A word in more descriptions than this is no reason to compare two, which keeps this linear."""

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # Chinese and Japanese are compared by pairs of characters
_WORD = re.compile(rf"[^\W{_UNSPACED}]+")
_PAIR = re.compile(rf"(?=([{_UNSPACED}]{{2}}))")
_FILLER = frozenset(
    {"a", "about", "an", "and", "any", "are", "as", "ask", "asked", "at", "be", "by", "for", "from"}
    | {"i", "in", "into", "it", "of", "on", "or", "should", "skill", "that", "the", "thi", "to"}
    | {"use", "used", "user", "want", "when", "whenever", "with", "you", ""}
)


class Likeness:
    """Compares words, of which one weighs less the more descriptions have it.

    So a sentence that every skill of a collection repeats does not make them alike.
    """

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._words = {name: _telling_words(skill) for name, skill in catalog.items()}
        self._sharers: dict[str | frozenset[str], list[str]] = defaultdict(list)
        for name, words in self._words.items():
            self._sharers[words].append(name)
            for word in words:
                self._sharers[word].append(name)
        self._weights = {
            word: math.log(1 + len(catalog) / max(len(names), 2))
            for word, names in self._sharers.items()
        }
        self._totals = {name: self._weigh(words) for name, words in self._words.items()}

    def problem(self, skill: Skill) -> Problem | None:
        """Name the skill whose description is most like this one's, if that is too alike."""
        if skill.name not in self._catalog or self._catalog[skill.name].path != skill.path:
            return None  # an agent never sees it
        words = self._words[skill.name]
        others = set(self._sharers[words][:2]) if words else set()
        for word in words:
            if len(names := self._sharers[word]) <= _MAX_SHARERS:
                others.update(names)
        others.discard(skill.name)
        score, other = max(((self._score(skill.name, n), n) for n in others), default=(0, ""))
        if score < THRESHOLD:
            return None
        message = f"The description is {score:.0%} like that of {other!r}, so an agent may take"
        message += " either. Say in each what sets it apart."
        line = skill.lines.get(("description",), 1)
        return Problem(skill.locate(), line, "similar-description", "warning", message)

    def _score(self, one: str, other: str) -> float:
        shared = self._weigh(self._words[one] & self._words[other])
        return 2 * shared / (self._totals[one] + self._totals[other])

    def _weigh(self, words: frozenset[str]) -> float:
        return math.fsum(map(self._weights.__getitem__, words))


def _telling_words(skill: Skill) -> frozenset[str]:
    """A description that only repeats the name, as a new skill's does, is as distinct as that."""
    words = _words(skill.description)
    return frozenset() if words == _words(skill.name) else words


def _words(description: str) -> frozenset[str]:
    words = {word.removesuffix("s") for word in _WORD.findall(description.casefold())}
    pairs = () if description.isascii() else _PAIR.findall(description)
    return frozenset(words.union(pairs) - _FILLER)
