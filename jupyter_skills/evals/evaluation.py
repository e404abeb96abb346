"""Makes the runs of a plan, a few at a time, each on an overlay of its own."""

import os
import threading
from collections import Counter
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from jupyter_skills.agent import models
from jupyter_skills.agent.reporting.trace import Trace
from jupyter_skills.agent.scripted import ScriptedModel
from jupyter_skills.authoring.placing import folder_for
from jupyter_skills.errors import SkillError
from jupyter_skills.evals.grading import grade
from jupyter_skills.evals.plan import Plan
from jupyter_skills.evals.records import Records
from jupyter_skills.evals.results import (
    Comparison,
    Results,
    Status,
    Trial,
    Triggering,
    count_statuses,
)
from jupyter_skills.sources.state import state_folder
from jupyter_skills.workspace import Workspace

_WIND_DOWN_SECONDS = 3
_INPUTS = "/sandbox"


@dataclass(frozen=True)
class Options:
    model: Any = None
    grader: Any = None
    """By default, the agent's own model."""
    jobs: int = 4
    threshold: float = 0.5
    load: bool = False
    """Whether a case's run with the skill has it in its context from the start."""
    output: str | None = None


class Evaluation:
    """One eval. Making it raises if there is no model, before anything has been run or written."""

    def __init__(self, workspace: Workspace, plan: Plan, options: Options) -> None:
        # No skill shows its `evals/`, as that holds the answers.
        self._with = workspace.with_overlay(hide_parts=["evals"])
        self._without = self._with.with_overlay(hide=[plan.skill.name])
        self._plan = plan
        self._options = options
        self._name = plan.skill.name
        self._model = workspace.agents.check_model(options.model)
        self._grader = models.resolve(options.grader) if options.grader else self._model
        self._runs = list(plan.runs)
        self._stopping = threading.Event()
        self._at_work: set[Workspace] = set()
        output = options.output and Path(options.output).expanduser()
        self._records = Records(
            output or state_folder(workspace.root, "evals", folder_for(plan.skill))
        )

    def run(self, progress: Callable[[], object] = lambda: None) -> Results:
        """Call `progress` as each run ends. After an interrupt, return what has finished."""
        pool = ThreadPoolExecutor(self._options.jobs, "skills-eval")
        waiting: set[Future[None]] = set()
        try:
            with suppress(KeyboardInterrupt):
                waiting.update(pool.submit(self._make, n) for n in range(len(self._runs)))
                while waiting:
                    done, waiting = wait(waiting, 0.2, FIRST_COMPLETED)
                    for future in done:
                        future.result()
                        progress()
        finally:
            self._stopping.set()
            pool.shutdown(wait=False, cancel_futures=True)
            for workspace in list(self._at_work):
                workspace.agents.stop()
            wait([future for future in waiting if future.running()], _WIND_DOWN_SECONDS)
        results = self._results(list(self._runs), stopped=bool(waiting))
        self._records.keep_results(results)
        return results

    def _make(self, place: int) -> None:
        run = self._runs[place] = replace(self._runs[place], status="stopped")
        case = None if run.kind == "trigger" else self._plan.suite.cases[run.index]
        label = case.id if case else ""
        inputs = {f"{_INPUTS}/{name}": data for name, data in case.files.items()} if case else {}
        prompt = case.prompt if case else self._plan.suite.queries[run.index].text
        prompt += f"\n\nInput files: {', '.join(inputs)}" if inputs else ""
        try:
            trace = self._ask(run, prompt, inputs)
        except (SkillError, OSError) as error:
            self._runs[place] = replace(run, status="failed", error=str(error))
            return
        run = self._ended(run, trace)
        is_due = case is not None and bool(case.assertions) and run.status == "finished"
        self._runs[place] = replace(run, status="ungraded") if is_due else run
        made = {path: data for path, data in trace.files.items() if inputs.get(path) != data}
        with suppress(SkillError, OSError):  # an agent may give a file a name that no disk takes
            self._records.keep_run(run, label, trace, made)
        if case and is_due and not self._stopping.is_set():
            try:
                run = replace(run, grades=tuple(grade(self._grader, case, trace, made)))
                self._records.keep_grades(run, label, models.describe(self._grader))
            except SkillError as error:
                run = replace(run, status="ungraded", error=str(error))
            self._runs[place] = run

    def _ask(self, run: Trial, prompt: str, inputs: dict[str, bytes]) -> Trace:
        def is_enough(trace: Trace) -> bool:
            return self._stopping.is_set() or self._has_triggered(run, trace)

        side = self._without if run.kind == "without_skill" else self._with
        with side.with_overlay() as workspace:
            if self._options.load and run.kind == "with_skill":
                workspace.load(self._name)
            self._at_work.add(workspace)
            try:
                if self._stopping.is_set():
                    return Trace(prompt, "", "", "", status="stopped")
                return workspace.agents.run(
                    prompt, model=self._model, files=inputs, watch=is_enough
                )
            finally:
                self._at_work.discard(workspace)

    def _has_triggered(self, run: Trial, trace: Trace) -> bool:
        """A query has its answer once the skill is taken, and the rest of the run is spared."""
        return run.kind == "trigger" and self._name in trace.skills

    def _ended(self, run: Trial, trace: Trace) -> Trial:
        status: Status = "stopped" if trace.status == "running" else trace.status
        if status == "stopped" and self._has_triggered(run, trace):
            status = "finished"
        tokens = trace.input_tokens
        return replace(
            run,
            status=status,
            error=trace.error,
            skills=tuple(dict.fromkeys([*trace.loaded, *trace.skills])),
            tokens=None if tokens is None else tokens + (trace.output_tokens or 0),
            seconds=round(trace.seconds, 3),
            answer=trace.answer,
        )

    def _results(self, runs: list[Trial], *, stopped: bool) -> Results:
        suite, name, threshold = self._plan.suite, self._name, self._options.threshold

        def runs_of(index: int, *kinds: str) -> list[Trial]:
            return [run for run in runs if run.index == index and run.kind in kinds]

        triggers = [
            Triggering.of(query.text, query.should_trigger, runs_of(n, "trigger"), name, threshold)
            for n, query in enumerate(suite.queries)
        ]
        triggers += [
            Triggering.of(
                case.prompt, case.should_trigger, runs_of(n, "with_skill"), name, threshold
            )
            for n, case in enumerate(suite.cases)
            if case.should_trigger is not None and not self._options.load
        ]
        cases = [
            Comparison.of(case.id, case.prompt, runs_of(n, "with_skill", "without_skill"), name)
            for n, case in enumerate(suite.cases)
        ]
        whole = [run for case in cases if case.is_whole for run in case.runs]
        is_graded = any(case.assertions for case in suite.cases)
        return Results(
            skill=name,
            model=models.describe(self._model),
            grader=models.describe(self._grader) if is_graded else None,
            scripted=isinstance(self._model, ScriptedModel),
            stopped=stopped,
            statuses=count_statuses(runs),
            errors=dict(Counter(run.error for run in runs if run.error)),
            triggers=triggers,
            cases=cases,
            total=replace(Comparison.of("all", "", whole, name), runs=[]) if whole else None,
            folder=os.path.relpath(self._records.folder),
        )
