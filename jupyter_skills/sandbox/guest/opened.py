"""Which files below a folder a command opens, as the operating system tells it."""

from __future__ import annotations

import ctypes
import os
import struct
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

_IN_OPEN, _IN_ISDIR = 0x20, 0x4000_0000
_EVENT = struct.Struct("iIII")

Lister = Callable[[], "list[str] | None"]


@contextmanager
def watching(top: str | None) -> Iterator[Lister]:
    """Yield a function that lists the files opened so far, or returns None if it cannot tell."""
    if top is None:
        yield list
    elif sys.platform == "linux":
        # Access times would not do here, as a read-only mount does not keep them.
        libc = ctypes.CDLL(None)
        queue = libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
        folders = {
            libc.inotify_add_watch(queue, os.fsencode(folder), _IN_OPEN): folder
            for folder, _, _ in os.walk(top)
        }
        try:
            yield lambda: None if -1 in folders else _relative(_events(queue, folders), top)
        finally:
            with suppress(OSError):
                os.close(queue)
    else:
        yield by_access_time(top)


def by_access_time(top: str) -> Lister:
    """Set each file's access time to zero, and return how to list those where it has moved."""
    paths = [os.path.join(folder, name) for folder, _, names in os.walk(top) for name in names]
    for path in paths:
        os.utime(path, ns=(0, os.stat(path).st_mtime_ns))
    return lambda: _relative((path for path in paths if os.stat(path).st_atime_ns), top)


def _events(queue: int, folders: dict[int, str]) -> Iterator[str]:
    with suppress(BlockingIOError):
        while data := os.read(queue, 2**16):
            end = 0
            while end < len(data):
                watch, mask, _, size = _EVENT.unpack_from(data, end)
                end += _EVENT.size + size
                if mask & _IN_OPEN and not mask & _IN_ISDIR:
                    name = os.fsdecode(data[end - size : end].rstrip(b"\0"))
                    yield os.path.join(folders[watch], name)


def _relative(paths: Iterator[str], top: str) -> list[str]:
    return [os.path.relpath(path, top) for path in dict.fromkeys(paths)]
