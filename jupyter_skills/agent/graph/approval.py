"""Pausing a run until its requests are settled.

A write under `interrupt` leaves a request in the gate, and its tool returns. The run then waits
before the next call of the model, where the tool's message is replaced by the outcome. No tool is
ever run a second time, so nothing but approval in the gate can apply the write.
"""

import asyncio
import hashlib
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from langchain.agents.middleware import AgentMiddleware
from langchain.tools.tool_node import ToolCallRequest
from langchain_core.messages import AnyMessage, HumanMessage, ToolMessage
from langgraph.types import Command, interrupt

from jupyter_skills.agent.environment import AgentEnvironment
from jupyter_skills.changes.change import Change
from jupyter_skills.errors import NotFoundError

Reply = ToolMessage | Command[Any]

_GATE = "jupyter_skills_gate"
_notes: ContextVar[dict[str, str]] = ContextVar("gate_notes")
current_act: ContextVar[str | None] = ContextVar("current_act", default=None)
"""What joins the changes of the run in progress, those of its subagents too, for `restore`."""


class ApprovalMiddleware(AgentMiddleware[Any, Any]):
    """Keeps the gate's verdict with each tool's message, and waits while one is `pending`."""

    def __init__(self, env: AgentEnvironment) -> None:
        self._env = env

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Reply]
    ) -> Reply:
        with _noting(request) as notes:
            return _with_notes(handler(request), notes)

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[Reply]]
    ) -> Reply:
        with _noting(request) as notes:
            return _with_notes(await handler(request), notes)

    def before_model(self, state: Any, runtime: Any) -> dict[str, Any] | None:
        while True:
            settled, waiting = self._review(state["messages"])
            if not waiting:
                return {"messages": settled} if settled else None
            # What a resume passes in counts for nothing: the gate is asked again.
            requests = [{"id": r.id, "action": r.action, "path": r.path} for r in waiting]
            interrupt({"requests": requests})

    async def abefore_model(self, state: Any, runtime: Any) -> dict[str, Any] | None:
        return await asyncio.to_thread(self.before_model, state, runtime)

    def _review(self, messages: list[AnyMessage]) -> tuple[list[Reply], list[Change]]:
        """The messages that now have an outcome, and the requests that hold up this turn."""
        settled: list[Reply] = []
        waiting: list[Change] = []
        for message in messages:
            if isinstance(message, HumanMessage):  # the person has moved on
                waiting.clear()
            if not isinstance(message, ToolMessage) or verdict(message).get("status") != "pending":
                continue
            id = verdict(message)["request"]
            try:
                change = self._env.library.requests.get(id)
            except NotFoundError:
                text = f"The request {id} is no longer on record. Read the file to see its state."
                settled.append(_settled(message, "refused", text))
                continue
            if change.status == "pending":
                waiting.append(change)
            else:
                settled.append(_settled(message, change.status, outcome(change)))
        return settled, waiting


def outcome(request: Change) -> str:
    """What an agent is told about its request."""
    subject = f"The request {request.id} to {request.action} {request.path}"
    if request.status == "pending":
        return f"{subject} waits for a person's approval. Nothing is changed yet."
    if request.status == "applied":
        return f"{subject} was approved, and has been applied."
    reason = f" The reason: {request.message}" if request.message else ""
    return f"{subject} was {request.status}, and nothing was changed.{reason}"


def verdict(message: ToolMessage) -> dict[str, str]:
    """What the gate made of a tool call: its `status`, and the `request` if there is one."""
    found: dict[str, str] = message.response_metadata.get(_GATE, {})
    return found


def note_request(request: Change) -> None:
    """Record that the tool call in progress has left a request."""
    _notes.get({}).update(status="pending", request=request.id)


def note_denial() -> None:
    _notes.get({}).update(status="denied")


def note_gap(text: str) -> None:
    """Add to the reply of the tool call in progress that it lacks something, and why."""
    _notes.get({}).update(gap=text)


@contextmanager
def _noting(request: ToolCallRequest) -> Iterator[dict[str, str]]:
    notes: dict[str, str] = {}
    tokens = _notes.set(notes), current_act.set(current_act.get() or _act(request))
    try:
        yield notes
    finally:
        _notes.reset(tokens[0])
        current_act.reset(tokens[1])


def _act(request: ToolCallRequest) -> str:
    """Names a run by its prompt, so the name outlasts a pause and needs no state."""
    prompts = [m.id for m in request.state["messages"] if isinstance(m, HumanMessage)]
    thread = request.runtime.config.get("configurable", {}).get("thread_id")
    first = next((m.id for m in request.state["messages"] if m.type == "ai"), None)
    return hashlib.sha256(repr((thread, first, prompts)).encode()).hexdigest()[:16]


def _with_notes(reply: Reply, notes: dict[str, str]) -> Reply:
    if notes and isinstance(reply, ToolMessage):
        if gap := notes.pop("gap", None):
            reply.content = f"{reply.text}\n\nThis answer is incomplete. {gap}"
        reply.response_metadata[_GATE] = notes
    return reply


def _settled(message: ToolMessage, status: str, text: str) -> Reply:
    fields = {"content": text, "status": "success" if status == "applied" else "error"}
    copy = message.model_copy(update=fields, deep=True)
    return _with_notes(copy, {**verdict(message), "status": status})
