"""One eval: makes the runs of a plan, grades them, and keeps them as an iteration."""

import logging
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial

from jupyter_skills.agent import models
from jupyter_skills.agent.reporting.trace import INPUTS_LEAD, Trace
from jupyter_skills.agent.scripted import ScriptedModel
from jupyter_skills.errors import ConflictError, NotFoundError, SkillError
from jupyter_skills.evals.differences import differences
from jupyter_skills.evals.grading.grader import Grader
from jupyter_skills.evals.plan import Options, Plan
from jupyter_skills.evals.records import Iteration, RunFolder
from jupyter_skills.evals.results import (
    MEMORY,
    CaseResult,
    Results,
    Trial,
    Triggering,
    count_errors,
    count_statuses,
)
from jupyter_skills.evals.setup import inputs_of, setup_of, setup_of_used
from jupyter_skills.evals.suite import Case
from jupyter_skills.evals.trials import TrialRunner
from jupyter_skills.sandbox.guest.protocol import WORK

KEEPING_SHARE = 0.1
"""The most of an eval's time that goes to bringing `results.json` up to date."""

_MIXED = "Some runs were made before this change:"
_NOT_MADE = ("/large_tool_results/", "/conversation_history/")
"""Where Deep Agents keeps files of its own."""
_log = logging.getLogger(__name__)


