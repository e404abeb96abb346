"""The database that tells seen code from unseen code.

It goes by content and lies in Jupyter's data folder, so it holds wherever a file is moved or
copied, and whatever becomes of a workspace's own state. It keeps digests, and no content.
"""

import hashlib
import heapq
import logging
import os
import posixpath
import re
import sqlite3
import time
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from jupyter_skills.changes.code import is_code, is_inert
from jupyter_skills.changes.record.path import record_path
from jupyter_skills.errors import SkillError, UnavailableError, UntrustedError
from jupyter_skills.skill.files import MANIFEST, MAX_FILE_BYTES, File
from jupyter_skills.sources import disk
from jupyter_skills.sources.databases.database import Row
from jupyter_skills.sources.paths import join
from jupyter_skills.sources.source import Bringer, Source

LIKENESS = 0.75
"""The share of its lines that a file must keep to count as an edit of unseen code."""

_FORMAT = 1
_SECOND = 10**9
_LATEST = 2**63 - 1
_SAMPLED_LINES = 48
_CLUES = 8
_LOOKED_UP_CLUES = 400
_COMPARED_BYTES = 2**20
_COMMON_LINE = re.compile(rb"(import|from|if__name__|defmain|#!).*|.{0,11}")
"""A line, without its spaces, that unrelated files share."""
_SCHEMA = """
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS unseen (
    digest TEXT PRIMARY KEY, name TEXT, brought_by TEXT, lines TEXT, new_lines TEXT, since INTEGER);
CREATE INDEX IF NOT EXISTS unseen_name ON unseen (name);
CREATE TABLE IF NOT EXISTS clues (line TEXT, digest TEXT, PRIMARY KEY (line, digest));
CREATE TABLE IF NOT EXISTS seen (digest TEXT PRIMARY KEY);
CREATE TABLE IF NOT EXISTS places (place TEXT PRIMARY KEY, unseen TEXT, brought_by TEXT);
COMMIT;
"""

_log = logging.getLogger(__name__)


@contextmanager
def open_record(*, writing: bool = False) -> Iterator["TrustRecord"]:
    """Open the record for a moment. Writes are kept whole or not at all; reading makes nothing."""
    path = Path(record_path())
    if not writing and not os.path.exists(path):
        yield TrustRecord(None)
        return
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        connection = sqlite3.connect(path, timeout=60, isolation_level=None)
    except (OSError, sqlite3.Error) as error:
        raise _unusable(error, path) from None
    try:
        with closing(connection), connection:
            [(version,)] = connection.execute("PRAGMA user_version")
            if version > _FORMAT:
                message = "A later release wrote this. Upgrade jupyter-skills."
                raise UnavailableError(message, path=str(path))
            if writing:
                connection.executescript(f"{_SCHEMA} BEGIN IMMEDIATE")
                if not version:
                    connection.execute(f"PRAGMA user_version = {_FORMAT}")
            yield TrustRecord(connection if writing or version else None)
    except sqlite3.Error as error:
        raise _unusable(error, path) from None


def require_seen(path: str) -> None:
    """Raise if the file on disk holds unseen code that was put there, or that is in a skill."""
    place = _real(path)
    try:
        with open_record() as record:
            is_suspect = record.was_brought(place) or any(
                os.path.exists(folder / MANIFEST) for folder in Path(path).parents
            )
            file = disk.read(path, MAX_FILE_BYTES, path) if is_suspect else None
            is_unseen = file and record.bringer(place, file)
    except (SkillError, OSError) as error:  # a person's other imports must go on working
        _log.warning("%s was not checked for unseen code: %s", path, error)
        return
    if is_unseen:
        message = "Nobody has reviewed this code, which came from an agent or an install. It runs"
        message += " only in the sandbox. Review it with `%skills trust PATH`."
        raise UntrustedError(message, path=path)


def _unusable(error: Exception, path: Path) -> UnavailableError:
    message = f"The record of unseen code cannot be used: {error}. If it is damaged, move it away."
    message += " If its folder cannot be written, set JUPYTER_DATA_DIR to one that can."
    return UnavailableError(message, path=str(path))


