"""Middleware that lets an agent run its skills' scripts with `execute`."""

import asyncio
import posixpath
import threading
from abc import abstractmethod
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from deepagents.backends.protocol import BackendProtocol, SandboxBackendProtocol
from langchain.tools.tool_node import ToolCallRequest
from langchain_core.messages import ContentBlock, SystemMessage, ToolCall, ToolMessage
from langgraph.types import Command

from jupyter_skills.catalog.view import SkillView
from jupyter_skills.errors import SkillError
from jupyter_skills.middleware import Request, RequestMiddleware
from jupyter_skills.permitted import PermittedView, obeying
from jupyter_skills.sandbox.mirror import copy_path
from jupyter_skills.sandbox.order import WriteOrder
from jupyter_skills.sandbox.paths import reverse, translate
from jupyter_skills.sandbox.providers.remote import RemoteSandbox

HEADING = "## Sandbox"
SKILLS_IN_SHELL = """\
The `execute` tool runs commands in a sandbox. It has read-only, current copies of your skills at \
the paths that you read them from, so run a script by its full path: \
`python3 <the skill's folder>/scripts/<file>`. To change a skill, use the file tools."""

_STOCK_HEADING = "## Shell paths vs. virtual paths"

Reply = ToolMessage | Command[Any]


class ShellMiddleware(RequestMiddleware):
    """Prepares each command, and tells the agent what its shell can reach.

    That replaces Deep Agents' statement that routed paths are out of the shell's reach.
    """

    def __init__(self, prompt: str) -> None:
        self._prompt = prompt
        self._order = WriteOrder()

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Reply]
    ) -> Reply:
        reply = None
        try:
            if request.tool_call["name"] != "execute":
                return (reply := handler(request))
            places = self._before(request)
            if isinstance(places, ToolMessage):
                return places
            return _translate_reply(handler(_translate_call(request, places)), places)
        finally:
            self._order.note(request, reply)

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[Reply]]
    ) -> Reply:
        reply = None
        try:
            if request.tool_call["name"] != "execute":
                return (reply := await handler(request))
            places = await asyncio.to_thread(self._before, request)
            if isinstance(places, ToolMessage):
                return places
            return _translate_reply(await handler(_translate_call(request, places)), places)
        finally:
            self._order.note(request, reply)

    @abstractmethod
    def _prepare(self, writes: list[ToolCall]) -> dict[str, str]:
        """Get ready for a command that follows `writes`. Returns the paths to translate in it."""

    def _before(self, request: ToolCallRequest) -> dict[str, str] | ToolMessage:
        try:
            with obeying(request.runtime.tools):
                return self._prepare(self._order.wait(request))
        except SkillError as error:
            text = f"Error: the command did not run. {error}"
            call = request.tool_call["id"]
            return ToolMessage(text, name="execute", tool_call_id=call, status="error")

    def _amend(self, request: Request) -> Request:
        blocks: list[ContentBlock] = [
            block
            for block in (request.system_message.content_blocks if request.system_message else [])
            if not (block["type"] == "text" and block["text"].lstrip().startswith(_STOCK_HEADING))
        ]
        gap = "\n\n" if blocks else ""
        blocks.append({"type": "text", "text": f"{gap}{HEADING}\n\n{self._prompt}"})
        return request.override(system_message=SystemMessage(content_blocks=blocks))


class SkillSyncMiddleware(ShellMiddleware):
    """Copies skills into the sandbox of your own agent before each of its commands.

    It copies only what the agent's `permissions` let it read, and only what has changed.

    Args:
        sandbox: The backend that serves `execute`.
        view: A workspace, whose skills take the place of `backend` and `sources`.
        backend: The Deep Agents backend that holds the skills.
        sources: The folders of skills in `backend`.
    """

    def __init__(
        self,
        sandbox: SandboxBackendProtocol,
        view: SkillView | None = None,
        *,
        backend: BackendProtocol | None = None,
        sources: Sequence[str] | None = None,
    ) -> None:
        super().__init__(SKILLS_IN_SHELL)
        self._view = PermittedView(view, backend, sources)
        self._sandbox = RemoteSandbox(sandbox)
        self._lock = threading.Lock()

    def close(self) -> None:
        """Remove the copies from the sandbox."""
        self._sandbox.close()

    def _prepare(self, writes: list[ToolCall]) -> dict[str, str]:
        with self._lock:
            skills = self._view.catalog().all
            self._sandbox.sync(skills)
        folders = {posixpath.dirname(skill.path).rstrip("/") or skill.path for skill in skills}
        return {folder: self._sandbox.base + copy_path(folder) for folder in folders}


def _translate_call(request: ToolCallRequest, places: dict[str, str]) -> ToolCallRequest:
    args = dict(request.tool_call["args"])
    if isinstance(args.get("command"), str):
        args["command"] = translate(args["command"], places)
    return request.override(tool_call={**request.tool_call, "args": args})


def _translate_reply(reply: Reply, places: dict[str, str]) -> Reply:
    if isinstance(reply, ToolMessage) and isinstance(reply.content, str):
        reply.content = translate(reply.content, reverse(places))
    return reply
