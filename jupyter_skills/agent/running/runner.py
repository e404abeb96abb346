"""Driving a graph until it finishes, pauses, fails or is stopped."""

import base64
import contextvars
import logging
import threading
import time
from collections.abc import Callable, Collection
from contextlib import closing, suppress
from dataclasses import replace
from typing import Any

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.exceptions import ModelError
from langchain_core.runnables import ensure_config

from jupyter_skills.agent import models
from jupyter_skills.agent.environment import AgentEnvironment
from jupyter_skills.agent.graph.call import CONTEXT_KEY
from jupyter_skills.agent.reporting.recorder import MODES, Recorder
from jupyter_skills.agent.reporting.trace import Trace
from jupyter_skills.agent.running.stopping import CancelHandler
from jupyter_skills.agent.specs import agent_of, agent_specs
from jupyter_skills.cancel import Cancelled
from jupyter_skills.errors import SkillError

TOKEN_SECONDS = 0.1
"""How often a watcher hears of a reply that is still being written."""
UNWIND_SECONDS = 1

_log = logging.getLogger(__name__)


class GraphRunner:
    """Drives one run, in the context of `env`, whose cancel scope stops it.

    The graph works on another thread, so stopping need not wait for a provider's answer. `keep` is
    given the trace whenever a request is added, so that the run can go on even after a kill.
    """

    def __init__(
        self,
        env: AgentEnvironment,
        graph: Any,
        trace: Trace,
        *,
        tools: Collection[str],
        watch: Callable[[Trace], object] | None,
        keep: Callable[[Trace], None],
    ) -> None:
        self._env = env
        self._graph = graph
        self._trace = trace
        self._watch = watch
        self._keep = keep
        self._recorder = Recorder(env, trace)
        assert env.context.cancel
        self._cancel = env.context.cancel
        self._handler = CancelHandler(self._cancel, tools)
        self._model_errors = _ModelErrors()
        self._config = {"configurable": {"thread_id": trace.conversation, CONTEXT_KEY: env.context}}
        self._over = threading.Event()
        self._unwound = threading.Event()

    def go(self, input: dict[str, Any] | None) -> None:
        """Run from `input`, or with None from where the conversation paused."""
        trace, started = self._trace, time.monotonic()
        trace.status, trace.error, trace.requests = "running", None, []
        context = contextvars.copy_context()
        try:
            with (
                suppress(Cancelled),
                self._cancel.stopping(self._over.set),
                self._cancel.stopping(self._handler.interrupt),
            ):
                try:
                    threading.Thread(
                        target=context.run, args=(self._work, input), daemon=True
                    ).start()
                    while not self._over.wait(0.2):  # a signal may have reached another thread
                        pass
                finally:
                    self._cancel.cancel()
        finally:
            trace.seconds += time.monotonic() - started
            _bring_to_rest(trace)
            self._unwound.wait(UNWIND_SECONDS)

    def _work(self, input: dict[str, Any] | None) -> None:
        with suppress(Cancelled):
            try:
                self._stream(input)
                self._conclude()
            except BaseException as error:
                _log.debug("The run of %s ended early", self._trace.agent, exc_info=True)
                with self._cancel.shielded():
                    self._trace.status, self._trace.error = "failed", self._explain(error)
        self._unwound.set()
        self._over.set()

    def _stream(self, input: dict[str, Any] | None) -> None:
        config = {**self._config, "callbacks": [self._handler, self._model_errors]}
        if input and not self._env.context.overlay:
            earlier = self._graph.get_state(self._config).values.get("messages", ())
            self._trace.is_follow_up = any(message.type == "ai" for message in earlier)
        told, kept = 0.0, set(_waiting(self._trace))
        with closing(self._graph.stream(input, config, stream_mode=MODES, subgraphs=True)) as parts:
            for namespace, mode, data in parts:
                with self._cancel.shielded():
                    self._recorder.add(namespace, mode, data)
                    if mode != "messages" and not kept.issuperset(ids := _waiting(self._trace)):
                        kept.update(ids)
                        self._keep(replace(self._trace, status="paused", requests=ids))
                    if self._watch and (mode != "messages" or time.monotonic() > told):
                        told = time.monotonic() + TOKEN_SECONDS
                        if self._watch(self._trace) is True:
                            self._cancel.cancel()
                            raise Cancelled

    def _conclude(self) -> None:
        state, trace = self._graph.get_state(self._config), self._trace
        asked = [pause.value for pause in state.interrupts]
        if not all(isinstance(value, dict) and "requests" in value for value in asked):
            message = "A tool paused the run with an interrupt of its own. To answer that, invoke"
            raise SkillError(f"{message} the graph from `create_agent` yourself.")
        with self._cancel.shielded():
            trace.files = {path: _data(f) for path, f in state.values.get("files", {}).items()}
            # A subagent that pauses holds up its caller, whose own requests are not in `asked`.
            trace.requests = _waiting(trace)
            trace.status = "paused" if asked else "finished"

    def _explain(self, error: BaseException) -> str:
        if (agent := self._model_errors.agents.get(error, "")) or isinstance(error, ModelError):
            own = {spec.name: spec.model for spec in agent_specs(self._env)}.get(agent)
            error = models.failure(own or self._trace.model, error)
        if isinstance(error, SkillError):
            return str(error)
        return f"The run raised {type(error).__name__}: {error}"


class _ModelErrors(BaseCallbackHandler):
    """Tells a provider's errors, whose classes are the provider's own, from all others."""

    def __init__(self) -> None:
        self.agents: dict[BaseException, str] = {}

    def on_llm_error(self, error: BaseException, **details: Any) -> None:
        self.agents[error] = agent_of(ensure_config()["metadata"])


def _waiting(trace: Trace) -> list[str]:
    return [step.request for step in trace.steps if step.state == "pending" and step.request]


def _bring_to_rest(trace: Trace) -> None:
    if trace.status == "running":
        trace.status = "stopped"
    for step in trace.steps:
        if step.state == "running":
            step.state = "pending" if trace.status == "paused" else "stopped"


def _data(file: dict[str, str]) -> bytes:
    if file.get("encoding") == "base64":
        return base64.b64decode(file["content"])
    return file["content"].encode(errors="replace")
