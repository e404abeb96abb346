"""Tries descriptions on the real agent, and chooses the best that takes nothing from others."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from statistics import fmean
from typing import Literal

from jupyter_skills.agent import models
from jupyter_skills.agent.scripted import ScriptedModel
from jupyter_skills.changes.change import Change
from jupyter_skills.errors import SkillError
from jupyter_skills.evals import manifest, plan, versions
from jupyter_skills.evals.plan import Options, Side
from jupyter_skills.evals.results import Trial, Triggering, trigger_gain, trigger_score
from jupyter_skills.evals.statistics import Gain
from jupyter_skills.evals.suite import Query, Suite
from jupyter_skills.evals.trials import TrialRunner
from jupyter_skills.evals.tuning import proposer
from jupyter_skills.evals.tuning.neighbours import Neighbours, neighbours_of
from jupyter_skills.evals.tuning.parts import split, with_failures_to_learn_from
from jupyter_skills.skill.fields import MAX_LENGTHS
from jupyter_skills.skill.files import File
from jupyter_skills.skill.model import Skill
from jupyter_skills.workspace import Workspace

MAX_FINALISTS = 3
"""How many of the best candidates are tried against the neighbours, if each before it steals."""


@dataclass
class Candidate:
    """A description, and how the agent did with it on each part that was run."""

    description: str
    origin: Literal["current", "given", "model"]
    training: list[Triggering] = field(default_factory=list)
    validation: list[Triggering] = field(default_factory=list)
    test: list[Triggering] = field(default_factory=list)
    neighbours: dict[str, list[Triggering]] = field(default_factory=dict)
    refused: str | None = None
    """Why it cannot be chosen, whatever its score."""

    @property
    def rank(self) -> tuple[float, ...]:
        """F1 on the validation part and then, to break a tie, on the training part."""
        scores = (trigger_score(part).f1 for part in (self.validation, self.training))
        return tuple(round(score.value, 9) if score else 0 for score in scores)


@dataclass
class Tuning:
    """What `tune` found. The first candidate is the skill's own description."""

    skill: str
    model: str
    scripted: bool
    candidates: list[Candidate]
    best: Candidate
    is_complete: bool = False
    """False after an interrupt, or if the current description could not be measured."""
    refusal: str | None = None
    """Why the best description could not be written."""
    errors: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def is_optimistic(self) -> bool:
        """Whether the figure comes from the very queries on which the choice was made."""
        return not self.best.test

    @property
    def gain(self) -> Gain | None:
        best, current = self.best, self.candidates[0]
        if best is current:
            return None
        return trigger_gain(best.test or best.validation, current.test or current.validation)


