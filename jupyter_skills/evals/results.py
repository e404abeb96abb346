"""What runs came to, and the figures made of them. Only a run that ended well enters a figure."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field, replace
from statistics import fmean
from typing import Any, Literal

from jupyter_skills.evals import statistics
from jupyter_skills.evals.statistics import Estimate, Gain, Pair, TriggerScore

Kind = Literal["trigger", "baseline_trigger", "with_skill", "without_skill"]
"""`without_skill` is a case on the baseline, whichever that is."""
Status = Literal["finished", "ungraded", "failed", "paused", "stopped", "not run"]

NO_SKILL, MEMORY, PREVIOUS = "none", "memory", "previous"


@dataclass(frozen=True)
class Grade:
    """The verdict on one assertion."""

    text: str
    passed: bool
    evidence: str
    by: Literal["model", "code"] = "model"


@dataclass(frozen=True)
class Trial:
    """One run of the query or the case at `index`. An `ungraded` one finished, and no more."""

    kind: Kind
    index: int
    number: int
    status: Status = "not run"
    error: str | None = None
    skills: tuple[str, ...] = ()
    """Those that the agent read or used, in that order."""
    tokens: int | None = None
    seconds: float | None = None
    answer: str = ""
    grades: tuple[Grade, ...] = ()
    outputs: dict[str, str] = field(default_factory=dict)
    """The files that it made, each with its name in `outputs/`."""
    cut: bool = False
    """Whether a query was ended, as a miss, at the limit of steps."""

    @property
    def has_finished(self) -> bool:
        return self.status in ("finished", "ungraded")

    @property
    def is_query(self) -> bool:
        return self.kind in ("trigger", "baseline_trigger")


@dataclass(frozen=True)
class Triggering:
    """How often one query made the agent take the skill."""

    query: str
    should_trigger: bool
    triggered: int
    finished: int
    rate: float | None
    passed: bool | None
    """None if no run finished."""
    instead: dict[str, int]
    """The skills that were taken in runs that did not take this one."""
    uncounted: dict[str, int]

    def __post_init__(self) -> None:
        if not 0 <= (self.rate or 0) <= 1:
            raise ValueError("a rate lies between 0 and 1")

    @classmethod
    def of(
        cls, query: str, should_trigger: bool, runs: Sequence[Trial], skill: str, threshold: float
    ) -> "Triggering":
        finished = [run for run in runs if run.has_finished]
        missed = [run for run in finished if skill not in run.skills]
        triggered = len(finished) - len(missed)
        rate = triggered / len(finished) if finished else None
        return cls(
            query,
            should_trigger,
            triggered,
            len(finished),
            rate,
            passed=None if rate is None else (rate >= threshold) == should_trigger,
            instead=dict(Counter(name for run in missed for name in run.skills).most_common()),
            uncounted=count_statuses(run for run in runs if not run.has_finished),
        )

    @property
    def right(self) -> float | None:
        """The share of its runs in which the agent did as it should."""
        return self.rate if self.rate is None or self.should_trigger else 1 - self.rate


@dataclass(frozen=True)
class Score:
    """Some runs, all of one side. Tokens and seconds are the mean for a run."""

    passed: int
    assertions: int
    pass_rate: float | None
    tokens: float | None
    seconds: float | None
    finished: int
    used_skill: int
    uncounted: dict[str, int]

    def __post_init__(self) -> None:
        figures = self.tokens or 0, self.seconds or 0
        if not 0 <= (self.pass_rate or 0) <= 1 or not all(0 <= each < 1e15 for each in figures):
            raise ValueError("a figure is out of range")

    @classmethod
    def of(cls, runs: Sequence[Trial], skill: str) -> "Score":
        """Score some runs, in which each case weighs the same however many of its runs count."""
        finished = [run for run in runs if run.has_finished]
        indexes = dict.fromkeys(run.index for run in finished)
        cases = [[run for run in finished if run.index == index] for index in indexes]
        verdicts = [[grade.passed for run in case for grade in run.grades] for case in cases]
        return cls(
            sum(map(sum, verdicts)),
            sum(map(len, verdicts)),
            _mean([fmean(case) for case in verdicts if case]),
            _mean([_mean([run.tokens for run in case]) for case in cases]),
            _mean([_mean([run.seconds for run in case]) for case in cases]),
            len(finished),
            sum(skill in run.skills for run in finished),
            count_statuses(run for run in runs if run.status != "finished"),
        )


@dataclass(frozen=True)
class CaseResult:
    """One case, or several together, with the skill and on the baseline."""

    id: str
    prompt: str
    with_skill: Score
    without_skill: Score
    runs: list[Trial] = field(default_factory=list)
    assertions: tuple[str, ...] = ()
    inputs: str = ""
    """Names the content of its input files. Format 1 has neither this nor `assertions`."""
    expected: str | None = None
    """The expected output, which the grader is shown."""

    @classmethod
    def of(cls, id: str, prompt: str, runs: Sequence[Trial], skill: str) -> "CaseResult":
        sides = ([run for run in runs if run.kind == k] for k in ("with_skill", "without_skill"))
        with_skill, without_skill = (Score.of(side, skill) for side in sides)
        return cls(id, prompt, with_skill, without_skill, list(runs))

    @property
    def is_whole(self) -> bool:
        """Whether each side has a run that counts, so that the two can be compared."""
        return len({run.kind for run in self.runs if run.status == "finished"}) == 2

    @property
    def asserted(self) -> tuple[str, ...]:
        """The texts of its assertions."""
        graded = (grade.text for run in self.runs for grade in run.grades)
        return self.assertions or tuple(dict.fromkeys(graded))


@dataclass(frozen=True)
class Results:
    """All that one iteration found. The fields with defaults are not in format 1."""

    skill: str
    model: str
    grader: str | None
    scripted: bool
    stopped: bool
    statuses: dict[str, int]
    errors: dict[str, int]
    triggers: list[Triggering]
    cases: list[CaseResult]
    folder: str
    at: str | None = None
    """When it began, in ISO 8601."""
    baseline: str = NO_SKILL
    """`none`, `memory`, or words for an earlier version."""
    baseline_triggers: list[Triggering] = field(default_factory=list)
    """The queries on an earlier version."""
    description: str | None = None
    files: dict[str, str] = field(default_factory=dict)
    """The version of each of the skill's files, which are kept in `skill/`."""
    executable: list[str] = field(default_factory=list)
    setup: dict[str, str] = field(default_factory=dict)
    """Names each thing that the figures depend on."""
    notes: list[str] = field(default_factory=list)

    @property
    def ok(self) -> bool:
        scores = (case.with_skill for case in self.cases)
        return (
            set(self.statuses) == {"finished"}
            and all(trigger.passed for trigger in self.triggers)
            and all(score.passed == score.assertions for score in scores)
        )

    @property
    def total(self) -> CaseResult | None:
        """Over the cases that are whole: a case that ran on one side only would tilt it."""
        runs = [run for case in self.cases if case.is_whole for run in case.runs]
        return replace(CaseResult.of("all", "", runs, self.skill), runs=[]) if runs else None

    @property
    def trigger_score(self) -> TriggerScore | None:
        return trigger_score(self.triggers) if self.triggers else None

    @property
    def pass_rates(self) -> tuple[Estimate | None, Estimate | None]:
        """With the skill and on the baseline, over the same cases."""
        pairs = [(None, None) if None in pair else pair for pair in self._pairs]
        return statistics.rate([a for a, _ in pairs]), statistics.rate([b for _, b in pairs])

    @property
    def case_gain(self) -> Gain | None:
        return statistics.gain(self._pairs)

    @property
    def trigger_gain(self) -> Gain | None:
        return trigger_gain(self.triggers, self.baseline_triggers)

    @property
    def gain(self) -> Gain | None:
        """The gain in pass rate or, with no case to grade, that in triggering."""
        return self.case_gain if self._pairs else self.trigger_gain

    @property
    def token_difference(self) -> Estimate | None:
        """How many more tokens a run takes with the skill than on the baseline."""
        cases = (case for case in self.cases if case.is_whole)
        return statistics.difference([(c.with_skill.tokens, c.without_skill.tokens) for c in cases])

    def json(self) -> dict[str, Any]:
        """The fields, and the figures that follow from them."""
        names = "total", "gain", "trigger_gain", "trigger_score", "token_difference"
        rates = zip(("with_skill", "without_skill"), self.pass_rates, strict=True)
        figures = {name: plain(getattr(self, name)) for name in names}
        return asdict(self) | figures | {"pass_rates": {side: plain(each) for side, each in rates}}

    @property
    def _pairs(self) -> list[Pair]:
        cases = (case for case in self.cases if case.asserted)
        return [(case.with_skill.pass_rate, case.without_skill.pass_rate) for case in cases]


