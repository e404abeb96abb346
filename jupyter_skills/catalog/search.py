"""Ranks skills for a request, and finds those that compete, by the words that a model is shown."""

import heapq
import math
import re
import threading
import weakref
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

from jupyter_skills.catalog.catalog import HOW_TO_BEGIN, Catalog
from jupyter_skills.catalog.words import is_half, stems, text_table, words
from jupyter_skills.errors import LimitError
from jupyter_skills.skill.model import Skill

MAX_REQUEST_WORDS = 1_000

_PADDING = 32
"""FTS5 gives no weight to a word that half of the rows have. Empty rows keep that from happening
among a few skills."""
_RANKED = """
    SELECT rowid, -rank, highlight(texts, 0, '[', ']') || highlight(texts, 1, '[', ']')
    FROM texts WHERE texts MATCH ? AND rank MATCH 'bm25(2, 1)' ORDER BY rank LIMIT ?
"""
_MAX_VISITS = 500
"""A skill's rivals are sought through its rarest words, until this many uses of them are seen."""
_SHOWN_WORDS = 6
_FORMULA = frozenset(
    {"ask", "asked", "asks", "mentions", "says", "skill", "user", "users", "wants", "whenever"}
)
# Such a sentence sets a skill apart from its neighbours, and so is full of their words.
_EXCLUSION = re.compile(
    r"(?:\b(?i:(?:not|never|don't) (?:use|trigger)|not for)\b|\bFor [^.]{0,200} (?:see|use) )"
    r".*?(?:\.\s|$)",
    re.MULTILINE,
)


@dataclass(frozen=True)
class Match:
    """A skill whose name, description or `when_to_use` has words of a request."""

    name: str
    score: float
    """By BM25. It compares the skills of one ranking, and means nothing alone."""
    words: tuple[str, ...]
    """The skill's words that matched."""


@dataclass(frozen=True)
class Overlap:
    """Two skills that a model may take for the same requests."""

    a: str
    b: str
    score: float
    """From 0, for no word in common, to 1, for the same words."""
    words: tuple[str, ...]
    """The shared words that weigh most."""


def match(
    skills: Mapping[str, Skill], text: str, limit: int | None = 5, *, prefix: bool = False
) -> list[Match]:
    """Rank skills for a request, best first. One that has none of its words is left out.

    Args:
        skills: A catalog, or any skills by name. Its index is kept for the next call.
        text: The request. If it is a skill's name, that skill comes first.
        limit: How many to return at most, or None for all.
        prefix: Whether the last word may be unfinished, as it is while a person types.
    """
    index = _index(tuple((name, _prose(skill)) for name, skill in skills.items()))
    found = index.search(words(text), limit, prefix)
    if (name := text.strip()) in skills:
        named = Match(name, max((m.score for m in found), default=1), tuple(words(name)))
        found = [named, *(each for each in found if each.name != name)]
    return found[:limit]


def overlap(
    skills: Mapping[str, Skill], name: str | None = None, limit: int | None = 10
) -> list[Overlap]:
    """Rank the pairs of skills that compete for the same requests, closest first.

    Args:
        skills: A catalog, or any skills by name. Those that no model is offered are left out.
        name: A skill whose rivals alone are wanted. It is `a` in each pair.
        limit: How many pairs to return at most, or None for all.
    """
    similarity = Similarity(skills)
    best: list[tuple[float, str, str]] = []
    for a in skills if name is None else [name]:
        floor = -best[-1][0] if best and len(best) == limit else 0
        rivals = similarity.rivals(a, floor, limit).items()
        pairs = ((-s, a, b) if name or a < b else (-s, b, a) for b, s in rivals)
        best += pairs
        if limit is not None:
            best = sorted(set(best))[:limit]
    return [similarity.pair(a, b) for _, a, b in sorted(set(best))]


def subject_words(skill: Skill) -> tuple[str, ...]:
    """The words that say what a skill is for."""
    return _subject_words(_prose(skill))


@lru_cache(maxsize=4096)
def _subject_words(prose: str) -> tuple[str, ...]:
    return tuple(word for word in words(_EXCLUSION.sub("", prose)) if word not in _FORMULA)


def omissions(catalog: Catalog) -> str:
    """A sentence, led by a space, on the skills that a search of the catalog did not see."""
    if count := len(catalog.broken):
        broken = "skill that cannot load was" if count == 1 else "skills that cannot load were"
        return f" {count:,} {broken} left out; `check` says why."
    return "" if catalog or catalog.source_problems else f" There are no skills yet. {HOW_TO_BEGIN}"


