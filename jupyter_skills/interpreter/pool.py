"""The interpreters in which users import skills, of which only so many stay up."""

from collections.abc import Callable, Hashable

from jupyter_skills.cache import LruCache
from jupyter_skills.context import RunContext
from jupyter_skills.interpreter.interpreter import Interpreter

MAX_INTERPRETERS = 32


class InterpreterPool:
    """Interpreters by their owner, and by whatever else tells an owner's apart."""

    def __init__(self) -> None:
        self._interpreters = LruCache[Interpreter](MAX_INTERPRETERS, Interpreter.close)

    def get(self, key: tuple[Hashable, Hashable], make: Callable[[], Interpreter]) -> Interpreter:
        return self._interpreters.get(key, make)

    def close(self, context: RunContext | None = None) -> None:
        for (owner, _), interpreter in self._interpreters.items():
            if context is None or owner == context.owner:
                interpreter.close()
