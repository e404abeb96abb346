"""A second copy of a SQLite database, in the user's data folder, out of reach of `git clean`."""

import hashlib
import logging
import os
import shutil
import sqlite3
import time
import zlib
from collections.abc import Sequence
from contextlib import closing
from functools import cached_property
from pathlib import Path

from jupyter_skills.errors import logging_suppress
from jupyter_skills.sources.databases import blobs
from jupyter_skills.sources.databases.database import WAIT_SECONDS, Row
from jupyter_skills.sources.databases.sqlite_file import copy_database
from jupyter_skills.sources.disk import birth_time

HISTORIES = "histories"
"""The folder for the backups of `state.sqlite`, which go some time after their workspace."""
ORPHAN_SECONDS = 30 * 24 * 3600

Statement = tuple[str, Row]

logger = logging.getLogger(__name__)


class Backup:
    """The backup of the database `original` of the workspace at `root`, kept in `folder`.

    It is kept up by repeating each transaction, so a write costs what it changes and not what the
    original holds. Its `user_version` is the `stamp` that the original had then. If another has
    written since, the stamps differ and the whole database is copied.
    """

    def __init__(self, root: Path, original: Path, folder: str) -> None:
        self._root = root
        self._original = original
        self._folder = folder

    @cached_property
    def file(self) -> Path:
        from jupyter_core.paths import jupyter_data_dir

        real = self._root.resolve()
        name = f"{real.name[:40]}-{hashlib.sha256(os.fsencode(real)).hexdigest()[:16]}.sqlite"
        return Path(jupyter_data_dir(), "jupyter-skills", self._folder, name)

    def is_usable(self) -> bool:
        """Whether there is a backup, and not one of an earlier workspace at the same path."""
        try:
            return self.file.stat().st_mtime >= birth_time(self._root)
        except OSError:
            return False

    def stamp(self) -> int:
        """A number that differs after a commit to the original."""
        info = self._original.stat()
        return zlib.crc32(repr((info.st_ino, info.st_mtime_ns, info.st_size)).encode()) >> 1

    def update(
        self, original: sqlite3.Connection, before: int | None, statements: Sequence[Statement]
    ) -> None:
        """Follow a transaction that began at the stamp `before`. A failure only logs a warning."""
        try:
            if not self._repeat(before, statements):
                self.file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                self._set_aside_if_foreign(original)
                copy_database(original, self.file, self.stamp())
                if self._folder == HISTORIES:
                    self.file.with_suffix(".root").write_bytes(os.fsencode(self._root.resolve()))
                    _delete_orphans(self.file.parent)
            shutil.copymode(self._original, self.file)
        except (OSError, sqlite3.Error) as error:
            logger.warning("The change is saved, but its backup %s is not: %s", self.file, error)

    def restore(self) -> None:
        """Make the missing original again."""
        with closing(sqlite3.connect(self.file, timeout=WAIT_SECONDS)) as backup:
            copy_database(backup, self._original)
        shutil.copymode(self.file, self._original)

    def delete(self) -> None:
        """Delete the backup of a workspace that was only temporary."""
        _delete(self.file)

    def _set_aside_if_foreign(self, original: sqlite3.Connection) -> None:
        """Keep the backup of a database that another has replaced, as a checkout can do."""
        if not self.file.exists():
            return
        newest = "SELECT scope, id FROM jupyter_skills_changes ORDER BY at DESC LIMIT 1"
        try:
            with closing(sqlite3.connect(self.file, timeout=WAIT_SECONDS)) as backup:
                change = backup.execute(newest).fetchone()
        except sqlite3.Error as error:
            logger.info("%s cannot be read: %s", self.file, error)
            return
        known = "SELECT 1 FROM jupyter_skills_changes WHERE scope = ? AND id = ?"
        if change and not original.execute(known, change).fetchall():
            log = logger.warning if self.is_usable() else logger.info
            kept = self.file.rename(self.file.with_suffix(f".{time.time_ns()}.sqlite"))
            log("%s was replaced. Its earlier content is in %s", self._original, kept)

    def _repeat(self, before: int | None, statements: Sequence[Statement]) -> bool:
        if not self.file.exists():
            return False
        try:
            with closing(sqlite3.connect(self.file, timeout=WAIT_SECONDS)) as backup, backup:
                backup.execute("BEGIN IMMEDIATE")
                if backup.execute("PRAGMA user_version").fetchall() != [(before,)]:
                    return False
                for sql, parameters in statements:
                    blobs.execute(backup, sql, parameters)
                backup.execute(f"PRAGMA user_version = {self.stamp()}")
        except sqlite3.Error as error:
            logger.info("Making %s anew: %s", self.file, error)
            return False
        return True


def _delete_orphans(folder: Path) -> None:
    """Delete the backups that have long been unused, and whose workspace is gone."""
    for note in folder.glob("*.root"):
        with logging_suppress(logger, f"The backup beside {note} stays", OSError):
            file = note.with_suffix(".sqlite")
            is_old = file.stat().st_mtime < time.time() - ORPHAN_SECONDS
            if is_old and not os.path.exists(note.read_bytes()):
                _delete(file)


def _delete(file: Path) -> None:
    with logging_suppress(logger, f"{file} is not deleted", OSError):
        file.unlink()
        file.with_suffix(".root").unlink()
