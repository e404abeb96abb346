"""How JavaScript reaches a Python entrypoint: in the kernel for a person, never for an agent."""

import inspect
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple, Protocol

from jupyter_skills.interpreter.errors import ConversionError
from jupyter_skills.interpreter.javascript.values import encode
from jupyter_skills.interpreter.module import SkillModule
from jupyter_skills.skill.model import Skill


class CallResult(Protocol):
    @property
    def value(self) -> Any: ...

    @property
    def output(self) -> str:
        """What the Python printed, if that has not been shown."""


class PythonRunner(Protocol):
    """Runs the entrypoint `file` of a skill somewhere."""

    def describe(self, skill: Skill, file: str) -> CallResult:
        """The value is `{"functions": [names], "constants": {name: value}}`."""

    def call(self, skill: Skill, file: str, function: str, args: list[Any]) -> CallResult: ...


class _Returned(NamedTuple):
    value: Any
    output: str = ""


class LocalPython:
    """Runs Python in this process, by way of an import, so that the guard applies."""

    def __init__(self, import_skill: Callable[[str], SkillModule]) -> None:
        self._import_skill = import_skill

    def describe(self, skill: Skill, file: str) -> CallResult:
        functions, constants = [], {}
        for name, value in self._import_skill(skill.name).__link__.everything().items():
            if inspect.isroutine(value):
                functions.append(name)
                continue
            with suppress(ConversionError):
                encode(value)
                constants[name] = value
        return _Returned({"functions": functions, "constants": constants})

    def call(self, skill: Skill, file: str, function: str, args: list[Any]) -> CallResult:
        value = getattr(self._import_skill(skill.name), function)(*args)
        if inspect.iscoroutine(value):
            import asyncio
            from concurrent.futures import ThreadPoolExecutor

            with ThreadPoolExecutor(1) as pool:  # a kernel's own thread has a running loop
                value = pool.submit(asyncio.run, value).result()
        return _Returned(value)
