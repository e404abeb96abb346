"""Ending a run at once, whichever threads it is at work on."""

import ctypes
import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from langchain_core.callbacks import BaseCallbackHandler


class Cancelled(BaseException):
    """Unwinds a run that is over. It is no `Exception`, so no tool or retry takes it for one."""


class CancelScope(BaseCallbackHandler):
    """Once set, it fails the run's next token, tool call and write.

    `interruptible` names the tools that it also breaks into, as the stop button does a cell.
    """

    def __init__(self, interruptible: Collection[str] = ()) -> None:
        self.is_set = False
        self._interruptible = interruptible
        self._threads: set[int] = set()
        self._lock = threading.RLock()

    def set(self) -> None:
        """Returns when a write that has begun is whole."""
        self.is_set = True
        with self._lock:
            while self._threads:
                thread = ctypes.c_ulong(self._threads.pop())
                ctypes.pythonapi.PyThreadState_SetAsyncExc(thread, ctypes.py_object(Cancelled))

    @contextmanager
    def deferred(self) -> Iterator[None]:
        """Do something wholly before the halt, or not at all."""
        with self._lock:
            self._check()
            yield

    def on_tool_start(self, serialized: dict[str, Any], *args: Any, **details: Any) -> None:
        with self.deferred():
            if serialized["name"] in self._interruptible:
                self._threads.add(threading.get_ident())

    def on_tool_end(self, *args: Any, **details: Any) -> None:
        with self.deferred():
            self._threads.discard(threading.get_ident())

    def _check(self, *args: Any, **details: Any) -> None:
        if self.is_set:
            raise Cancelled

    on_tool_error = on_tool_end
    on_chat_model_start = on_llm_new_token = on_llm_end = _check


current_cancel_scope: ContextVar[CancelScope | None] = ContextVar("current_halt", default=None)
"""That of the run in progress. A graph that is invoked directly has none."""
