"""Ending one run at once, whichever threads and processes it is at work on."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from subprocess import Popen

_log = logging.getLogger(__name__)


class Cancelled(BaseException):
    """Unwinds a run that is over. It is no `Exception`, so no tool or retry takes it for one."""


class CancelScope:
    """Tells all the work of one run to stop. Any thread may cancel it."""

    def __init__(self) -> None:
        self.cancelled = False
        self._stoppers: list[Callable[[], object]] = []
        self._lock = threading.RLock()

    def cancel(self) -> None:
        """Stop the work in progress. This returns when a shielded step that has begun is whole."""
        self.cancelled = True
        with self._lock:
            while self._stoppers:
                self._stoppers.pop()()

    def check(self) -> None:
        """Raise `Cancelled` if the run is over."""
        if self.cancelled:
            raise Cancelled

    @contextmanager
    def shielded(self) -> Iterator[None]:
        """Do a step wholly before the run is cancelled, or not at all."""
        with self._lock:
            self.check()
            yield

    @contextmanager
    def stopping(self, stop: Callable[[], object]) -> Iterator[None]:
        """Have `stop` called if the run is cancelled during the block, and never after it."""
        with self.shielded():
            self._stoppers.append(stop)
        try:
            yield
        finally:
            with self._lock:
                if stop in self._stoppers:
                    self._stoppers.remove(stop)


def kill_tree(process: "Popen[bytes]") -> None:
    """Kill a process, if it still runs, and all that it has started."""
    if process.poll() is not None:
        return
    import psutil

    try:
        children = psutil.Process(process.pid).children(recursive=True)
    except psutil.Error as error:
        _log.debug("A process ended by itself: %s", error)
        children = []
    process.kill()  # first, or it might exit with an error of its own that hides the cause
    for child in children:
        try:
            child.kill()
        except psutil.Error as error:
            _log.debug("A child process ended by itself: %s", error)
