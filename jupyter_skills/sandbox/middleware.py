"""Middleware that lets an agent run its skills' scripts with `execute`."""

import asyncio
import posixpath
import threading
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from deepagents.backends.protocol import BackendProtocol, SandboxBackendProtocol
from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse
from langchain.tools.tool_node import ToolCallRequest
from langchain_core.messages import ContentBlock, SystemMessage, ToolMessage
from langgraph.types import Command

from jupyter_skills.errors import SkillError
from jupyter_skills.library.backend_view import BackendView
from jupyter_skills.library.view import SkillView
from jupyter_skills.sandbox.mirror import copy_path
from jupyter_skills.sandbox.paths import reverse, translate
from jupyter_skills.sandbox.remote import RemoteSandbox

HEADING = "## Sandbox"
SKILLS_IN_SHELL = """\
The `execute` tool runs commands in a sandbox. It has read-only, current copies of your skills at \
the paths that you read them from, so run a script by its full path: \
`python3 <the skill's folder>/scripts/<file>`. To change a skill, use the file tools."""

_STOCK_HEADING = "## Shell paths vs. virtual paths"

Reply = ToolMessage | Command[Any]


class ShellPromptMiddleware(AgentMiddleware[Any, Any, Any]):
    """Replaces Deep Agents' statement that routed paths are out of the shell's reach."""

    def __init__(self, prompt: str) -> None:
        self._prompt = prompt

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        return handler(self._tell(request))

    async def awrap_model_call(
        self,
        request: ModelRequest[Any],
        handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]],
    ) -> ModelResponse[Any]:
        return await handler(self._tell(request))

    def _tell(self, request: ModelRequest[Any]) -> ModelRequest[Any]:
        blocks: list[ContentBlock] = [
            block
            for block in (request.system_message.content_blocks if request.system_message else [])
            if not (block["type"] == "text" and block["text"].lstrip().startswith(_STOCK_HEADING))
        ]
        gap = "\n\n" if blocks else ""
        blocks.append({"type": "text", "text": f"{gap}{HEADING}\n\n{self._prompt}"})
        return request.override(system_message=SystemMessage(content_blocks=blocks))


class SkillSyncMiddleware(ShellPromptMiddleware):
    """Copies skills into the sandbox of your own agent before each of its commands.

    `sandbox` is the backend that serves `execute`. The skills are those of `view`, such as a
    `Workspace`, or those that `backend` holds under `sources`. Only what changed is copied.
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
        if view is None:
            if backend is None or sources is None:
                raise TypeError("Pass either `view`, or both `backend` and `sources`.")
            view = BackendView(backend, sources)
        self._view = view
        self._sandbox = RemoteSandbox(sandbox)
        self._lock = threading.Lock()

    def close(self) -> None:
        """Remove the copies from the sandbox."""
        self._sandbox.close()

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Reply]
    ) -> Reply:
        if request.tool_call["name"] != "execute":
            return handler(request)
        try:
            places = self._sync()
        except SkillError as error:
            return _refusal(request, error)
        return _translate_reply(handler(_translate_call(request, places)), places)

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[Reply]]
    ) -> Reply:
        if request.tool_call["name"] != "execute":
            return await handler(request)
        try:
            places = await asyncio.to_thread(self._sync)
        except SkillError as error:
            return _refusal(request, error)
        return _translate_reply(await handler(_translate_call(request, places)), places)

    def _sync(self) -> dict[str, str]:
        """Sync, and say where in the sandbox each folder of skills is."""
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


def _refusal(request: ToolCallRequest, error: SkillError) -> ToolMessage:
    text = f"Error: the command did not run, as the skills could not be copied. {error}"
    return ToolMessage(text, name="execute", tool_call_id=request.tool_call["id"], status="error")
