"""The backend that gives one agent its `execute` tool."""

import asyncio
import posixpath
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace

from deepagents.backends import StateBackend
from deepagents.backends.protocol import ExecuteResponse, SandboxBackendProtocol
from langchain.tools.tool_node import ToolCallRequest
from langchain_core.messages import AnyMessage, ToolCall, ToolMessage
from langgraph.config import get_config

from jupyter_skills.cancel import CancelScope
from jupyter_skills.catalog.view import SkillView
from jupyter_skills.errors import SkillError
from jupyter_skills.observation import noting_outage
from jupyter_skills.sandbox.base import is_plain_name
from jupyter_skills.sandbox.guest.protocol import SKILLS, WORK
from jupyter_skills.sandbox.hints import explain
from jupyter_skills.sandbox.lease import Lease
from jupyter_skills.sandbox.manager import Sandboxes, Tenant
from jupyter_skills.sandbox.middleware import SKILLS_IN_SHELL, Reply, ShellMiddleware
from jupyter_skills.sandbox.paths import reverse, translate
from jupyter_skills.sandbox.run import Command, ScriptResult
from jupyter_skills.sandbox.shell.locator import PLACEHOLDER, SkillLocator
from jupyter_skills.sandbox.shell.plugins import PLUGINS

# What comes back is checkpointed with the conversation. The rest stays in the sandbox.
RETURNED_MB = 5
RETURNED_FILES = 100

PROMPT = f"""{SKILLS_IN_SHELL}

Commands start in `{WORK}`, the only folder that the shell shares with the file tools: write a \
command's input there, and find its output there. \
Inside files that you write, use relative paths. \
The packages that a skill declares are installed for you."""

_NAMING_A_SKILL = {"read_file": "file_path", "execute": "command"}
_READING = {"read_file": "file_path", "ls": "path", "glob": "path", "grep": "path"}
"""Tools, each with the argument that holds its path."""

_messages: ContextVar[Sequence[AnyMessage]] = ContextVar("messages", default=())
"""The conversation of the tool call in progress, which Deep Agents does not give to a backend."""


class AgentSandbox(StateBackend, SandboxBackendProtocol):
    """The conversation's scratch files, and a shell that sees those under `/sandbox`.

    The files stay in the graph's state, so they survive a restart and the file tools need no
    sandbox. The shell also sees read-only copies of the skills in `view`, and no others.
    """

    def __init__(self, sandboxes: Sandboxes, view: SkillView, agent: str) -> None:
        super().__init__()
        self._sandboxes = sandboxes
        self._view = view
        self._agent = agent

    @property
    def id(self) -> str:
        return f"jupyter-skills:{self._agent}"

    def middleware(self) -> ShellMiddleware:
        """The middleware that tells the agent what its shell can reach."""
        return SandboxMiddleware(self)

    def execute(self, command: str, *, timeout: int | None = None) -> ExecuteResponse:
        return self._execute(command, timeout, CancelScope())

    async def aexecute(self, command: str, *, timeout: int | None = None) -> ExecuteResponse:
        call = CancelScope()
        try:
            return await asyncio.to_thread(self._execute, command, timeout, call)
        except asyncio.CancelledError:
            await asyncio.to_thread(call.cancel)
            raise

    @contextmanager
    def lease(self, cancel: CancelScope | None = None) -> Iterator[Lease]:
        """Wait for the conversation's sandbox, in which its Python helpers run too."""
        tenant = Tenant(self._agent, ("shell", _thread()))
        with noting_outage(), self._sandboxes.lease(tenant, cancel) as lease:
            yield lease

    def places(self, lease: Lease) -> dict[str, str]:
        """Where a process finds the folders that the agent knows by other paths."""
        return {folder: lease.sandbox.base + folder for folder in (SKILLS, WORK)}

    def locator(self, messages: Sequence[AnyMessage]) -> SkillLocator:
        """What finds skills' files, first in those that a conversation has used last."""
        locator = self._sandboxes.locator(
            self._view.catalog().all, self._sandboxes.loaded(self._view)
        )
        for call in (call for message in messages for call in getattr(message, "tool_calls", ())):
            if text := call["args"].get(_NAMING_A_SKILL.get(call["name"])):
                locator.use(file.skill for file in locator.named_in(str(text)))
        return locator

    def run(self, lease: Lease, command: Command) -> ScriptResult:
        """Run a command among the conversation's files, and keep those that it writes."""
        command = replace(
            command,
            files=self._scratch_files(),
            fresh=_thread() is None,
            returned_mb=RETURNED_MB,
            returned_files=RETURNED_FILES,
        )
        run, made = lease.run(self._view.catalog().all, command)
        self._store(made)
        return run

    def _execute(self, command: str, timeout: int | None, call: CancelScope) -> ExecuteResponse:
        if "\0" in command:
            return ExecuteResponse("Error: a command cannot hold a NUL.", exit_code=126)
        try:
            with self.lease(call) as lease:
                places = self.places(lease)
                seconds = min(timeout or lease.config.timeout, lease.config.timeout)
                builder = lease.builder(self.locator(_messages.get()), self._scratch_names())
                shell = replace(builder.shell(command, seconds), merge_streams=True)
                run = self.run(lease, shell)
        except SkillError as error:
            return ExecuteResponse(f"Error: {error}", exit_code=126)
        hints = explain(run, shell, lease.sandbox.base, for_person=False)
        notes = [*run.notes, *hints, f"Sandbox: {run.sandbox.describe()}"]
        output = translate(run.stdout, reverse(places)).removesuffix("\n")
        lines = [output] * bool(output) + [f"[{note}]" for note in notes]
        return ExecuteResponse("\n".join(lines), run.exit_code, run.stopped == "output")

    def _scratch_names(self) -> list[str]:
        paths = (path for path in self._read_files() if path.startswith(f"{WORK}/"))
        return [path.removeprefix(f"{WORK}/") for path in paths]

    def _scratch_files(self) -> dict[str, bytes]:
        paths = [f"{WORK}/{name}" for name in self._scratch_names()]
        files = {f.path.removeprefix(f"{WORK}/"): f.content for f in self.download_files(paths)}
        return {name: data or b"" for name, data in files.items() if is_plain_name(name)}

    def _store(self, made: dict[str, bytes | None]) -> None:
        for name, data in made.items():
            if data is None:
                self.delete(f"{WORK}/{name}")
        self.upload_files([(f"{WORK}/{n}", data) for n, data in made.items() if data is not None])


