"""Holds a command back until the writes before it in the same reply are done.

LangGraph runs the tool calls of one reply at the same time, but a model that writes a script and
runs it in one breath means them in that order.
"""

import threading
from collections import OrderedDict
from itertools import takewhile

from langchain.tools.tool_node import ToolCallRequest
from langchain_core.messages import AIMessage, ToolCall, ToolMessage

from jupyter_skills.errors import SkillError

_WRITING_TOOLS = ("write_file", "edit_file", "delete")
_REMEMBERED = 1000
_PATIENCE = 5
"""Seconds to wait, as a write that ended before a restart is never heard of again."""


class WriteOrder:
    def __init__(self) -> None:
        self._succeeded: OrderedDict[tuple[str | None, str | None], bool] = OrderedDict()
        self._changed = threading.Condition()

    def note(self, request: ToolCallRequest, result: object) -> None:
        """Record that a tool call has ended, with None if it raised."""
        if request.tool_call["name"] not in _WRITING_TOOLS:
            return
        with self._changed:
            key = _last_reply(request).id, request.tool_call["id"]
            self._succeeded[key] = isinstance(result, ToolMessage) and result.status == "success"
            if len(self._succeeded) > _REMEMBERED:
                self._succeeded.popitem(last=False)
            self._changed.notify_all()

    def wait(self, request: ToolCallRequest) -> list[ToolCall]:
        """Wait for the writes that come before this call, and return them. Raises if one failed."""
        reply = _last_reply(request)
        before = takewhile(lambda call: call["id"] != request.tool_call["id"], reply.tool_calls)
        writes = {(reply.id, c["id"]): c for c in before if c["name"] in _WRITING_TOOLS}
        with self._changed:
            self._changed.wait_for(lambda: writes.keys() <= self._succeeded.keys(), _PATIENCE)
            ended = {key: self._succeeded[key] for key in writes if key in self._succeeded}
        if not all(ended.values()):
            raise SkillError(
                "A write that came before it in the same reply was not applied at once. "
                "See how that ended, and then run the command again if it still makes sense."
            )
        return [writes[key] for key in ended]


def _last_reply(request: ToolCallRequest) -> AIMessage:
    messages = reversed(request.state["messages"])
    return next((m for m in messages if isinstance(m, AIMessage)), AIMessage(""))