class TrustRecord:
    """Tells unseen code by its digest or, after a small edit, by most of its lines.

    Such a file must also have kept its name or one of its clues, which are its unusual lines.
    Other files, such as a licence, are the same in many skills, so they are known only in their
    place. A place whose code has run as a person's own is not judged by likeness. A file that
    has not changed since before the unseen code came is no copy of it, but its original.
    """

    def __init__(self, connection: sqlite3.Connection | None) -> None:
        self._connection = connection

    def bringer(self, place: str, file: File) -> Bringer | None:
        """Who brought this file's content, if no person here has seen it."""
        if self._connection is None:
            return None
        sql = "SELECT brought_by FROM places WHERE place = ? AND unseen = ?"
        bringers = [by for (by,) in self._rows(sql, place, _digest(file))]
        bringers = bringers or list(self.matches(place, file).values())
        return "agent" if "agent" in bringers else "install" if bringers else None

    def was_brought(self, place: str) -> bool:
        """Whether unseen content was put in this place, and has not been trusted since."""
        sql = "SELECT 1 FROM places WHERE place = ? AND unseen IS NOT NULL"
        return bool(self._rows(sql, place))

    def matches(self, place: str, file: File, *, any_age: bool = False) -> dict[str, str]:
        """The unseen code that a file is, or is an edit of: its bringer by its digest.

        Code that came after the file's last change counts only with `any_age`.
        """
        if not is_code(place, file):
            return {}
        digest = _digest(file)
        if self._rows("SELECT 1 FROM seen WHERE digest = ?", digest):
            return {}
        changed = _LATEST if any_age else _changed_by(place)
        sql = "SELECT digest, brought_by FROM unseen WHERE digest = ? AND since <= ?"
        if rows := self._rows(sql, digest, changed):
            return dict(rows)
        sql = "SELECT 1 FROM places WHERE place = ? AND unseen IS NULL"
        return {} if self._rows(sql, place) else self._alike(place, file, changed)

    def brought_below(self, folder: str) -> list[str]:
        """The names, from the place of a folder, of the files that `was_brought` is true of."""
        top = folder.rstrip("/") + "/"
        sql = "SELECT place FROM places WHERE place > ? AND place < ? AND unseen IS NOT NULL"
        return [place[len(top) :] for (place,) in self._rows(sql, top, top[:-1] + "0")]

    def add(
        self, place: str, file: File, by: Bringer, seen: File | None, *, is_fresh: bool
    ) -> str | None:
        """Record unseen content, an edit of `seen`. Returns its digest if it is new code.

        Unless it `is_fresh` from its bringer, copies of it may have been made at any time.
        """
        digest = _digest(file)
        self._rows("DELETE FROM places WHERE place = ?", place)
        if is_inert(place, file):
            return None
        if os.path.isabs(place):  # a store's own marks last as long as its files
            self._rows("INSERT INTO places VALUES (?, ?, ?)", place, digest, by)
        if not is_code(place, file):
            return None
        since = 0
        if is_fresh:
            since = _changed_at(place) or time.time_ns() - _SECOND
            self._rows("UPDATE unseen SET since = min(since, ?) WHERE digest = ?", since, digest)
        known = "SELECT 1 FROM seen WHERE digest = ? UNION SELECT 1 FROM unseen WHERE digest = ?"
        if self._rows(known, digest, digest):
            return None
        lines, old = _lines(file), _lines(seen) if seen else set()
        samples = _sample(lines), _sample(lines - old)
        for line in heapq.nsmallest(_CLUES, _lines(file, clues=True) - old):
            self._rows("INSERT OR IGNORE INTO clues VALUES (?, ?)", line, digest)
        sql = "INSERT INTO unseen VALUES (?, ?, ?, ?, ?, ?)"
        self._rows(sql, digest, posixpath.basename(place), by, *samples, since)
        return digest

    def is_own(self, place: str, file: File) -> bool:
        """Whether `own` has been told of this file as it is."""
        sql = "SELECT 1 FROM seen, places WHERE digest = ? AND place = ? AND unseen IS NULL"
        return bool(self._rows(sql, _digest(file), place))

    def is_new(self, place: str, file: File) -> bool:
        """Whether no person has run this content, or any code in this place, as their own."""
        sql = "SELECT 1 FROM seen WHERE digest = ? UNION SELECT 1 FROM places WHERE place = ?"
        return not self._rows(f"{sql} AND unseen IS NULL", _digest(file), place)

    def own(self, place: str, file: File) -> None:
        """Record that code is a person's own, so that no later copy of it makes it unseen."""
        self._rows("INSERT OR IGNORE INTO seen VALUES (?)", _digest(file))
        self._rows("INSERT OR REPLACE INTO places VALUES (?, NULL, NULL)", place)

    def trust(self, place: str, file: File) -> None:
        """Record that a person has seen a file. Its earlier versions stay unseen, as they were."""
        self._rows("DELETE FROM places WHERE place = ?", place)
        if is_code(place, file):
            self.own(place, file)
            for digest in self._alike(place, file):
                self._rows("UPDATE unseen SET name = NULL WHERE digest = ?", digest)

    def _alike(self, place: str, file: File, changed: int = _LATEST) -> dict[str, str]:
        select = "SELECT digest, brought_by, lines, new_lines FROM unseen WHERE since <= ? AND name"
        rows = self._rows(f"{select} = ?", changed, posixpath.basename(place))
        if clues := _lines(file, clues=True):
            some = heapq.nsmallest(_LOOKED_UP_CLUES, clues)
            digests = f"SELECT digest FROM clues WHERE line IN ({', '.join('?' * len(some))})"
            rows += self._rows(f"{select} IS NOT NULL AND digest IN ({digests})", changed, *some)
        lines = _lines(file) if rows else set()
        return {
            digest: by
            for digest, by, *samples in rows
            if all(_holds(lines, sample.split()) for sample in samples)
        }

    def _rows(self, sql: str, *parameters: str | int) -> list[Row]:
        return self._connection.execute(sql, parameters).fetchall() if self._connection else []


