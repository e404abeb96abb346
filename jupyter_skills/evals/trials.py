"""Runs the agent for trials, a few at a time, each on an overlay of its own."""

import threading
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import replace

from langchain_core.language_models import BaseChatModel

from jupyter_skills.agent.reporting.trace import Trace
from jupyter_skills.errors import SkillError
from jupyter_skills.evals.plan import Options, Side
from jupyter_skills.evals.results import Status, Trial
from jupyter_skills.workspace import Workspace

_WIND_DOWN_SECONDS = 3


class TrialRunner:
    """Makes trials on one model. Once it has been interrupted, it makes no more."""

    def __init__(self, model: BaseChatModel, options: Options) -> None:
        self.stopping = threading.Event()
        self._model = model
        self._options = options
        self._at_work: set[Workspace] = set()
        self._sides: set[Workspace] = set()

    def each(
        self,
        jobs: Iterable[Callable[[], object]],
        progress: Callable[[], object],
        tick: Callable[[], object] = lambda: None,
    ) -> bool:
        """Do the jobs. Returns False after an interrupt.

        `progress` is called as each job ends, and `tick` after that and several times a second.
        """
        pool = ThreadPoolExecutor(self._options.jobs, "skills-eval")
        waiting: set[Future[object]] = set()
        is_done = False
        try:
            with suppress(KeyboardInterrupt):
                waiting.update(map(pool.submit, jobs))
                while waiting:
                    done, waiting = wait(waiting, 0.2, FIRST_COMPLETED)
                    for future in done:
                        future.result()
                        progress()
                    tick()
                is_done = True
        finally:
            if not is_done:
                self.stopping.set()
            pool.shutdown(wait=False, cancel_futures=True)
            for workspace in list(self._at_work):
                workspace.agents.stop()
            wait([future for future in waiting if future.running()], _WIND_DOWN_SECONDS)
            while self._sides:  # which keep their last trials' sandboxes as spares
                self._sides.pop().close()
        return is_done

    def run(
        self,
        trial: Trial,
        side: Side,
        prompt: str,
        *,
        inputs: Mapping[str, bytes] | None = None,
        load: bool = False,
    ) -> tuple[Trial, Trace]:
        """Make one run. That of a query ends as soon as its outcome is known."""
        limit = _StepLimit(self._options.steps)

        def is_enough(trace: Trace) -> bool:
            is_known = trial.is_query and (side.name in trace.skills or limit.check(trace))
            return is_known or self.stopping.is_set() or any(s.outage for s in trace.steps)

        trace = Trace(prompt, "", "", "", status="stopped")
        self._sides.add(side.workspace)
        with side.workspace.with_overlay() as workspace:
            self._at_work.add(workspace)
            try:
                if load:
                    workspace.load(side.name)
                if not self.stopping.is_set():
                    run = workspace.agents.run
                    trace = run(prompt, model=self._model, files=inputs, watch=is_enough)
            except (SkillError, OSError) as error:
                trace.status, trace.error = "failed", str(error)
            finally:
                self._at_work.discard(workspace)
        return _outcome(trial, trace, side.name, limit.is_reached), trace


class _StepLimit:
    """Is reached once the model has replied so often, and its last reply's tools have ended."""

    def __init__(self, replies: int) -> None:
        self.is_reached = False
        self._replies = replies
        self._calls = self._earlier_steps = 0

    def check(self, trace: Trace) -> bool:
        if trace.calls != self._calls:
            self._calls, self._earlier_steps = trace.calls, len(trace.steps)
        states = {step.state for step in trace.steps[self._earlier_steps :]}
        has_ended = bool(states) and not states & {"running", "pending"}
        self.is_reached = trace.calls >= self._replies and has_ended
        return self.is_reached


def _outcome(trial: Trial, trace: Trace, name: str, is_cut: bool) -> Trial:
    status: Status = "stopped" if trace.status == "running" else trace.status
    error, is_taken = trace.error, name in trace.skills
    if trial.is_query and is_taken:
        status, error = "finished", None
    elif outage := next((step.outage for step in trace.steps if step.outage), None):
        status, error = "failed", outage
    elif is_cut:
        status = "finished"
    tokens = trace.input_tokens
    return replace(
        trial,
        status=status,
        error=error,
        skills=tuple(dict.fromkeys([*trace.loaded, *trace.skills])),
        tokens=None if tokens is None else tokens + (trace.output_tokens or 0),
        seconds=round(trace.seconds, 3),
        answer=trace.answer,
        cut=is_cut and status == "finished" and not is_taken,
    )
