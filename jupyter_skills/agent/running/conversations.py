"""A user's stored conversations: listing them, and deleting those that are over."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any, Literal

from langchain_core.messages import convert_to_messages

from jupyter_skills.agent.environment import AgentEnvironment
from jupyter_skills.agent.running import legacy
from jupyter_skills.agent.running.checkpoints import FILE, CheckpointDatabase
from jupyter_skills.agent.running.paused import PausedRuns
from jupyter_skills.errors import ConflictError, NotFoundError, SkillError, did_you_mean
from jupyter_skills.sources.databases.namespaces import Namespace, user_prefix
from jupyter_skills.sources.databases.roles import access_to
from jupyter_skills.sources.state import STATE, damaged

_DUE = ("branch:to:", "__start__", "__pregel_tasks")
"""The channels by which LangGraph says that a node is to run next."""


@dataclass(frozen=True)
class Conversation:
    """One thread. An `unfinished` one is running, or its last run failed or was stopped."""

    id: str
    status: Literal["finished", "paused", "unfinished"]
    updated: datetime
    prompt: str
    """The message that began it."""


class Conversations:
    """The conversations of one user, in the workspace's own database."""

    def __init__(self, env: AgentEnvironment) -> None:
        self._env = env
        self._database = CheckpointDatabase.of(env.resources)
        self._prefix = user_prefix(env.config.org, env.context.user)

    def all(self) -> list[Conversation]:
        """The user's conversations, newest first."""
        try:
            found = (self._describe(id, stored) for id, stored in self._threads().items())
            return sorted(filter(None, found), key=lambda each: each.updated, reverse=True)
        except (AttributeError, KeyError, NotImplementedError, TypeError, ValueError) as error:
            if self._env.config.conversations != "sqlite":
                raise
            raise damaged(f"{STATE}/{FILE}", "a checkpoint cannot be read") from error

    def prune(self, days: float) -> list[Conversation]:
        """Delete the finished conversations that have not been used for `days`, and return them."""
        if not days >= 0:
            raise SkillError(f"The number of days must be 0 or more, not {days!r}.")
        now, threads = datetime.now(UTC), self._threads()
        old = [
            each
            for each in self.all()
            if each.status == "finished" and (now - each.updated) / timedelta(days=1) >= days
        ]
        for each in old:
            self._database.delete_thread(threads[each.id])
        return old

    def delete(self, id: str) -> Conversation:
        """Delete one conversation, whatever its status, unless a cell or a verb is running it."""
        threads, paused = self._threads(), PausedRuns(self._env)
        conversation = self._describe(id, threads[id]) if id in threads else None
        if conversation is None:
            raise NotFoundError(f"You have no conversation {id!r}.{did_you_mean(id, threads)}")
        with paused.claim(id):
            self._database.delete_thread(threads[id])
            paused.forget(id)
        return conversation

    def claim(self, id: str) -> None:
        """Take over a conversation of format 1, which has no owner."""
        if not legacy.is_unowned(self._database, id):
            raise NotFoundError(f"There is no conversation {id!r} without an owner.")
        if not legacy.adopt(self._env.resources, self._env.context, id, claim=True):
            raise ConflictError(f"You have a conversation {id!r} already. Delete that one first.")

    def _threads(self) -> dict[str, str]:
        """The stored id of each of the user's threads, by the id that the user knows."""
        config, user = self._env.config, self._env.context.user
        if config.conversations != "sqlite":  # another user's role would see an empty list
            database = self._env.resources.database(config.conversations)
            access_to(database, Namespace(config.org, user, "conversations"))
        threads = {id.removeprefix(self._prefix): id for id in self._database.threads(self._prefix)}
        if legacy.is_heir(self._env.resources, self._env.context, surely=True):
            earlier = (id for id in self._database.threads("") if id not in threads)
            threads |= {id: id for id in earlier if legacy.is_unowned(self._database, id)}
        return threads

    def _describe(self, id: str, stored: str) -> Conversation | None:
        config: Any = {"configurable": {"thread_id": stored, "checkpoint_ns": ""}}
        if (last := self._database.get_tuple(config)) is None:
            return None
        is_paused = any(channel == "__interrupt__" for _, channel, _ in last.pending_writes or ())
        is_due = any(name.startswith(_DUE) for name in last.checkpoint["updated_channels"] or ())
        first = next(self._database.list(config, filter={"step": -1}, limit=1), None)
        return Conversation(
            id,
            "paused" if is_paused else "unfinished" if is_due else "finished",
            datetime.fromisoformat(last.checkpoint["ts"]),
            _prompt(first.checkpoint["channel_values"].get("__start__")) if first else "",
        )


def _prompt(input: Any) -> str:
    messages = input.get("messages", []) if isinstance(input, dict) else []
    converted = convert_to_messages(messages if isinstance(messages, list) else [messages])
    return next((str(message.text) for message in converted if message.type == "human"), "")