def place_of(source: Source, name: str) -> str:
    """What names a file on this machine, whichever workspace and link lead to it."""
    if source.folder:
        return _real(str(source.folder / name))
    return join(f"store:{source.location}:{source.ledger_scope}", name)


def _changed_at(place: str) -> int | None:
    """When a file on disk last changed. No copy, archive or clone can set that time back."""
    try:
        return os.stat(place).st_ctime_ns if os.path.isabs(place) else None
    except OSError:
        return None


def _changed_by(place: str) -> int:
    """The latest time at which a file may have changed. Some disks count only whole seconds."""
    changed = _changed_at(place)
    return _LATEST if changed is None else changed + 2 * _SECOND * (changed % _SECOND == 0)


def _real(path: str) -> str:
    real = os.path.realpath(path).replace(os.sep, "/")
    return real.encode(errors="backslashreplace").decode()  # SQLite takes no lone surrogate


def _digest(file: File) -> str:
    """Names content, whatever git or an editor has made of its line ends."""
    text = file.data.removeprefix(BOM_UTF8).replace(b"\r\n", b"\n").rstrip()
    return hashlib.sha256(text).hexdigest()


def _lines(file: File, *, clues: bool = False) -> set[str]:
    """A short digest of each line or clue, without the spaces and quotes that formatters change."""
    text = re.sub(rb"""[ \t'"]""", b"", file.data[:_COMPARED_BYTES].removeprefix(BOM_UTF8))
    lines = {line for line in text.splitlines() if not (clues and _COMMON_LINE.fullmatch(line))}
    return {hashlib.sha256(line).hexdigest()[:10] for line in lines if line}


def _sample(lines: Iterable[str]) -> str:
    return " ".join(heapq.nsmallest(_SAMPLED_LINES, lines))


def _holds(lines: set[str], sample: list[str]) -> bool:
    return bool(sample) and len(lines.intersection(sample)) >= LIKENESS * len(sample)