def trigger_score(triggers: Sequence[Triggering]) -> TriggerScore:
    wanted, unwanted = ([t.rate for t in triggers if t.should_trigger == s] for s in (True, False))
    return TriggerScore.of(wanted, unwanted)


def trigger_gain(new: Sequence[Triggering], old: Sequence[Triggering]) -> Gain | None:
    """How much more often the agent does as it should, on the same queries in the same order."""
    return statistics.gain([(a.right, b.right) for a, b in zip(new, old, strict=False)])


def count_statuses(runs: Iterable[Trial]) -> dict[str, int]:
    return dict(Counter(run.status for run in runs))


def count_errors(errors: Iterable[str]) -> dict[str, int]:
    """Count errors. Those that differ only in a number, other than an HTTP status, are one."""
    kinds: dict[str, list[str]] = defaultdict(list)
    for error in errors:
        kinds[re.sub(r"(?<!HTTP )(?<![\w.:-])\d+(\.\d+)?", "0", error)].append(error)
    return {
        same[0] + " (The numbers vary.)" * (len(set(same)) > 1): len(same)
        for same in kinds.values()
    }


def plain(figure: Any) -> dict[str, Any] | None:
    """A figure that may be absent, for JSON."""
    return None if figure is None else asdict(figure)


def _mean(values: Sequence[float | None]) -> float | None:
    """None if a value is unknown, as the mean of the others would pass for that of all."""
    known = [value for value in values if value is not None]
    return fmean(known) if known and len(known) == len(values) else None
