"""The connection to SQLite or PostgreSQL, behind the few calls that the ledger and stores need."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from typing import Any, ClassVar

from jupyter_skills.sources.state import FORMAT

Row = tuple[Any, ...]

SCHEMA = [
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
    f"INSERT INTO jupyter_skills_format VALUES ({FORMAT}) ON CONFLICT DO NOTHING",
]


class Database(ABC):
    """One connection, opened on first use and shared by threads. Failures are `UnavailableError`.

    Statements mark their parameters with `?`. Reading never creates anything: a database or a
    table that is not there yet reads as empty.
    """

    kind: ClassVar[str]
    location: str
    """What a person knows the database by. It holds no password."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._writing = False

    def execute(self, sql: str, *parameters: object) -> list[Row]:
        """Run one statement, and return its rows. Writing needs a transaction."""
        with self._lock:
            return self._execute(sql, parameters)

    @contextmanager
    def transaction(self, scope: str) -> Iterator[None]:
        """Commit all or nothing, while no other thread or process writes to the scope."""
        with self._lock:
            try:
                self._begin(scope)
                self._writing = True
                yield
                self._execute("COMMIT", ())
            except BaseException:
                self.close()  # which rolls back, whatever state a stop button left it in
                raise
            finally:
                self._writing = False

    def is_writing(self) -> bool:
        """Whether this thread is in a transaction. It waits for that of another thread."""
        with self._lock:
            return self._writing

    @abstractmethod
    def revision(self, scope: str) -> Hashable:
        """A token that differs after anyone has changed the scope."""

    @abstractmethod
    def close(self) -> None:
        """Disconnect, until the next use."""

    @abstractmethod
    def _execute(self, sql: str, parameters: Row) -> list[Row]: ...

    @abstractmethod
    def _begin(self, scope: str) -> None:
        """Make the tables if they are missing, then begin a transaction and lock the scope."""
