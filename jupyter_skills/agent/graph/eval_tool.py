"""The `eval` tool: JavaScript for an agent, in which its skills can be imported."""

import asyncio
import threading
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from typing import Annotated, Any

from deepagents.backends.protocol import BackendProtocol
from langchain.tools import ToolRuntime
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.tools import StructuredTool

from jupyter_skills.agent.graph.importable import HEADING, Importable, VirtualView
from jupyter_skills.catalog.backend_view import BackendView
from jupyter_skills.catalog.view import SkillView
from jupyter_skills.config import InterpreterConfig
from jupyter_skills.errors import SkillError
from jupyter_skills.interpreter.javascript.session import Session
from jupyter_skills.interpreter.python.runner import PythonRunner
from jupyter_skills.interpreter.resolver import Module
from jupyter_skills.middleware import Request, RequestMiddleware, with_instructions

__all__ = ["HEADING", "InterpreterMiddleware"]

MAX_CONVERSATIONS = 16
MAX_CHARACTERS = 10_000

_DESCRIPTION = """\
Run JavaScript or TypeScript, and get what it logs and the value of its last expression. \
Top-level await works, and variables last from call to call. \
Import a skill's code with `await import("@/skills/NAME")`. \
There are no files, network, timers or packages."""


class InterpreterMiddleware(RequestMiddleware):
    """Gives one agent an `eval` tool, and tells it which skills it can import there.

    The skills are those in the folders `sources` of a Deep Agents `backend`, or those of `view`.
    Python entrypoints are importable only with `python`, which runs them in a sandbox.
    """

    def __init__(
        self,
        view: SkillView | None = None,
        *,
        backend: BackendProtocol | None = None,
        sources: Sequence[str] | None = None,
        limits: InterpreterConfig | Callable[[], InterpreterConfig] = InterpreterConfig,
        python: PythonRunner | None = None,
    ) -> None:
        if view is None and backend is not None and sources is not None:
            view = BackendView(backend, [sources] if isinstance(sources, str) else sources)
        if view is None:
            raise TypeError("InterpreterMiddleware needs `backend` and `sources`, or a view.")
        self._view = VirtualView(view)
        self._limits = limits if callable(limits) else lambda: limits
        self._python = python
        self._importable = Importable(view, with_python=python is not None)
        self._sessions: dict[tuple[Hashable, str], Session] = {}  # the longest unused comes first
        self._running: dict[threading.Event, Session] = {}  # by the event that stops each run
        self._lock = threading.Lock()

        def evaluate(
            code: Annotated[str, "The code to run."], runtime: ToolRuntime[Any, Any]
        ) -> ToolMessage:
            with self._session(runtime) as (session, stop):
                return _evaluate(session, code, runtime, stop)

        async def aevaluate(code: str, runtime: ToolRuntime[Any, Any]) -> ToolMessage:
            with self._session(runtime) as (session, stop):
                return await asyncio.to_thread(_evaluate, session, code, runtime, stop)

        self.tools = [StructuredTool.from_function(evaluate, aevaluate, "eval", _DESCRIPTION)]

    def interrupt(self) -> None:
        """Stop the code that is running now. Any thread may call this."""
        for stop in list(self._running):
            stop.set()

    def close(self) -> None:
        """End the child processes, and with them every conversation's variables."""
        with self._lock:
            while self._sessions:
                self._sessions.popitem()[1].close()

    def _amend(self, request: Request) -> Request:
        text = self._importable.describe()
        return with_instructions(request, text) if text else request

    @contextmanager
    def _session(self, runtime: ToolRuntime[Any, Any]) -> Iterator[tuple[Session, threading.Event]]:
        key, stop = _conversation(runtime), threading.Event()
        with self._lock:
            session = self._sessions.pop(key, None)
            session = session or Session(self._view, self._limits, self._python)
            self._sessions[key] = self._running[stop] = session
            busy = set(self._running.values())
            idle = [key for key, other in self._sessions.items() if other not in busy]
            idle.sort(key=lambda key: not key[1])  # a subagent's task is the first to go
            for old in idle[: max(0, len(self._sessions) - MAX_CONVERSATIONS)]:
                self._sessions.pop(old).close()
        try:
            yield session, stop
        finally:
            stop.set()  # if the task was cancelled, its thread is still at work
            with self._lock:
                del self._running[stop]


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
    session: Session, code: str, runtime: ToolRuntime[Any, Any], stop: threading.Event
) -> ToolMessage:
    output: list[str] = []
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
