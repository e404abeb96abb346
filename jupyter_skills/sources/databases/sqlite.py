"""An embedded database in `.jupyter-skills/`."""

import os
import sqlite3
from collections.abc import Hashable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from jupyter_skills.errors import UnavailableError
from jupyter_skills.sources.databases.database import Database, Row
from jupyter_skills.sources.databases.schema import migration
from jupyter_skills.sources.state import FORMAT, STATE, state_folder, state_format

WAIT_SECONDS = 60


class Sqlite(Database):
    """The file `name` in a workspace's state. With `store`, it has LangGraph's tables too."""

    kind = "sqlite"

    def __init__(self, root: Path, name: str, *, store: bool = False) -> None:
        super().__init__()
        self.location = f"{STATE}/{name}"
        self._root = root
        self._file = os.path.join(root, STATE, name)
        self._is_store = store
        self._connection: sqlite3.Connection | None = None
        self._inode = 0
        self._openings = 0

    def revision(self, scope: str) -> Hashable:
        with self._lock:
            version = self._execute("PRAGMA data_version", ())
            writes = self._connection.total_changes if self._connection else 0
            return self._openings, writes, *version

    def close(self) -> None:
        with self._lock:
            if self._connection:
                self._connection.close()
            self._connection = None

    def _execute(self, sql: str, parameters: Row) -> list[Row]:
        if not self._writing and not self._follow_file():
            return []
        with self._reporting():
            return _run(self._connect(), sql, parameters)

    def _begin(self, scope: str) -> None:
        state_folder(self._root)
        with self._reporting():
            if self.version() < FORMAT:
                self._set_up()
            self._connect().execute("BEGIN IMMEDIATE")

    def _follow_file(self) -> bool:
        """Whether the file exists. Lets go of one that has been deleted or replaced."""
        try:
            inode = os.stat(self._file).st_ino
        except OSError:
            inode = None
        if self._connection and inode != self._inode:
            self.close()
        return inode is not None

    def _connect(self) -> sqlite3.Connection:
        if self._connection is None:
            state_format(self._root)
            self._connection = self._open()
            self._inode = os.stat(self._file).st_ino
            self._openings += 1
            try:
                self.version()
            except BaseException:
                self.close()
                raise
        return self._connection

    def _open(self) -> sqlite3.Connection:
        return sqlite3.connect(
            self._file, timeout=WAIT_SECONDS, isolation_level=None, check_same_thread=False
        )

    def _set_up(self) -> None:
        from filelock import FileLock

        # Neither the switch to WAL nor LangGraph's set-up bears a second one at the same moment.
        with FileLock(state_folder(self._root) / "setup.lock"):
            connection = self._connect()
            if (version := self.version()) < FORMAT:
                connection.execute("PRAGMA journal_mode=WAL")
                if self._is_store:
                    from langgraph.store.sqlite import SqliteStore

                    SqliteStore(connection).setup()
                for sql in ["BEGIN IMMEDIATE", *migration(version), "COMMIT"]:
                    connection.execute(sql)

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            message = f"The database cannot be used: {error}."
            raise UnavailableError(message, path=self.location) from None


def _run(connection: sqlite3.Connection, sql: str, parameters: Row) -> list[Row]:
    try:
        with closing(connection.execute(sql, parameters)) as cursor:
            return cursor.fetchall()
    except sqlite3.OperationalError as error:
        if "no such table" in str(error) and not connection.in_transaction:
            return []
        raise
