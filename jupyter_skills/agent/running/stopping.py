"""Carries a run's cancellation into its calls of models and tools."""

import ctypes
import threading
from collections.abc import Collection
from typing import Any

from langchain_core.callbacks import BaseCallbackHandler

from jupyter_skills.cancel import Cancelled, CancelScope


class CancelHandler(BaseCallbackHandler):
    """Once the scope is cancelled, it fails the run's next token and tool call.

    `interruptible` names the tools that it also breaks into, as the stop button does a cell.
    """

    def __init__(self, scope: CancelScope, interruptible: Collection[str]) -> None:
        self._scope = scope
        self._interruptible = interruptible
        self._threads: set[int] = set()

    def interrupt(self) -> None:
        """Raise `Cancelled` in each thread that is in such a tool."""
        while self._threads:
            thread = ctypes.c_ulong(self._threads.pop())
            ctypes.pythonapi.PyThreadState_SetAsyncExc(thread, ctypes.py_object(Cancelled))

    def on_tool_start(self, serialized: dict[str, Any], *args: Any, **details: Any) -> None:
        with self._scope.shielded():
            if serialized["name"] in self._interruptible:
                self._threads.add(threading.get_ident())

    def on_tool_end(self, *args: Any, **details: Any) -> None:
        with self._scope.shielded():
            self._threads.discard(threading.get_ident())

    def _check(self, *args: Any, **details: Any) -> None:
        self._scope.check()

    on_tool_error = on_tool_end
    on_chat_model_start = on_llm_new_token = on_llm_end = _check
