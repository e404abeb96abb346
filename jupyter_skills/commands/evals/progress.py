"""A skill's figures from one iteration to the next."""

import logging
from collections.abc import Iterator
from datetime import datetime

from jupyter_skills.commands.evals.report import Bar, Block, Chart, Heading, Lines
from jupyter_skills.errors import SkillError
from jupyter_skills.evals import statistics
from jupyter_skills.evals.differences import beside_the_skill
from jupyter_skills.evals.records import Iteration, Iterations
from jupyter_skills.evals.results import Results

MAX_ITERATIONS = 8

_log = logging.getLogger(__name__)


def progress(iterations: Iterations, last: Iteration) -> Iterator[Block]:
    """Chart the pass rate and the trigger score of the iterations up to `last`."""
    known, unread = {}, []
    earlier = [each for each in iterations.all() if each.number <= last.number]
    for iteration in earlier[-MAX_ITERATIONS:]:
        try:
            known[iteration.number] = iteration.results
        except SkillError as error:
            _log.info("An iteration is not charted: %s", error)
            unread.append(f"Iteration {iteration.number} is left out. {error}")
    rates, scores = [], []
    for number, results in known.items():
        rate = statistics.rate([c.with_skill.pass_rate for c in results.cases if c.asserted])
        if rate:
            about = _about(results, last.results, f"{rate.cases} case{'s' * (rate.cases > 1)}")
            rates.append(Bar(f"Pass rate, iteration {number}", rate, about))
        if (score := results.trigger_score) and score.f1:
            about = _about(results, last.results, f"{score.f1.cases} queries")
            scores.append(Bar(f"Trigger score, iteration {number}", score.f1, about))
    if charts := [Chart(bars) for bars in (rates, scores) if len(bars) > 1]:
        yield Heading("Over the iterations")
        yield from charts
    if unread:
        yield Lines(unread)


def when(results: Results) -> str:
    """When an iteration began, in local time. Format 1 did not keep that."""
    try:
        return f"{datetime.fromisoformat(results.at or '').astimezone():%Y-%m-%d %H:%M}"
    except (ValueError, OverflowError):
        return ""


def _about(results: Results, last: Results, count: str) -> str:
    parts = [each.part for each in beside_the_skill(results, last) if each.confounds]
    differing = f"differs from the last in: {', '.join(parts)}" * bool(parts)
    model = results.model * (results.model != last.model)
    return ", ".join(filter(None, [when(results), count, model, differing]))