class Tuner:
    """One tuning. Making it raises what is wrong, and calls no model."""

    def __init__(
        self,
        workspace: Workspace,
        skill: Skill,
        suite: Suite,
        options: Options,
        given: Sequence[str] = (),
        rounds: int = 0,
    ) -> None:
        plan.check_offered(workspace, skill)
        self._workspace, self._skill, self._suite = workspace, skill, suite
        self._options, self._rounds = options, rounds
        self._files = versions.current(skill).files
        self._manifest = self._files[skill.home.manifest]
        self.parts = split(suite.triggers, trains=rounds > 0)
        texts = dict.fromkeys(_tidy(text) for text in given)
        self._candidates = [Candidate(skill.description, "current")]
        self._candidates += [Candidate(t, "given") for t in texts if t != _tidy(skill.description)]
        for candidate in self._candidates[1:]:
            self._rewritten(candidate.description)
        self._neighbours = Neighbours(workspace, skill, (c.description for c in self._candidates))
        plan.check_runs(self.runs)

    @property
    def runs(self) -> int:
        """How often the agent is run at most, whatever a model proposes."""
        training, validation, test = map(len, self.parts)
        others = sum(candidate.origin == "given" for candidate in self._candidates) + self._rounds
        finalists = min(others, MAX_FINALISTS)
        theirs = finalists * self._neighbours.count() + self._neighbours.count(finalists)
        queries = (1 + others) * (training + validation) + 2 * test + theirs
        return queries * (self._options.runs or plan.QUERY_RUNS)

    def describe(self) -> str:
        """Say how many runs there will be, and why."""
        sizes = zip(("training", "validation", "the test"), map(len, self.parts), strict=True)
        parts = ", ".join(f"{size} for {part}" for part, size in sizes if size)
        given, times = len(self._candidates) - 1, self._options.runs or plan.QUERY_RUNS
        origins = (given, "of yours"), (self._rounds, "from a model")
        others = [f"{count} {origin}" for count, origin in origins if count]
        guarded = self._neighbours.count()
        theirs = f" Other skills' queries, which the best must not take: {guarded}." * bool(guarded)
        return (
            f"Descriptions: {', '.join(['the current one', *others])}. Queries: {parts}, each run"
            f" × {times}.{theirs} Runs of the agent: up to {self.runs:,}."
        )

    def tokens(self) -> int:
        """Estimate the tokens that so many runs would send."""
        base = plan.request_tokens(self._side(self._candidates[0]), self._options)
        mean = fmean(plan.query_tokens(query, base) for query in self._suite.triggers)
        rivals = neighbours_of(self._workspace, self._skill)
        proposal = proposer.proposal_tokens(self._skill, rivals, self.parts.training)
        return round(self.runs * mean) + self._rounds * proposal

    def run(self, writer: object, progress: Callable[[], object]) -> Tuning:
        """Measure, propose and choose. `writer` is the model that proposes, if not the agent's."""
        model = self._workspace.agents.check_model(self._options.model)
        self._proposer = models.resolve(writer) if writer else model
        self._runner, self._progress = TrialRunner(model, self._options), progress
        current, is_scripted = self._candidates[0], isinstance(model, ScriptedModel)
        self._tuning = tuning = Tuning(
            self._skill.name, models.describe(model), is_scripted, self._candidates, current
        )
        tuning.notes += self._suite.notes()
        with suppress(KeyboardInterrupt):
            self._try(current)
            if current.refused:
                return tuning
            self._deal_again(current)
            for candidate in self._candidates[1:]:
                self._try(candidate)
            self._propose()
            tuning.best = self._choose()
            for candidate in [current] if tuning.best is current else [current, tuning.best]:
                candidate.test = self._measure(candidate, self._skill.name, self.parts.test)
            tuning.is_complete = True
        if not tuning.is_complete:
            tuning.notes.append("Stopped.")
        elif tuning.best is not current:
            tuning.notes += self._neighbours.notes(tuning.best.description)
        return tuning

    def apply(self, tuning: Tuning) -> Change | None:
        """Write a better description through the gate, unless the file has changed meanwhile."""
        if not tuning.is_complete or tuning.best.origin == "current":
            return None
        if (gain := tuning.gain) and gain.clear and gain.value < 0:
            tuning.refusal = "On the queries that were held back, it is clearly worse."
            return None
        data, path = self._rewritten(tuning.best.description), self._skill.manifest_path
        try:
            return self._workspace.write(path, data, expected=self._manifest.version)
        except SkillError as error:  # the runs are paid for, so their result must still be shown
            tuning.refusal = str(error)
            return None

    def _try(self, candidate: Candidate) -> None:
        training, validation, _ = self.parts
        results = self._measure(candidate, self._skill.name, [*training, *validation])
        candidate.training = results[: len(training)]
        candidate.validation = results[len(training) :]
        if any(each.passed is None for each in candidate.validation):
            candidate.refused = "No run of one of the validation queries finished."

    def _deal_again(self, current: Candidate) -> None:
        results = {each.query: each for each in (*current.training, *current.validation)}
        passed = {query: each.passed for query, each in results.items()}
        self.parts = with_failures_to_learn_from(self.parts, passed)
        current.training = [results[query.text] for query in self.parts.training]
        current.validation = [results[query.text] for query in self.parts.validation]

    def _propose(self) -> None:
        """The proposer is told nothing of the queries in the validation part or the test."""
        for _ in range(self._rounds):
            tried = [(c.description, c.training) for c in self._candidates if c.training]
            if any(all(each.passed is not False for each in results) for _, results in tried):
                note = "One description passes every training query, so no more were proposed."
                if all(each.passed is not False for each in tried[0][1]):
                    note = "The current description fails no training query, so none was proposed."
                    note += " Add queries on which the agent chooses wrongly."
                self._tuning.notes.append(note)
                return
            rivals = neighbours_of(self._workspace, self._skill)
            try:
                text = _tidy(proposer.propose(self._proposer, self._skill, rivals, tried))
                self._rewritten(text)
            except SkillError as error:
                self._tuning.errors.append(f"A round gave no description. {error.message}")
                continue
            if text not in (candidate.description for candidate in self._candidates):
                self._candidates.append(Candidate(text, "model"))
                self._try(self._candidates[-1])

    def _choose(self) -> Candidate:
        current = self._candidates[0]
        better = (c for c in self._candidates if not c.refused and c.rank > current.rank)
        for candidate in sorted(better, key=lambda c: c.rank, reverse=True)[:MAX_FINALISTS]:
            for name, queries in self._neighbours.queries(candidate.description).items():
                candidate.refused = candidate.refused or self._harm(candidate, name, queries)
            if not candidate.refused:
                return candidate
        return current

    def _harm(self, candidate: Candidate, name: str, queries: list[Query]) -> str | None:
        """Say what a candidate takes from the neighbour `name`, or that this is not known."""
        current = self._candidates[0]
        known = {each.query: each for each in current.neighbours.get(name, ())}
        due = [query for query in queries if query.text not in known]
        known |= {each.query: each for each in self._measure(current, name, due)}
        current.neighbours[name] = list(known.values())
        candidate.neighbours[name] = self._measure(candidate, name, queries)
        for after in candidate.neighbours[name]:
            if after.passed is None:
                return f"No run of {name}'s query {after.query!r} finished."
            is_lost = known[after.query].passed is not False and not after.passed
            if is_lost and self._skill.name in after.instead:
                return f"It takes the query {after.query!r} from {name}."
        return None

    def _measure(self, candidate: Candidate, name: str, queries: list[Query]) -> list[Triggering]:
        """Run queries under a candidate, and count how often the skill `name` is taken."""
        side, times = self._side(candidate)._replace(name=name), self._options.runs
        trials: list[list[Trial]] = [[] for _ in queries]

        def make(index: int, number: int) -> None:
            trial, _ = self._runner.run(Trial("trigger", index, number), side, queries[index].text)
            trials[index].append(trial)

        numbers = range(1, (times or plan.QUERY_RUNS) + 1)
        jobs = [partial(make, index, number) for index in range(len(queries)) for number in numbers]
        if not self._runner.each(jobs, self._progress):
            raise KeyboardInterrupt
        self._tuning.errors += [t.error for runs in trials for t in runs if t.error]
        return [
            Triggering.of(query.text, query.should_trigger, runs, name, self._options.threshold)
            for query, runs in zip(queries, trials, strict=True)
        ]

    def _side(self, candidate: Candidate) -> Side:
        files = dict(self._files)
        if candidate.origin != "current":
            files[self._skill.home.manifest] = File(self._rewritten(candidate.description))
        return plan.side_of(self._workspace, self._skill, files, self._suite)

    def _rewritten(self, description: str) -> bytes:
        """The manifest with this description. Raises if no skill may have it."""
        limit = MAX_LENGTHS["description"]
        if not 0 < len(description) <= limit:
            raise SkillError(f"A description has 1 to {limit} characters, not {len(description)}.")
        if re.search(r"</?[A-Za-z][^<>]*>", description):
            raise SkillError("A description may hold no tag in angle brackets.")
        return manifest.with_description(self._skill, self._manifest.data, description)


def _tidy(description: str) -> str:
    return " ".join(description.encode(errors="replace").decode().split())
