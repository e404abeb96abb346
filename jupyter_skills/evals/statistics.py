"""Rates and gains with 95% intervals. The unit is the case, however often it was run.

The interval is Student's t on the cases, after one best and one worst case have been added. That
keeps a few cases that happen to agree from looking certain. A case without a result stands at its
worst for the low end and at its best for the high end, so failed runs widen an interval and cannot
tilt it.
"""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist, fmean

METHOD = "adjusted t, paired by case"
SMALLEST_GAIN = 0.1
"""The gain for which `more_cases` is reckoned, if the one that was seen is smaller."""

_MOST_CASES = 2**11
_Z, _POWER = NormalDist().inv_cdf(0.975), NormalDist().inv_cdf(0.8)

Pair = tuple[float | None, float | None]
"""One case's rate on two sides. None means that no run of that side counts."""


@dataclass(frozen=True)
class Estimate:
    """A figure, its 95% interval, and on how many cases or queries it rests."""

    value: float
    low: float
    high: float
    cases: int


@dataclass(frozen=True)
class Gain(Estimate):
    """The mean difference between two sides, from -1 to 1."""

    missing: int
    """The cases that lack a side."""
    clear: bool
    """Whether the interval leaves out zero."""
    more_cases: int
    """About how many more would show a gain of this size four times in five. 0 if it is clear."""
    method: str = METHOD


def rate(rates: Sequence[float | None]) -> Estimate | None:
    """The mean of the cases' rates, or None if none has one."""
    if not (known := [each for each in rates if each is not None]):
        return None
    lows, highs = ([end if each is None else each for each in rates] for end in (0, 1))
    return _estimate(known, lows, highs, worst=0)


def gain(pairs: Sequence[Pair]) -> Gain | None:
    """How much better the first side is than the second, or None if no case has both."""
    if not (known := [a - b for a, b in pairs if a is not None and b is not None]):
        return None
    lows = [(a or 0) - (1 if b is None else b) for a, b in pairs]
    highs = [(1 if a is None else a) - (b or 0) for a, b in pairs]
    found = _estimate(known, lows, highs, worst=-1)
    clear = found.low > 0 or found.high < 0
    more = 0 if clear else max(1, _cases_needed(known) - len(known))
    return Gain(**vars(found), missing=len(pairs) - len(known), clear=clear, more_cases=more)


def difference(pairs: Sequence[Pair]) -> Estimate | None:
    """The mean paired difference of a figure with no bounds, by plain t. It needs two cases."""
    known = [a - b for a, b in pairs if a is not None and b is not None]
    if len(known) < 2:
        return None
    return Estimate(fmean(known), *_t_interval(known), len(known))


@dataclass(frozen=True)
class TriggerScore:
    """How well a description picks its queries. F1 joins precision and recall in one score."""

    f1: Estimate | None
    precision: Estimate | None
    """Of the times that the skill was taken, the share that were wanted."""
    recall: Estimate | None
    """Of the times that it was wanted, the share in which it was taken."""

    @classmethod
    def of(cls, wanted: Sequence[float | None], unwanted: Sequence[float | None]) -> "TriggerScore":
        """Score the queries' rates of triggering.

        The intervals of precision and F1 join the ends of those of recall and of false triggers.
        """
        recall, false = rate(wanted), rate(unwanted) if unwanted else Estimate(0, 0, 0, 0)
        if not recall or not false:
            return cls(None, None, recall)
        points = (recall.value, false.value), (recall.low, false.high), (recall.high, false.low)
        counts = [(hit * len(wanted), wrong * len(unwanted)) for hit, wrong in points]
        cases = recall.cases + false.cases
        value, low, high = (2 * hit / (hit + wrong + len(wanted)) for hit, wrong in counts)
        f1 = Estimate(value, low, high, cases)
        if not unwanted or not sum(counts[0]):
            return cls(f1, None, recall)
        value, low, high = (hit / (hit + wrong) for hit, wrong in counts)
        return cls(f1, Estimate(value, low, high, cases), recall)


def _estimate(known: list[float], lows: list[float], highs: list[float], worst: int) -> Estimate:
    value = fmean(known)
    low = min(value, _t_interval([*lows, worst, 1])[0])
    high = max(value, _t_interval([*highs, worst, 1])[1])
    return Estimate(value, max(worst, low), min(1, high), len(known))


def _t_interval(values: Sequence[float]) -> tuple[float, float]:
    mean, freedom = fmean(values), len(values) - 1
    half = _t(freedom) * math.sqrt(_variance(values) / freedom)
    return mean - half, mean + half


def _variance(values: Sequence[float]) -> float:
    """As `statistics.pvariance`, which is slow as it works in fractions."""
    mean = fmean(values)
    return fmean([(value - mean) ** 2 for value in values])


def _cases_needed(differences: list[float]) -> int:
    size = max(abs(fmean(differences)), SMALLEST_GAIN)
    spread = max(_variance(differences), size * (1 - size))  # at least as if cases pass or fail

    def would_tell(cases: int) -> bool:
        mean = size * cases / (cases + 2)
        variance = (cases * (spread + size**2) + 2 - (cases + 2) * mean**2) / (cases + 1)
        half = _t(cases + 1) * math.sqrt(variance / (cases + 2))
        return mean - half > _POWER * math.sqrt(spread / cases)

    return bisect_left(range(_MOST_CASES), True, lo=1, key=would_tell)


def _t(freedom: int) -> float:
    """The 97.5% point of Student's t: in closed form up to 2, and then by Cornish and Fisher."""
    if freedom <= 2:
        return math.tan(0.475 * math.pi) if freedom == 1 else 0.95 * math.sqrt(2 / (1 - 0.95**2))
    terms = (
        _Z,
        (_Z**3 + _Z) / 4,
        (5 * _Z**5 + 16 * _Z**3 + 3 * _Z) / 96,
        (3 * _Z**7 + 19 * _Z**5 + 17 * _Z**3 - 15 * _Z) / 384,
        (79 * _Z**9 + 776 * _Z**7 + 1482 * _Z**5 - 1920 * _Z**3 - 945 * _Z) / 92160,
    )
    return math.fsum(term / freedom**power for power, term in enumerate(terms))
