"""Makes a change to several files on disk whole or absent, even if the process is killed.

The old content goes into a journal file before any file is touched. The change is made when its
ledger row commits. Whoever next finds a journal with no such row puts the old content back.
"""

import base64
import json
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from jupyter_skills.skill.files import File
from jupyter_skills.sources import disk
from jupyter_skills.sources.databases.sqlite import Sqlite
from jupyter_skills.sources.state import STATE


class FileStep(NamedTuple):
    """An edit of the file at a real path."""

    path: str
    before: File | None
    after: File | None
    folders: Sequence[str]
    """The folders that go with the file if it leaves them empty, innermost first."""


class Journal:
    """Shared by the folders of a workspace. Its database's write lock is the lock on them all."""

    def __init__(self, root: Path) -> None:
        self.database = Sqlite(root, "state.sqlite")
        self._root = os.path.realpath(root)
        self._folder = os.path.join(root, STATE, "journal")

    @contextmanager
    def transaction(self) -> Iterator[None]:
        try:
            with self.database.transaction(""):
                self._settle()
                yield
        finally:
            self.recover()

    def apply(self, id: str, steps: Sequence[FileStep]) -> None:
        """Take the steps of the change `id`, within a transaction."""
        steps = sorted(steps, key=lambda step: step.after is not None)  # removals make room
        entries = [self._entry(step) for step in steps]
        disk.put(os.path.join(self._folder, f"{id}.json"), File(json.dumps(entries).encode()))
        for step in steps:
            disk.put(step.path, step.after)
            if step.after is None:
                _prune(step.folders)

    def recover(self) -> None:
        """Wait for a change that is under way, and undo one that was cut short."""
        if self._journals() and not self.database.is_writing():
            with self.database.transaction(""):
                self._settle()

    def _journals(self) -> list[str]:
        try:
            return [name for name in os.listdir(self._folder) if name.endswith(".json")]
        except OSError:
            return []

    def _settle(self) -> None:
        for name in self._journals():
            file = Path(self._folder, name)
            sql = "SELECT 1 FROM jupyter_skills_changes WHERE id = ? AND status = 'applied'"
            if not self.database.execute(sql, file.stem):
                for entry in reversed(json.loads(file.read_bytes())):
                    self._undo(entry)
            file.unlink()

    def _entry(self, step: FileStep) -> dict[str, Any]:
        old = step.before
        return {
            "path": os.path.relpath(step.path, self._root),
            "old": old and [base64.b64encode(old.data).decode(), old.executable, old.link],
            "new": step.after and step.after.version,
            "folders": [os.path.relpath(folder, self._root) for folder in step.folders],
        }

    def _undo(self, entry: dict[str, Any]) -> None:
        path = os.path.normpath(os.path.join(self._root, entry["path"]))
        old = entry["old"] and File(base64.b64decode(entry["old"][0]), *entry["old"][1:])
        disk.discard_draft(path)
        now = None
        if os.path.lexists(path):
            now = disk.read_link(path) if os.path.islink(path) else disk.read(path, 2**62, path)
        # A file that is not as the change left it was never reached, or a person has edited it.
        if now != old and (now and now.version) == entry["new"]:
            disk.put(path, old)
        if old is None:
            _prune([os.path.join(self._root, folder) for folder in entry["folders"]])


def _prune(folders: Sequence[str]) -> None:
    for folder in folders:
        with suppress(OSError):
            os.rmdir(folder)