def _thread() -> str | None:
    thread: str | None = get_config().get("configurable", {}).get("thread_id")
    return thread


class SandboxMiddleware(ShellMiddleware):
    """Goes with an `AgentSandbox`, which syncs the skills itself while it holds the sandbox."""

    def __init__(self, scratch: AgentSandbox) -> None:
        super().__init__(PROMPT)
        self._scratch = scratch

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Reply]
    ) -> Reply:
        filled = self._fill_path(request) if _placeholder_path(request) else request
        if isinstance(filled, ToolMessage):
            return filled
        with _in_conversation(request):
            return super().wrap_tool_call(filled, handler)

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[Reply]]
    ) -> Reply:
        filled: ToolCallRequest | ToolMessage = request
        if _placeholder_path(request):
            filled = await asyncio.to_thread(self._fill_path, request)
        if isinstance(filled, ToolMessage):
            return filled
        with _in_conversation(request):
            return await super().awrap_tool_call(filled, handler)

    def _fill_path(self, request: ToolCallRequest) -> ToolCallRequest | ToolMessage:
        """Give a tool that reads the virtual path for one that starts at a placeholder."""
        call, path = request.tool_call, _placeholder_path(request)
        try:
            locator = self._scratch.locator(request.state["messages"])
            if not (file := locator.at(locator.fill(path))):
                return request
            if file.path.startswith(f"{PLUGINS}/"):
                raise SkillError(f"This is a plugin's file. Read it with `execute`: cat {path}")
        except SkillError as error:
            text, name = f"Error: {error}", call["name"]
            return ToolMessage(text, name=name, tool_call_id=call["id"], status="error")
        args = {**call["args"], _READING[call["name"]]: file.path}
        return request.override(tool_call={**call, "args": args})

    def _prepare(self, writes: list[ToolCall]) -> dict[str, str]:
        """Repeat writes to the work folder, as a tool call cannot see the state of its siblings."""
        for call in writes:
            args = call["args"]
            path = posixpath.normpath(args["file_path"])
            if not path.startswith(f"{WORK}/"):
                continue
            if call["name"] == "write_file":
                self._scratch.write(path, args["content"])
            elif call["name"] == "edit_file":
                every = args.get("replace_all", False)
                self._scratch.edit(path, args["old_string"], args["new_string"], every)
            else:
                self._scratch.delete(path)
        return {}


def _placeholder_path(request: ToolCallRequest) -> str:
    """The path that a tool is to read, if it starts at a placeholder."""
    call = request.tool_call
    path = str(call["args"].get(_READING.get(call["name"], ""))).lstrip("/")
    return path if PLACEHOLDER.match(path) else ""


@contextmanager
def _in_conversation(request: ToolCallRequest) -> Iterator[None]:
    token = _messages.set(request.state["messages"])
    try:
        yield
    finally:
        _messages.reset(token)
