"""The intervals cover the truth, and the figures are those that the textbook gives."""

import random
from math import comb

import pytest

from jupyter_skills.evals import statistics
from jupyter_skills.evals.statistics import TriggerScore

# Each population lists kinds of case: its share, and its chance to pass on either side.
POPULATIONS = {
    "coin": [(1, 0.5, 0.5)],
    "always or never": [(0.5, 1, 1), (0.5, 0, 0)],
    "helps a few": [(0.2, 1, 0), (0.8, 1, 1)],
    "helps most": [(0.85, 1, 0), (0.15, 0, 0)],
    "helps most, harms a few": [(0.85, 1, 0), (0.15, 0, 1)],
    "helps or harms": [(0.5, 1, 0), (0.5, 0, 1)],
    "mixed": [(0.3, 0.95, 0.9), (0.4, 0.7, 0.3), (0.3, 0.2, 0.1)],
}
# The chance that a run fails, from its side and its chance to pass.
FAILURES = {
    "on one side": lambda side, chance: 0.4 * side,
    "so as to flatter the skill": lambda side, chance: 0.6 * (chance if side else 1 - chance),
}
EVALS = 600


def coverage(population, fails, cases, runs):
    """In what share of simulated evals the intervals of the gain and of a rate hold the truth."""
    draw = random.Random(0)
    shares = [share for share, *_ in population]
    with_skill, baseline = (sum(kind[0] * kind[side] for kind in population) for side in (1, 2))

    def measure(side, chance):
        counted = [draw.random() >= fails(side, chance) for _ in range(runs)]
        verdicts = [draw.random() < chance for is_counted in counted if is_counted]
        return sum(verdicts) / len(verdicts) if verdicts else None

    gains, rates = [], []
    for _ in range(EVALS):
        kinds = draw.choices(population, shares, k=cases)
        pairs = [(measure(0, first), measure(1, second)) for _, first, second in kinds]
        if gain := statistics.gain(pairs):
            gains.append(gain.low <= with_skill - baseline <= gain.high)
        if rate := statistics.rate([second for _, second in pairs]):
            rates.append(rate.low <= baseline <= rate.high)
    return sum(gains) / len(gains), sum(rates) / len(rates)


@pytest.mark.parametrize("cases", [5, 10, 30])
def test_the_intervals_cover_the_truth_93_times_in_100(cases):
    for population, kinds in POPULATIONS.items():
        for failures, fails in FAILURES.items():
            for runs in (1, 3):
                shares = coverage(kinds, fails, cases, runs)
                assert min(shares) >= 0.93, (population, failures, runs)


@pytest.mark.parametrize("cases", [5, 6, 8, 12, 20])
def test_cases_that_wholly_pass_or_fail_are_covered_too(cases):
    """They are the hardest, and few enough outcomes exist to add up their chances exactly."""
    outcomes = [(won, lost) for won in range(cases + 1) for lost in range(cases + 1 - won)]
    gains = [
        statistics.gain([(1, 0)] * won + [(0, 1)] * lost + [(1, 1)] * (cases - won - lost))
        for won, lost in outcomes
    ]
    for win, lose in ((w / 20, n / 20) for w in range(21) for n in range(21 - w)):
        chances = (
            comb(cases, won) * win**won
            * comb(cases - won, lost) * lose**lost
            * (1 - win - lose) ** (cases - won - lost)
            for (won, lost), gain in zip(outcomes, gains, strict=True)
            if gain.low <= win - lose <= gain.high
        )  # fmt: skip
        assert sum(chances) >= 0.93, (win, lose)
    rates = [statistics.rate([1] * won + [0] * (cases - won)) for won in range(cases + 1)]
    for truth in (n / 200 for n in range(201)):
        covering = (won for won, rate in enumerate(rates) if rate.low <= truth <= rate.high)
        chances = (comb(cases, n) * truth**n * (1 - truth) ** (cases - n) for n in covering)
        assert sum(chances) >= 0.93, truth


def test_an_interval_is_students_t_with_a_best_and_a_worst_case_added():
    gain = statistics.gain([(1, 0)] * 6 + [(1, 1)] * 4)
    # 7 ones, 4 zeros and -1 have the mean 0.5 and the deviation 0.6742, and t(11) is 2.201.
    assert (gain.value, gain.low, gain.high) == pytest.approx((0.6, 0.0716, 0.9284), abs=1e-4)
    assert (gain.clear, gain.more_cases) == (True, 0)
    tokens = statistics.difference([(10, 9), (10, 8), (10, 7), (None, 1)])
    assert (tokens.value, tokens.high) == pytest.approx((2, 2 + 4.3027 / 3**0.5), abs=1e-4)


def test_a_case_without_a_result_widens_the_interval_and_does_not_move_the_gain():
    whole, lacking = (statistics.gain([(1, 0.5)] * 9 + [last]) for last in [(1, 0.5), (None, 0.5)])
    assert (lacking.value, lacking.missing) == (whole.value, 1)
    assert lacking.low < whole.low


def test_so_many_more_cases_would_mostly_tell():
    gain, draw = statistics.gain([(1, 0)] * 2 + [(1, 1)] * 4), random.Random(0)
    cases = gain.cases + gain.more_cases
    evals = ([(1, draw.random() >= gain.value) for _ in range(cases)] for _ in range(500))
    assert 0.7 < sum(statistics.gain(pairs).clear for pairs in evals) / 500 < 0.92


def test_the_trigger_score_joins_precision_and_recall():
    score = TriggerScore.of([1, 1, 1, 0], [1, 1, 0, 0, 0])
    assert (score.precision.value, score.recall.value) == (3 / 5, 3 / 4)
    assert score.f1.low < score.f1.value == pytest.approx(2 / 3)
    never = TriggerScore.of([0, 0], [0])
    assert (never.f1.value, never.precision) == (0, None)
    assert TriggerScore.of([], [0]).f1 is None


@pytest.mark.parametrize("each_kind", [3, 10])
@pytest.mark.parametrize(("hit", "false"), [(0.5, 0.5), (0.9, 0.1), (0.3, 0.05)])
def test_the_trigger_scores_intervals_cover_the_truth(each_kind, hit, false):
    draw, covered = random.Random(0), []
    for _ in range(EVALS):
        rates = ([float(draw.random() < p) for _ in range(each_kind)] for p in (hit, false))
        score = TriggerScore.of(*rates)
        truths = (score.f1, 2 * hit / (hit + false + 1)), (score.precision, hit / (hit + false))
        covered.append(all(each.low <= truth <= each.high for each, truth in truths if each))
    assert sum(covered) >= 0.93 * EVALS
