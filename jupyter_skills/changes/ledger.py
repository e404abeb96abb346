"""What is remembered about a source: its history, its requests, its marks and its forks."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from typing import NamedTuple

from jupyter_skills.changes.change import Actor, Change, Status
from jupyter_skills.skill.files import File
from jupyter_skills.sources.databases.database import Row
from jupyter_skills.sources.paths import join, relative
from jupyter_skills.sources.source import Edit, Source

MAX_CHANGES = 1_000
MAX_HISTORY_BYTES = 200 * 2**20

_COLUMNS = "id, name, action, status, actor, actor_kind, at, rule, settled_by, message"
_SINCE_FORMAT_2 = "act, actor_user"


class Fork(NamedTuple):
    """The virtual path that a skill was copied from, and the version that it had there."""

    origin: str
    version: str


class Ledger:
    """The records of one source. Writing needs the source's transaction."""

    def __init__(self, source: Source) -> None:
        self.database = source.database
        self.scope = source.ledger_scope
        self._source = source.name
        self._top = source.path

    def add(self, change: Change, edits: Sequence[Edit]) -> None:
        """Record a change, and forget the oldest ones that are past the bounds."""
        size = sum(len(file.data) for edit in edits for file in (edit.before, edit.after) if file)
        self.database.execute(
            f"INSERT INTO jupyter_skills_changes (scope, serial, size, {_COLUMNS},"
            f" {_SINCE_FORMAT_2}) VALUES ({', '.join('?' * 15)})",
            *(self.scope, self._next_serial(), size, change.id, relative(change.path, self._top)),
            *(change.action, change.status, change.actor.name, change.actor.kind),
            *(change.at.isoformat(), change.rule, change.settled_by, change.message),
            *(change.act, change.actor.user),
        )
        for edit in edits:
            (old_kind, old), (new_kind, new) = _columns(edit.before), _columns(edit.after)
            self.database.execute(
                "INSERT INTO jupyter_skills_edits VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                *(self.scope, change.id, edit.name, int(edit.was_marked)),
                *(old_kind, new_kind, old, new),
            )
        self._prune()

    def settle(self, change: Change, status: Status, by: str, message: str | None) -> Change:
        """End a request. It becomes the newest entry of the history."""
        now = datetime.now(UTC)
        self.database.execute(
            "UPDATE jupyter_skills_changes SET status = ?, settled_by = ?, message = ?, at = ?,"
            " serial = ? WHERE scope = ? AND id = ?",
            *(status, by, message, now.isoformat(), self._next_serial(), self.scope, change.id),
        )
        return replace(change, status=status, settled_by=by, message=message, at=now)

    def note_marked(self, id: str, names: Sequence[str]) -> None:
        """Record that these edits of a request replace marked content."""
        sql = (
            "UPDATE jupyter_skills_edits SET was_marked = 1 WHERE scope = ? AND id = ? AND name = ?"
        )
        for name in names:
            self.database.execute(sql, self.scope, id, name)

    def get(self, id: str) -> Change | None:
        return next(iter(self._changes("AND id = ?", id)), None)

    def pending(self) -> list[Change]:
        """The open requests, oldest first."""
        return self._changes("AND status = 'pending' ORDER BY serial")

    def history(self, limit: int | None = None) -> list[Change]:
        """The settled changes, newest first."""
        order = "AND status <> 'pending' ORDER BY serial DESC LIMIT ?"
        return self._changes(order, 2 * MAX_CHANGES if limit is None else limit)

    def edits(self, id: str) -> list[Edit]:
        rows = self.database.execute(
            "SELECT name, old_kind, old_data, new_kind, new_data, was_marked"
            " FROM jupyter_skills_edits WHERE scope = ? AND id = ? ORDER BY name",
            *(self.scope, id),
        )
        return [Edit(r[0], _file(r[1], r[2]), _file(r[3], r[4]), bool(r[5])) for r in rows]

    def edited_names(self) -> list[tuple[str, str]]:
        """The id of each change beside the name of each of its files."""
        sql = "SELECT id, name FROM jupyter_skills_edits WHERE scope = ?"
        return [(id, name) for id, name in self.database.execute(sql, self.scope)]

    def fork(self, name: str) -> Fork | None:
        sql = "SELECT origin, version FROM jupyter_skills_forks WHERE scope = ? AND name = ?"
        return next((Fork(*row) for row in self.database.execute(sql, self.scope, name)), None)

    def set_fork(self, name: str, fork: Fork) -> None:
        self.database.execute(
            "INSERT INTO jupyter_skills_forks VALUES (?, ?, ?, ?) ON CONFLICT (scope, name)"
            " DO UPDATE SET origin = excluded.origin, version = excluded.version",
            *(self.scope, name, *fork),
        )

    def _changes(self, condition: str, *parameters: object) -> list[Change]:
        newer = _SINCE_FORMAT_2 if self.database.version() >= 2 else "NULL, NULL"
        sql = f"SELECT {_COLUMNS}, {newer} FROM jupyter_skills_changes WHERE scope = ? {condition}"
        rows = self.database.execute(sql, self.scope, *parameters)
        return [self._change(row) for row in rows]

    def _change(self, row: Row) -> Change:
        id, name, action, status, actor, kind, at, rule, settled_by, message, act, user = row
        return Change(
            id=id,
            source=self._source,
            path=join(self._top, name),
            action=action,
            status=status,
            actor=Actor(actor, kind, user),
            at=datetime.fromisoformat(at),
            rule=rule,
            settled_by=settled_by,
            message=message,
            act=act,
            top=self._top,
            edits=partial(self.edits, id),
        )

    def _next_serial(self) -> int:
        sql = "SELECT coalesce(max(serial), 0) + 1 FROM jupyter_skills_changes WHERE scope = ?"
        return int(self.database.execute(sql, self.scope)[0][0])

    def _prune(self) -> None:
        old = self.database.execute(
            "SELECT id FROM (SELECT id, row_number() OVER newest AS place,"
            " sum(size) OVER newest AS total FROM jupyter_skills_changes"
            " WHERE scope = ? AND status <> 'pending' WINDOW newest AS (ORDER BY serial DESC)"
            ") AS ranked WHERE place > ? OR (place > 1 AND total > ?)",
            *(self.scope, MAX_CHANGES, MAX_HISTORY_BYTES),
        )
        for (id,) in old:
            for table in ("jupyter_skills_edits", "jupyter_skills_changes"):
                sql = f"DELETE FROM {table} WHERE scope = ? AND id = ?"
                self.database.execute(sql, self.scope, id)


