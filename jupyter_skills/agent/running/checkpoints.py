"""Where an agent's conversations are kept: LangGraph's own savers, opened when first needed."""

import asyncio
import logging
import os
import threading
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from typing import Any

from filelock import FileLock
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver, CheckpointTuple
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
from langgraph.checkpoint.sqlite import SqliteSaver

from jupyter_skills.context import RunContext
from jupyter_skills.errors import UnavailableError
from jupyter_skills.resources import Resources
from jupyter_skills.sources.databases import sqlite_file
from jupyter_skills.sources.databases.postgres import Postgres
from jupyter_skills.sources.state import STATE, state_folder, state_path

FILE = "conversations.sqlite"
_TABLES = {
    "sqlite": ("checkpoints", "writes"),
    "postgres": ("checkpoints", "checkpoint_blobs", "checkpoint_writes"),
}

_log = logging.getLogger(__name__)


class CheckpointDatabase(BaseCheckpointSaver[str]):
    """The checkpoints of all users, for `invoke` and `ainvoke` alike. It reconnects by itself."""

    def __init__(self, resources: Resources) -> None:
        # A clone can bring checkpoints, and the default would call any function that they name.
        super().__init__(serde=JsonPlusSerializer(allowed_msgpack_modules=None))
        self._resources = resources
        self._lock = threading.RLock()
        self._file = resources.root / STATE / FILE
        self._sqlite: SqliteSaver | None = None
        self._inode: int | None = None
        """That of the file which `_sqlite` has open."""

    @classmethod
    def of(cls, resources: Resources) -> "CheckpointDatabase":
        return resources.pool(cls, resources)

    def threads(self, prefix: str) -> Sequence[str]:
        """The stored ids that begin with `prefix`."""
        sql = "SELECT DISTINCT thread_id FROM checkpoints WHERE substr(thread_id, 1, ?) = ?"
        return [
            id for (id,) in self._read(lambda saver: _sql(saver, sql, len(prefix), prefix)) or ()
        ]

    def rename(self, old: str, new: str) -> bool:
        """Give a thread another id, whole, and say whether that was done: the id may be taken."""

        def rename(saver: Any) -> bool:
            is_sqlite = isinstance(saver, SqliteSaver)
            with saver.conn if is_sqlite else saver.conn.transaction():
                if _sql(saver, "SELECT 1 FROM checkpoints WHERE thread_id = ? LIMIT 1", new):
                    return False
                for table in _TABLES["sqlite" if is_sqlite else "postgres"]:
                    _sql(saver, f"UPDATE {table} SET thread_id = ? WHERE thread_id = ?", new, old)
            return True

        return bool(self._use(rename))

    def get_tuple(self, config: RunnableConfig) -> Any:
        return self._read(lambda saver: saver.get_tuple(config))

    def list(self, config: RunnableConfig | None, **options: Any) -> Iterator[CheckpointTuple]:
        yield from self._read(lambda saver: list(saver.list(config, **options))) or ()

    def put(self, *args: Any, **options: Any) -> Any:
        return self._use(lambda saver: saver.put(*args, **options))

    def put_writes(self, config: Any, writes: Any, task_id: str, task_path: str = "") -> None:
        self._use(lambda saver: saver.put_writes(config, writes, task_id, task_path))

    def delete_thread(self, thread_id: str) -> None:
        self._use(lambda saver: saver.delete_thread(thread_id))

    def get_delta_channel_history(self, **options: Any) -> Any:
        return self._use(lambda saver: saver.get_delta_channel_history(**options))

    get_next_version = SqliteSaver.get_next_version  # PostgresSaver counts in the same way

    async def aget_tuple(self, config: RunnableConfig) -> Any:
        return await asyncio.to_thread(self.get_tuple, config)

    async def alist(self, config: Any, **options: Any) -> AsyncIterator[CheckpointTuple]:
        for checkpoint in await asyncio.to_thread(list, self.list(config, **options)):
            yield checkpoint

    async def aput(self, *args: Any, **options: Any) -> Any:
        return await asyncio.to_thread(self.put, *args, **options)

    async def aput_writes(
        self, config: Any, writes: Any, task_id: str, task_path: str = ""
    ) -> None:
        await asyncio.to_thread(self.put_writes, config, writes, task_id, task_path)

    async def adelete_thread(self, thread_id: str) -> None:
        await asyncio.to_thread(self.delete_thread, thread_id)

    async def aget_delta_channel_history(self, **options: Any) -> Any:
        return await asyncio.to_thread(self.get_delta_channel_history, **options)

    def close(self, context: RunContext | None = None) -> None:
        with self._lock:
            if self._sqlite and context is None:
                self._sqlite.conn.close()
                self._sqlite = None

    @property
    def _setting(self) -> str:
        return self._resources.config(RunContext(self._resources.user)).conversations

    def _read(self, action: Callable[[Any], Any]) -> Any:
        """Like `_use`, but it makes no file. It returns None if nothing has been stored."""
        if self._setting != "sqlite":
            return self._use(action)
        with self._using_sqlite():
            if self._sqlite:
                return action(self._sqlite)
            if not (connection := sqlite_file.connect_to_read(self._resources.root, FILE)):
                return None
            with closing(connection):
                is_set_up = connection.execute("PRAGMA table_info(writes)").fetchall()
                return action(SqliteSaver(connection, serde=self.serde)) if is_set_up else None

    def _use(self, action: Callable[[Any], Any]) -> Any:
        if (setting := self._setting) == "sqlite":
            with self._using_sqlite():
                if self._sqlite is None or self._find_inode() != self._inode:
                    self._open_sqlite()
                return action(self._sqlite)
        database = self._resources.database(setting)
        assert isinstance(database, Postgres)
        database.set_up_checkpoints()
        from langgraph.checkpoint.postgres import PostgresSaver

        with database.connection() as connection:  # a saver's lock would make users queue
            return action(PostgresSaver(connection, serde=self.serde))

    @contextmanager
    def _using_sqlite(self) -> Iterator[None]:
        """Take the connection in turn. Drop it if its file was replaced, or if it fails."""
        with self._lock:
            if self._find_inode() not in (None, self._inode):
                self.close()
            try:
                with sqlite_file.reporting(f"{STATE}/{FILE}"):
                    yield
            except UnavailableError:
                self.close()
                raise

    def _open_sqlite(self) -> None:
        """Open the file. If it was deleted while open, first put back what it held.

        A run in progress needs that, as each checkpoint builds on the earlier ones.
        """
        root = self._resources.root
        state_folder(root)
        with FileLock(state_path(root, "conversations.lock")):  # two switches to WAL can fail
            if self._sqlite and self._find_inode() is None:
                _log.info("%s was deleted while in use, and is made again", self._file)
                sqlite_file.copy_database(self._sqlite.conn, self._file)
            self.close()
            self._sqlite = SqliteSaver(sqlite_file.connect(root, FILE), serde=self.serde)
            self._inode = self._find_inode()
            self._sqlite.setup()
        self._sqlite.conn.execute("PRAGMA synchronous=NORMAL")

    def _find_inode(self) -> int | None:
        try:
            return os.lstat(self._file).st_ino
        except OSError:
            return None


def _sql(saver: Any, sql: str, *parameters: object) -> Sequence[Any]:
    marked = sql if isinstance(saver, SqliteSaver) else sql.replace("?", "%s")
    cursor = saver.conn.execute(marked, parameters)
    return cursor.fetchall() if cursor.description else []
