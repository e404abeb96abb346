"""Two iterations of one skill: what changed in it, what that gained, and what flipped."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Literal

from jupyter_skills.changes.diffs import diff
from jupyter_skills.errors import NotFoundError
from jupyter_skills.evals import statistics
from jupyter_skills.evals.differences import beside_the_skill
from jupyter_skills.evals.records import Iteration, Iterations
from jupyter_skills.evals.results import CaseResult, trigger_gain
from jupyter_skills.sources.source import Edit


@dataclass(frozen=True)
class Flip:
    """A query whose verdict changed, or a case in which that of an assertion did."""

    kind: Literal["query", "case"]
    id: str | None
    text: str
    before: float
    after: float
    """The share of a query's runs that went right, or of a case's assertions that passed."""
    fixed: tuple[str, ...] = ()
    broken: tuple[str, ...] = ()
    """The assertions that now fail in most runs, and did not."""


class Comparison:
    """Pairs what both iterations asked. Cases are compared on the assertions that both have."""

    def __init__(self, old: Iteration, new: Iteration) -> None:
        self.old, self.new = old, new
        before, after = old.results, new.results
        queries = {(t.query, t.should_trigger): t for t in before.triggers}
        self.queries = [
            (queries[key], trigger)
            for trigger in after.triggers
            if (key := (trigger.query, trigger.should_trigger)) in queries
        ]
        earlier = _by_prompt(before.cases)
        self.cases = [
            (earlier[key], case)
            for key, case in _by_prompt(after.cases).items()
            if key in earlier and len({earlier[key].inputs, case.inputs} - {""}) < 2
        ]
        asked = sum(len(each.triggers) + len(each.cases) for each in (before, after))
        self.unshared = asked - 2 * (len(self.queries) + len(self.cases))
        """How many queries and cases only one of the two has."""
        self.unshared_assertions = sum(len({*a.asserted} ^ {*b.asserted}) for a, b in self.cases)
        self.differences = beside_the_skill(before, after)
        self.expecting_otherwise = [
            b.id for a, b, _ in self._graded() if len({a.expected, b.expected} - {None}) > 1
        ]
        """The ids of the cases whose grader was shown another expected output."""
        pairs = [(_rate(b, shared), _rate(a, shared)) for a, b, shared in self._graded()]
        self.case_gain = statistics.gain(pairs)
        self.trigger_gain = trigger_gain([b for _, b in self.queries], [a for a, _ in self.queries])
        self.gain = self.case_gain if pairs else self.trigger_gain

    @classmethod
    def of(cls, iterations: Iterations, names: Sequence[str] = ()) -> "Comparison":
        """Compare two iterations, or one with the last, or by default the last two."""
        last = iterations.get()
        chosen = [*map(iterations.get, names), last][:2] if names else iterations.all()[-2:]
        if len(chosen) < 2:
            message = "There is only one iteration. Edit the skill and run `eval` again, or see"
            raise NotFoundError(f"{message} this one with `eval --show`.")
        return cls(*chosen)

    def diff(self) -> str | None:
        """The change to the skill, or None if an iteration is of format 1, which kept no files."""
        old, new = self.old.skill(), self.new.skill()
        if not old or not new:
            return None
        edits = (Edit(name, old.get(name), new.get(name)) for name in sorted({*old, *new}))
        return diff([e for e in edits if e.before != e.after], f"/{self.new.results.skill}")

    def flips(self) -> list[Flip]:
        """What changed its verdict. What has no result on one side has not."""
        flips = [
            Flip("query", None, a.query, a.right or 0, b.right or 0)
            for a, b in self.queries
            if {a.passed, b.passed} == {True, False}
        ]
        for a, b, shared in self._graded():
            before, after = _rate(a, shared), _rate(b, shared)
            held, holds = ([t for t in shared if (_rate(c, [t]) or 0) > 0.5] for c in (a, b))
            if before is not None and after is not None and held != holds:
                fixed = tuple(text for text in holds if text not in held)
                broken = tuple(text for text in held if text not in holds)
                flips.append(Flip("case", b.id, b.prompt, before, after, fixed, broken))
        return flips

    def _graded(self) -> list[tuple[CaseResult, CaseResult, list[str]]]:
        rows = ((a, b, [text for text in b.asserted if text in a.asserted]) for a, b in self.cases)
        return [row for row in rows if row[2]]


def _by_prompt(cases: Iterable[CaseResult]) -> dict[tuple[str, int], CaseResult]:
    """A case's id may be only its place in a file, which changes when another is added."""
    seen, found = Counter[str](), {}
    for case in cases:
        seen[case.prompt] += 1
        found[case.prompt, seen[case.prompt]] = case
    return found


def _rate(case: CaseResult, texts: Sequence[str]) -> float | None:
    runs = (run for run in case.runs if run.kind == "with_skill")
    verdicts = [grade.passed for run in runs for grade in run.grades if grade.text in texts]
    return fmean(verdicts) if verdicts else None
