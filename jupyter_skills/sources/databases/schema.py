"""The ledger's tables, as the migrations that lead from each format to the next."""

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
    ],
}
"""The statements that make each format from the one before. A released entry never changes."""


def migration(version: int) -> list[str]:
    """The statements that bring a database from `version` to `FORMAT`. An empty one is at 0."""
    steps = [sql for target, step in MIGRATIONS.items() if target > version for sql in step]
    record = f"INSERT INTO jupyter_skills_format VALUES ({FORMAT})"
    return [*steps, "DELETE FROM jupyter_skills_format", record] if steps else []
