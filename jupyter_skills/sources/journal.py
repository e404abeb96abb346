"""Makes a change to several files on disk whole or absent, even if the process is killed.

The old content goes into a journal file before any file is touched. The change is made when its
ledger row commits. Whoever next finds a journal with no such row puts the old content back.

A journal says what to write where, so one that came with a clone must not be obeyed. Ours bear a
seal in their name: a digest of the inode and the change time of a file beside them. No clone,
archive or copy can set those.
"""

import base64
import hashlib
import io
import json
import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from jupyter_skills.errors import SkillError, UnavailableError, logging_suppress
from jupyter_skills.skill.files import File
from jupyter_skills.sources import disk
from jupyter_skills.sources.databases.blobs import pieces_of
from jupyter_skills.sources.databases.sqlite import Sqlite
from jupyter_skills.sources.state import STATE, damaged, state_folder, state_path

MAX_FOREIGN_BYTES = 256 * 2**20

_FOLDER = "journal"
_SEAL = "seal"

logger = logging.getLogger(__name__)


class FileStep(NamedTuple):
    """An edit of the file at a real path."""

    path: str
    before: File | None
    after: File | None
    folders: Sequence[str]
    """The folders that go with the file if it leaves them empty, innermost first."""


class UndoStep(NamedTuple):
    """What a journal says of one step: put `old` back at `path` if the version `new` is there."""

    path: str
    old: File | None
    new: str | None
    folders: Sequence[str]

    def current(self) -> File | None:
        is_link = os.path.islink(self.path)
        return disk.read_link(self.path) if is_link else disk.read(self.path, 2**62, self.path)

    def is_due(self) -> bool:
        """False if the step was never reached, or if a person has edited the file since."""
        now = self.current()
        return now != self.old and (now and now.version) == self.new


