"""What an import from `@/skills/` gives: a module that always stands for the newest code."""

import functools
import inspect
import logging
from collections.abc import Callable
from types import ModuleType
from typing import Any, Protocol

from jupyter_skills.errors import SkillError, did_you_mean, logging_suppress
from jupyter_skills.interpreter.errors import ConversionError, NoExportError
from jupyter_skills.skill.model import IMPORT_PREFIX, Skill

_log = logging.getLogger(__name__)

Keys = tuple[str, ...]
"""Leads from a module to one of its exports, and on into an exported object."""

NAMESPACE = object()
"""Stands for an exported JavaScript object that has functions in it."""


class Entrypoint(Protocol):
    """The loaded entrypoint of one skill."""

    def refresh(self, skill: Skill) -> None:
        """Load it, or load it again if it has changed. If that fails, the old code is gone."""

    def names(self, keys: Keys) -> list[str]: ...

    def get(self, keys: Keys) -> Any:
        """Raises `KeyError` if there is no such export."""

    def variables(self) -> dict[str, Any]:
        """The module's globals, for assignment."""

    def close(self) -> None: ...


class ExportLink:
    """Reaches a skill's exports as they are now."""

    def __init__(self, current: Callable[[], tuple[Skill, Entrypoint]], keys: Keys = ()) -> None:
        self.current = current
        self._keys = keys
        self._functions: dict[str, Any] = {}

    def names(self) -> list[str]:
        return self.current()[1].names(self._keys)

    def get(self, name: str) -> Any:
        value = self._look_up(name)
        if value is NAMESPACE:
            return SkillModule(name, ExportLink(self.current, (*self._keys, name)))
        if not (inspect.isroutine(value) or isinstance(value, functools.partial)):
            return value
        if name not in self._functions:
            self._functions[name] = self._follow(name)
        return functools.update_wrapper(self._functions[name], value)

    def everything(self) -> dict[str, Any]:
        """All exports, less constants that Python cannot hold, such as a regular expression."""
        found = {}
        for name in self.names():
            with logging_suppress(_log, f"The export {name} is left out", ConversionError):
                found[name] = self.get(name)
        return found

    def _look_up(self, name: str) -> Any:
        skill, entrypoint = self.current()
        try:
            return entrypoint.get((*self._keys, name))
        except KeyError:
            names = entrypoint.names(self._keys)
        owner = ".".join([IMPORT_PREFIX + skill.name, *self._keys])
        hint = did_you_mean(name, names) or f" It exports {', '.join(names[:30]) or 'nothing'}."
        message = f"{owner} has no export {name!r}.{hint}"
        raise NoExportError(message, path=skill.locate(skill.entrypoint))

    def _follow(self, name: str) -> Any:
        def function(*args: Any, **kwargs: Any) -> Any:
            __tracebackhide__ = True
            newest = self._look_up(name)
            if newest is not vars(function)["__wrapped__"]:
                functools.update_wrapper(function, newest)
            return newest(*args, **kwargs)

        return function


def is_export(value: object) -> bool:
    """Whether a value is a skill's module, or a function that was imported from one."""
    is_function = inspect.isfunction(value) and value.__globals__ is globals()
    return is_function or isinstance(value, SkillModule)


class SkillModule(ModuleType):
    """A skill's exports. Each use looks for edits first, as does each call of its functions."""

    __link__: ExportLink

    def __init__(self, name: str, link: ExportLink, doc: str | None = None) -> None:
        super().__init__(name, doc)
        vars(self)["__link__"] = link

    def __getattr__(self, name: str) -> Any:
        if name == "__all__":
            return self.__link__.names()
        if name.startswith(("__", "_repr_", "_ipython_")):  # probes, which must not load a skill
            raise AttributeError(name)
        return self.__link__.get(name)

    def __setattr__(self, name: str, value: Any) -> None:
        self.__link__.current()[1].variables()[name] = value

    def __delattr__(self, name: str) -> None:
        del self.__link__.current()[1].variables()[name]

    def __dir__(self) -> list[str]:
        with logging_suppress(_log, f"No names to complete in {self.__name__}", SkillError):
            return self.__link__.names()
        return []

    def __repr__(self) -> str:
        return f"<skill module {self.__name__!r}>"
