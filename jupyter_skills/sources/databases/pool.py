"""Connections to PostgreSQL: psycopg's pool, made to fail quickly and to say why."""

import logging
import os
import re
import selectors
import threading
import time
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any
from urllib.parse import quote, urlencode

from jupyter_skills.errors import UnavailableError
from jupyter_skills.sources.databases.database import WAIT_SECONDS

MAX_CONNECTIONS = 10

_URL = re.compile(r"postgres(ql)?://([^@/]*@)?[^@?]*(\?.*)?")
_DEFAULTS = {
    "autocommit": True,
    "connect_timeout": "2",
    "tcp_user_timeout": "5000",
    "keepalives_idle": "5",
    "keepalives_interval": "1",
    "application_name": "jupyter-skills",
}
_NOT_SECRET = ("host", "hostaddr", "port", "options", "sslmode", "sslrootcert")

# For one question, `poll` takes one system call and the default, `epoll`, takes four.
_Selector = getattr(selectors, "PollSelector", selectors.SelectSelector)

logger = logging.getLogger(__name__)


class ConnectionPool:
    """Up to `MAX_CONNECTIONS` to the URL in `variable`. No error quotes the URL or its password.

    psycopg's pool connects in the background, where a caller cannot learn why that failed. So it
    is opened only after one direct connection has worked, and is given up when the server is lost.
    """

    def __init__(self, variable: str) -> None:
        self.location = f"${variable}"
        self._variable = variable
        self._lock = threading.Lock()
        self._pool: Any = None
        self._finalizer: Any = None
        self._failure = ""
        self._retry_at = 0.0

    @contextmanager
    def connection(self) -> Iterator[Any]:
        """Lend a live psycopg connection, in autocommit."""
        pool, connection = self._borrow()
        try:
            yield connection
        finally:
            if connection.closed:
                self._give_up(pool)
            pool.putconn(connection)

    def url_for(self, role: str, password: str | None, name: str) -> str:
        """The URL of this server's database `name` for another role, with no secret of ours."""
        kept = {key: value for key, value in self._settings().items() if key in _NOT_SECRET}
        server = ""
        if re.fullmatch(r"[\w.-]+", kept.get("host", "")):  # not a socket, IPv6 or several hosts
            server = ":".join(kept.pop(key) for key in ("host", "port") if key in kept)
        login = ":".join(quote(part, safe="") for part in (role, password) if part)
        query = f"?{urlencode(kept, quote_via=quote)}" if kept else ""
        return f"postgresql://{login}@{server}/{quote(name, safe='')}{query}"

    def close(self) -> None:
        """Disconnect, until the next use. A connection that is lent out closes on its return."""
        self._give_up(self._pool)

    def _borrow(self) -> tuple[Any, Any]:
        deadline = time.monotonic() + WAIT_SECONDS
        while time.monotonic() < deadline:
            pool = self._open()
            from psycopg_pool import PoolClosed, PoolTimeout

            try:
                connection = pool.getconn(timeout=1)
            except (PoolClosed, PoolTimeout) as error:
                logger.debug("Still waiting for %s: %s", self.location, error)
                if not pool.get_stats()["pool_size"]:  # it could not connect
                    self._give_up(pool)
                continue
            if not _has_hung_up(connection):
                return pool, connection
            self._give_up(pool)
            pool.putconn(connection)
        message = f"No connection to the database became free in {WAIT_SECONDS} seconds. Try again."
        raise UnavailableError(message, path=self.location)

    def _open(self) -> Any:
        with self._lock:
            if self._pool is None:
                settings = self._settings()
                self._probe(settings)
                from psycopg_pool import ConnectionPool

                self._pool = ConnectionPool(
                    kwargs=settings,
                    min_size=1,
                    max_size=MAX_CONNECTIONS,
                    max_idle=30,
                    reconnect_timeout=0,
                    num_workers=1,
                    open=True,
                )
                # Left open at exit, the pool would wait in vain for its threads.
                self._finalizer = weakref.finalize(self, self._pool.close)
            return self._pool

    def _give_up(self, pool: Any) -> None:
        with self._lock:
            if pool is not None and pool is self._pool:
                self._pool = None
                self._finalizer()

    def _settings(self) -> dict[str, Any]:
        url = os.environ.get(self._variable, "").strip()
        if not url:
            message = "The variable is not set. Set it to the database's URL."
            raise UnavailableError(message, path=self.location)
        if not all(map(find_spec, ["psycopg", "psycopg_pool"])):
            message = "PostgreSQL needs the `postgres` extra of jupyter-skills. Install that."
            raise UnavailableError(message, path=self.location)
        import psycopg

        try:
            # A stray @ or / would make libpq take part of the password for the host, and quote it.
            if _URL.fullmatch(url):
                return {**_DEFAULTS, **psycopg.conninfo.conninfo_to_dict(url)}
        except psycopg.Error:
            logger.debug("libpq cannot parse %s", self.location)  # its reason quotes the URL
        message = "This is not a URL like postgresql://user:password@host/database."
        message += " Percent-encode special characters in the password."
        raise UnavailableError(message, path=self.location)

    def _probe(self, settings: dict[str, Any]) -> None:
        import psycopg

        started = time.monotonic()
        if started >= self._retry_at:
            try:
                psycopg.connect(**settings).close()
                return
            except psycopg.Error as error:
                reason = str(error).partition("\n")[0].removeprefix("connection failed: ")
            password = settings.get("password")
            self._failure = reason.replace(password, "***") if password else reason
            if time.monotonic() - started > 1.9:  # a silent server must not hold up every call
                self._retry_at = time.monotonic() + 10
        message = f"The database cannot be reached: {self._failure}. The next use tries again."
        raise UnavailableError(message, path=self.location)


def _has_hung_up(connection: Any) -> bool:
    """Whether an idle connection has something to read, which is the server's goodbye."""
    with _Selector() as selector:
        selector.register(connection.fileno(), selectors.EVENT_READ)
        return bool(selector.select(0))
