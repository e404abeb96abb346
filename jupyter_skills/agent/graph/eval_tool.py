"""The `eval` tool: JavaScript for an agent, in which its skills can be imported."""

import asyncio
import threading
from collections.abc import Callable, Hashable, Sequence
from contextlib import ExitStack
from functools import partial
from typing import Annotated, Any

from deepagents.backends.protocol import BackendProtocol
from langchain.tools import ToolRuntime
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.tools import StructuredTool

from jupyter_skills.agent.graph.importable import HEADING, Importable, VirtualView
from jupyter_skills.agent.graph.sessions import SessionKey, SessionPool
from jupyter_skills.cancel import CancelScope
from jupyter_skills.catalog.view import SkillView
from jupyter_skills.config import InterpreterConfig
from jupyter_skills.errors import SkillError
from jupyter_skills.interpreter.javascript.session import LOST, Session
from jupyter_skills.interpreter.packages import Packages
from jupyter_skills.interpreter.python.backend_shell import BackendShell
from jupyter_skills.interpreter.python.runner import PythonRunner
from jupyter_skills.interpreter.python.sandboxed import SandboxedPython
from jupyter_skills.interpreter.resolver import Module
from jupyter_skills.middleware import Request, RequestMiddleware, with_instructions
from jupyter_skills.permitted import PermittedView, agent_sandbox, obeying

__all__ = ["HEADING", "InterpreterMiddleware"]

MAX_CHARACTERS = 10_000

_DESCRIPTION = """\
Run JavaScript or TypeScript, and get what it logs and the value of its last expression. \
Top-level await works, and variables last from call to call. \
Import a skill's code with `await import("@/skills/NAME")`. \
The code itself has no files, network, timers or packages."""


class InterpreterMiddleware(RequestMiddleware):
    """Gives one agent an `eval` tool, and tells it which skills it can import there.

    It offers only what the agent's `permissions` let it read.

    Args:
        view: A workspace, whose skills take the place of `backend` and `sources`.
        backend: The Deep Agents backend that holds the skills.
        sources: The folders of skills in `backend`.
        limits: The time and the memory that one call may take.
        python: Runs Python entrypoints. By default they run in the agent's sandbox backend, and
            are not importable if it has none.
        packages: Installs the packages that skills declare.
    """

    def __init__(
        self,
        view: SkillView | None = None,
        *,
        backend: BackendProtocol | None = None,
        sources: Sequence[str] | None = None,
        limits: InterpreterConfig | Callable[[], InterpreterConfig] = InterpreterConfig,
        python: PythonRunner | None = None,
        packages: Packages | None = None,
    ) -> None:
        sandboxes = getattr(view, "sandboxes", None)  # a workspace's, which ask for its trust
        self._packages = packages or (
            Packages(lambda: sandboxes.environments) if sandboxes else Packages()
        )
        view = PermittedView(view, backend, sources)
        self._view = VirtualView(view)
        self._limits = limits if callable(limits) else lambda: limits
        self._shell = None if python else BackendShell(agent_sandbox, view, self._packages)
        self._python = SandboxedPython(self._shell, self._view) if self._shell else python
        self._importable = Importable(view)
        self._sessions = SessionPool()
        self._running: set[CancelScope] = set()

        def evaluate(
            code: Annotated[str, "The code to run."], runtime: ToolRuntime[Any, Any]
        ) -> ToolMessage:
            return self._run(code, runtime, CancelScope())

        async def aevaluate(code: str, runtime: ToolRuntime[Any, Any]) -> ToolMessage:
            call = CancelScope()
            try:
                return await asyncio.to_thread(self._run, code, runtime, call)
            finally:
                call.cancel()  # if the task was cancelled, its thread is still at work

        self.tools = [StructuredTool.from_function(evaluate, aevaluate, "eval", _DESCRIPTION)]

    def interrupt(self) -> None:
        """Stop the code that is running now. Any thread may call this."""
        for call in list(self._running):
            call.cancel()

    def close(self) -> None:
        """End the child processes, and with them every conversation's variables."""
        self._sessions.close()
        if self._shell:
            self._shell.close()

    def _amend(self, request: Request) -> Request:
        with obeying(request.tools):
            with_python = not self._shell or agent_sandbox() is not None
            text = self._importable.describe(self._loaded(), with_python=with_python)
        return with_instructions(request, text) if text else request

    def _loaded(self) -> Sequence[str]:
        """The skills that a person has put in this agent's prompt."""
        return ()

    def _caller(self, thread: Hashable, task: str) -> tuple[SessionKey, CancelScope | None]:
        """The session of the call in progress, and the cancel scope of its run."""
        return SessionKey(None, thread, task), None

    def _run(self, code: str, runtime: ToolRuntime[Any, Any], call: CancelScope) -> ToolMessage:
        key, run = self._caller(*_conversation(runtime))
        stop = threading.Event()
        make = partial(Session, self._view, self._limits, self._python, self._packages)
        with obeying(runtime.tools), ExitStack() as held:
            self._running.add(call)
            held.callback(self._running.discard, call)
            for scope in filter(None, [call, run]):
                held.enter_context(scope.stopping(stop.set))
            session, was_ended = held.enter_context(self._sessions.use(key, make))
            return _evaluate(session, code, runtime, stop, f"{LOST}\n" * was_ended)


def _conversation(runtime: ToolRuntime[Any, Any]) -> tuple[Hashable, str]:
    """The thread, and the task within it if this is a subagent.

    With no thread, the model's first reply tells one conversation from another.
    """
    settings = runtime.config.get("configurable", {})
    replies = (
        message.id for message in runtime.state["messages"] if isinstance(message, AIMessage)
    )
    thread = settings.get("thread_id")
    task = settings.get("checkpoint_ns", "").rpartition("|")[0]
    return next(replies, None) or object() if thread is None else thread, task


def _evaluate(
    session: Session, code: str, runtime: ToolRuntime[Any, Any], stop: threading.Event, note: str
) -> ToolMessage:
    output = [note]
    used: list[Module] = []
    failed = False
    try:
        value = session.run(
            code,
            result="text",
            write=lambda _, text: output.append(text),
            used=used.append,
            stop=stop,
        )
    except SkillError as error:
        value, failed = f"Error: {error}", True
    text = _shorten("".join(output)) + _shorten(value or "")
    return ToolMessage(
        text.rstrip("\n") or "undefined",
        name="eval",
        tool_call_id=runtime.tool_call_id,
        status="error" if failed else "success",
        artifact={
            "skills": list(dict.fromkeys(module.skill.name for module in used)),
            "files": list(dict.fromkeys(module.virtual_path for module in used)),
        },
    )


def _shorten(text: str) -> str:
    text = text.encode(errors="backslashreplace").decode()  # half an emoji breaks a request
    extra = len(text) - MAX_CHARACTERS
    if extra <= 0:
        return text
    return f"{text[:MAX_CHARACTERS]}\n[{extra:,} more characters. Ask for a part or a summary.]\n"
