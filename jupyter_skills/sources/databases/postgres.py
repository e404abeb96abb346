"""A team's database, whose URL is in an environment variable."""

import threading
import time
import zlib
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from typing import Any

from jupyter_skills.errors import DeniedError, UnavailableError
from jupyter_skills.sources.databases.blobs import joined
from jupyter_skills.sources.databases.database import WAIT_SECONDS, Database, Row
from jupyter_skills.sources.databases.pool import MAX_CONNECTIONS, ConnectionPool
from jupyter_skills.sources.databases.schema import migration
from jupyter_skills.sources.state import FORMAT

_LOCKS = 0x536B696C  # the class of our advisory locks

# A stock store pages by `updated_at`, and format 1 gave all the rows of a change the same one.
_SPREAD_TIMES = """
    UPDATE store SET updated_at = updated_at + place * interval '1 microsecond' FROM (
        SELECT prefix, key, row_number() OVER (PARTITION BY prefix, updated_at) - 1 AS place
        FROM store WHERE starts_with(prefix, 'skills.')) AS ranked
    WHERE (store.prefix, store.key) = (ranked.prefix, ranked.key) AND place > 0"""
_IS_ANOTHERS = """
    SELECT 1 FROM pg_class
    WHERE oid = to_regclass('jupyter_skills_changes') AND NOT pg_has_role(relowner, 'USAGE')"""


class _Lent(threading.local):
    """The connection that a thread holds, if any."""

    connection: Any = None
    writing = False


class Postgres(Database):
    """The database at the URL in `variable`. Threads use it at once. It reconnects by itself."""

    kind = "postgres"

    def __init__(self, variable: str) -> None:
        self._pool = ConnectionPool(variable)
        self.location = self._pool.location
        self._lent = _Lent()
        # A writer may wait for a reader, so writers must not take every connection.
        self._writers = threading.BoundedSemaphore(MAX_CONNECTIONS // 2)
        self._checked = False
        self._has_checkpoints = False

    @contextmanager
    def connection(self) -> Iterator[Any]:
        """Lend a psycopg connection from the pool, in autocommit. Its errors become ours.

        A thread that holds a connection already, as in a transaction, is given that one.
        """
        if self._lent.connection is not None:
            with self._reporting():
                yield self._lent.connection
            return
        with self._pool.connection() as connection, self._reporting():
            try:
                self._lent.connection = connection
                if not self._checked:
                    self.version()  # refuses a later format
                    self._checked = True
                yield connection
            finally:
                self._lent.connection = None

    def execute(self, sql: str, *parameters: object) -> list[Row]:
        with self.connection() as connection:
            from psycopg.errors import UndefinedTable

            try:
                cursor = connection.execute(sql.replace("?", "%s"), joined(parameters))
            except UndefinedTable:
                if self._lent.writing:
                    raise
                return []
            rows: list[Row] = cursor.fetchall() if cursor.description else []
            return rows

    @contextmanager
    def transaction(self, scope: str) -> Iterator[None]:
        if self._lent.writing:
            self._lock(scope)
            yield
            return
        with self._writers, self.connection() as connection:
            if self.version() < FORMAT:
                self._migrate()
            try:
                self._lent.writing = True
                with connection.transaction():
                    self.execute(f"SET LOCAL lock_timeout = '{WAIT_SECONDS}s'")
                    self._lock(scope)
                    yield
            finally:
                self._lent.writing = False

    def is_writing(self) -> bool:
        return self._lent.writing

    def revision(self, scope: str) -> Hashable:
        count = "SELECT count(*), sum(xmin::text::bigint) FROM"
        with self.connection():
            files = self.execute(f"{count} store WHERE prefix = ?", scope)
            changes = self.execute(f"{count} jupyter_skills_changes WHERE scope = ?", scope)
            marks = self.execute(f"{count} jupyter_skills_marks WHERE scope = ?", scope)
        return *files, *changes, *marks

    def set_up_checkpoints(self) -> None:
        """Make LangGraph's checkpoint tables if they are missing. Later calls cost nothing."""
        if self._has_checkpoints:
            return
        with self.connection() as connection:
            from langgraph.checkpoint.postgres import PostgresSaver

            # Asked first, because a user's own role may use the tables but not create any.
            done = self.execute("SELECT v FROM checkpoint_migrations")
            if len(done) < len(PostgresSaver.MIGRATIONS):
                with self._setting_up():
                    PostgresSaver(connection).setup()
        self._has_checkpoints = True

    def url_for(self, role: str, password: str | None, name: str) -> str:
        """The URL of the database `name` on this server for another role."""
        return self._pool.url_for(role, password, name)

    def close(self) -> None:
        self._pool.close()
        self._checked = self._has_checkpoints = False

    def _lock(self, scope: str) -> None:
        self.execute("SELECT pg_advisory_xact_lock(?, ?)", _LOCKS, zlib.crc32(scope.encode()) >> 1)

    def _migrate(self) -> None:
        from langgraph.store.postgres import PostgresStore

        if self.execute(_IS_ANOTHERS):
            message = "The database is in an older format, and only the owner of its tables can"
            message += " migrate it. The owner's next change or `grant` does that."
            raise UnavailableError(message, path=self.location)
        with self._setting_up() as connection:
            if (version := self.version()) < FORMAT:
                PostgresStore(connection).setup()
                statements = [f"SET LOCAL lock_timeout = '{WAIT_SECONDS}s'", *migration(version)]
                if version == 1:
                    statements.append(_SPREAD_TIMES)
                with connection.transaction():
                    for sql in statements:
                        connection.execute(sql)

    @contextmanager
    def _setting_up(self) -> Iterator[Any]:
        """Be the only one who changes the tables."""
        with self.connection() as connection:
            try:
                # Polled: an index that LangGraph builds concurrently would wait for a waiter.
                while not self.execute("SELECT pg_try_advisory_lock(?, -1)", _LOCKS)[0][0]:
                    time.sleep(0.05)
                yield connection
                self.execute("SELECT pg_advisory_unlock(?, -1)", _LOCKS)
            except BaseException:
                connection.close()  # which lets go of the lock, whatever state it is in
                raise

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        import psycopg

        try:
            yield
        except psycopg.errors.ReadOnlySqlTransaction:
            message = "You may only read this. The database's owner can change that with `grant`."
            raise DeniedError(message, path=self.location) from None
        except psycopg.Error as error:
            reason = str(error).partition("\n")[0]
            raise UnavailableError(f"The database refused: {reason}.", path=self.location) from None
