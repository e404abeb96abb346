"""A JavaScript or TypeScript entrypoint, whose functions are called like Python's."""

import inspect
from collections.abc import Callable
from typing import Any

from jupyter_skills.catalog.view import SkillView
from jupyter_skills.config import InterpreterConfig
from jupyter_skills.interpreter.errors import ConversionError, SkillImportError
from jupyter_skills.interpreter.exports import Export, exports_of
from jupyter_skills.interpreter.javascript.bundle import Bundler
from jupyter_skills.interpreter.javascript.context import Heap, Invocation
from jupyter_skills.interpreter.javascript.engine import Engine
from jupyter_skills.interpreter.module import NAMESPACE, Keys
from jupyter_skills.interpreter.resolver import Resolver
from jupyter_skills.sandbox.guest.values import UNDEFINED
from jupyter_skills.skill.model import IMPORT_PREFIX, Skill


class JavaScriptEntrypoint:
    """One skill in a heap of its own. An edit drops the heap whole, so reloading leaks nothing."""

    def __init__(
        self,
        engine: Engine,
        view: SkillView,
        limits: Callable[[], InterpreterConfig],
        bundler: Bundler,
        skill: Skill,
    ) -> None:
        self._engine = engine
        self._view = view
        self._limits = limits
        self._bundler = bundler
        self._skill = skill
        self._spec = IMPORT_PREFIX + skill.name
        self._path = ""
        self._context = Heap(engine, view)
        self._functions: dict[Keys, Callable[..., Any]] = {}

    def refresh(self, skill: Skill) -> None:
        with self._engine.lock:
            loaded = self._context.imports.get(self._spec)
            if not (loaded and self._context.alive and loaded.resolver.is_fresh(skill)):
                self._load(skill)

    def names(self, keys: Keys) -> list[str]:
        return list(self._request("names", keys, self._spec))

    def get(self, keys: Keys) -> Any:
        with self._engine.lock:
            if keys not in self._functions:
                kind, value = self._request("get", keys, ".".join(keys))
                if kind == "missing":
                    raise KeyError(keys[-1])
                if kind != "function":
                    return NAMESPACE if kind == "namespace" else value
                self._functions[keys] = self._function(keys)
            return self._functions[keys]

    def variables(self) -> dict[str, Any]:
        message = "The exports of a JavaScript module cannot be assigned to. Edit the file."
        raise SkillImportError(message, path=self._path)

    def close(self) -> None:
        self._context.close()

    def _load(self, skill: Skill) -> None:
        self.close()
        self._context, self._functions = Heap(self._engine, self._view, bundler=self._bundler), {}
        self._skill, self._path = skill, Resolver(self._view).entry(skill).path
        run = Invocation(f"Importing {self._spec}", self._limits(), self._path)
        request = {"operation": "names", "load": [self._spec], "spec": self._spec, "keys": []}
        try:
            self._context.run(run, request)
        except BaseException:
            self.close()
            raise

    def _request(self, operation: str, keys: Keys, what: str, args: list[Any] | None = None) -> Any:
        request = {"operation": operation, "load": [], "spec": self._spec, "keys": list(keys)}
        with self._engine.lock:
            if not self._context.alive:  # another thread's call has just lost it
                self._load(self._skill)
            try:
                run = Invocation(what, self._limits(), self._path)
                return self._context.run(run, {**request, "args": args or []})
            except ConversionError as error:
                if error.path:
                    raise
                raise ConversionError(f"{what}: {error}", path=self._path) from None

    def _function(self, keys: Keys) -> Callable[..., Any]:
        name = ".".join(keys)
        loaded = self._context.imports[self._spec]
        found = exports_of(loaded.resolver.modules[0], loaded.resolver) if loaded else []
        export = next((export for export in found if export.name == name), Export(name, name))

        def function(*args: Any, **kwargs: Any) -> Any:
            arguments = _positional(export, args, kwargs) if kwargs else list(args)
            return self._request("call", keys, f"{name}()", arguments)

        function.__name__, function.__qualname__, function.__module__ = keys[-1], name, self._spec
        function.__doc__, function.__annotations__ = export.doc or None, {}
        vars(function)["__signature__"] = export.parameters or _ANY_ARGUMENTS
        return function


_ANY_ARGUMENTS = inspect.signature(lambda *args: None)


def _positional(export: Export, args: tuple[Any, ...], kwargs: dict[str, Any]) -> list[Any]:
    """Put keyword arguments in their places. One that is skipped gets its JavaScript default."""
    signature = export.parameters or _ANY_ARGUMENTS
    try:
        given = signature.bind_partial(*args, **kwargs).arguments
    except TypeError as error:
        raise ConversionError(f"{export.name}{signature} {error}") from None
    arguments: list[Any] = []
    for name, parameter in signature.parameters.items():
        if parameter.kind is parameter.POSITIONAL_OR_KEYWORD:
            arguments.append(given.get(name, UNDEFINED))
        elif parameter.kind is parameter.KEYWORD_ONLY and name in given:
            options = {} if arguments[-1] is UNDEFINED else arguments[-1]
            arguments[-1] = {**options, name: given[name]}
    return arguments
