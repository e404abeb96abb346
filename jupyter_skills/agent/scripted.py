"""A model that replays given replies."""

import threading
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage, ToolCall
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.runnables import Runnable, ensure_config
from langchain_core.utils.function_calling import convert_to_openai_tool
from pydantic import PrivateAttr

from jupyter_skills.agent.specs import agent_of
from jupyter_skills.errors import SkillError

Reply = str | ToolCall | Sequence[str | ToolCall] | AIMessage
Script = Iterable[Reply | Callable[[list[BaseMessage]], Reply]]


def call(tool: str, /, **arguments: Any) -> ToolCall:
    """The part of a reply that calls a tool."""
    return ToolCall(name=tool, args=arguments, id=None)


class ScriptedModel(BaseChatModel):
    """Gives `replies` in order, whatever it is asked. All else in the agent is real.

    A reply is text, a `call(...)`, a list of those, an `AIMessage`, or a function that makes one
    from the request's messages. A mapping gives each agent, by name, a script of its own.
    """

    _scripts: dict[str | None, Iterator[Any]] = PrivateAttr()
    _requests: list[list[BaseMessage]] = PrivateAttr(default_factory=list)
    _lock: threading.Lock = PrivateAttr(default_factory=threading.Lock)

    def __init__(self, replies: Script | Mapping[str, Script] = ()) -> None:
        super().__init__(cache=False)
        scripts: Mapping[Any, Script] = replies if isinstance(replies, Mapping) else {None: replies}
        self._scripts = {
            agent: iter([script] if isinstance(script, str) else script)
            for agent, script in scripts.items()
        }

    @property
    def requests(self) -> list[list[BaseMessage]]:
        """The messages of each request so far, beginning with the system prompt."""
        return self._requests

    @property
    def _llm_type(self) -> str:
        return "scripted"

    def bind_tools(self, tools: Sequence[Any], **options: Any) -> Runnable[Any, AIMessage]:
        return self.bind(tools=[convert_to_openai_tool(tool) for tool in tools])

    def _generate(
        self, messages: list[BaseMessage], stop: Any = None, run_manager: Any = None, **options: Any
    ) -> ChatResult:
        agent = agent_of(run_manager.metadata if run_manager else ensure_config()["metadata"])
        with self._lock:
            self._requests.append(messages)
            reply = next(self._scripts.get(agent) or self._scripts.get(None, iter(())), None)
        if reply is None:
            message = f"The ScriptedModel has no reply left for the agent {agent}. Add one to its"
            raise SkillError(f"{message} script, or set a new ScriptedModel.")
        answer = _as_message(reply(messages) if callable(reply) else reply)
        return ChatResult(generations=[ChatGeneration(message=answer)])


def _as_message(reply: Any) -> AIMessage:
    if isinstance(reply, AIMessage):
        calls = [_with_id(each) for each in reply.tool_calls]
        return reply.model_copy(update={"id": None, "tool_calls": calls}, deep=True)
    texts, calls = [], []
    for part in reply if isinstance(reply, list | tuple) else [reply]:
        if isinstance(part, str):
            texts.append(part)
        elif isinstance(part, dict) and {"name", "args"} <= part.keys():
            calls.append(_with_id(part))
        else:
            raise SkillError(f"A scripted reply is made of text and `call(...)`: not {part!r}.")
    return AIMessage("\n\n".join(texts), tool_calls=calls)


def _with_id(call: Mapping[str, Any]) -> dict[str, Any]:
    return {**call, "id": call.get("id") or f"call_{uuid.uuid4().hex[:12]}"}