class Marks:
    """The files that an agent changed unapproved, each with the content that a person last saw."""

    def __init__(self, source: Source) -> None:
        self._execute = source.database.execute
        self._scope = source.marks_scope

    def keys(self) -> list[str]:
        sql = "SELECT key FROM jupyter_skills_marks WHERE scope = ?"
        return [key for (key,) in self._execute(sql, self._scope)]

    def seen(self, key: str) -> File | None:
        sql = "SELECT seen_kind, seen_data FROM jupyter_skills_marks WHERE scope = ? AND key = ?"
        return next((_file(*row) for row in self._execute(sql, self._scope, key)), None)

    def add(self, key: str, seen: File | None) -> None:
        """Mark a file. One that is marked already keeps what was seen before that."""
        sql = "INSERT INTO jupyter_skills_marks (scope, key, seen_kind, seen_data)"
        sql += " VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING"
        self._execute(sql, self._scope, key, *_columns(seen))

    def remove(self, key: str) -> None:
        sql = "DELETE FROM jupyter_skills_marks WHERE scope = ? AND key = ?"
        self._execute(sql, self._scope, key)


def _columns(file: File | None) -> tuple[str | None, bytes | None]:
    if file is None:
        return None, None
    return "link" if file.link else "executable" if file.executable else "file", file.data


def _file(kind: str | None, data: bytes) -> File | None:
    return None if kind is None else File(bytes(data), kind == "executable", kind == "link")