class Journal:
    """Shared by the folders of a workspace. Its database's write lock is the lock on them all."""

    def __init__(self, root: Path) -> None:
        self.database = Sqlite(root, "state.sqlite")
        self.root = root
        self._real_root = disk.real_path(root)
        self._folder = os.path.join(root, STATE, _FOLDER)
        self._written: set[str] = set()
        """The journals that this process wrote, which are ours whatever becomes of the seal."""

    @contextmanager
    def transaction(self) -> Iterator[None]:
        if self.database.is_writing():
            yield
            return
        try:
            with self.database.transaction(""):
                self._settle()
                yield
        finally:
            self.recover()

    def apply(self, id: str, steps: Sequence[FileStep]) -> None:
        """Take the steps of the change `id`, within a transaction."""
        steps = sorted(steps, key=lambda step: step.after is not None)  # removals make room
        content = io.BytesIO()
        content.writelines(self._encoded(steps))
        folder = state_folder(self.root, _FOLDER)
        if not os.path.lexists(folder / _SEAL):
            disk.write_whole(folder / _SEAL, b"")
        name = f"{id}.{self._seal()}.json"
        self._written.add(name)
        disk.put(str(folder / name), File(content.getvalue()))
        private = _private_folders(steps)
        for step in steps:
            for parent in reversed(step.folders) if step.after else ():
                if parent in private and not os.path.lexists(parent):
                    os.makedirs(parent, private[parent])
            disk.put(step.path, step.after)
            if step.after is None:
                _prune(step.folders)

    def hide(self) -> None:
        """Take the database and the journals away from users outside their group."""
        for path in (self.database.file, state_folder(self.root, _FOLDER)):
            with logging_suppress(logger, f"{path} keeps its mode", OSError):  # it is another's
                path.chmod(path.stat().st_mode & ~0o007)

    def recover(self) -> None:
        """Wait for a change that is under way, and undo one of ours that was cut off."""
        if self._own() and not self.database.is_writing():
            with self.database.transaction(""):
                self._settle()

    def foreign(self) -> list[str]:
        """The names of the journals that were not written here, and so are left alone."""
        state_path(self.root, _FOLDER, _SEAL)
        names = self._names()
        return sorted(set(names) - set(self._own(names)))

    def locate(self, name: str) -> str:
        """Say where a person finds a journal."""
        return f"{STATE}/{_FOLDER}/{name}"

    def read_foreign(self, name: str) -> list[UndoStep]:
        """The steps of one of `foreign`, which may lead anywhere."""
        return self._unfinished(name, MAX_FOREIGN_BYTES)

    def undo_foreign(self, name: str, steps: Sequence[UndoStep]) -> None:
        """Take those steps, which the caller has vetted, and remove the journal."""
        with self.transaction():
            self._finish(name, [step._replace(folders=_above(step)) for step in steps])

    def _names(self) -> list[str]:
        try:
            return [name for name in os.listdir(self._folder) if name.endswith(".json")]
        except OSError:
            return []

    def _own(self, names: Sequence[str] | None = None) -> list[str]:
        names = self._names() if names is None else names
        if not names:
            return []
        try:
            ending = f".{self._seal()}.json"
        except (OSError, SkillError) as error:
            logger.debug("The journals have no seal: %s", error)
            ending = "/"
        return [name for name in names if name.endswith(ending) or name in self._written]

    def _seal(self) -> str:
        info = os.lstat(state_path(self.root, _FOLDER, _SEAL))
        return hashlib.sha256(f"{info.st_ino} {info.st_ctime_ns}".encode()).hexdigest()[:32]

    def _settle(self) -> None:
        for name in self._own():
            self._finish(name, self._unfinished(name, 2**62))
            self._written.discard(name)

    def _unfinished(self, name: str, limit: int) -> list[UndoStep]:
        """The steps of a journal, last first. There are none if its change was committed."""
        sql = "SELECT 1 FROM jupyter_skills_changes WHERE id = ? AND status = 'applied'"
        if self.database.execute(sql, ascii(name.partition(".")[0])[1:-1]):
            return []
        file = disk.read(str(state_path(self.root, _FOLDER, name)), limit, self.locate(name))
        try:
            return [self._undo(entry) for entry in reversed(json.loads(file.data if file else ""))]
        except (ValueError, LookupError, TypeError, OverflowError, RecursionError):
            raise damaged(self.locate(name), "it is not a journal") from None

    def _finish(self, name: str, steps: Sequence[UndoStep]) -> None:
        try:
            for step in steps:
                disk.discard_draft(step.path)
                if step.is_due():
                    disk.put(step.path, step.old)
                if step.old is None:
                    _prune(step.folders)
            Path(self._folder, name).unlink(missing_ok=True)
        except OSError as error:
            message = f"An interrupted change cannot be rolled back: {error}."
            raise UnavailableError(message, path=self.locate(name)) from None

    def _encoded(self, steps: Sequence[FileStep]) -> Iterator[bytes]:
        """A journal's JSON, in pieces, so that a large file is not copied several times."""
        yield b"["
        for number, (path, old, new, folders) in enumerate(steps):
            yield b',{"old":' if number else b'{"old":'
            if old:
                yield b'["'
                yield from map(base64.b64encode, pieces_of(old.data))
            yield b'",' + json.dumps([old.executable, old.link]).encode()[1:] if old else b"null"
            rest = {
                "path": disk.path_from(self._real_root, path),
                "mode": old and old.mode,
                "new": new and new.version,
                "folders": [disk.path_from(self._real_root, folder) for folder in folders],
            }
            yield b"," + json.dumps(rest).encode()[1:]
        yield b"]"

    def _undo(self, entry: dict[str, Any]) -> UndoStep:
        old = entry["old"]
        mode = None if entry.get("mode") is None else int(entry["mode"])
        return UndoStep(
            disk.real_path(os.path.join(self._real_root, entry["path"]), follow=False),
            File(base64.b64decode(old[0]), bool(old[1]), bool(old[2]), mode) if old else None,
            entry["new"],
            [os.path.join(self._real_root, folder) for folder in entry["folders"]],
        )


def _private_folders(steps: Sequence[FileStep]) -> dict[str, int]:
    """The folders that get only private files, each with the mode that it has if it is new."""
    files: dict[str, list[File]] = {}
    for step in steps:
        for folder in step.folders:
            files.setdefault(folder, []).extend(filter(None, [step.after]))
    modes = {folder: disk.folder_mode(files[folder]) for folder in files}
    return {folder: mode for folder, mode in modes.items() if mode != 0o777}


def _above(step: UndoStep) -> list[str]:
    """Those of a step's folders that its file lies in."""
    return [f for f in step.folders if step.path.startswith(f"{disk.real_path(f)}/")]


def _prune(folders: Sequence[str]) -> None:
    for folder in folders:
        with suppress(OSError):  # it is not empty
            os.rmdir(folder)
