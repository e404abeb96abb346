"""Building a workspace's agents with `create_deep_agent`."""

from collections.abc import Callable, Sequence
from typing import Any

from deepagents import CompiledSubAgent, create_deep_agent
from deepagents.middleware.subagents import DEFAULT_SUBAGENT_PROMPT, GENERAL_PURPOSE_SUBAGENT
from langchain.agents.middleware import AgentMiddleware
from langchain_core.language_models import BaseChatModel
from langchain_core.runnables import RunnablePassthrough

from jupyter_skills.agent import models
from jupyter_skills.agent.approval import ApprovalMiddleware
from jupyter_skills.agent.backend import composite
from jupyter_skills.agent.conversations import Conversations
from jupyter_skills.agent.eval_tool import InterpreterMiddleware
from jupyter_skills.agent.host import Host
from jupyter_skills.agent.prompt import MemoryMiddleware, SkillsMiddleware
from jupyter_skills.agent.roster import GENERAL_PURPOSE, MAIN, Member, roster
from jupyter_skills.agent.steps import StepLimitMiddleware
from jupyter_skills.agent.tools import as_tools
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


class Assembly:
    """Builds graphs, and holds what outlasts each: the conversations and the interpreters.

    Every agent is a Deep Agent of its own, as each needs its own backend. So a subagent is the
    same graph whether the main agent hands it a task or a person talks to it.
    """

    def __init__(self, host: Host) -> None:
        self._host = host
        self._conversations = Conversations(host)
        self._interpreters: dict[object, InterpreterMiddleware] = {}

    def build(
        self,
        member: Member,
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
        model, tools = resolve(member.model or model), as_tools(tools)
        options = {"checkpointer": self._conversations, **options}
        if member.name != MAIN:
            return self._subagent(member, model, tools, **options)
        inherited = {name: options[name] for name in _INHERITED if name in options}
        subagents = [
            _offer(each, self._subagent(each, resolve(each.model or model), tools, **inherited))
            for each in roster(self._host)[1:]
        ]
        middleware = [MemoryMiddleware(self._host, member), *options.pop("middleware", ())]
        options = {"system_prompt": member.system_prompt, **options}
        return self._agent(
            member, model, tools, middleware, memory=[], subagents=subagents, **options
        )

    def interrupt(self) -> None:
        """Stop the code that agents are running now."""
        for interpreter in list(self._interpreters.values()):
            interpreter.interrupt()
        self._host.sandboxes.interrupt()

    def close(self) -> None:
        for interpreter in list(self._interpreters.values()):
            interpreter.close()
        self._conversations.close()

    def _subagent(self, member: Member, model: Any, tools: list[Any], **options: Any) -> Any:
        # A stand-in spares Deep Agents the building of a default subagent that is never offered.
        unused = [_offer(Member(GENERAL_PURPOSE, ""), RunnablePassthrough())]
        prompt = member.system_prompt or DEFAULT_SUBAGENT_PROMPT
        options |= {"name": member.name, "system_prompt": prompt, "subagents": unused}
        return self._agent(member, model, tools, [_NoSubagents()], **options)

    def _agent(
        self, member: Member, model: Any, tools: list[Any], extra: list[Any], **options: Any
    ) -> Any:
        host = self._host
        sandbox = AgentSandbox(host.sandboxes, host.agent_view(member.prefixes), member.name)
        middleware = [
            StepLimitMiddleware(host, member.name),
            ApprovalMiddleware(host),
            sandbox.middleware(),
            self._interpreter(member),
            SkillsMiddleware(host, member),
            *extra,
        ]
        backend = composite(host, member, sandbox)
        # An empty list makes the place that our middleware of the same name takes.
        return create_deep_agent(
            model, tools, backend=backend, skills=[], middleware=middleware, **options
        )

    def _interpreter(self, member: Member) -> InterpreterMiddleware:
        host, key = self._host, (member.name, member.prefixes)
        view = host.agent_view(member.prefixes)
        python = SandboxedPython(host.sandboxes, view, member.name, rewrite=rewrite)
        fresh = InterpreterMiddleware(view, limits=lambda: host.config.interpreter, python=python)
        return self._interpreters.setdefault(key, fresh)


class _NoSubagents(AgentMiddleware[Any, Any]):
    """Takes the place of the `task` tool, as a subagent hands nothing on."""

    @property
    def name(self) -> str:
        return "SubAgentMiddleware"


def _offer(member: Member, graph: Any) -> CompiledSubAgent:
    is_stock = member.name == GENERAL_PURPOSE
    description = GENERAL_PURPOSE_SUBAGENT["description"] if is_stock else member.description
    return {"name": member.name, "description": description, "runnable": graph}