class _Index:
    def __init__(self, entries: tuple[tuple[str, str], ...]) -> None:
        self._names = [name for name, _ in entries]
        self._lock = threading.Lock()
        self._database = text_table("name", "prose")
        weakref.finalize(self, self._database.close)
        rows = [
            (" ".join(words(name, ends=True)), " ".join(words(prose, ends=True)))
            for name, prose in entries
        ]
        rows += [("", "")] * min(len(rows) + 1, _PADDING)
        self._database.executemany("INSERT INTO texts VALUES (?, ?)", rows)
        self._database.commit()

    def search(self, request: list[str], limit: int | None, prefix: bool) -> list[Match]:
        terms = dict.fromkeys(
            f'"{word}"*' if is_half(word) or (prefix and word == request[-1]) else f'"{word}"'
            for word in request
        )
        if len(terms) > MAX_REQUEST_WORDS:
            message = f"The request is past the limit of {MAX_REQUEST_WORDS:,} different words."
            raise LimitError(f"{message} Shorten it.")
        if not terms:
            return []
        with self._lock:
            most = min(limit or len(self._names), len(self._names))
            rows = self._database.execute(_RANKED, (" OR ".join(terms), most)).fetchall()
        return [
            Match(self._names[row - 1], round(score, 3), _marked(text)) for row, score, text in rows
        ]


_index = lru_cache(maxsize=4)(_Index)


def _marked(text: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(" ".join(re.findall(r"\[(.*?)\]", text)).split()))


def _prose(skill: Skill) -> str:
    return f"{skill.description}\n{skill.when_to_use}" if skill.when_to_use else skill.description


class Similarity:
    """The cosine between descriptions, in which a word weighs less the more of them have it.

    So a sentence that every skill of a collection repeats does not make them alike.
    """

    def __init__(self, skills: Mapping[str, Skill]) -> None:
        self.words = {
            name: subject_words(skill) for name, skill in skills.items() if skill.model_invocable
        }
        self._stems = stems({word for each in self.words.values() for word in each})
        counts = {n: Counter(map(self._stems.__getitem__, each)) for n, each in self.words.items()}
        having = Counter(stem for stemmed in counts.values() for stem in stemmed)
        rarity = {stem: math.log(1 + len(counts) / max(n, 2)) for stem, n in having.items()}
        self._vectors = {name: _unit_vector(stemmed, rarity) for name, stemmed in counts.items()}
        self._sharers: dict[str, list[tuple[str, float]]] = defaultdict(list)
        for name, vector in self._vectors.items():
            for stem, weight in vector.items():
                if len(sharers := self._sharers[stem]) < _MAX_VISITS:
                    sharers.append((name, weight))

    def rivals(self, name: str, floor: float = 0, limit: int | None = None) -> dict[str, float]:
        """The closest skills to one, with their scores, of those that score at least `floor`."""
        partial: dict[str, float] = defaultdict(float)
        unseen, visits = 1.0, 0
        for stem, weight in self._vectors.get(name, {}).items():
            if unseen < (floor / 2) ** 2 or visits > _MAX_VISITS:
                break
            unseen -= weight**2
            sharers = self._sharers[stem]
            visits += len(sharers)
            for other, theirs in sharers:
                partial[other] += weight * theirs
        partial.pop(name, None)
        if not partial:
            return {}
        least = floor - math.sqrt(max(unseen, 0)) - 0.001  # the unseen words add at most their root
        hopeful = [other for other, score in partial.items() if score >= least]
        hopeful.sort(key=partial.__getitem__, reverse=True)
        scores = {other: self._score(name, other) for other in hopeful[: limit and limit + 5]}
        close = sorted((-score, b) for b, score in scores.items() if score >= floor and score)
        return {other: -score for score, other in close[:limit]}

    def pair(self, a: str, b: str) -> Overlap:
        one, other = self._vectors[a], self._vectors[b]
        spelled = {self._stems[word]: word for word in reversed(self.words[a])}
        shared = (stem for stem in one if stem in other)
        heaviest = heapq.nlargest(_SHOWN_WORDS, shared, key=lambda s: one[s] * other[s])
        return Overlap(a, b, self._score(a, b), tuple(spelled[stem] for stem in heaviest))

    def _score(self, a: str, b: str) -> float:
        one, other = self._vectors[a], self._vectors[b]
        return round(math.fsum(one[stem] * other[stem] for stem in one.keys() & other.keys()), 3)


def _unit_vector(counts: Counter[str], rarity: Mapping[str, float]) -> dict[str, float]:
    """The weight of each stem, heaviest first."""
    weights = {stem: math.sqrt(count) * rarity[stem] for stem, count in counts.items()}
    length = math.hypot(*weights.values())
    return {s: weights[s] / length for s in sorted(weights, key=weights.__getitem__, reverse=True)}
