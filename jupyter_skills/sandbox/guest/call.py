"""Imports a Python entrypoint and calls one of its functions.

Reads a request from standard input, and leaves the reply in the work folder. Each skill becomes
a package of its own, so that two which each have a `utils` do not collide.
"""

from __future__ import annotations

import builtins
import json
import os
import sys
import traceback
from collections.abc import Awaitable, Sequence
from contextlib import suppress
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import find_spec, spec_from_file_location
from types import CodeType, ModuleType
from typing import Any

REPLY = "reply.json"


class _Skill:
    """One skill's package, and its finder in `importlib`."""

    def __init__(self, importer: Importer, package: str, folder: str, entry: str) -> None:
        self.importer, self.package, self.folder, self.entry = importer, package, folder, entry

    def load(self) -> ModuleType:
        if self not in sys.meta_path:
            sys.meta_path.insert(0, self)
        parts = f"/{self.entry}"[: -len(".py")].replace("/__init__", "").split("/")[1:]
        return import_module(".".join([self.package, *(p.replace(".", "\0") for p in parts)]))

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        top, *parts = name.split(".")
        if top != self.package:
            return None
        stem = os.path.join(self.folder, *parts).replace("\0", ".")
        for file in (f"{stem}/__init__.py", f"{stem}.py"):
            if os.path.isfile(file):
                return spec_from_file_location(name, file, loader=_Loader(name, file, self))
        if not os.path.isdir(stem):
            return None
        spec = ModuleSpec(name, None, is_package=True)
        spec.submodule_search_locations = [stem]
        return spec

    def own_package(self, name: str, importer_file: str) -> str | None:
        """The package of ours in which `import name` finds a module, if it does."""
        entry = os.path.join(self.folder, self.entry)
        for folder in (os.path.dirname(importer_file), os.path.dirname(entry), self.folder):
            spec = PathFinder.find_spec(name, [folder])
            if spec and spec.origin != importer_file and (spec.origin or not find_spec(name)):
                return self.package + folder[len(self.folder) :].replace("/", ".")
        return None


class _Loader(SourceFileLoader):
    def __init__(self, name: str, file: str, skill: _Skill) -> None:
        super().__init__(name, file)
        self._skill = skill

    def get_code(self, fullname: str) -> CodeType:
        source = self._skill.importer.rewritten.get(self.path) or self.get_data(self.path)
        return compile(source, self.path, "exec", dont_inherit=True)

    def exec_module(self, module: ModuleType) -> None:
        hooks = {"__import__": self._import, "__import_skill__": self._skill.importer}
        vars(module)["__builtins__"] = {**vars(builtins), **hooks}
        super().exec_module(module)

    def _import(
        self,
        name: str,
        globals: Any = None,
        locals: Any = None,
        fromlist: Sequence[str] = (),
        level: int = 0,
    ) -> ModuleType:
        """Turn an absolute import of one of the skill's files into a relative one."""
        if not level and (package := self._skill.own_package(name.partition(".")[0], self.path)):
            import_module(package)
            globals, level = {"__package__": package}, 1
        return builtins.__import__(name, globals, locals, fromlist, level)


class Importer:
    """What a rewritten `@/skills/` import calls."""

    def __init__(self, skills: dict[str, list[str]], rewritten: dict[str, str]) -> None:
        self.rewritten = rewritten
        self._skills = {
            spec: _Skill(self, f"skill{number}", folder, entry)
            for number, (spec, (folder, entry)) in enumerate(skills.items())
        }

    def __call__(self, spec: str, *names: str) -> Any:
        if spec not in self._skills:
            raise ImportError(f"{spec} is not a skill of this agent with a Python entrypoint")
        module = self._skills[spec].load()
        if names == ("*",):
            return _exports(module)
        return [getattr(module, name) for name in names] if names else module


def _exports(module: ModuleType) -> dict[str, Any]:
    names = getattr(module, "__all__", None) or [name for name in vars(module) if name[0] != "_"]
    return {name: getattr(module, name) for name in names}


def _describe(module: ModuleType) -> dict[str, Any]:
    exports, constants = _exports(module), {}
    for name, value in exports.items():
        with suppress(TypeError, ValueError):
            if not callable(value):
                constants[name] = json.loads(_encode(value))
    functions = [name for name, value in exports.items() if callable(value)]
    return {"functions": functions, "constants": constants}


def _call(module: ModuleType, function: str, args: list[Any]) -> Any:
    result = getattr(module, function)(*args)
    if not isinstance(result, Awaitable):
        return result
    import asyncio

    return asyncio.run(asyncio.wait_for(result, None))


def _encode(value: Any) -> str:
    return json.dumps(value, allow_nan=False, default=_plain)


def _plain(value: Any) -> Any:
    """Dates, DataFrames, NumPy values and dataclasses, as JSON can hold them."""
    if hasattr(value, "isoformat"):
        return value.isoformat()
    if hasattr(value, "columns") and hasattr(value, "to_dict"):
        return value.to_dict("records")
    if hasattr(value, "tolist"):
        return value.tolist()
    if hasattr(value, "__dataclass_fields__"):
        return {name: getattr(value, name) for name in value.__dataclass_fields__}
    raise TypeError(f"a {type(value).__name__} cannot leave the sandbox; return what JSON can hold")


def main() -> None:
    del sys.path[0]  # our own folder
    request, reply = json.load(sys.stdin), os.path.abspath(REPLY)
    try:
        module = Importer(request["skills"], request["rewritten"])(request["spec"])
        value = _call(module, *request["call"]) if request["call"] else _describe(module)
        text = _encode({"value": value})
    except BaseException as error:
        frames = [(f.filename, f.lineno) for f in traceback.extract_tb(error.__traceback__)]
        if isinstance(error, SyntaxError) and error.filename:
            frames.append((error.filename, error.lineno))
        text = json.dumps({"error": f"{type(error).__name__}: {error}", "frames": frames})
    with open(reply, "w") as file:
        file.write(text)


if __name__ == "__main__":
    main()
