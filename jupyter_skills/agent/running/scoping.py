"""Keeps users' conversations apart, though they use the same thread ids."""

import asyncio
import copy
from collections.abc import AsyncIterator, Collection, Iterator, Sequence
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver, CheckpointTuple
from langgraph.checkpoint.memory import InMemorySaver

from jupyter_skills.agent.graph.call import CONTEXT_KEY, UNNAMED, USER_KEY, CallEnvironment
from jupyter_skills.agent.running import legacy
from jupyter_skills.agent.running.checkpoints import CheckpointDatabase
from jupyter_skills.context import RunContext
from jupyter_skills.sources.databases.namespaces import user_prefix


class UserCheckpointer(BaseCheckpointSaver[Any]):
    """Stores each thread in `saver` under an id that begins with its organisation and user.

    In a saver that a program passed in, the process's own user keeps the ids as they are, since
    the program may read that saver itself.
    """

    def __init__(self, saver: BaseCheckpointSaver[Any], env: CallEnvironment) -> None:
        super().__init__(serde=saver.serde)
        self._saver = saver
        self._env = env

    def get_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        scope = self._scope(config)
        found = scope.saver.get_tuple(scope.inward(config))
        if found is None and scope.adopt():
            found = scope.saver.get_tuple(scope.inward(config))
        return found and scope.outward_tuple(found)

    def list(self, config: RunnableConfig | None, **options: Any) -> Iterator[CheckpointTuple]:
        scope = self._scope(config)
        scope.adopt()
        found = scope.saver.list(config and scope.inward(config), **options)
        return map(scope.outward_tuple, filter(scope.owns, found))

    def put(self, config: RunnableConfig, *args: Any, **options: Any) -> RunnableConfig:
        scope = self._scope(config)
        return scope.outward(scope.saver.put(scope.inward(config), *args, **options))

    def put_writes(self, config: Any, writes: Any, task_id: str, task_path: str = "") -> None:
        scope = self._scope(config)
        scope.saver.put_writes(scope.inward(config), writes, task_id, task_path)

    def delete_thread(self, thread_id: str, *, user: str = UNNAMED) -> None:
        """Delete a conversation of `user`, who is by default the workspace's user."""
        scope = self._scope({"configurable": {"thread_id": thread_id, USER_KEY: user}})
        scope.adopt()
        scope.saver.delete_thread(scope.stored_id(thread_id))

    def get_delta_channel_history(self, *, config: Any, channels: Sequence[str]) -> Any:
        scope = self._scope(config)
        return scope.saver.get_delta_channel_history(config=scope.inward(config), channels=channels)

    def get_next_version(self, current: Any, channel: None) -> Any:
        return self._saver.get_next_version(current, channel)

    def with_allowlist(self, extra_allowlist: Collection[tuple[str, ...]]) -> "UserCheckpointer":
        clone = copy.copy(self)
        clone._saver = self._saver.with_allowlist(extra_allowlist)
        return clone

    async def aget_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        scope = self._scope(config)
        found = await scope.saver.aget_tuple(scope.inward(config))
        if found is None and await asyncio.to_thread(scope.adopt):
            found = await scope.saver.aget_tuple(scope.inward(config))
        return found and scope.outward_tuple(found)

    async def alist(self, config: Any, **options: Any) -> AsyncIterator[CheckpointTuple]:
        scope = self._scope(config)
        await asyncio.to_thread(scope.adopt)
        async for found in scope.saver.alist(config and scope.inward(config), **options):
            if scope.owns(found):
                yield scope.outward_tuple(found)

    async def aput(self, config: RunnableConfig, *args: Any, **options: Any) -> RunnableConfig:
        scope = self._scope(config)
        return scope.outward(await scope.saver.aput(scope.inward(config), *args, **options))

    async def aput_writes(
        self, config: Any, writes: Any, task_id: str, task_path: str = ""
    ) -> None:
        scope = self._scope(config)
        await scope.saver.aput_writes(scope.inward(config), writes, task_id, task_path)

    async def adelete_thread(self, thread_id: str, *, user: str = UNNAMED) -> None:
        """The same as `delete_thread`, for asyncio."""
        scope = self._scope({"configurable": {"thread_id": thread_id, USER_KEY: user}})
        await asyncio.to_thread(scope.adopt)
        await scope.saver.adelete_thread(scope.stored_id(thread_id))

    async def aget_delta_channel_history(self, *, config: Any, channels: Sequence[str]) -> Any:
        scope = self._scope(config)
        inner = scope.inward(config)
        return await scope.saver.aget_delta_channel_history(config=inner, channels=channels)

    def _scope(self, config: RunnableConfig | None) -> "_ThreadScope":
        return _ThreadScope(self._saver, self._env, self._env.context_of(config), config or {})


class _ThreadScope:
    """Translates between the thread ids that one call uses and those that are stored."""

    def __init__(
        self, saver: Any, env: CallEnvironment, context: RunContext, config: RunnableConfig
    ) -> None:
        if overlay := context.overlay:
            saver = overlay.conversations = overlay.conversations or InMemorySaver()
        self.saver: BaseCheckpointSaver[Any] = saver
        self._resources = env.resources
        self._context = context
        self._settings = config.get("configurable", {})
        self._prefix = user_prefix(env.resources.config(context).org, context.user)
        self._is_plain = context.user == env.resources.user and not isinstance(
            saver, CheckpointDatabase
        )

    def stored_id(self, thread: object) -> str:
        is_kept = self._is_plain and not legacy.is_scoped(str(thread))
        return str(thread) if is_kept else f"{self._prefix}{thread}"

    def owns(self, found: CheckpointTuple) -> bool:
        stored = found.config["configurable"]["thread_id"]
        return bool(self.stored_id(stored.removeprefix(self._prefix)) == stored)

    def inward(self, config: RunnableConfig) -> RunnableConfig:
        settings = dict(config.get("configurable", {}))
        if "thread_id" in settings:
            settings["thread_id"] = self.stored_id(settings["thread_id"])
        return {**config, "configurable": settings}

    def outward(self, config: RunnableConfig) -> RunnableConfig:
        """LangGraph comes back with what this returns, so it says whose thread it is."""
        settings = config["configurable"] | {USER_KEY: self._context.user}
        settings["thread_id"] = settings["thread_id"].removeprefix(self._prefix)
        if CONTEXT_KEY in self._settings:
            settings[CONTEXT_KEY] = self._context
        return {**config, "configurable": settings}

    def outward_tuple(self, found: CheckpointTuple) -> CheckpointTuple:
        parent = found.parent_config and self.outward(found.parent_config)
        return found._replace(config=self.outward(found.config), parent_config=parent)

    def adopt(self) -> bool:
        """Take over the thread if this user began it in format 1, and say whether that was so."""
        thread = self._settings.get("thread_id")
        if thread is None or self._settings.get("checkpoint_ns"):
            return False
        return isinstance(self.saver, CheckpointDatabase) and legacy.adopt(
            self._resources, self._context, str(thread)
        )
