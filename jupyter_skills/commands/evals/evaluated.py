"""The result of `eval`."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from jupyter_skills.commands.evals import report
from jupyter_skills.commands.evals.progress import progress, when
from jupyter_skills.commands.evals.report import UNKNOWN, Bar, Block, Chart, Heading, Lines, Table
from jupyter_skills.commands.evals.sides import Column, SideBySide
from jupyter_skills.commands.evals.transcripts import QueryTranscripts
from jupyter_skills.evals.records import Iteration, Iterations
from jupyter_skills.evals.results import MEMORY, NO_SKILL, CaseResult, Results, Score, Triggering


@dataclass(repr=False)
class Evaluated(report.EvalReport):
    """One iteration."""

    iterations: Iterations
    iteration: Iteration

    @property
    def results(self) -> Results:
        return self.iteration.results

    @property
    def ok(self) -> bool:
        return self.results.ok

    def json(self) -> dict[str, Any]:
        return self.results.json() | {"iteration": self.iteration.number}

    def blocks(self) -> Iterator[Block]:
        if self.results.triggers:
            yield from self._triggers()
            yield QueryTranscripts(self.iteration)
        if self.results.cases:
            yield from self._cases()
        yield from progress(self.iterations, self.iteration)
        yield Lines(self._notes())

    @property
    def _sides(self) -> tuple[str, str]:
        baseline = self.results.baseline
        named = {NO_SKILL: ("With the skill", "Without it"), MEMORY: ("As a skill", "As memory")}
        return named.get(baseline, ("Now", baseline[:1].upper() + baseline[1:]))

    def _triggers(self) -> Iterator[Block]:
        results, score = self.results, self.results.trigger_score
        assert score
        yield Heading(f"Does the agent use {results.skill}?")
        bars = [
            Bar("Trigger score (F1)", score.f1),
            Bar("Precision", score.precision, "how often a trigger was correct"),
            Bar("Recall", score.recall, "how often it triggered when it should"),
        ]
        head = ["Verdict", "Query", "Should trigger", "Triggered", "Used instead"]
        rows = [_trigger_row(trigger) for trigger in results.triggers]
        if results.baseline_triggers:
            yield Chart([*bars, Bar(f"Gain over {results.baseline}", results.trigger_gain)])
            yield Lines([report.verdict(results.trigger_gain, "query", "queries")])
            head.append(self._sides[1])
            before = map(_triggered, results.baseline_triggers)
            rows = [[*row, cell] for row, cell in zip(rows, before, strict=False)]
        else:
            yield Chart(bars)
        yield Table(head, [row + [""] * (len(head) - len(row)) for row in rows])

    def _cases(self) -> Iterator[Block]:
        results, sides = self.results, self._sides
        questions = {NO_SKILL: "Does {} help?", MEMORY: "Is {} better as a skill or as memory?"}
        yield Heading(questions.get(results.baseline, "Has {} got better?").format(results.skill))
        if any(case.asserted for case in results.cases):
            label = "Pass rate (model-graded)" if results.grader else "Pass rate"
            rates = zip(sides, results.pass_rates, strict=True)
            bars = [Bar(f"{label}, {side.lower()}", rate) for side, rate in rates]
            yield Chart([*bars, Bar("Gain", results.case_gain)])
            yield Lines([report.verdict(results.case_gain, "case", "cases"), *self._costs()])
        else:
            yield Lines(["No case has an assertion, so none is graded.", *self._costs()])
        rows = []
        for case in results.cases:
            rows.append(
                [f"{case.id}: {report.line(case.prompt)}", sides[0], *_cells(case.with_skill)]
            )
            if untaken := case.with_skill.finished - case.with_skill.used_skill:
                rows[-1][-1] += f"; {untaken} never took the skill"
            rows.append(["", sides[1], *_cells(case.without_skill)])
        yield Table(["Case", "Side", "Passed", "Tokens", "Time", "Runs"], rows)
        yield Lines(_misses(results.cases))
        columns = [
            (
                Column(self.iteration, case, "with_skill"),
                Column(self.iteration, case, "without_skill"),
            )
            for case in results.cases
        ]
        yield SideBySide(sides, columns)

    def _costs(self) -> list[str]:
        total, more = self.results.total, self.results.token_difference
        if not total or total.with_skill.tokens is None or total.without_skill.tokens is None:
            return []
        first, second = (side.lower() for side in self._sides)
        words = f"Tokens for a run: {_tokens(total.with_skill)} {first}, and"
        words += f" {_tokens(total.without_skill)} {second}."
        if more:
            words += (
                f" The difference is {more.value:+,.0f} ({more.low:+,.0f} to {more.high:+,.0f})."
            )
        return [words]

    def _notes(self) -> list[str]:
        results = self.results
        notes = [f"{'Stopped. ' * results.stopped}Runs: {_counts(results.statuses)}."]
        if set(results.statuses) != {"finished"}:
            notes[0] += " Only finished runs count, as a pass or as a miss."
            notes[0] += " Add `--resume` to make only the others." * bool(results.setup)
        notes += (f"In {count} of them: {error}" for error, count in results.errors.items())
        scripted = ": scripted replies, not a model's choices" * results.scripted
        grader = f" Assertions in words were graded by a model, {results.grader}."
        ran = f"The agent ran on {results.model}{scripted}.{grader * bool(results.grader)}"
        began = f" It began at {time}." if (time := when(results)) else ""
        place = f"Iteration {self.iteration.number} is in `{results.folder}`.{began}"
        return [*notes, *results.notes, ran, report.METHOD, place]


def _misses(cases: Sequence[CaseResult]) -> list[str]:
    """A line for each assertion that failed with the skill, and each reason."""
    ids: dict[str, dict[str, None]] = defaultdict(dict)
    for case in cases:
        for grade in (g for run in case.runs if run.kind == "with_skill" for g in run.grades):
            if not grade.passed:
                ids[f"{grade.text} ({report.line(grade.evidence)})"][case.id] = None
    return [
        f"Failed in case{'s' * (len(each) > 1)} {', '.join(each)}: {words}"
        for words, each in ids.items()
    ]


def _trigger_row(trigger: Triggering) -> list[str]:
    verdict = {True: "pass", False: "FAIL", None: "unknown"}[trigger.passed]
    instead = ", ".join(f"{name} ({count})" for name, count in trigger.instead.items())
    should = "yes" if trigger.should_trigger else "no"
    return [verdict, report.line(trigger.query), should, _triggered(trigger), instead]


def _triggered(trigger: Triggering) -> str:
    counted = f"{trigger.triggered} of {trigger.finished}" if trigger.finished else UNKNOWN
    return counted + f" ({_counts(trigger.uncounted)})" * bool(trigger.uncounted)


def _cells(score: Score) -> list[str]:
    passed = f"{score.passed} of {score.assertions}" if score.assertions else UNKNOWN
    seconds = UNKNOWN if score.seconds is None else f"{score.seconds:.2f} s"
    finished = {"finished": score.finished - score.uncounted.get("ungraded", 0)}
    return [passed, _tokens(score), seconds, _counts(finished | score.uncounted)]


def _tokens(score: Score) -> str:
    return UNKNOWN if score.tokens is None else f"{score.tokens:,.0f}"


def _counts(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {status}" for status, count in counts.items() if count)
