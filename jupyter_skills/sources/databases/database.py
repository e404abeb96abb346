"""SQLite or PostgreSQL, behind the few calls that the ledger and the stores need."""

from abc import ABC, abstractmethod
from collections.abc import Hashable
from contextlib import AbstractContextManager
from typing import Any, ClassVar

from jupyter_skills.sources.state import check_format

WAIT_SECONDS = 60

Row = tuple[Any, ...]


class Database(ABC):
    """A database that is opened on first use and shared by threads.

    Failures are `UnavailableError`. Statements mark their parameters with `?`. Reading never
    creates or migrates anything: a database or a table that is not there yet reads as empty.
    """

    kind: ClassVar[str]
    location: str
    """What a person knows the database by. It holds no password."""

    @abstractmethod
    def execute(self, sql: str, *parameters: object) -> list[Row]:
        """Run one statement, and return its rows. Writing needs a transaction.

        A parameter of an INSERT may be a `Blob`.
        """

    @abstractmethod
    def transaction(self, scope: str) -> AbstractContextManager[None]:
        """Commit all or nothing, while no other thread or process writes to the scope.

        The tables are made or migrated first. A transaction within another is part of that one.
        """

    @abstractmethod
    def is_writing(self) -> bool:
        """Whether this thread is in a transaction."""

    @abstractmethod
    def revision(self, scope: str) -> Hashable:
        """A token that differs after anyone has changed the scope."""

    @abstractmethod
    def close(self) -> None:
        """Disconnect, until the next use."""

    def version(self) -> int:
        """The database's format, or 0 if it is empty."""
        rows = self.execute("SELECT version FROM jupyter_skills_format")
        return max((check_format(version, self.location) for (version,) in rows), default=0)
