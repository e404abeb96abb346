"""Opens a SQLite file in `.jupyter-skills/`, which may have come with a clone."""

import logging
import os
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from jupyter_skills.errors import UnavailableError
from jupyter_skills.sources.databases.database import WAIT_SECONDS
from jupyter_skills.sources.state import STATE, damaged, state_folder, state_format, state_path

_SIDE_FILES = ("-journal", "-wal", "-shm")
_JOURNAL_MAGIC = bytes.fromhex("d9d505f920a163d7")
_PLAIN = re.compile(r"CREATE (TABLE|INDEX) (?!.*\bCONFLICT\b)", re.IGNORECASE | re.DOTALL)
_LOCAL_DISKS = {"apfs", "btrfs", "ext3", "ext4", "f2fs", "hfs", "overlay", "tmpfs", "xfs", "zfs"}
_DAMAGE = re.compile("malformed|not a database|no such (column|table)|no column|decode|unsupported")
_NOT_WRITABLE = (sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY)

logger = logging.getLogger(__name__)


def connect(root: Path, name: str) -> sqlite3.Connection:
    """Open the database `name` for a library that manages it, such as LangGraph's saver.

    It is made if it is missing, and refused if it could act by itself. The library gets the WAL
    mode that it asks for only on a local disk, because WAL loses data on a network file system.
    """
    state_folder(root)
    file, where = checked_file(root, name), f"{STATE}/{name}"
    with reporting(where):
        connection = _open(file, where, "mode=rwc")
        connection.isolation_level = "DEFERRED"
        if not _is_on_local_disk(file):
            leave_wal(connection)
            connection.set_authorizer(_ignore_journal_mode)
    return connection


def connect_to_read(root: Path, name: str) -> sqlite3.Connection | None:
    """Like `connect`, but nothing is made or can be written. None if there is no such file."""
    file, where = checked_file(root, name), f"{STATE}/{name}"
    if not file.exists():
        return None
    with reporting(where):
        connection, _ = open_existing(file, where)
        connection.execute("PRAGMA query_only = ON")
        connection.set_authorizer(_ignore_journal_mode)
    return connection


def checked_file(root: Path, name: str) -> Path:
    """The path of a database, once nothing beside it can lead SQLite to another file."""
    state_format(root)
    journal, *_ = [state_path(root, name + suffix) for suffix in _SIDE_FILES]
    with suppress(OSError), journal.open("rb") as stream:  # there is seldom a journal
        stream.seek(-len(_JOURNAL_MAGIC), os.SEEK_END)
        is_linked = stream.read() == _JOURNAL_MAGIC
        # Such a journal names a "super-journal", which SQLite would delete, wherever it is.
        if is_linked:
            raise damaged(f"{STATE}/{journal.name}", "it names a file outside the database")
    return state_path(root, name)


def open_existing(file: Path, where: str) -> tuple[sqlite3.Connection, bool]:
    """Open a database. The flag says that the connection will not see later changes."""
    try:
        return _open(file, where, "mode=rw"), False
    except sqlite3.OperationalError as error:
        if getattr(error, "sqlite_errorcode", 0) & 0xFF not in _NOT_WRITABLE or has_log(file):
            raise
    # A file in WAL mode cannot be read in a read-only folder in any other way.
    return _open(file, where, "immutable=1"), True


def has_log(file: Path) -> bool:
    """Whether part of the database may lie in a file beside it."""
    return any(os.path.exists(f"{file}{suffix}") for suffix in ("-wal", "-journal"))


def _open(file: Path, where: str, options: str) -> sqlite3.Connection:
    """Open a database in autocommit, for any thread. It may hold only plain tables and indexes."""
    connection = sqlite3.connect(
        f"{file.absolute().as_uri()}?{options}",
        uri=True,
        timeout=WAIT_SECONDS,
        isolation_level=None,
        check_same_thread=False,
    )
    try:
        connection.execute("PRAGMA trusted_schema = OFF")
        connection.execute("PRAGMA ignore_check_constraints = ON")
        schema = "SELECT name, sql FROM sqlite_master WHERE sql IS NOT NULL"
        for name, sql in connection.execute(schema).fetchall():
            computed = "SELECT 1 FROM pragma_table_xinfo(?) WHERE hidden"
            if not _PLAIN.match(str(sql)) or connection.execute(computed, [name]).fetchall():
                raise damaged(where, f"{name!r} is not a plain table or index")
    except BaseException:
        connection.close()
        raise
    return connection


def create_file(file: Path) -> None:
    """Make a database with no tables in one step, so that a file of 0 bytes is always damage."""
    draft = file.with_name(f"{file.name}.{os.urandom(4).hex()}")
    try:
        with closing(sqlite3.connect(draft)) as connection:
            connection.execute("VACUUM")
        _replace_file(draft, file)
    finally:
        draft.unlink(missing_ok=True)


def copy_database(database: sqlite3.Connection, file: Path, user_version: int = 0) -> None:
    """Put a copy of an open database at `file`, in one step."""
    draft = file.with_name(f"{file.name}.{os.urandom(4).hex()}")
    try:
        with closing(sqlite3.connect(draft)) as copy:
            database.backup(copy)
            copy.execute("PRAGMA journal_mode = DELETE")
            copy.execute(f"PRAGMA user_version = {user_version}")
        _replace_file(draft, file)
    finally:
        draft.unlink(missing_ok=True)


def _replace_file(draft: Path, file: Path) -> None:
    """Put a database in place of `file`, whose journal SQLite must not apply to the new one."""
    for suffix in _SIDE_FILES:
        Path(f"{file}{suffix}").unlink(missing_ok=True)
    draft.replace(file)


def leave_wal(connection: sqlite3.Connection) -> None:
    """Use a rollback journal, unless another process has the file open in WAL mode just now."""
    if connection.execute("PRAGMA journal_mode").fetchall() != [("wal",)]:
        return
    connection.execute("PRAGMA busy_timeout = 0")
    try:
        connection.execute("PRAGMA journal_mode = DELETE")
    except sqlite3.OperationalError as error:
        logger.debug("The database stays in WAL mode for now: %s", error)
    finally:
        connection.execute(f"PRAGMA busy_timeout = {WAIT_SECONDS * 1000}")


@contextmanager
def reporting(where: str) -> Iterator[None]:
    """Turn SQLite's errors into ours."""
    try:
        yield
    except (sqlite3.Error, UnicodeDecodeError) as error:
        if _DAMAGE.search(str(error)):
            raise damaged(where, str(error)[:100]) from None
        raise UnavailableError(f"The database cannot be used: {error}.", path=where) from None


def _is_on_local_disk(file: Path) -> bool:
    import psutil

    real = file.resolve()
    mounts = [m for m in psutil.disk_partitions(all=True) if real.is_relative_to(m.mountpoint)]
    mounts.sort(key=lambda mount: len(mount.mountpoint))
    return bool(mounts) and mounts[-1].fstype in _LOCAL_DISKS


def _ignore_journal_mode(action: int, name: str | None, value: str | None, *_: object) -> int:
    is_switch = action == sqlite3.SQLITE_PRAGMA and name == "journal_mode" and value
    return sqlite3.SQLITE_IGNORE if is_switch else sqlite3.SQLITE_OK
