"""The sandboxes that stay up between commands, for every user of a workspace."""

import threading
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from jupyter_skills.cancel import CancelScope
from jupyter_skills.context import RunContext
from jupyter_skills.sandbox.base import Sandbox

MAX_IDLE = 8
"""How many sandboxes stay up between commands."""


@dataclass
class Slot:
    """The place of one sandbox, which runs one command at a time."""

    owner: Hashable
    sandbox: Sandbox | None = None
    tenant: Hashable = None
    """Whoever used the sandbox last."""
    passes_to: Hashable = None
    """Who keeps the sandbox as a spare, for its copies of the skills, when its owner closes."""
    is_spare: bool = False
    closing: CancelScope = field(default_factory=CancelScope)
    lock: threading.Lock = field(default_factory=threading.Lock)
    users: int = 0

    def close(self) -> None:
        self.closing.cancel()
        with self.lock:
            if self.sandbox:
                self.sandbox.close()
            self.sandbox = None


class SandboxPool:
    """Hands out slots by key, and closes the sandboxes that have been idle longest."""

    def __init__(self) -> None:
        self._slots: dict[Hashable, Slot] = {}  # the longest unused comes first
        self._lock = threading.Lock()
        self.cell_files: dict[Hashable, dict[str, bytes]] = {}
        """What each owner's `%%skill_sh` cells have left in their work folder."""

    @contextmanager
    def slot(self, key: Hashable, owner: Hashable) -> Iterator[Slot]:
        """Wait for the slot of a key, and hold it."""
        with self._lock:
            slot = self._slots[key] = self._slots.pop(key, Slot(owner))
            slot.users += 1
        try:
            with slot.lock:
                yield slot
        finally:
            with self._lock:
                slot.users -= 1
                idle = [key for key, other in self._slots.items() if not other.users]
                surplus = [self._slots.pop(key) for key in idle[:-MAX_IDLE]]
            for old in surplus:
                old.close()

    def take_spare(self, owner: Hashable) -> Sandbox | None:
        """Give up one of an owner's spare sandboxes. Whoever takes it must close it."""
        with self._lock:
            keys = [k for k, slot in self._slots.items() if slot.is_spare and slot.owner == owner]
            return self._slots.pop(keys[-1]).sandbox if keys else None

    def close(self, context: RunContext | None = None) -> None:
        """End the sandboxes of the context's owner, or all. The next command starts a new one."""
        with self._lock:
            keys = [k for k, s in self._slots.items() if not context or s.owner == context.owner]
            slots = [self._slots.pop(key) for key in keys]
            for slot in slots if context else ():
                if slot.passes_to and not slot.users:
                    self._slots[object()] = Slot(slot.passes_to, slot.sandbox, is_spare=True)
                    slot.sandbox = None
            for owner in [context.owner] if context else list(self.cell_files):
                self.cell_files.pop(owner, None)
        for slot in slots:
            slot.closing.cancel()
        for slot in slots:
            slot.close()
