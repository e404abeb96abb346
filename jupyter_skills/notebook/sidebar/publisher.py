"""Keeps the pages' copy of the state fresh."""

import atexit
import itertools
import json
import threading
import time
from collections.abc import Callable

from jupyter_skills.current import current_workspace
from jupyter_skills.errors import Problem
from jupyter_skills.notebook.sidebar.places import Places
from jupyter_skills.notebook.sidebar.protocol import (
    PROTOCOL,
    FromKernel,
    UpdateMessage,
    WholeMessage,
    encode,
)
from jupyter_skills.notebook.sidebar.view import WorkspaceView
from jupyter_skills.notebook.sidebar.watcher import Watcher

POLL_SECONDS = 1.0
"""How often to look at what sends no event: stores, other processes and `skills.yaml`."""


class Publisher:
    """Sends the parts of the state that change, from a thread, so also while a cell runs."""

    def __init__(self, send: Callable[[FromKernel], None]) -> None:
        self._send = send
        self._lock = threading.Lock()
        self._changed = threading.Event()
        self._closed = threading.Event()
        self._server_root = ""
        self._sent: dict[str, bytes] = {}
        self._revision: object = None
        self._looks = itertools.count()
        self._watcher = Watcher({}, self._changed.set)
        self.view = WorkspaceView(current_workspace())
        self._unsubscribe = self.view.workspace.subscribe(self._changed.set)
        self._thread = threading.Thread(target=self._follow, name="skills-sidebar", daemon=True)
        atexit.register(self.close)

    def greet(self, server_root: str) -> None:
        """Send everything to a page that has just come.

        The first look is on the caller's thread, so that its imports do not race a cell's.
        """
        self._server_root = server_root
        self.publish(whole=True)
        if self._thread.ident is None:
            self._thread.start()

    def publish(self, *, whole: bool = False) -> None:
        with self._lock:
            self._changed.clear()
            if (workspace := current_workspace()) is not self.view.workspace:
                self._unsubscribe()
                self.view = WorkspaceView(workspace)
                self._unsubscribe = workspace.subscribe(self._changed.set)
            self._revision = workspace, self.view.revision()
            self.view.places = Places(workspace.root, self._server_root)
            state = self.view.state(self._watch_problems())
            state.revision = next(self._looks)
            encoded = {name: encode(part) for name, part in vars(state).items()}
            parts = {
                name: json.loads(part)
                for name, part in encoded.items()
                if whole or part != self._sent.get(name)
            }
            if whole:
                self._send(WholeMessage(kind="whole", protocol=PROTOCOL, parts=parts))
            else:
                self._send(UpdateMessage(kind="update", parts=parts))
            self._sent = encoded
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

    def _follow(self) -> None:
        while True:
            changed = self._changed.wait(POLL_SECONDS)
            if self._closed.is_set():
                return
            if changed or self._revision != (current_workspace(), self.view.revision()):
                start = time.thread_time()
                self.publish()
                # A cell that writes in a loop keeps most of the processor for itself.
                self._closed.wait(2 * (time.thread_time() - start))

    def _watch_problems(self) -> list[Problem]:
        if not self._watcher.failure:
            return []
        message = f"Press Refresh after an edit: no watch is possible. {self._watcher.failure}"
        return [Problem(self.view.workspace.root.name, None, "unwatched", "warning", message)]
