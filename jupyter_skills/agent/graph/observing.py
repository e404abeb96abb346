"""Keeps what a tool call really did with its message, where the trace finds it."""

from bisect import bisect_left
from collections.abc import Awaitable, Callable
from typing import Any, NotRequired, TypedDict

from langchain.agents.middleware import AgentMiddleware
from langchain.tools.tool_node import ToolCallRequest
from langchain_core.messages import ToolMessage

from jupyter_skills.agent.graph.approval import Reply
from jupyter_skills.observation import Observation, observing

_KEY = "jupyter_skills_observed"


class Observed(TypedDict):
    """An `Observation` in the form that a checkpoint holds."""

    files: list[str]
    outage: str | None
    lines: NotRequired[tuple[int, int, int]]
    """Of a file that was read: the first line that the model got, how many, and the total."""


class ObservationMiddleware(AgentMiddleware[Any, Any]):
    """Observes each tool call."""

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Reply]
    ) -> Reply:
        with observing() as observation:
            return _with_facts(handler(request), observation)

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[Reply]]
    ) -> Reply:
        with observing() as observation:
            return _with_facts(await handler(request), observation)


def observed(message: ToolMessage) -> Observed:
    """What was observed of the tool call that a message answers."""
    facts: Observed = message.response_metadata.get(_KEY, {"files": [], "outage": None})
    return facts


def _with_facts(reply: Reply, seen: Observation) -> Reply:
    if isinstance(reply, ToolMessage) and (seen.files or seen.outage):
        facts: Observed = {"files": seen.files, "outage": seen.outage}
        if seen.lines:
            facts["lines"] = seen.first_line, _passed_on(seen.lines, reply.text), seen.total_lines
        reply.response_metadata[_KEY] = facts
    return reply


def _passed_on(lines: list[str], text: str) -> int:
    """How many of the lines are whole in a tool's text. Deep Agents cuts a read that is large."""
    counts = range(1, len(lines) + 1)
    return bisect_left(counts, True, key=lambda count: "\n".join(lines[:count]) not in f"{text}\n")
