"""Keeps the pages' copy of the state fresh."""

import atexit
import itertools
import json
import threading
import time
from collections.abc import Callable, Mapping
from typing import Any

from jupyter_skills.current import current_workspace
from jupyter_skills.errors import Problem
from jupyter_skills.notebook.sidebar.places import Places
from jupyter_skills.notebook.sidebar.protocol import (
    PROTOCOL,
    FromKernel,
    SkillRow,
    UpdateMessage,
    WholeMessage,
    encode,
)
from jupyter_skills.notebook.sidebar.view import WorkspaceView
from jupyter_skills.notebook.sidebar.watcher import Watcher

POLL_SECONDS = 1.0
"""How often to look at what sends no event: stores, other processes and `skills.yaml`."""
CHECK_SECONDS = 0.1
"""How long to check skills before looking for changes again."""
MAX_PATCHED_ROWS = 100


class Publisher:
    """Sends the parts of the state that change, from a thread, so also while a cell runs."""

    def __init__(self, send: Callable[[FromKernel], None]) -> None:
        self._send = send
        self._lock = threading.Lock()
        self._changed = threading.Event()
        self._closed = threading.Event()
        self._server_root = ""
        self._sent: dict[str, bytes] = {}
        self._rows: list[SkillRow] = []
        self._revision: object = None
        self._looks = itertools.count()
        self._watcher = Watcher({}, self._changed.set)
        self.view = WorkspaceView(current_workspace(), self._changed.set)
        self._unsubscribe = self.view.workspace.subscribe(self._changed.set)
        self._thread = threading.Thread(target=self._follow, name="skills-sidebar", daemon=True)
        atexit.register(self.close)

    def greet(self, server_root: str) -> None:
        """Send everything to a page that has just come.

        The first look is on the caller's thread, so that its imports do not race a cell's.
        """
        self._server_root = server_root
        self.view.findings.doubt()
        self.publish(whole=True)
        if self._thread.ident is None:
            self._thread.start()

    def publish(self, *, whole: bool = False) -> None:
        with self._lock:
            self._changed.clear()
            if (workspace := current_workspace()) is not self.view.workspace:
                self._unsubscribe()
                self.view = WorkspaceView(workspace, self._changed.set)
                self._unsubscribe = workspace.subscribe(self._changed.set)
                whole = True
            self._revision = workspace, self.view.revision()
            self.view.places = Places(workspace.root, self._server_root)
            if not whole:
                self._publish_rows()  # ahead of the rest, which takes longer with many skills
            state = self.view.state(self._watch_problems())
            state.revision = next(self._looks)
            parts = self._push(vars(state), whole=whole)
            if "requests" in parts:
                workspace.notify(elsewhere=True)
            if (folders := self.view.folders()) != self._watcher.folders:
                self._watcher.close()
                self._watcher = Watcher(folders, self._changed.set)

    def close(self) -> None:
        self._closed.set()
        self._changed.set()
        self._unsubscribe()
        with self._lock:
            self._watcher.close()

    def _publish_rows(self) -> None:
        if (rows := self.view.rows()) is not None:
            self._push({"skills": rows, "unchecked": self.view.findings.unchecked})

    def _push(self, state: Mapping[str, Any], *, whole: bool = False) -> dict[str, Any]:
        """Send those of some parts that the pages lack, and return them."""
        parts = {}
        for name, part in state.items():
            if name != "skills" and ((data := encode(part)) != self._sent.get(name) or whole):
                self._sent[name], parts[name] = data, json.loads(data)
        patch = None if whole else _changed_rows(self._rows, state["skills"])
        self._rows = state["skills"]
        if patch is None:
            parts["skills"] = json.loads(encode(self._rows))
        if whole:
            self._send(WholeMessage(kind="whole", protocol=PROTOCOL, parts=parts))
        elif parts or patch:
            rows = json.loads(encode(patch or []))
            self._send(UpdateMessage(kind="update", parts=parts, rows=rows))
        return parts

    def _follow(self) -> None:
        while True:
            changed = self._changed.wait(0 if self.view.findings.is_due else POLL_SECONDS)
            if self._closed.is_set():
                return
            start = time.thread_time()
            if changed or self._revision != (current_workspace(), self.view.revision()):
                self.publish()
            elif self.view.findings.is_due:
                self.view.findings.work(CHECK_SECONDS)
                with self._lock:
                    self._publish_rows()
            # A cell that writes in a loop keeps most of the processor for itself.
            self._closed.wait(2 * (time.thread_time() - start))

    def _watch_problems(self) -> list[Problem]:
        if not self._watcher.failure:
            return []
        message = f"Press Refresh after an edit: no watch is possible. {self._watcher.failure}"
        return [Problem(self.view.workspace.root.name, None, "unwatched", "warning", message)]


def _changed_rows(old: list[SkillRow], new: list[SkillRow]) -> list[SkillRow] | None:
    """The rows that differ. None if the list is better sent whole, as when a skill has come."""
    if len(old) != len(new) or any(a.path != b.path for a, b in zip(old, new, strict=True)):
        return None
    changed = [b for a, b in zip(old, new, strict=True) if a is not b and a != b]
    return changed if len(changed) <= MAX_PATCHED_ROWS else None
