"""What is remembered about a source: its history, its requests and its forks."""

import json
import posixpath
import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from typing import NamedTuple

from jupyter_skills.changes.change import Actor, Change, Status
from jupyter_skills.errors import UnavailableError
from jupyter_skills.skill.files import File, is_manifest
from jupyter_skills.sources.databases.blobs import as_parameter
from jupyter_skills.sources.databases.database import Row
from jupyter_skills.sources.paths import join, parents, relative
from jupyter_skills.sources.source import Bringer, Edit, Source

MAX_CHANGES = 1_000
MAX_HISTORY_BYTES = 200 * 2**20

_COLUMNS = "id, name, action, status, actor, actor_kind, at, rule, settled_by, message"
_SINCE_FORMAT_2 = "act, actor_user, undoes, origin"
_WAS_MARKED: list[Bringer | None] = [None, "agent", "install"]


class Fork(NamedTuple):
    """The virtual path that a skill was copied from, and the version that it had there."""

    origin: str
    version: str


class Touch(NamedTuple):
    """That the change `id` is about the file `name`."""

    id: str
    name: str
    removes: bool


class Ledger:
    """The records of one source. Writing needs the source's transaction."""

    def __init__(self, source: Source) -> None:
        self.database = source.database
        self.scope = source.ledger_scope
        self._source = source.name
        self._top = source.path

    def add(self, change: Change, edits: Sequence[Edit]) -> None:
        """Record a change, in place of its request. Forget the oldest ones past the bounds."""
        if change.settled_by:
            self._forget(change.id)
        size = sum(len(file.data) for edit in edits for file in (edit.before, edit.after) if file)
        self.database.execute(
            f"INSERT INTO jupyter_skills_changes (scope, serial, size, {_COLUMNS},"
            f" {_SINCE_FORMAT_2}) VALUES ({', '.join('?' * 17)})",
            *(self.scope, self._next_serial(), size, change.id, relative(change.path, self._top)),
            *(change.action, change.status, change.actor.name, change.actor.kind),
            *(change.at.isoformat(), change.rule, change.settled_by, change.message),
            *(change.act, change.actor.user),
            *(json.dumps(value) if value else None for value in (change.undoes, change.origin)),
        )
        for edit in edits:
            (old_kind, old), (new_kind, new) = to_columns(edit.before), to_columns(edit.after)
            self.database.execute(
                "INSERT INTO jupyter_skills_edits VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                *(self.scope, change.id, edit.name, _WAS_MARKED.index(edit.was_unseen)),
                *(old_kind, new_kind),
                as_parameter("jupyter_skills_edits", "old_data", old),
                as_parameter("jupyter_skills_edits", "new_data", new),
            )
        self._prune()

    def settle(self, change: Change, status: Status, by: str, message: str | None) -> Change:
        """End a request that is not applied. It becomes the newest entry of the history."""
        now = datetime.now(UTC)
        self.database.execute(
            "UPDATE jupyter_skills_changes SET status = ?, settled_by = ?, message = ?, at = ?,"
            " serial = ? WHERE scope = ? AND id = ?",
            *(status, by, message, now.isoformat(), self._next_serial(), self.scope, change.id),
        )
        return replace(change, status=status, settled_by=by, message=message, at=now)

    def get(self, id: str) -> Change | None:
        return next(iter(self._changes("AND id = ?", id)), None)

    def pending(self) -> list[Change]:
        """The open requests, oldest first."""
        return self._changes("AND status = 'pending' ORDER BY serial")

    def history(self, limit: int | None = None) -> list[Change]:
        """The settled changes, newest first."""
        order = "AND status <> 'pending' ORDER BY serial DESC LIMIT ?"
        return self._changes(order, 2**31 if limit is None else limit)

    def edits(self, id: str, name: str | None = None) -> list[Edit]:
        """The files of a change, or only the one called `name`."""
        rows = self.database.execute(
            "SELECT name, old_kind, old_data, new_kind, new_data, was_marked"
            " FROM jupyter_skills_edits WHERE scope = ? AND id = ?"
            + (" ORDER BY name" if name is None else " AND name = ?"),
            *(self.scope, id, *([] if name is None else [name])),
        )
        try:
            return [
                Edit(str(r[0]), to_file(r[1], r[2]), to_file(r[3], r[4]), _WAS_MARKED[r[5]])
                for r in rows
            ]
        except (TypeError, IndexError):
            raise damaged(self.database.location) from None

    def last_brought(self, name: str) -> Edit | None:
        """A file's newest edit apart from people's own writes, if it can bring unseen content."""
        rows = self.database.execute(
            "SELECT id, actor_kind, action FROM jupyter_skills_edits AS edit"
            " JOIN jupyter_skills_changes USING (scope, id)"
            " WHERE scope = ? AND edit.name = ? AND status = 'applied' AND action <> 'trust'"
            " AND (actor_kind = 'agent' OR action <> 'write') ORDER BY serial DESC LIMIT 1",
            *(self.scope, name),
        )
        for id, kind, action in rows:
            if kind == "agent" or action in ("install", "update", "restore"):
                return next(iter(self.edits(id, name)), None)
        return None

    def touches(self) -> list[Touch]:
        """Every file of every change, without its content."""
        sql = "SELECT id, name, new_kind IS NULL FROM jupyter_skills_edits WHERE scope = ?"
        rows = self.database.execute(sql, self.scope)
        return [Touch(id, str(name), bool(removes)) for id, name, removes in rows]

    def fork(self, name: str) -> Fork | None:
        sql = "SELECT origin, version FROM jupyter_skills_forks WHERE scope = ? AND name = ?"
        rows = self.database.execute(sql, self.scope, name)
        return next((Fork(*map(str, row)) for row in rows), None)

    def set_fork(self, name: str, fork: Fork) -> None:
        self.database.execute(
            "INSERT INTO jupyter_skills_forks VALUES (?, ?, ?, ?) ON CONFLICT (scope, name)"
            " DO UPDATE SET origin = excluded.origin, version = excluded.version",
            *(self.scope, name, *fork),
        )

    def _changes(self, condition: str, *parameters: object) -> list[Change]:
        newer = _SINCE_FORMAT_2 if self.database.version() >= 2 else "NULL, NULL, NULL, NULL"
        sql = f"SELECT {_COLUMNS}, {newer} FROM jupyter_skills_changes WHERE scope = ? {condition}"
        rows = self.database.execute(sql, self.scope, *parameters)
        try:
            return [self._change(row) for row in rows]
        except (TypeError, ValueError, OverflowError, RecursionError):
            raise damaged(self.database.location) from None

    def _change(self, row: Row) -> Change:
        if not all(value is None or isinstance(value, str) for value in row):
            raise TypeError
        id, name, action, status, actor, kind, at, rule, settled_by, message, *newer = row
        act, user, undoes, origin = newer
        return Change(
            id=id,
            source=self._source,
            path=join(self._top, name),
            action=action,
            status=status,
            actor=Actor(actor, kind, user),
            at=datetime.fromisoformat(at).astimezone(UTC),
            rule=rule,
            settled_by=settled_by,
            message=message,
            act=act,
            undoes=dict(json.loads(undoes or "{}")),
            origin=dict(json.loads(origin)) if origin else None,
            top=self._top,
            edits=partial(self.edits, id),
        )

    def _next_serial(self) -> int:
        sql = "SELECT coalesce(max(serial), 0) + 1 FROM jupyter_skills_changes WHERE scope = ?"
        return int(self.database.execute(sql, self.scope)[0][0])

    def _prune(self) -> None:
        """Forget what is past the bounds, but no deleted skill and no part of an act that stays."""
        rows = self.database.execute(
            "SELECT id FROM (SELECT id, row_number() OVER newest AS place,"
            " sum(size) OVER newest AS total FROM jupyter_skills_changes"
            " WHERE scope = ? AND status <> 'pending' WINDOW newest AS (ORDER BY serial DESC)"
            ") AS ranked WHERE place > ? OR (place > 1 AND total > ?)",
            *(self.scope, MAX_CHANGES, MAX_HISTORY_BYTES),
        )
        if not rows:
            return
        old = {id for (id,) in rows} - self._holding_deleted_skills()
        sql = "SELECT id, act FROM jupyter_skills_changes WHERE scope = ? AND act IS NOT NULL"
        acts: dict[str, str] = dict(self.database.execute(sql, self.scope)) if old else {}
        staying = {act for id, act in acts.items() if id not in old}
        for id in old:
            if acts.get(id) not in staying:
                self._forget(id)

    def _holding_deleted_skills(self) -> set[str]:
        """The changes that removed a file of a deleted skill, which no restore has put back."""
        removals = self.database.execute(
            "SELECT id, edit.name FROM jupyter_skills_edits AS edit JOIN jupyter_skills_changes"
            " USING (scope, id) WHERE scope = ? AND new_kind IS NULL AND status = 'applied'",
            self.scope,
        )
        splits = (posixpath.split(name) for _, name in removals)
        skills = {folder for folder, base in splits if is_manifest(base)}
        restores = self._changes("AND undoes IS NOT NULL") if skills else []
        back = {(id, name) for change in restores for name, id in change.undoes.items()}
        return {
            id
            for id, name in removals
            if (id, name) not in back and not skills.isdisjoint(parents(name))
        }

    def _forget(self, id: str) -> None:
        for table in ("jupyter_skills_edits", "jupyter_skills_changes"):
            self.database.execute(f"DELETE FROM {table} WHERE scope = ? AND id = ?", self.scope, id)


def damaged(location: str) -> UnavailableError:
    message = "The history in this database is damaged. Move it away, or restore a backup."
    return UnavailableError(message, path=location)


def to_columns(file: File | None) -> tuple[str | None, bytes | None]:
    """A file's kind and content, as the ledger's tables hold them."""
    if file is None:
        return None, None
    kind = "link" if file.link else "executable" if file.executable else "file"
    return kind if file.mode is None else f"{kind} {file.mode:03o}", file.data


def to_file(kind: str | None, data: object) -> File | None:
    """The reverse of `to_columns`."""
    if kind is None:
        return None
    if not isinstance(data, bytes):
        raise TypeError
    if not (found := re.fullmatch(r"(\w+)(?: ([0-7]{3}))?", kind)):
        raise TypeError
    mode = int(found[2], 8) if found[2] else None
    return File(data, found[1] == "executable", found[1] == "link", mode)
