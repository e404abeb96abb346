"""Building a workspace's agents with `create_deep_agent`."""

from collections.abc import Callable, Sequence
from typing import Any

from deepagents import CompiledSubAgent, create_deep_agent
from deepagents.middleware.subagents import DEFAULT_SUBAGENT_PROMPT, GENERAL_PURPOSE_SUBAGENT
from langchain.agents.middleware import AgentMiddleware
from langchain_core.language_models import BaseChatModel
from langchain_core.runnables import RunnablePassthrough

from jupyter_skills.agent import models
from jupyter_skills.agent.environment import AgentEnvironment
from jupyter_skills.agent.graph.approval import ApprovalMiddleware
from jupyter_skills.agent.graph.backend import composite
from jupyter_skills.agent.graph.eval_tool import InterpreterMiddleware
from jupyter_skills.agent.graph.prompt import MemoryMiddleware, SkillsMiddleware
from jupyter_skills.agent.graph.steps import StepLimitMiddleware
from jupyter_skills.agent.graph.tools import as_tools
from jupyter_skills.agent.running.conversations import Conversations
from jupyter_skills.agent.specs import GENERAL_PURPOSE, MAIN, AgentSpec, agent_specs
from jupyter_skills.errors import SkillError
from jupyter_skills.interpreter.syntax import rewrite
from jupyter_skills.sandbox.backend import AgentSandbox
from jupyter_skills.sandbox.entrypoint import SandboxedPython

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
    """Builds graphs, and holds what outlasts each: the conversations and the interpreters.

    Every agent is a Deep Agent of its own, as each needs its own backend. So a subagent is the
    same graph whether the main agent hands it a task or a person talks to it.
    """

    def __init__(self, env: AgentEnvironment) -> None:
        self._env = env
        self._conversations = Conversations(env)
        self._interpreters: dict[object, InterpreterMiddleware] = {}

    def build(
        self,
        spec: AgentSpec,
        model: Any,
        *,
        tools: Sequence[Any] = (),
        resolve: Callable[[Any], BaseChatModel] = models.resolve,
        **options: Any,
    ) -> Any:
        """Build an agent to talk to. `model` serves each agent that names none of its own."""
        for option in options.keys() & _SETTINGS:
            message = f"The option `{option}` is the workspace's to give."
            raise SkillError(f"{message} Set `{_SETTINGS[option]}` in skills.yaml.")
        model, tools = resolve(spec.model or model), as_tools(tools)
        options = {"checkpointer": self._conversations, **options}
        if spec.name != MAIN:
            return self._subagent(spec, model, tools, **options)
        inherited = {name: options[name] for name in _INHERITED if name in options}
        subagents = [
            _offer(each, self._subagent(each, resolve(each.model or model), tools, **inherited))
            for each in agent_specs(self._env)[1:]
        ]
        middleware = [MemoryMiddleware(self._env, spec), *options.pop("middleware", ())]
        options = {"system_prompt": spec.system_prompt, **options}
        return self._agent(
            spec, model, tools, middleware, memory=[], subagents=subagents, **options
        )

    def interrupt(self) -> None:
        """Stop the code that agents are running now."""
        for interpreter in list(self._interpreters.values()):
            interpreter.interrupt()
        self._env.sandboxes.interrupt()

    def close(self) -> None:
        for interpreter in list(self._interpreters.values()):
            interpreter.close()
        self._conversations.close()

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
        sandbox = AgentSandbox(env.sandboxes, env.agent_view(spec.prefixes), spec.name)
        middleware = [
            StepLimitMiddleware(env, spec.name),
            ApprovalMiddleware(env),
            sandbox.middleware(),
            self._interpreter(spec),
            SkillsMiddleware(env, spec),
            *extra,
        ]
        backend = composite(env, spec, sandbox)
        # An empty list makes the place that our middleware of the same name takes.
        return create_deep_agent(
            model, tools, backend=backend, skills=[], middleware=middleware, **options
        )

    def _interpreter(self, spec: AgentSpec) -> InterpreterMiddleware:
        env, key = self._env, (spec.name, spec.prefixes)
        view = env.agent_view(spec.prefixes)
        python = SandboxedPython(env.sandboxes, view, spec.name, rewrite=rewrite)
        fresh = InterpreterMiddleware(view, limits=lambda: env.config.interpreter, python=python)
        return self._interpreters.setdefault(key, fresh)


class _NoSubagents(AgentMiddleware[Any, Any]):
    """Takes the place of the `task` tool, as a subagent hands nothing on."""

    @property
    def name(self) -> str:
        return "SubAgentMiddleware"


def _offer(spec: AgentSpec, graph: Any) -> CompiledSubAgent:
    is_stock = spec.name == GENERAL_PURPOSE
    description = GENERAL_PURPOSE_SUBAGENT["description"] if is_stock else spec.description
    return {"name": spec.name, "description": description, "runnable": graph}
