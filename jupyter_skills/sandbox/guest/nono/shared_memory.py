"""Lets `multiprocessing` work under nono, by keeping its locks and memory in the temporary folder.

They are normally in `/dev/shm`, which nono could only grant with every other program's memory.
"""

from __future__ import annotations

import _multiprocessing  # type: ignore[import-not-found]
import _posixshmem  # type: ignore[import-not-found]
import ctypes
import mmap
import os
import tempfile
from types import ModuleType
from typing import Any

_SEMAPHORE_BYTES = 64


def _path(name: str) -> str:
    return os.path.join(tempfile.gettempdir(), f".shared-{name.lstrip('/')}")


def _open(name: str, flags: int, mode: int = 0o600) -> int:
    return os.open(_path(name), flags, mode)


def _unlink(name: str) -> None:
    os.unlink(_path(name))


class FileSemLock(_multiprocessing.SemLock):  # type: ignore[misc]
    """A semaphore in a mapped file."""

    name: str | None = None

    def __new__(cls, kind: int, value: int, maxvalue: int, name: str, unlink: bool) -> Any:
        with open(_path(name), "xb") as file:
            file.write(bytes(_SEMAPHORE_BYTES))
        lock = cls._rebuild(0, kind, maxvalue, name)
        ctypes.CDLL(None).sem_init(ctypes.c_void_p(lock.handle), 1, value)
        if unlink:
            _unlink(name)
            lock.name = None
        return lock

    @classmethod
    def _rebuild(cls, handle: int, kind: int, maxvalue: int, name: str) -> Any:
        with open(_path(name), "r+b") as file:
            memory = ctypes.c_char.from_buffer(mmap.mmap(file.fileno(), _SEMAPHORE_BYTES))
        lock = super()._rebuild(ctypes.addressof(memory), kind, maxvalue, None)
        lock.name, lock.memory = name, memory
        return lock


def adapt(module: ModuleType) -> None:
    """Change a module of `multiprocessing` that has just been imported."""
    if module.__name__ == "multiprocessing.heap":
        module.Arena._dir_candidates = []
    else:
        _multiprocessing.SemLock, _multiprocessing.sem_unlink = FileSemLock, _unlink
        _posixshmem.shm_open, _posixshmem.shm_unlink = _open, _unlink
