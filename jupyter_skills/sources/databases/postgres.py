"""A team's database, whose URL is in an environment variable."""

import os
import re
import time
import zlib
from collections.abc import Hashable
from importlib.util import find_spec
from typing import Any

from jupyter_skills.errors import UnavailableError
from jupyter_skills.sources.databases.database import Database, Row
from jupyter_skills.sources.databases.schema import migration
from jupyter_skills.sources.state import FORMAT

_URL = re.compile(r"postgres(ql)?://([^@/]*@)?[^@?]*(\?.*)?")
_DEFAULTS = {
    "connect_timeout": "2",
    "tcp_user_timeout": "5000",
    "keepalives_idle": "5",
    "keepalives_interval": "1",
    "application_name": "jupyter-skills",
}
_LOCKS = 0x536B696C  # the class of our advisory locks


def connect(variable: str, **options: Any) -> Any:
    """Open a psycopg connection. No error quotes the URL or its password."""
    where = f"${variable}"
    url = os.environ.get(variable, "").strip()
    if not url:
        raise UnavailableError("The variable is not set. Set it to the database's URL.", path=where)
    if not all(map(find_spec, ["psycopg", "psycopg_pool"])):
        message = "PostgreSQL needs the `postgres` extra of jupyter-skills. Install that."
        raise UnavailableError(message, path=where)
    import psycopg

    try:
        # A stray @ or / would make libpq take part of the password for the host, and quote it.
        settings = psycopg.conninfo.conninfo_to_dict(url) if _URL.fullmatch(url) else None
    except psycopg.Error:
        settings = None
    if settings is None:
        message = "This is not a URL like postgresql://user:password@host/database."
        raise UnavailableError(f"{message} Percent-encode marks in the password.", path=where)
    try:
        return psycopg.connect(**{"autocommit": True, **_DEFAULTS, **settings, **options})
    except psycopg.Error as error:
        reason = str(error).partition("\n")[0].removeprefix("connection failed: ")
        if password := settings.get("password"):
            reason = reason.replace(str(password), "***")
        message = f"The database cannot be reached: {reason}. It is tried again by itself."
        raise UnavailableError(message, path=where) from None


class Postgres(Database):
    """The database at the URL in `variable`. It reconnects by itself."""

    kind = "postgres"

    def __init__(self, variable: str) -> None:
        super().__init__()
        self.location = f"${variable}"
        self._variable = variable
        self._connection: Any = None
        self._failure = ""
        self._retry_at = 0.0

    def revision(self, scope: str) -> Hashable:
        count = "SELECT count(*), sum(xmin::text::bigint) FROM"
        files = self.execute(f"{count} store WHERE prefix = ?", scope)
        changes = self.execute(f"{count} jupyter_skills_changes WHERE scope = ?", scope)
        marks = self.execute(f"{count} jupyter_skills_marks WHERE scope = ?", scope)
        return *files, *changes, *marks

    def close(self) -> None:
        with self._lock:
            if self._connection:
                self._connection.close()
            self._connection = None

    def _execute(self, sql: str, parameters: Row) -> list[Row]:
        may_be_stale = self._connection is not None and not self._writing
        connection = self._connection if self._writing else self._connect()
        import psycopg

        try:
            cursor = connection.execute(sql.replace("?", "%s"), parameters)
            rows: list[Row] = cursor.fetchall() if cursor.description else []
            return rows
        except psycopg.Error as error:
            if isinstance(error, psycopg.errors.UndefinedTable) and not self._writing:
                return []
            if connection.closed:
                self.close()
                if may_be_stale:  # the server has restarted since
                    return self._execute(sql, parameters)
            raise self._refusal(error) from None

    def _begin(self, scope: str) -> None:
        if self.version() < FORMAT:  # which also replaces a stale connection
            self._set_up()
        self._execute("BEGIN", ())
        self._writing = True
        self._execute("SET LOCAL lock_timeout = '60s'", ())
        self._execute(
            "SELECT pg_advisory_xact_lock(?, ?)", (_LOCKS, zlib.crc32(scope.encode()) >> 1)
        )

    def _connect(self) -> Any:
        if self._connection is None:
            if time.monotonic() < self._retry_at:
                raise UnavailableError(self._failure, path=self.location)
            started = time.monotonic()
            try:
                self._connection = connect(self._variable)
            except UnavailableError as error:
                # A server that does not answer must not make every call wait for it.
                waited = time.monotonic() - started
                self._retry_at = time.monotonic() + (10 if waited > 1.9 else 0)
                self._failure = error.message
                raise
            try:
                self.version()
            except BaseException:
                self.close()
                raise
        return self._connection

    def _set_up(self) -> None:
        import psycopg
        from langgraph.store.postgres import PostgresStore

        # Polled: LangGraph builds its index concurrently, which would wait for a blocked waiter.
        while not self._execute("SELECT pg_try_advisory_lock(?, -1)", (_LOCKS,))[0][0]:
            time.sleep(0.05)
        if (version := self.version()) < FORMAT:
            try:
                PostgresStore(self._connection).setup()
                self._connection.execute("; ".join(migration(version)))  # one transaction
            except psycopg.Error as error:
                raise self._refusal(error) from None
        self._execute("SELECT pg_advisory_unlock(?, -1)", (_LOCKS,))

    def _refusal(self, error: Exception) -> UnavailableError:
        reason = str(error).partition("\n")[0]
        return UnavailableError(f"The database refused: {reason}.", path=self.location)
