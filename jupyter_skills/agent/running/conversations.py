"""Where an agent's conversations are kept: LangGraph's own savers, opened when first needed."""

import asyncio
import threading
from collections.abc import AsyncIterator, Callable, Iterator
from typing import Any

from filelock import FileLock
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver, CheckpointTuple
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
from langgraph.checkpoint.sqlite import SqliteSaver

from jupyter_skills.agent.environment import AgentEnvironment
from jupyter_skills.sources.databases import sqlite_file
from jupyter_skills.sources.databases.postgres import Postgres
from jupyter_skills.sources.state import STATE, state_path

FILE = "conversations.sqlite"


class Conversations(BaseCheckpointSaver[str]):
    """A checkpointer for `invoke` and `ainvoke` alike, which reconnects by itself."""

    def __init__(self, env: AgentEnvironment) -> None:
        # A clone can bring checkpoints, and the default would call any function that they name.
        super().__init__(serde=JsonPlusSerializer(allowed_msgpack_modules=None))
        self._env = env
        self._lock = threading.RLock()
        self._open: dict[str, Any] = {}  # savers, by the setting `conversations`

    def get_tuple(self, config: RunnableConfig) -> Any:
        return self._use(lambda saver: saver.get_tuple(config))

    def list(self, config: RunnableConfig | None, **options: Any) -> Iterator[CheckpointTuple]:
        yield from self._use(lambda saver: list(saver.list(config, **options)))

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

    def close(self) -> None:
        with self._lock:
            while self._open:
                opened = self._open.popitem()[1]
                (opened if isinstance(opened, Postgres) else opened.conn).close()

    def _use(self, action: Callable[[Any], Any]) -> Any:
        setting = self._env.config.conversations
        with self._lock:
            if setting not in self._open:
                self._open[setting] = self._connect(setting)
            opened = self._open[setting]
        if not isinstance(opened, Postgres):
            with sqlite_file.reporting(f"{STATE}/{FILE}"):
                return action(opened)
        opened.set_up_checkpoints()
        from langgraph.checkpoint.postgres import PostgresSaver

        with opened.connection() as connection:
            return action(PostgresSaver(connection, serde=self.serde))

    def _connect(self, setting: str) -> Any:
        if setting != "sqlite":
            return Postgres(setting.removeprefix("$"))
        root = self._env.root
        saver = SqliteSaver(sqlite_file.connect(root, FILE), serde=self.serde)
        # Two switches to WAL at once can fail.
        with FileLock(state_path(root, "conversations.lock")), sqlite_file.reporting(FILE):
            saver.setup()
        saver.conn.execute("PRAGMA synchronous=NORMAL")
        return saver
