"""How the results of `eval` are shown."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

from jupyter_skills.agent.reporting.narration import clip
from jupyter_skills.commands.result import Result
from jupyter_skills.evals.results import Comparison, Results, Score, Triggering

_UNKNOWN = "n/a"
_BAR_WIDTH = 24


class Bar(NamedTuple):
    measure: str
    side: str
    share: float | None
    label: str


@dataclass(repr=False)
class Evaluated(Result):
    template = "eval.html"
    results: Results

    TRIGGER_COLUMNS = ("Verdict", "Query", "Should trigger", "Triggered", "Took instead")
    CASE_COLUMNS = ("Case", "Skill", "Passed (model-graded)", "Tokens", "Time", "Runs")

    @property
    def ok(self) -> bool:
        return self.results.ok

    def json(self) -> dict[str, Any]:
        return asdict(self.results)

    def trigger_rows(self) -> list[list[str]]:
        return [_trigger_row(trigger) for trigger in self.results.triggers]

    def case_rows(self) -> list[list[str]]:
        return [
            [f"{case.id}: {_line(case.prompt)}" * (side == "with"), side, *_cells(score, side)]
            for case in self.results.cases
            for side, score in _sides(case)
        ]

    def chart(self) -> list[Bar]:
        """Pass rate, tokens and time, with the skill and without, over the cases that are whole."""
        if not (total := self.results.total):
            return []
        measures: list[tuple[str, str, Callable[[Score], str]]] = [
            ("Pass rate (model-graded)", "pass_rate", _passed),
            ("Tokens for a run", "tokens", _tokens),
            ("Time for a run", "seconds", _seconds),
        ]
        bars = []
        for measure, name, label in measures:
            values = [getattr(score, name) for _, score in _sides(total)]
            most = 1 if name == "pass_rate" else max(value or 0 for value in values) or 1
            for (side, score), value in zip(_sides(total), values, strict=True):
                share = None if value is None else value / most
                bars.append(Bar(measure * (side == "with"), side, share, label(score)))
        return bars

    def notes(self) -> list[str]:
        results = self.results
        notes = [f"{'Stopped. ' * results.stopped}Runs: {_counts(results.statuses)}."]
        if set(results.statuses) != {"finished"}:
            notes[0] += " Only finished runs count, as a pass or as a miss."
        notes += (f"In {count} of them: {error}" for error, count in results.errors.items())
        if results.total and (part := sum(not case.is_whole for case in results.cases)):
            notes.append(f"The chart leaves out {part} of the cases, for want of both sides.")
        scripted = ": scripted replies, not a model's choices" * results.scripted
        grader = f" Assertions were graded by a model, {results.grader}." * bool(results.grader)
        notes.append(f"The agent ran on {results.model}{scripted}.{grader}")
        return [*notes, f"Transcripts and grades are in `{results.folder}`."]

    def text(self) -> str:
        chart = [
            [bar.measure, bar.side, "█" * round((bar.share or 0) * _BAR_WIDTH), bar.label]
            for bar in self.chart()
        ]
        misses = [
            f"Case {case.id} failed, with the skill: {grade.text} ({_line(grade.evidence, 200)})"
            for case in self.results.cases
            for run in case.runs
            for grade in run.grades
            if run.kind == "with_skill" and not grade.passed
        ]
        parts = [
            _table([self.TRIGGER_COLUMNS, *self.trigger_rows()]) * bool(self.results.triggers),
            _table([self.CASE_COLUMNS, *self.case_rows()]) * bool(self.results.cases),
            _table(chart),
            "\n".join(misses),
            "\n".join(self.notes()),
        ]
        return "\n\n".join(filter(None, parts))


def _trigger_row(trigger: Triggering) -> list[str]:
    verdict = {True: "pass", False: "FAIL", None: "unknown"}[trigger.passed]
    triggered = f"{trigger.triggered} of {trigger.finished}" if trigger.finished else _UNKNOWN
    triggered += f" ({_counts(trigger.uncounted)})" if trigger.uncounted else ""
    instead = ", ".join(f"{name} ({count})" for name, count in trigger.instead.items())
    should = "yes" if trigger.should_trigger else "no"
    return [verdict, _line(trigger.query), should, triggered, instead]


def _sides(case: Comparison) -> list[tuple[str, Score]]:
    return [("with", case.with_skill), ("without", case.without_skill)]


def _cells(score: Score, side: str) -> list[str]:
    runs = _counts(
        {"finished": score.finished - score.uncounted.get("ungraded", 0)} | score.uncounted
    )
    if side == "with" and score.used_skill < score.finished:
        runs += f"; {score.finished - score.used_skill} never took the skill"
    return [_passed(score), _tokens(score), _seconds(score), runs]


def _passed(score: Score) -> str:
    if score.pass_rate is None:
        return _UNKNOWN
    return f"{score.pass_rate:.0%} ({score.passed} of {score.assertions})"


def _tokens(score: Score) -> str:
    return _UNKNOWN if score.tokens is None else f"{score.tokens:,.0f}"


def _seconds(score: Score) -> str:
    return _UNKNOWN if score.seconds is None else f"{score.seconds:.2f} s"


def _counts(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {status}" for status, count in counts.items() if count)


def _line(text: str, limit: int = 60) -> str:
    return clip(" ".join(text.split()), limit)


def _table(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
