"""An embedded database in `.jupyter-skills/`."""

import os
import sqlite3
import threading
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from pathlib import Path

from jupyter_skills.errors import UnavailableError
from jupyter_skills.sources.databases import blobs, sqlite_file
from jupyter_skills.sources.databases.backup import HISTORIES, Backup, Statement
from jupyter_skills.sources.databases.database import WAIT_SECONDS, Database, Row
from jupyter_skills.sources.databases.schema import damaged_table, migration
from jupyter_skills.sources.state import FORMAT, STATE, damaged, state_folder, state_path


class Sqlite(Database):
    """The file `name` in a workspace's state, on one connection that threads take turns at.

    It uses a rollback journal and not WAL, so that reading makes no file, and so that it works in
    a read-only folder and on a network file system. Its backup is read while the file is missing,
    and the next write puts it back. With `store`, it has LangGraph's tables too.
    """

    kind = "sqlite"

    def __init__(self, root: Path, name: str, *, store: bool = False) -> None:
        self.location = f"{STATE}/{name}"
        self.file = root / STATE / name
        self.backup = Backup(root, self.file, "stores" if store else HISTORIES)
        self._is_store = store
        self._root = root
        self._lock = threading.RLock()
        self._connection: sqlite3.Connection | None = None
        self._identity: Hashable = None
        self._is_immutable = False
        self._openings = 0
        self._written: list[Statement] | None = None
        """The statements that have changed something, while a transaction lasts."""

    def execute(self, sql: str, *parameters: object) -> list[Row]:
        with self._lock, sqlite_file.reporting(self.location):
            connection = self._connection if self._written is not None else self._connect()
            if connection is None:
                return []
            changes = connection.total_changes
            try:
                rows = blobs.execute(connection, sql, parameters)
            except sqlite3.OperationalError as error:
                if "no such table" in str(error) and not connection.in_transaction:
                    return []
                raise
            if self._written is not None and connection.total_changes != changes:
                self._written.append((sql, parameters))
            return rows

    @contextmanager
    def transaction(self, scope: str) -> Iterator[None]:
        with self._lock:
            if self._written is not None:
                yield
                return
            with self._write_lock():
                try:
                    connection, is_migrated = self._begin()
                    before = None if is_migrated else self.backup.stamp()
                    written: list[Statement] = []
                    self._written = written
                    yield
                    self.execute("COMMIT")
                except BaseException:
                    self._disconnect()  # which rolls back, whatever state a stop button left
                    raise
                finally:
                    self._written = None
                self.backup.update(connection, before, written)

    def is_read_from_backup(self) -> bool:
        """Whether the file is missing, and its backup stands in for it."""
        return self._find()[0] not in (None, self.file)

    def is_writing(self) -> bool:
        with self._lock:
            return self._written is not None

    def revision(self, scope: str) -> Hashable:
        with self._lock:
            version = self.execute("PRAGMA data_version")
            writes = self._connection.total_changes if self._connection else 0
            return self._openings, writes, *version

    def close(self) -> None:
        with self._lock:
            if self._written is None:
                self._disconnect()

    def _disconnect(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection, self._is_immutable = None, False

    @contextmanager
    def _write_lock(self) -> Iterator[None]:
        """Keep other processes from making, migrating or backing up the file meanwhile."""
        from filelock import FileLock, Timeout

        state_folder(self._root)
        lock = FileLock(state_path(self._root, f"{self.file.stem}.lock"))
        try:
            lock.acquire(WAIT_SECONDS, poll_interval=0.005)
        except Timeout:
            message = f"Another process has been writing for {WAIT_SECONDS} seconds. Try again."
            raise UnavailableError(message, path=self.location) from None
        except OSError as error:
            raise self._unwritable(error) from None
        try:
            yield
        finally:
            lock.release()

    def _begin(self) -> tuple[sqlite3.Connection, bool]:
        """Begin a transaction. Returns the connection, and whether it had to be migrated."""
        with sqlite_file.reporting(self.location):
            if not os.path.lexists(self.file):
                self._make()
            connection = self._connect()
            assert connection
            sqlite_file.leave_wal(connection)
            version = self.version()
            if version < FORMAT:
                connection.execute("BEGIN IMMEDIATE")
                if self._is_store:
                    _set_up_store(connection)
                for sql in [*migration(version), "COMMIT"]:
                    connection.execute(sql)
            connection.execute("BEGIN IMMEDIATE")
        return connection, version < FORMAT

    def _make(self) -> None:
        try:
            if self.backup.is_usable():
                self.backup.restore()
            else:
                sqlite_file.create_file(self.file)
        except OSError as error:
            raise self._unwritable(error) from None

    def _connect(self) -> sqlite3.Connection | None:
        """The connection, or None if there is no file. It follows a file that is replaced."""
        file, identity = self._find()
        if self._connection and identity == self._identity:
            return self._connection
        self._disconnect()
        if file is None:
            return None
        where = self.location if file is self.file else str(file)
        if file is self.file:
            sqlite_file.checked_file(self._root, file.name)
        if not file.stat().st_size:
            raise damaged(where, "it is empty")
        try:
            with sqlite_file.reporting(where):
                self._connection, self._is_immutable = sqlite_file.open_existing(file, where)
                self._identity = self._find()[1] if self._is_immutable else identity
                self._openings += 1
                if self.version() and (table := damaged_table(self._connection)):
                    raise damaged(where, f"the table {table} has a row of the wrong form")
        except BaseException:
            self._disconnect()
            raise
        return self._connection

    def _find(self) -> tuple[Path | None, Hashable]:
        """The file to read, and a token that differs when it must be opened again."""
        for is_backup in (False, True):
            file = self.backup.file if is_backup else self.file
            try:
                info = os.lstat(file)
            except (FileNotFoundError, NotADirectoryError):
                continue
            except OSError as error:
                if is_backup:
                    break
                message = f"This cannot be read: {error.strerror}."
                raise UnavailableError(message, path=self.location) from None
            if is_backup and not self.backup.is_usable():
                break
            content = self._is_immutable and (info.st_mtime_ns, sqlite_file.has_log(file))
            return file, (file, info.st_ino, info.st_size > 0, content)
        return None, None

    def _unwritable(self, error: OSError) -> UnavailableError:
        return UnavailableError(f"This cannot be written: {error.strerror}.", path=self.location)


def _set_up_store(connection: sqlite3.Connection) -> None:
    """Make LangGraph's tables within our transaction. Its own set-up commits step by step."""
    from langgraph.store.sqlite import SqliteStore

    connection.execute("CREATE TABLE IF NOT EXISTS store_migrations (v INTEGER PRIMARY KEY)")
    [(done,)] = connection.execute("SELECT count(*) FROM store_migrations").fetchall()
    for number, sql in list(enumerate(SqliteStore.MIGRATIONS))[done:]:
        try:
            connection.execute(sql)
        except sqlite3.OperationalError as error:
            if "duplicate column" not in str(error):  # as such a set-up leaves, if it is cut off
                raise
        connection.execute("INSERT INTO store_migrations VALUES (?)", [number])
