"""A workspace's agents. Deep Agents is imported only when one is built."""

import base64
import threading
import uuid
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from jupyter_skills.agent.environment import AgentEnvironment
from jupyter_skills.agent.reporting.trace import Trace
from jupyter_skills.agent.running.paused import Paused, PausedRuns
from jupyter_skills.agent.specs import MAIN, find_agent
from jupyter_skills.errors import NotFoundError, UnavailableError

if TYPE_CHECKING:
    from jupyter_skills.agent.graph.factory import AgentFactory
    from jupyter_skills.agent.reporting.capture import Request
    from jupyter_skills.agent.running.runner import GraphRunner

Watch = Callable[[Trace], object]
"""Hears of a trace as it grows. Returning True stops the run."""


class Agents:
    """Builds the agents, runs them, and takes up the runs that paused."""

    def __init__(self, env: AgentEnvironment) -> None:
        self.paused = PausedRuns(env.root)
        self.conversations: dict[str, str] = {}
        """By agent, the conversation that the next cell continues."""
        self._env = env
        self._lock = threading.RLock()
        self._made: AgentFactory | None = None
        self._last: tuple[object, list[Any], Any] = None, [], None
        self._running: set[GraphRunner] = set()

    def create(self, model: Any = None, *, tools: Sequence[Any] = (), **options: Any) -> Any:
        """Build the main agent's graph. Other options are those of `create_deep_agent`."""
        spec, tools = find_agent(self._env, MAIN), [*self._env.tools, *tools]
        return self._factory.build(spec, self.choose(model), tools=tools, **options)

    def choose(self, model: Any = None) -> Any:
        """The model that is given, else the workspace's, else that of `skills.yaml`."""
        choices = model, self._env.model, self._env.config.model
        return next((choice for choice in choices if choice is not None), None)

    def check_model(self, model: Any = None) -> Any:
        """Return the chosen model, or raise what building an agent on it would."""
        from jupyter_skills.agent.models import resolve

        return resolve(self.choose(model))

    def run(
        self,
        prompt: str,
        *,
        model: Any = None,
        agent: str = MAIN,
        conversation: str | None = None,
        tools: Sequence[Any] = (),
        files: Mapping[str, bytes] | None = None,
        watch: Watch | None = None,
    ) -> Trace:
        """Run a prompt, with `files` in the scratch space. The trace says how that ended."""
        trace = Trace(prompt, agent, conversation or uuid.uuid4().hex, model="")
        input: dict[str, Any] = {"messages": [{"role": "user", "content": prompt}]}
        if files:
            input["files"] = {path: _file_data(data) for path, data in files.items()}
        model, tools = self.choose(model), [*self._env.tools, *tools]
        graph = self._graph(agent, model, tools)
        with self.paused.claim(trace.conversation):
            self.paused.forget(trace.conversation)  # a new prompt takes a paused run's place
            self._drive(graph, input, trace, model, tools, watch)
        return trace

    def waits_for(self, trace: Trace) -> list[str]:
        """Of the requests that a run paused for, those that are still open."""
        open_ids = []
        for id in trace.requests:
            with suppress(NotFoundError):
                if self._env.library.requests.get(id).status == "pending":
                    open_ids.append(id)
        return open_ids

    def resume(
        self,
        conversation: str,
        *,
        model: Any = None,
        tools: Sequence[Any] = (),
        watch: Watch | None = None,
    ) -> Trace:
        """Go on with a paused run. If that fails, it stays paused for another try."""
        with self.paused.claim(conversation):
            paused = self.paused.get(conversation)
            if paused is None:
                raise NotFoundError("This run is no longer paused: it has been resumed elsewhere.")
            trace, tools = paused.trace, [*self._env.tools, *tools]
            model = self._equip(paused, self._env.model if model is None else model, tools)
            self._drive(self._graph(trace.agent, model, tools), None, trace, model, tools, watch)
        return trace

    def capture(self, agent: str = MAIN) -> "Request":
        """Find out what an agent would send at the start of a conversation, and send nothing."""
        from jupyter_skills.agent.reporting.capture import capture

        spec = find_agent(self._env, agent)
        return capture(self._factory, spec, self.choose(), self._env.tools)

    def stop(self) -> None:
        """End the runs in progress. Any thread may call this."""
        for run in list(self._running):
            run.stop()

    def close(self) -> None:
        self.stop()
        self.conversations.clear()
        if self._made:
            self._made.close()

    @property
    def _factory(self) -> "AgentFactory":
        from jupyter_skills.agent.graph.factory import AgentFactory

        with self._lock:
            self._made = self._made or AgentFactory(self._env)
            return self._made

    def _graph(self, agent: str, model: Any, tools: list[Any]) -> Any:
        """Build an agent, unless the last one was built from the very same things."""
        spec, config = find_agent(self._env, agent), self._env.config
        parts = [model, *tools]
        # A name is resolved afresh each time, as its key may have been set or mended meanwhile.
        is_named = isinstance(model, str) or any(each.model for each in config.subagents)
        key = spec, config.subagents, [id(part) for part in parts]
        with self._lock:
            if is_named or key != self._last[0]:
                self._last = key, parts, self._factory.build(spec, model, tools=tools)
            return self._last[2]

    def _equip(self, paused: Paused, model: Any, tools: list[Any]) -> Any:
        """Return the model for a paused run, or say all that is missing."""
        from jupyter_skills.agent.graph.tools import tool_name

        missing = []
        if model is None and not paused.named_model:
            missing.append(f"its model, a {paused.trace.model}: set `current_workspace().model`")
        if names := sorted(set(paused.tools).difference(map(tool_name, tools))):
            what = f"the tool{'s' if names[1:] else ''} {', '.join(names)}"
            missing.append(f"{what}: add to `current_workspace().tools`")
        if missing:
            message = f"The paused run needs {'; and '.join(missing)}."
            raise UnavailableError(f"{message} Then run `%skills resume` in that kernel.")
        return paused.trace.model if model is None else model

    def _drive(
        self,
        graph: Any,
        input: Any,
        trace: Trace,
        model: Any,
        tools: list[Any],
        watch: Watch | None,
    ) -> None:
        from jupyter_skills.agent.graph.tools import tool_name
        from jupyter_skills.agent.models import describe
        from jupyter_skills.agent.running.runner import GraphRunner
        from jupyter_skills.agent.scripted import ScriptedModel

        env, names = self._env, sorted(set(map(tool_name, tools)))
        model = find_agent(env, trace.agent).model or model
        trace.model = describe(model)
        trace.scripted |= isinstance(model, ScriptedModel)
        if trace.agent == MAIN and env.loaded:
            visible = env.agent_view().catalog()
            trace.loaded = [name for name in env.loaded if name in visible]
        run = GraphRunner(
            env, graph, trace, tools=names, watch=watch, interrupt=self._factory.interrupt
        )
        self._running.add(run)
        try:
            run.go(input)
        finally:
            self._running.discard(run)
            if trace.status == "paused":
                self.paused.save(Paused(trace, names, named_model=isinstance(model, str)))
            elif trace.status != "failed":
                self.paused.forget(trace.conversation)


def _file_data(data: bytes) -> dict[str, str]:
    try:
        return {"content": data.decode(), "encoding": "utf-8"}
    except UnicodeDecodeError:
        return {"content": base64.b64encode(data).decode(), "encoding": "base64"}
