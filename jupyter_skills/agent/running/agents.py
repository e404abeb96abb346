"""One user's runs of a workspace's agents. Deep Agents is imported only when one is built."""

import base64
import logging
import uuid
from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Protocol

from jupyter_skills.agent.environment import AgentEnvironment
from jupyter_skills.agent.reporting.trace import Trace
from jupyter_skills.agent.running.paused import Paused, PausedRuns
from jupyter_skills.agent.specs import MAIN, agent_specs, find_agent
from jupyter_skills.cache import LruCache
from jupyter_skills.cancel import CancelScope
from jupyter_skills.context import RunContext
from jupyter_skills.errors import NotFoundError, UnavailableError
from jupyter_skills.skill.files import File

if TYPE_CHECKING:
    from jupyter_skills.agent.graph.factory import AgentFactory
    from jupyter_skills.agent.reporting.capture import Request
    from jupyter_skills.agent.running.conversations import Conversations

MAX_GRAPHS = 8

_log = logging.getLogger(__name__)

Watch = Callable[[Trace], object]
"""Hears of a trace as it grows. Returning True stops the run."""


class AgentWorkspace(AgentEnvironment, Protocol):
    """A workspace, as the runs of its agents see it."""

    model: Any
    tools: list[Any]

    def for_user(self, name: str) -> "AgentWorkspace": ...

    def with_context(self, context: RunContext) -> "AgentWorkspace": ...


class RunPool:
    """What the runs of all users share, and which of them are in progress."""

    def __init__(self) -> None:
        self.graphs = LruCache[tuple[Any, object]](MAX_GRAPHS)
        self.running: dict[CancelScope, Hashable] = {}
        """The owner of each run."""
        self.conversations: set[str] = set()
        """Those of the runs in progress."""
        self.current: dict[Hashable, dict[str, str]] = {}

    def stop(self, context: RunContext | None) -> None:
        for cancel, owner in list(self.running.items()):
            if context is None or owner == context.owner:
                cancel.cancel()

    def close(self, context: RunContext | None = None) -> None:
        self.stop(context)
        for owner in [context.owner] if context else list(self.current):
            self.current.pop(owner, None)