class Evaluation:
    """Making it raises if there is no model or nothing to resume, and writes nothing.

    With `resume`, it goes on with the last iteration, and makes only the runs that did not finish.
    """

    def __init__(self, plan: Plan, *, resume: bool = False) -> None:
        options = plan.options
        self._plan = plan
        self._model = plan.workspace.agents.check_model(options.model)
        grader = models.resolve(options.grader) if options.grader else self._model
        self._grader = Grader(plan.workspace, plan.skill, plan.suite, grader)
        self._runner = TrialRunner(self._model, options)
        self._trials = list(plan.runs)
        self._setup = setup_of(plan, self._model, grader if self._grader.name else None)
        self._used = {plan.skill.name}
        self._setup_notes = _setup_notes(plan)
        self._kept: list[Trial] = []
        self._keep_from = 0.0
        self._at = datetime.now(UTC).isoformat(timespec="seconds")
        self._resumed = plan.iterations.get() if resume else None
        if self._resumed:
            self._take_up(self._resumed)

    @property
    def due(self) -> list[Trial]:
        """The runs that are still to be made or graded."""
        return [trial for trial in self._trials if trial.status != "finished"]

    def run(self, progress: Callable[[], object] = lambda: None) -> Iteration:
        """Call `progress` as each run ends. After an interrupt, keep what has finished."""
        iteration = self._resumed or self._plan.iterations.new(self._plan.folder_mode)
        iteration.keep_skill(self._plan.version.files)
        for trial in self._trials if self._resumed else ():
            if trial.status == "ungraded":  # its old grades must not outlast the new setup
                self._folder(iteration, trial).keep_trial(trial)
        self._keep_so_far(iteration)
        try:
            due = [n for n, trial in enumerate(self._trials) if trial.status != "finished"]
            jobs = [partial(self._make, iteration, place) for place in due]
            self._runner.each(jobs, progress, partial(self._keep_so_far, iteration))
        finally:
            self._grader.close()
            iteration.keep_results(self._results(iteration, self._runner.stopping.is_set()))
        return iteration

    def _keep_so_far(self, iteration: Iteration) -> None:
        """Write the results that a kill would leave, if a run has changed them."""
        began, trials = time.monotonic(), list(self._trials)
        if trials != self._kept and began >= self._keep_from:
            iteration.keep_results(self._results(iteration, stopped=True))
            self._kept, self._keep_from = trials, began + (time.monotonic() - began) / KEEPING_SHARE

    def _make(self, iteration: Iteration, place: int) -> None:
        plan, trial = self._plan, self._trials[place]
        folder = self._folder(iteration, trial)
        if trial.status == "ungraded":
            made = {name: folder.output(kept) for name, kept in trial.outputs.items()}
            self._grade(folder, place, folder.trace(), made)
            return
        trial = self._trials[place] = replace(plan.runs[place], status="stopped")
        side = plan.side if trial.kind in ("trigger", "with_skill") else plan.baseline_side
        if trial.is_query:
            trial, trace = self._runner.run(trial, side, plan.suite.queries[trial.index].text)
            folder.keep_trace(trace, None)
            self._keep(folder, place, trial)
            return
        case = plan.suite.cases[trial.index]
        inputs = {f"{WORK}/{name}": data for name, data in case.files.items()}
        prompt = case.prompt + f"{INPUTS_LEAD}{', '.join(inputs)}" * bool(inputs)
        load = plan.options.load and (trial.kind == "with_skill" or bool(plan.earlier))
        trial, trace = self._runner.run(trial, side, prompt, inputs=inputs, load=load)
        made = {
            path.removeprefix(f"{WORK}/"): data
            for path, data in trace.files.items()
            if inputs.get(path) != data and not path.startswith(_NOT_MADE)
        }
        folder.keep_case(case, self._viewer_id(case))
        trial = replace(trial, outputs=folder.keep_trace(trace, made))
        is_due = trial.status == "finished" and bool(case.assertions)
        self._keep(folder, place, replace(trial, status="ungraded") if is_due else trial)
        if is_due:
            self._grade(folder, place, trace, made)

    def _grade(self, folder: RunFolder, place: int, trace: Trace, made: dict[str, bytes]) -> None:
        if self._runner.stopping.is_set():
            return
        trial = self._trials[place]
        case = self._plan.suite.cases[trial.index]
        folder.keep_case(case, self._viewer_id(case))
        try:
            grades = self._grader.grade(case, trace, made)
            trial = replace(trial, status="finished", error=None, grades=grades)
        except SkillError as error:
            trial = replace(trial, error=str(error))
        self._keep(folder, place, trial)

    def _keep(self, folder: RunFolder, place: int, trial: Trial) -> None:
        folder.keep_trial(trial, self._grader.name)
        self._trials[place] = trial

    def _folder(self, iteration: Iteration, trial: Trial) -> RunFolder:
        id = "" if trial.is_query else self._plan.suite.cases[trial.index].id
        return iteration.run(trial, id, self._plan.baseline)

    def _viewer_id(self, case: Case) -> int | str:
        """skill-creator sorts cases by their ids, which must then be all of one type."""
        ids = (each.id for each in self._plan.suite.cases)
        return int(case.id) if all(id.isdecimal() and len(id) < 10 for id in ids) else case.id

    def _take_up(self, iteration: Iteration) -> None:
        before = iteration.results
        if not before.setup:
            raise ConflictError(f"Iteration {iteration.number} is of format 1, and cannot go on.")
        differing = differences(before.setup, self._setup)
        if barring := " ".join(str(each) for each in differing if each.bars_resuming):
            message = f"The runs of iteration {iteration.number} cannot be mixed with new ones."
            raise ConflictError(f"{message} {barring} Undo that, or leave out `--resume`.")
        mixed = [d for d in differing if not d.is_of_grading and d.part != "--threshold"]
        self._setup_notes += [note for note in before.notes if note.startswith(_MIXED)]
        self._setup_notes += [f"{_MIXED} {each}" for each in mixed]
        self._at = before.at or self._at
        for place, planned in enumerate(self._trials):
            try:
                kept = self._folder(iteration, planned).trial()
            except NotFoundError as error:
                _log.debug("This run is still to be made: %s", error)
                continue
            kept = replace(kept, kind=planned.kind, index=planned.index, number=planned.number)
            if kept.has_finished:
                regrade = any(each.is_of_grading for each in differing) and not kept.is_query
                self._trials[place] = (
                    replace(kept, status="ungraded", grades=()) if regrade else kept
                )

    def _add_used_skills(self, trials: list[Trial]) -> None:
        skills = self._plan.side.workspace.skills
        for name in {name for trial in trials for name in trial.skills} - self._used:
            self._used.add(name)
            if name in skills:
                self._setup |= setup_of_used(skills[name])

    def _results(self, iteration: Iteration, stopped: bool) -> Results:
        plan, suite, name = self._plan, self._plan.suite, self._plan.skill.name
        trials, threshold = list(self._trials), plan.options.threshold
        self._add_used_skills(trials)
        runs: dict[tuple[str, int], list[Trial]] = defaultdict(list)
        for trial in trials:
            runs[trial.kind, trial.index].append(trial)

        def triggers(queries: str, cases: str, name: str) -> list[Triggering]:
            asked = [
                (q.text, q.should_trigger, runs[queries, n]) for n, q in enumerate(suite.queries)
            ]
            asked += [
                (case.prompt, case.should_trigger, runs[cases, n])
                for n, case in enumerate(suite.cases)
                if case.should_trigger is not None and not plan.options.load
            ]
            return [Triggering.of(*each, name, threshold) for each in asked]

        cases = [
            replace(
                CaseResult.of(
                    c.id, c.prompt, runs["with_skill", n] + runs["without_skill", n], name
                ),
                assertions=tuple(map(str, c.assertions)),
                inputs=inputs_of(c),
                expected=c.expected,
            )
            for n, c in enumerate(suite.cases)
        ]
        earlier = triggers("baseline_trigger", "without_skill", plan.baseline_side.name)
        return Results(
            skill=name,
            model=models.describe(self._model),
            grader=self._grader.name,
            scripted=isinstance(self._model, ScriptedModel),
            stopped=stopped,
            statuses=count_statuses(trials),
            errors=count_errors(trial.error for trial in trials if trial.error),
            triggers=triggers("trigger", "with_skill", name),
            cases=cases,
            folder=iteration.folder,
            at=self._at,
            baseline=plan.baseline,
            baseline_triggers=earlier if plan.earlier else [],
            description=plan.skill.description,
            files=plan.version.versions,
            executable=[name for name, file in plan.version.files.items() if file.executable],
            setup=self._setup,
            notes=self._notes(trials),
        )

    def _notes(self, trials: list[Trial]) -> list[str]:
        plan, notes = self._plan, self._plan.suite.notes()
        if cut := sum(trial.cut for trial in trials):
            steps = plan.options.steps
            notes.append(f"Runs that did not take the skill in {steps} replies (`--steps`): {cut}.")
        return notes + list(dict.fromkeys(self._setup_notes))


def _setup_notes(plan: Plan) -> list[str]:
    """What a reader must know of the options."""
    notes, options = [], plan.options
    if options.load and plan.suite.cases:
        notes.append(
            "With `--load`, a case had the skill in its prompt, and did not have to find it."
        )
    if options.threshold != Options.threshold and plan.suite.triggers:
        notes.append(f"A query triggers from a rate of {options.threshold:g} (`--threshold`).")
    if plan.baseline == MEMORY:
        as_skill, as_memory = plan.added_tokens()
        is_first = not plan.workspace.library.agent_memory()
        guidelines = (
            " That includes Deep Agents' guidelines, which come with the first memory file."
        )
        notes.append(
            f"As memory, it adds about {as_memory:,} tokens to every request, whatever that is"
            f" about.{guidelines * is_first} As a skill, it adds about {as_skill:,} until it is"
            " read."
        )
    return notes
