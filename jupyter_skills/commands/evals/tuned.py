"""The results of `tune`."""

from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from typing import Any, Self

from jupyter_skills.changes.change import Change
from jupyter_skills.commands.changes import ChangeFacts
from jupyter_skills.commands.evals import report
from jupyter_skills.commands.evals.report import Bar, Block, Chart, Heading, Lines, Patch, Table
from jupyter_skills.evals.results import Triggering, count_errors, plain, trigger_score
from jupyter_skills.evals.statistics import Estimate
from jupyter_skills.evals.suite import TRIGGERS
from jupyter_skills.evals.tuning.parts import QUERIES_FOR_A_TEST
from jupyter_skills.evals.tuning.tuner import Candidate, Tuner, Tuning

_ORIGINS = {"current": "current", "given": "yours", "model": "model-written"}
_PARTS = ("training", "validation", "test")


@dataclass(repr=False)
class Tuned(report.EvalReport):
    """The descriptions that were tried, and the best."""

    tuning: Tuning
    tuner: Tuner
    change: Change | None = None
    how_to_apply: str = (
        " To take the best, call `apply()` on this result, or copy it into SKILL.md."
    )
    ON_THE_COMMAND_LINE = (
        " To take the best, copy it into SKILL.md, or give it as `--candidate` with `--apply`."
    )

    @property
    def can_apply(self) -> bool:
        return self.tuning.is_complete and self.tuning.best is not self.tuning.candidates[0]

    def apply(self) -> Self:
        """Write the best description through the gate, as `--apply` does, with no further run."""
        self.change = self.change or self.tuner.apply(self.tuning)
        return self

    @property
    def ok(self) -> bool:
        return self.tuning.is_complete and not self.tuning.errors and not self.tuning.refusal

    def json(self) -> dict[str, Any]:
        tuning = self.tuning
        return {
            "skill": tuning.skill,
            "model": tuning.model,
            "best": _facts(tuning.best),
            "candidates": [_facts(candidate) for candidate in tuning.candidates],
            "gain": plain(tuning.gain),
            "optimistic": tuning.is_optimistic,
            "complete": tuning.is_complete,
            "neighbours": list(tuning.candidates[0].neighbours),
            "errors": count_errors(tuning.errors),
            "notes": tuning.notes,
            "refusal": tuning.refusal,
            "change": plain(self.change and ChangeFacts.of(self.change)),
        }

    def blocks(self) -> Iterator[Block]:
        tuning = self.tuning
        yield Heading(f"Descriptions of {tuning.skill}")
        parts = [part for part in _PARTS[:2] if getattr(tuning.candidates[0], part)]
        rows = [
            [
                f"{number}, {_ORIGINS[each.origin]}" + ": best" * (each is tuning.best),
                each.description,
                *(report.percent(_f1(getattr(each, part))) for part in parts),
            ]
            for number, each in enumerate(tuning.candidates, 1)
        ]
        yield Table(["Candidate", "Description", *(f"Score in {part}" for part in parts)], rows)
        numbered = enumerate(tuning.candidates, 1)
        yield Lines([f"Candidate {n} is ruled out. {c.refused}" for n, c in numbered if c.refused])
        if tuning.is_complete:
            yield from self._outcome()
        if self.change:
            yield Lines([_outcome_of(self.change, bool(self.how_to_apply))])
            yield Patch(self.change.diff())
        yield Lines(self._notes())

    def _outcome(self) -> Iterator[Block]:
        tuning, best, current = self.tuning, self.tuning.best, self.tuning.candidates[0]
        bars = [Bar("Trigger score (F1), current", _f1(current.test or current.validation))]
        if best is current:
            yield Heading("The current description stays")
            yield Chart(bars)
            return
        yield Heading("The best description")
        yield Lines([best.description])
        bars += [Bar("Trigger score (F1), best", _f1(best.test or best.validation))]
        yield Chart([*bars, Bar("Gain in triggering", tuning.gain)])
        source = "These figures are from queries that had no part in the choice."
        if tuning.is_optimistic:
            source = (
                "These figures are optimistic, as the same queries chose the description. With"
                f" {QUERIES_FOR_A_TEST} or more queries, some are kept for a separate test."
            )
        yield Lines([report.verdict(tuning.gain, "query", "queries"), source])

    def _notes(self) -> list[str]:
        tuning = self.tuning
        errors = count_errors(tuning.errors)
        notes = [*tuning.notes, *(f"{n} × not counted: {error}" for error, n in errors.items())]
        if tuning.best.neighbours:
            notes.append(f"Queries of {', '.join(tuning.best.neighbours)} were run too.")
        if tuning.refusal:
            notes.append(f"Nothing was changed. {tuning.refusal}")
        elif not self.change:
            notes.append(f"Nothing was changed.{self.how_to_apply * self.can_apply}")
        scripted = ": scripted replies, not a model's choices" * tuning.scripted
        return [*notes, f"The agent ran on {tuning.model}{scripted}.", report.METHOD]


@dataclass(repr=False)
class Drafted(report.EvalReport):
    """A trigger set that a model wrote."""

    skill: str
    entries: list[dict[str, Any]]
    save: Callable[[], Change]
    change: Change | None = None
    how_to_apply: str = (
        f" `apply()` on this result writes it to {TRIGGERS}; `--apply` writes a new one."
    )
    ON_THE_COMMAND_LINE = f" With `--apply`, a new draft is written to {TRIGGERS}."
    can_apply = True

    def apply(self) -> Self:
        """Write this draft through the gate, as `--apply` does."""
        self.change = self.change or self.save()
        return self

    def json(self) -> dict[str, Any]:
        change = plain(self.change and ChangeFacts.of(self.change))
        return {"skill": self.skill, "draft": self.entries, "change": change}

    def blocks(self) -> Iterator[Block]:
        yield Heading(f"{self.skill} has no trigger set. Here is a model-written draft")
        labels = {True: "Should trigger", False: "Should not trigger"}
        yield Lines([f"{labels[each['should_trigger']]}: {each['query']}" for each in self.entries])
        if self.change:
            yield Lines([_outcome_of(self.change, bool(self.how_to_apply))])
        else:
            yield Lines([f"Nothing was changed.{self.how_to_apply}"])
        yield Lines(['Review each query and its label, and remove its "written_by". Then tune.'])


def _outcome_of(change: Change, with_command: bool) -> str:
    if change.status == "pending":
        return f"The change to {change.path} waits for approval, as request {change.id}."
    return f"Wrote {change.path}." + f" `restore {change.id}` undoes that." * with_command


def _f1(triggers: list[Triggering]) -> Estimate | None:
    return trigger_score(triggers).f1


def _facts(candidate: Candidate) -> dict[str, Any]:
    parts = {part: getattr(candidate, part) for part in _PARTS}
    scores = {part: asdict(trigger_score(each)) for part, each in parts.items() if each}
    return asdict(candidate) | {"scores": scores}
