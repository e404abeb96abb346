"""The connection to SQLite or PostgreSQL, behind the few calls that the ledger and stores need."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from typing import Any, ClassVar

from jupyter_skills.sources.state import check_format

Row = tuple[Any, ...]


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

    def version(self) -> int:
        """The database's format, or 0 if it is empty. Only a transaction migrates it."""
        rows = self.execute("SELECT version FROM jupyter_skills_format")
        return max((check_format(version, self.location) for (version,) in rows), default=0)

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
        """Make or migrate the tables, then begin a transaction and lock the scope."""
