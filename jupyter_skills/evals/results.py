"""What runs came to, and the figures made of them. Only a run that ended well enters a figure."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Literal

Kind = Literal["trigger", "with_skill", "without_skill"]
Status = Literal["finished", "ungraded", "failed", "paused", "stopped", "not run"]


@dataclass(frozen=True)
class Grade:
    """A model's verdict on one assertion."""

    text: str
    passed: bool
    evidence: str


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

    @property
    def has_finished(self) -> bool:
        return self.status in ("finished", "ungraded")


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


@dataclass(frozen=True)
class Score:
    """Some runs, all with the skill or all without. Tokens and seconds are the mean for a run."""

    passed: int
    assertions: int
    pass_rate: float | None
    tokens: float | None
    seconds: float | None
    finished: int
    used_skill: int
    uncounted: dict[str, int]

    @classmethod
    def of(cls, runs: Sequence[Trial], skill: str) -> "Score":
        finished = [run for run in runs if run.has_finished]
        grades = [grade.passed for run in finished for grade in run.grades]
        return cls(
            sum(grades),
            len(grades),
            _mean(grades),
            _mean([run.tokens for run in finished]),
            _mean([run.seconds for run in finished]),
            len(finished),
            sum(skill in run.skills for run in finished),
            count_statuses(run for run in runs if run.status != "finished"),
        )


@dataclass(frozen=True)
class Comparison:
    """One case, or several together, with the skill and without."""

    id: str
    prompt: str
    with_skill: Score
    without_skill: Score
    runs: list[Trial] = field(default_factory=list)

    @classmethod
    def of(cls, id: str, prompt: str, runs: Sequence[Trial], skill: str) -> "Comparison":
        sides = ([run for run in runs if run.kind == k] for k in ("with_skill", "without_skill"))
        with_skill, without_skill = (Score.of(side, skill) for side in sides)
        return cls(id, prompt, with_skill, without_skill, list(runs))

    @property
    def is_whole(self) -> bool:
        """Whether each side has a run that counts, so that the two can be compared."""
        return len({run.kind for run in self.runs if run.status == "finished"}) == 2


@dataclass(frozen=True)
class Results:
    """All that an eval found."""

    skill: str
    model: str
    grader: str | None
    scripted: bool
    stopped: bool
    statuses: dict[str, int]
    errors: dict[str, int]
    triggers: list[Triggering]
    cases: list[Comparison]
    total: Comparison | None
    """Over the cases that are whole: a case that ran on one side only would tilt it."""
    folder: str

    @property
    def ok(self) -> bool:
        scores = (case.with_skill for case in self.cases)
        return (
            set(self.statuses) == {"finished"}
            and all(trigger.passed for trigger in self.triggers)
            and all(score.passed == score.assertions for score in scores)
        )


def count_statuses(runs: Iterable[Trial]) -> dict[str, int]:
    return dict(Counter(run.status for run in runs))


def _mean(values: Sequence[float | None]) -> float | None:
    """None if a value is unknown, as the mean of the others would pass for that of all."""
    known = [value for value in values if value is not None]
    return fmean(known) if known and len(known) == len(values) else None
