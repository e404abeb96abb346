"""Building a workspace's agents with `create_deep_agent`."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any

from deepagents import CompiledSubAgent, create_deep_agent
from deepagents.middleware.subagents import DEFAULT_SUBAGENT_PROMPT, GENERAL_PURPOSE_SUBAGENT
from langchain.agents.middleware import AgentMiddleware
from langchain_core.language_models import BaseChatModel
from langchain_core.runnables import RunnablePassthrough
from langgraph.checkpoint.base import BaseCheckpointSaver

from jupyter_skills.agent import models
from jupyter_skills.agent.environment import AgentEnvironment
from jupyter_skills.agent.graph.approval import ApprovalMiddleware
from jupyter_skills.agent.graph.backend import composite
from jupyter_skills.agent.graph.call import CallEnvironment
from jupyter_skills.agent.graph.eval_tool import InterpreterMiddleware
from jupyter_skills.agent.graph.observing import ObservationMiddleware
from jupyter_skills.agent.graph.prompt import MemoryMiddleware, SkillsMiddleware
from jupyter_skills.agent.graph.replies import ReplyMiddleware, summarization
from jupyter_skills.agent.graph.sessions import SessionKey, SessionPool
from jupyter_skills.agent.graph.steps import StepLimitMiddleware
from jupyter_skills.agent.graph.tools import as_tools
from jupyter_skills.agent.running.checkpoints import CheckpointDatabase
from jupyter_skills.agent.running.scoping import UserCheckpointer
from jupyter_skills.agent.specs import GENERAL_PURPOSE, MAIN, AgentSpec
from jupyter_skills.cancel import CancelScope
from jupyter_skills.errors import SkillError
from jupyter_skills.interpreter.packages import Packages
from jupyter_skills.interpreter.python.sandboxed import SandboxedPython
from jupyter_skills.sandbox.backend import AgentSandbox
from jupyter_skills.sandbox.manager import Sandboxes

_SETTINGS = {
    "backend": "sources",
    "skills": "sources",
    "memory": "memory",
    "permissions": "permissions",
    "subagents": "subagents",
}
"""Options of `create_deep_agent` that would go round the gate, and their keys in skills.yaml."""
_INHERITED = ("interrupt_on", "context_schema")


class AgentFactory:
    """Builds graphs that serve any user. A call that names none is in the context of `default`.

    Every agent is a Deep Agent of its own, as each needs its own backend. So a subagent is the
    same graph whether the main agent hands it a task or a person talks to it.
    """

    def __init__(self, default: AgentEnvironment, specs: Sequence[AgentSpec]) -> None:
        self._env = CallEnvironment(default)
        self._specs = specs

    def build(
        self,
        spec: AgentSpec,
        model: Any,
        tools: Sequence[Any] = (),
        options: Mapping[str, Any] | None = None,
        resolve: Callable[[Any], BaseChatModel] = models.resolve,
    ) -> Any:
        """Build an agent to talk to. `model` serves each agent that names none of its own."""
        options = dict(options or {})
        for option in options.keys() & _SETTINGS:
            message = f"The option `{option}` is set by the workspace."
            raise SkillError(f"{message} Set `{_SETTINGS[option]}` in skills.yaml.")
        model, tools = resolve(spec.model or model), as_tools(tools)
        options["checkpointer"] = self._checkpointer(options.get("checkpointer", "workspace"))
        if spec.name != MAIN:
            return self._subagent(spec, model, tools, **options)
        inherited = {name: options[name] for name in _INHERITED if name in options}
        subagents = [
            _offer(each, self._subagent(each, resolve(each.model or model), tools, **inherited))
            for each in self._specs[1:]
        ]
        middleware = [MemoryMiddleware(self._env, spec), *options.pop("middleware", ())]
        options = {"system_prompt": spec.system_prompt, **options}
        return self._agent(
            spec, model, tools, middleware, memory=[], subagents=subagents, **options
        )

    def _checkpointer(self, given: Any) -> Any:
        saver = CheckpointDatabase.of(self._env.resources) if given == "workspace" else given
        return (
            UserCheckpointer(saver, self._env) if isinstance(saver, BaseCheckpointSaver) else saver
        )

    def _subagent(self, spec: AgentSpec, model: Any, tools: list[Any], **options: Any) -> Any:
        # A stand-in spares Deep Agents the building of a default subagent that is never offered.
        unused = [_offer(AgentSpec(GENERAL_PURPOSE, ""), RunnablePassthrough())]
        prompt = spec.system_prompt or DEFAULT_SUBAGENT_PROMPT
        options |= {"name": spec.name, "system_prompt": prompt, "subagents": unused}
        return self._agent(spec, model, tools, [_NoSubagents()], **options)

    def _agent(
        self, spec: AgentSpec, model: Any, tools: list[Any], extra: list[Any], **options: Any
    ) -> Any:
        env = self._env
        sandbox = AgentSandbox(Sandboxes(env), env.agent_view(spec.prefixes), spec.name)
        backend = composite(env, spec, sandbox)
        middleware = [
            summarization(model, backend),
            StepLimitMiddleware(env, spec.name),
            ApprovalMiddleware(env),
            ObservationMiddleware(),
            sandbox.middleware(),
            _WorkspaceInterpreter(env, spec, sandbox),
            SkillsMiddleware(env, spec),
            *extra,
            ReplyMiddleware(),
        ]
        # An empty list makes the place that our middleware of the same name takes.
        return create_deep_agent(
            model, tools, backend=backend, skills=[], middleware=middleware, **options
        )


class _WorkspaceInterpreter(InterpreterMiddleware):
    """Keeps each user's variables apart, in sessions that outlast the graph."""

    def __init__(self, env: CallEnvironment, spec: AgentSpec, sandbox: AgentSandbox) -> None:
        view = env.agent_view(spec.prefixes)
        super().__init__(
            view,
            limits=lambda: env.config.interpreter,
            python=SandboxedPython(sandbox, view),
            packages=Packages(lambda: Sandboxes(env).environments),
        )
        self._sessions = env.resources.pool(SessionPool)
        self._env = env
        self._spec = spec

    def _loaded(self) -> Sequence[str]:
        return self._env.context.loaded if self._spec.name == MAIN else ()

    def _caller(self, thread: Hashable, task: str) -> tuple[SessionKey, CancelScope | None]:
        env, context = self._env, self._env.context
        # A session keeps the view that made it, and with it the user of a call that names none.
        agent = env.config.org, self._spec.name, self._spec.prefixes, env.default.context.owner
        return SessionKey(context.owner, (agent, thread), task), context.cancel


class _NoSubagents(AgentMiddleware[Any, Any]):
    """Takes the place of the `task` tool, as a subagent hands nothing on."""

    @property
    def name(self) -> str:
        return "SubAgentMiddleware"


def _offer(spec: AgentSpec, graph: Any) -> CompiledSubAgent:
    is_stock = spec.name == GENERAL_PURPOSE
    description = GENERAL_PURPOSE_SUBAGENT["description"] if is_stock else spec.description
    return {"name": spec.name, "description": description, "runnable": graph}
