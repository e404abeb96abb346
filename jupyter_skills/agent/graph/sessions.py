"""The JavaScript sessions of agents' conversations, of which only so many stay up."""

import threading
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from jupyter_skills.context import RunContext
from jupyter_skills.interpreter.javascript.session import Session

MAX_SESSIONS = 32
_REMEMBERED = 10_000


class SessionKey(NamedTuple):
    owner: Hashable
    conversation: Hashable
    task: str
    """The task within the conversation, if the agent is a subagent."""


class SessionPool:
    """Each session is a child process. Past the limit, the one that is idle longest is ended."""

    def __init__(self) -> None:
        self._sessions: dict[SessionKey, Session] = {}  # the longest unused comes first
        self._busy: list[Session] = []
        self._ended: dict[int, None] = {}  # hashes, so that no key is kept alive
        self._lock = threading.Lock()

    @contextmanager
    def use(self, key: SessionKey, make: Callable[[], Session]) -> Iterator[tuple[Session, bool]]:
        """Hold a session. With it comes whether the key had an earlier one, which was ended."""
        with self._lock:
            session = self._sessions.pop(key) if key in self._sessions else make()
            self._sessions[key] = session
            self._busy.append(session)
            was_ended = self._ended.pop(hash(key), False) is None
        try:
            yield session, was_ended
        finally:
            with self._lock:
                self._busy.remove(session)
                idle = [key for key, other in self._sessions.items() if other not in self._busy]
                idle.sort(key=lambda key: not key.task)  # a subagent's task is the first to go
                surplus = self._take(idle[: max(0, len(self._sessions) - MAX_SESSIONS)])
            for old in surplus:
                old.close()

    def close(self, context: RunContext | None = None) -> None:
        """End the sessions of the context's owner, or all, and with them their variables."""
        with self._lock:
            ended = self._take([k for k in self._sessions if not context or k[0] == context.owner])
        for session in ended:
            session.close()

    def _take(self, keys: list[SessionKey]) -> list[Session]:
        self._ended |= dict.fromkeys(map(hash, keys))
        while len(self._ended) > _REMEMBERED:
            del self._ended[next(iter(self._ended))]
        return [self._sessions.pop(key) for key in keys]
