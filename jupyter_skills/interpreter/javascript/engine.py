"""Keeps the child process that runs JavaScript, and holds it to the time limit."""

import logging
import marshal
import os
import subprocess
import sys
import threading
import time
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import IO, Any

from jupyter_skills.errors import UnavailableError, logging_suppress

_log = logging.getLogger(__name__)

START_SECONDS = 120  # the first start on a machine compiles the engine
GRACE_SECONDS = 1  # for a run to stop by itself, which a loop of heavy built-ins does not

Message = tuple[Any, ...]


class Child:
    """One process, and the contexts that live in it."""

    def __init__(self) -> None:
        self.contexts: set[int] = set()
        self.inbox: SimpleQueue[Message] = SimpleQueue()
        self.owner = os.getpid()
        self.process = subprocess.Popen(
            [sys.executable, "-P", Path(__file__).with_name("worker.py")],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,  # the stop button signals the kernel's whole process group
        )
        arguments = (self.process.stdout, self.inbox)
        listener = threading.Thread(target=_listen, args=arguments, name="skills-js", daemon=True)
        listener.start()
        self.kill = weakref.finalize(self, _kill, self.process, listener, self.owner)

    def send(self, *message: Any) -> None:
        assert self.process.stdin is not None
        try:
            marshal.dump(message, self.process.stdin)
            self.process.stdin.flush()
        except (OSError, ValueError):
            self.kill()  # the listener reports it
        except BaseException:
            self.kill()  # half a message may have gone
            raise


_early: list[Child] = []


@contextmanager
def head_start() -> Iterator[None]:
    """Let a child start while the rest of the package is first imported, which takes as long.

    The first engine to need a child takes this one. If none has by the end, it is killed.
    """
    if "jupyter_skills.workspace" not in sys.modules:
        _early.append(Child())
    try:
        yield
    finally:
        while _early:
            _early.pop().kill()


def _ignore(*message: Any) -> None:
    """Answers every question with None, so that no import resolves."""


class Engine:
    """Runs one request at a time, in a child that is started when there is none."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self._child: Child | None = None

    def has(self, context: int) -> bool:
        """Whether a context is still there."""
        child = self._living()
        return child is not None and context in child.contexts

    def drop(self, context: int) -> None:
        with self.lock:
            if self._child and self.has(context):
                self._child.contexts.remove(context)
                self._child.send("drop", context)

    def request(
        self,
        message: Message,
        timeout: float,
        handle: Callable[..., Any] = _ignore,
        stop: threading.Event | None = None,
    ) -> Message:
        """Send a request and return the answer, passing what comes in between to `handle`.

        A run that has to be stopped is answered by "timeout" or "stopped", and its last error.
        """
        with self.lock:
            child = self._living() or self._start()
            if stop and stop.is_set():
                return "stopped", ""
            if message[0] == "run":
                child.contexts.add(message[1])
            try:
                child.send(*message)
                answer = _converse(child, timeout, handle, stop)
            except BaseException:
                _stop(child)
                raise
            return answer if len(answer) > 1 else (answer[0], _stop(child))

    def close(self) -> None:
        if self._child:
            self._child.kill()

    def _living(self) -> Child | None:
        child = self._child
        if child and child.owner == os.getpid() and child.process.poll() is None:
            return child
        return None

    def _start(self) -> Child:
        self.close()
        child = self._child = _early.pop() if _early else Child()
        try:
            if _converse(child, START_SECONDS, _ignore) != ("ready",):
                raise UnavailableError("The JavaScript engine did not finish starting. Try again.")
        except BaseException:
            child.kill()
            raise
        return child


def _converse(
    child: Child, timeout: float, handle: Callable[..., Any], stop: threading.Event | None = None
) -> Message:
    began = time.monotonic()
    # The longest wait for an answer of ours is not counted: a sandbox has its own time limit.
    excused = 0.0
    while (left := began + timeout + excused - time.monotonic()) > 0:
        if stop and stop.is_set():
            return ("stopped",)
        try:
            kind, *content = child.inbox.get(timeout=min(left, 0.05))
        except Empty:
            continue
        if kind == "done":
            return tuple(content)
        if kind == "crashed":
            child.kill()
            raise UnavailableError(f"The JavaScript engine ended ({content[0]}). Try again.")
        if kind == "ask":
            asked = time.monotonic()
            child.send("answer", handle(*content))
            excused = max(excused, time.monotonic() - asked)
        else:
            handle(kind, *content)
    return ("timeout",)


def _stop(child: Child) -> str:
    """End a run, gently if it listens, which keeps its variables. Returns its last error."""
    answer: Message = ()
    try:
        if child.kill.alive:
            child.send("stop", None)
            with logging_suppress(_log, "The engine did not answer a stop", UnavailableError):
                answer = _converse(child, GRACE_SECONDS, _ignore)
    finally:
        if len(answer) < 2 or answer[0] not in ("value", "error", "pending"):
            child.kill()
    return str(answer[1]) if answer[:1] == ("error",) else ""


def _listen(stream: IO[bytes], inbox: SimpleQueue[Message]) -> None:
    with stream, logging_suppress(_log, "The engine's output ended", EOFError, OSError, ValueError):
        while True:
            inbox.put(marshal.load(stream))
    inbox.put(("crashed", "it was closed or killed"))


def _kill(process: "subprocess.Popen[bytes]", listener: threading.Thread, owner: int) -> None:
    if os.getpid() != owner:  # a fork leaves its parent's child alone
        return
    process.kill()
    process.wait()
    with logging_suppress(_log, "The engine's input did not close", OSError):
        assert process.stdin is not None
        process.stdin.close()
    if listener is not threading.current_thread():
        listener.join()
