"""Where an agent's conversations are kept: LangGraph's own savers, opened when first needed."""

import asyncio
import sqlite3
import threading
import time
from collections.abc import AsyncIterator, Callable, Iterator
from typing import Any

from filelock import FileLock
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver, CheckpointTuple
from langgraph.checkpoint.sqlite import SqliteSaver

from jupyter_skills.agent.environment import AgentEnvironment
from jupyter_skills.errors import UnavailableError
from jupyter_skills.sources.databases import postgres
from jupyter_skills.sources.databases.sqlite import WAIT_SECONDS
from jupyter_skills.sources.state import STATE, state_folder

FILE = "conversations.sqlite"
_SETUP_LOCK = "hashtext('jupyter-skills conversations')"


class Conversations(BaseCheckpointSaver[str]):
    """A checkpointer for `invoke` and `ainvoke` alike, which reconnects by itself."""

    def __init__(self, env: AgentEnvironment) -> None:
        super().__init__()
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
                self._open.popitem()[1].conn.close()

    def _use(self, action: Callable[[Any], Any]) -> Any:
        setting = self._env.config.conversations
        with self._lock:
            was_open = setting in self._open
            try:
                if not was_open:
                    self._open[setting] = self._connect(setting)
                return action(self._open[setting])
            except Exception as error:
                if type(error).__module__.partition(".")[0] not in ("sqlite3", "psycopg"):
                    raise
                self.close()
                if was_open:  # the server may have restarted, and every action bears repeating
                    return self._use(action)
                reason = str(error).partition("\n")[0]
                where = f"{STATE}/{FILE}" if setting == "sqlite" else setting
                message = f"The conversation cannot be kept here: {reason}."
                raise UnavailableError(message, path=where) from None

    def _connect(self, setting: str) -> Any:
        if setting != "sqlite":
            return _postgres_saver(setting.removeprefix("$"))
        folder = state_folder(self._env.root)
        connection = sqlite3.connect(folder / FILE, timeout=WAIT_SECONDS, check_same_thread=False)
        saver = SqliteSaver(connection)
        with FileLock(folder / "conversations.lock"):  # two switches to WAL at once can fail
            saver.setup()
        saver.conn.execute("PRAGMA synchronous=NORMAL")
        return saver


def _postgres_saver(variable: str) -> Any:
    connection = postgres.connect(variable)
    from langgraph.checkpoint.postgres import PostgresSaver

    saver = PostgresSaver(connection)
    try:
        # Polled, as an index that is built concurrently would wait for a blocked waiter.
        while not connection.execute(f"SELECT pg_try_advisory_lock({_SETUP_LOCK})").fetchone()[0]:
            time.sleep(0.05)
        saver.setup()
        connection.execute(f"SELECT pg_advisory_unlock({_SETUP_LOCK})")
    except BaseException:
        connection.close()
        raise
    return saver
