"""A cache of bounded size, for what a process keeps for each user."""

import threading
from collections.abc import Callable
from typing import Any, Generic, TypeVar

Value = TypeVar("Value")


class LruCache(Generic[Value]):
    """Keeps the `size` values that were used last, and hands each that it drops to `dropped`."""

    def __init__(self, size: int, dropped: Callable[[Value], object] = lambda value: None) -> None:
        self._size = size
        self._dropped = dropped
        self._values: dict[object, Value] = {}  # the longest unused comes first
        self._lock = threading.RLock()

    def get(self, key: object, make: Callable[[], Value]) -> Value:
        """Return the value of a key, and make it if there is none."""
        with self._lock:
            value = self._values[key] = self._values.pop(key) if key in self._values else make()
            is_full = len(self._values) > self._size
            surplus = [self._values.pop(next(iter(self._values)))] if is_full else []
        for old in surplus:
            self._dropped(old)
        return value

    def items(self) -> list[tuple[Any, Value]]:
        with self._lock:
            return list(self._values.items())