class Agents:
    """Builds the agents, runs them, and takes up the runs that paused."""

    def __init__(self, workspace: AgentWorkspace) -> None:
        self._workspace = workspace
        self._pool = workspace.resources.pool(RunPool)

    @property
    def paused(self) -> PausedRuns:
        return PausedRuns(self._workspace)

    @property
    def conversations(self) -> "Conversations":
        from jupyter_skills.agent.running.conversations import Conversations

        return Conversations(self._workspace)

    @property
    def current(self) -> dict[str, str]:
        """By agent, the conversation that the next cell continues."""
        return self._pool.current.setdefault(self._workspace.context.owner, {})

    def create(self, model: Any, tools: Sequence[Any], options: Mapping[str, Any]) -> Any:
        """Build the main agent's graph, with `options` for `create_deep_agent`."""
        workspace = self._workspace
        spec, tools = find_agent(workspace, MAIN), [*workspace.tools, *tools]
        return self._factory(workspace).build(spec, self.choose(model), tools, options)

    def choose(self, model: Any = None) -> Any:
        """The model that is given, else the workspace's, else that of `skills.yaml`."""
        choices = model, self._workspace.model, self._workspace.config.model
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
            trace.inputs = {path: File(data).version for path, data in files.items()}
            trace.originals = dict(files)
        context = self._workspace.context
        model, tools = self.choose(model), [*self._workspace.tools, *tools]
        graph = self._graph(agent, model, tools)
        if agent == MAIN and context.loaded:
            visible = self._workspace.agent_view().catalog()
            trace.loaded = [name for name in context.loaded if name in visible]
        with nullcontext() if context.overlay else self.paused.claim(trace.conversation):
            if not context.overlay:
                self.paused.forget(trace.conversation)  # a new prompt takes a paused run's place
            self._drive(graph, input, trace, context, model, tools, watch)
        return trace

    def is_running(self, conversation: str) -> bool:
        """Whether this process has a run of the conversation in progress."""
        return conversation in self._pool.conversations

    def waits_for(self, trace: Trace) -> list[str]:
        """Of the requests that a run paused for, those that are still open."""
        paused = self.paused.get(trace.conversation)
        workspace = self._workspace.with_context(self._context_of(paused)) if paused else None
        return [id for id in trace.requests if _is_open(workspace or self._workspace, id)]

    def resume(
        self,
        conversation: str,
        *,
        model: Any = None,
        tools: Sequence[Any] = (),
        watch: Watch | None = None,
    ) -> Trace:
        """Go on with a paused run, as it was. If that fails, it stays paused for another try."""
        with self.paused.claim(conversation):
            paused = self.paused.get(conversation)
            if paused is None:
                raise NotFoundError("This run is no longer paused: it has been resumed elsewhere.")
            trace, tools = paused.trace, [*self._workspace.tools, *tools]
            model = self._equip(paused, model, tools)
            graph = self._graph(trace.agent, model, tools)
            self._drive(graph, None, trace, self._context_of(paused), model, tools, watch)
        return trace

    def capture(self, agent: str = MAIN) -> "Request":
        """Find out what an agent would send at the start of a conversation, and send nothing."""
        from jupyter_skills.agent.reporting.capture import capture

        workspace = self._workspace
        spec = find_agent(workspace, agent)
        return capture(self._factory(workspace), spec, self.choose(), workspace.tools)

    def stop(self) -> None:
        """End this user's runs in progress. Any thread may call this."""
        self._pool.stop(self._workspace.context)

    def _factory(self, default: AgentEnvironment) -> "AgentFactory":
        from jupyter_skills.agent.graph.factory import AgentFactory

        return AgentFactory(default, agent_specs(self._workspace))

    def _graph(self, agent: str, model: Any, tools: list[Any]) -> Any:
        """Build an agent, unless one was built from the very same things, for any user."""
        workspace = self._workspace
        spec, specs = find_agent(workspace, agent), agent_specs(workspace)

        def build() -> tuple[Any, object]:
            factory = self._factory(workspace.for_user(workspace.resources.user))
            return factory.build(spec, model, tools), (model, tools)  # whose ids must stay taken

        # A name is resolved afresh each time, as its key may have been set or fixed meanwhile.
        if isinstance(model, str | Mapping) or any(each.model for each in specs):
            return build()[0]
        return self._pool.graphs.get((spec, *specs, id(model), *map(id, tools)), build)[0]

    def _context_of(self, paused: Paused) -> RunContext:
        loaded, folders = tuple(paused.trace.loaded), tuple(paused.folders.items())
        return replace(self._workspace.context, loaded=loaded, folders=folders)

    def _equip(self, paused: Paused, given: Any, tools: list[Any]) -> Any:
        """Return the model that a paused run had, or say all that is missing."""
        from jupyter_skills.agent.graph.tools import tool_name
        from jupyter_skills.agent.models import describe

        name, workspace = paused.trace.model, self._workspace
        own = find_agent(workspace, paused.trace.agent).model
        at_hand = given, own, workspace.model, workspace.config.model
        same = (each for each in at_hand if each is not None and describe(each) == name)
        model = next(same, name if paused.named_model else None)
        missing = []
        if model is None:
            missing.append(f"its model, a {name}: set `current_workspace().model`")
        if names := sorted(set(paused.tools).difference(map(tool_name, tools))):
            what = f"the tool{'s' if names[1:] else ''} {', '.join(names)}"
            missing.append(f"{what}: add to `current_workspace().tools`")
        if missing:
            message = f"The paused run needs {'; and '.join(missing)}."
            raise UnavailableError(f"{message} Then run `%skills resume` in that kernel.")
        return model

    def _drive(
        self,
        graph: Any,
        input: Any,
        trace: Trace,
        context: RunContext,
        model: Any,
        tools: list[Any],
        watch: Watch | None,
    ) -> None:
        from jupyter_skills.agent.graph.tools import tool_name
        from jupyter_skills.agent.models import describe
        from jupyter_skills.agent.running.runner import GraphRunner
        from jupyter_skills.agent.scripted import ScriptedModel

        cancel, names = CancelScope(), sorted(set(map(tool_name, tools)))
        workspace = self._workspace.with_context(replace(context, cancel=cancel))
        model = find_agent(workspace, trace.agent).model or model
        trace.model = describe(model)
        trace.scripted |= isinstance(model, ScriptedModel)

        def keep(paused: Trace) -> None:
            if not context.overlay:
                self.paused.save(
                    Paused(paused, names, isinstance(model, str), dict(context.folders))
                )

        self._pool.running[cancel] = context.owner
        self._pool.conversations.add(trace.conversation)
        try:
            GraphRunner(workspace, graph, trace, tools=names, watch=watch, keep=keep).go(input)
        finally:
            del self._pool.running[cancel]
            if trace.status == "paused":
                keep(trace)
            elif trace.status != "failed" and not context.overlay:
                self.paused.forget(trace.conversation)
            self._pool.conversations.discard(trace.conversation)


def _is_open(env: AgentEnvironment, request: str) -> bool:
    try:
        return env.library.requests.get(request).status == "pending"
    except NotFoundError as error:  # the run will be told that it is no longer on record
        _log.debug("A run does not wait for the request %s: %s", request, error)
        return False


def _file_data(data: bytes) -> dict[str, str]:
    try:
        return {"content": data.decode(), "encoding": "utf-8"}
    except UnicodeDecodeError:
        return {"content": base64.b64encode(data).decode(), "encoding": "base64"}
