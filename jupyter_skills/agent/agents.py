"""A workspace's agents. Deep Agents is imported only when one is built."""

import base64
import threading
import uuid
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from jupyter_skills.agent.host import Host
from jupyter_skills.agent.paused import Paused, PausedRuns
from jupyter_skills.agent.roster import MAIN, find_member
from jupyter_skills.agent.trace import Trace
from jupyter_skills.errors import NotFoundError, UnavailableError

if TYPE_CHECKING:
    from jupyter_skills.agent.assembly import Assembly
    from jupyter_skills.agent.capture import Request
    from jupyter_skills.agent.run import Run

Watch = Callable[[Trace], object]
"""Hears of a trace as it grows. Returning True stops the run."""


class Agents:
    """Builds the agents, runs them, and takes up the runs that paused."""

    def __init__(self, host: Host) -> None:
        self.paused = PausedRuns(host.root)
        self.conversations: dict[str, str] = {}
        """By agent, the conversation that the next cell continues."""
        self._host = host
        self._lock = threading.RLock()
        self._made: Assembly | None = None
        self._last: tuple[object, list[Any], Any] = None, [], None
        self._running: set[Run] = set()

    def create(self, model: Any = None, *, tools: Sequence[Any] = (), **options: Any) -> Any:
        """Build the main agent's graph. Other options are those of `create_deep_agent`."""
        member, tools = find_member(self._host, MAIN), [*self._host.tools, *tools]
        return self._assembly.build(member, self.choose(model), tools=tools, **options)

    def choose(self, model: Any = None) -> Any:
        """The model that is given, else the workspace's, else that of `skills.yaml`."""
        choices = model, self._host.model, self._host.config.model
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
        model, tools = self.choose(model), [*self._host.tools, *tools]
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
                if self._host.library.requests.get(id).status == "pending":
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
            trace, tools = paused.trace, [*self._host.tools, *tools]
            model = self._equip(paused, self._host.model if model is None else model, tools)
            self._drive(self._graph(trace.agent, model, tools), None, trace, model, tools, watch)
        return trace

    def capture(self, agent: str = MAIN) -> "Request":
        """Find out what an agent would send at the start of a conversation, and send nothing."""
        from jupyter_skills.agent.capture import capture

        member = find_member(self._host, agent)
        return capture(self._assembly, member, self.choose(), self._host.tools)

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
    def _assembly(self) -> "Assembly":
        from jupyter_skills.agent.assembly import Assembly

        with self._lock:
            self._made = self._made or Assembly(self._host)
            return self._made

    def _graph(self, agent: str, model: Any, tools: list[Any]) -> Any:
        """Build an agent, unless the last one was built from the very same things."""
        member, config = find_member(self._host, agent), self._host.config
        parts = [model, *tools]
        # A name is resolved afresh each time, as its key may have been set or mended meanwhile.
        is_named = isinstance(model, str) or any(each.model for each in config.subagents)
        key = member, config.subagents, [id(part) for part in parts]
        with self._lock:
            if is_named or key != self._last[0]:
                self._last = key, parts, self._assembly.build(member, model, tools=tools)
            return self._last[2]

    def _equip(self, paused: Paused, model: Any, tools: list[Any]) -> Any:
        """Return the model for a paused run, or say all that is missing."""
        from jupyter_skills.agent.tools import tool_name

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
        from jupyter_skills.agent.models import describe
        from jupyter_skills.agent.run import Run
        from jupyter_skills.agent.scripted import ScriptedModel
        from jupyter_skills.agent.tools import tool_name

        host, names = self._host, sorted(set(map(tool_name, tools)))
        model = find_member(host, trace.agent).model or model
        trace.model = describe(model)
        trace.scripted |= isinstance(model, ScriptedModel)
        if trace.agent == MAIN and host.loaded:
            visible = host.agent_view().catalog()
            trace.loaded = [name for name in host.loaded if name in visible]
        run = Run(host, graph, trace, tools=names, watch=watch, interrupt=self._assembly.interrupt)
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
