"""The ledger's tables, as the migrations that lead from each format to the next."""

import json
import sqlite3
from datetime import datetime

from jupyter_skills.sources.state import FORMAT

MIGRATIONS = {
    1: [
        "CREATE TABLE IF NOT EXISTS jupyter_skills_format (version INTEGER PRIMARY KEY)",
        """CREATE TABLE IF NOT EXISTS jupyter_skills_changes (
        scope TEXT NOT NULL, id TEXT NOT NULL, serial BIGINT NOT NULL, name TEXT NOT NULL,
        action TEXT NOT NULL, status TEXT NOT NULL, actor TEXT NOT NULL, actor_kind TEXT NOT NULL,
        at TEXT NOT NULL, rule TEXT, settled_by TEXT, message TEXT, origin TEXT,
        size BIGINT NOT NULL, PRIMARY KEY (scope, id))""",
        """CREATE TABLE IF NOT EXISTS jupyter_skills_edits (
        scope TEXT NOT NULL, id TEXT NOT NULL, name TEXT NOT NULL, was_marked INTEGER NOT NULL,
        old_kind TEXT, new_kind TEXT, old_data BYTEA, new_data BYTEA,
        PRIMARY KEY (scope, id, name))""",
        """CREATE TABLE IF NOT EXISTS jupyter_skills_marks (
        scope TEXT NOT NULL, key TEXT NOT NULL, seen_kind TEXT, seen_data BYTEA,
        PRIMARY KEY (scope, key))""",
        """CREATE TABLE IF NOT EXISTS jupyter_skills_forks (
        scope TEXT NOT NULL, name TEXT NOT NULL, origin TEXT NOT NULL, version TEXT NOT NULL,
        PRIMARY KEY (scope, name))""",
    ],
    2: [
        "ALTER TABLE jupyter_skills_changes RENAME COLUMN origin TO act",
        "ALTER TABLE jupyter_skills_changes ADD COLUMN actor_user TEXT",
        "ALTER TABLE jupyter_skills_changes ADD COLUMN undoes TEXT",
        "ALTER TABLE jupyter_skills_changes ADD COLUMN origin TEXT",
        "ALTER TABLE jupyter_skills_marks ADD COLUMN brought_by TEXT NOT NULL DEFAULT 'agent'",
    ],
}
"""The statements that make each format from the one before. A released entry never changes."""


def migration(version: int) -> list[str]:
    """The statements that bring a database from `version` to `FORMAT`. An empty one is at 0."""
    steps = [sql for target, step in MIGRATIONS.items() if target > version for sql in step]
    record = f"INSERT INTO jupyter_skills_format VALUES ({FORMAT})"
    return [*steps, "DELETE FROM jupyter_skills_format", record] if steps else []


def damaged_table(connection: sqlite3.Connection) -> str | None:
    """Name a table with a row that we would not write. SQLite lets any column hold anything."""
    connection.create_function("is_time", 1, _is_time)
    connection.create_function("is_object", 2, _is_object)
    for table, conditions in _ROWS.items():
        columns = connection.execute("SELECT name FROM pragma_table_info(?)", [table]).fetchall()
        if table == "store" and not columns:
            continue
        optional = [test for name, test in _OPTIONAL.get(table, {}).items() if (name,) in columns]
        tests = [*conditions, *optional]
        sql = f"SELECT 1 FROM {table} WHERE ({' AND '.join(tests)}) IS NOT 1 LIMIT 1"
        if connection.execute(sql).fetchall():
            return table
    return None


def _are(kind: str, columns: str) -> list[str]:
    return [f"typeof({column}) = '{kind}'" for column in columns.split()]


def _is_file(prefix: str) -> str:
    return f"({prefix}_kind IS NULL OR typeof({prefix}_data) = 'blob')"


def _is_time(text: object) -> bool:
    try:
        time = datetime.fromisoformat(str(text))
    except ValueError:
        return False
    return time.tzinfo is not None and 1970 <= time.year < 9999


def _is_object(text: str, only_text: bool) -> bool:
    try:
        value = json.loads(text)
        return all(isinstance(each, str) or not only_text for each in value.values())
    except (AttributeError, RecursionError, TypeError, ValueError):
        return False


_OPTIONAL = {
    "jupyter_skills_changes": {
        **{
            name: f"typeof({name}) IN ('text', 'null')"
            for name in ("rule", "settled_by", "message", "act", "actor_user")
        },
        "undoes": "(undoes IS NULL OR is_object(undoes, 1))",
        "origin": "(origin IS NULL OR is_object(origin, 0))",
    },
    "jupyter_skills_marks": {"brought_by": "typeof(brought_by) = 'text'"},
}
"""Tests of the columns that may be null, or that format 1 lacks."""

_ROWS = {
    "jupyter_skills_changes": [
        *_are("text", "scope id name action status actor actor_kind at"),
        *_are("integer", "serial size"),
        "status IN ('applied', 'pending', 'rejected', 'refused')",
        "is_time(at)",
    ],
    "jupyter_skills_edits": [*_are("text", "scope id name"), _is_file("old"), _is_file("new")],
    "jupyter_skills_marks": [*_are("text", "scope key"), _is_file("seen")],
    "jupyter_skills_forks": [*_are("text", "scope name origin version"), "origin LIKE '/skills/%'"],
    "store": _are("text", "prefix key"),
}
