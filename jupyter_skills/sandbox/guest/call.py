"""Serves JavaScript's imports and calls of a Python entrypoint.

The kernel uses `describe` and `call` for a cell. For an agent, `main` does the same in a sandbox:
it reads a request from standard input, and writes the reply to standard error.
"""

from __future__ import annotations

import inspect
import json
import os
import sys
import traceback
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from importlib.util import decode_source
from pathlib import Path
from typing import Any, TypedDict

from . import arguments, values
from .loader import PythonSources, SkillPackage, export_names


class SkillCopy(TypedDict):
    """A skill whose files are in the sandbox."""

    package: str
    folder: str
    entry: str
    rewritten: dict[str, str]
    """The text to run of each file that imports from `@/skills/`."""


class CallRequest(TypedDict):
    spec: str
    skills: dict[str, SkillCopy]
    """By specifier: the skill that is called, and those that it imports."""
    function: str | None
    """None asks for the exports."""
    arguments: str


class CallReply(TypedDict, total=False):
    value: str
    error: str
    unconvertible: bool
    frames: list[tuple[str, int | None]]


def describe(exports: Mapping[str, Any]) -> str:
    """As JSON: the names of the `functions`, and each of the `constants` that can cross."""
    functions, constants = [], {}
    for name, value in exports.items():
        if callable(value):
            functions.append(name)
            continue
        with suppress(values.CodecError):
            constants[name] = values.encode(value)
    return json.dumps({"functions": functions, "constants": constants})


def call(function: Callable[..., Any], encoded: str) -> str:
    """Call a function with what JavaScript passed, and encode its result."""
    __tracebackhide__ = True
    args, keywords = arguments.bind(function, values.decode(encoded))
    result = function(*args, **keywords)
    if inspect.isawaitable(result):
        import asyncio
        from concurrent.futures import ThreadPoolExecutor

        async def wait() -> Any:
            return await result

        with ThreadPoolExecutor(1) as pool:  # a kernel's own thread has a running loop
            return values.encode(pool.submit(asyncio.run, wait()).result())
    return values.encode(result)


def error_text(error: BaseException) -> str:
    """What JavaScript is told of an exception."""
    if isinstance(error, values.CodecError):
        return str(error)
    return f"{type(error).__name__}: {error.msg if isinstance(error, SyntaxError) else error}"


def error_frames(error: BaseException) -> list[tuple[str, int | None]]:
    """The files and lines that an exception passed through, innermost last."""
    frames = [(f.filename, f.lineno) for f in traceback.extract_tb(error.__traceback__)]
    if isinstance(error, SyntaxError) and error.filename:
        frames.append((error.filename, error.lineno))
    return frames


class _CopiedSources(PythonSources):
    def __init__(self, copy: SkillCopy) -> None:
        self.folder, self.entry, self._rewritten = copy["folder"], copy["entry"], copy["rewritten"]
        self._read: dict[str, str] = {}

    def names(self) -> set[str]:
        return {path.relative_to(self.folder).as_posix() for path in Path(self.folder).rglob("*")}

    def source(self, name: str) -> str | None:
        if name not in self._read and os.path.isfile(self.filename(name)):
            self._read[name] = decode_source(self.data(name))
        return self._read.get(name)

    def sources_read(self) -> Iterable[str]:
        return self._read.values()

    def runnable(self, name: str, source: str) -> str:
        return self._rewritten.get(name, source)

    def data(self, name: str) -> bytes:
        return Path(self.filename(name)).read_bytes()


def _serve(request: CallRequest) -> str:
    def import_skill(importer: str, spec: str, *names: str) -> Any:
        if spec not in packages:
            raise ImportError(f"{spec} is not a skill of this agent with a Python entrypoint")
        module = packages[spec].load()
        if names == ("*",):
            return {name: getattr(module, name) for name in export_names(module)}
        return [getattr(module, name) for name in names] if names else module

    packages = {
        spec: SkillPackage(copy["package"], _CopiedSources(copy), import_skill)
        for spec, copy in request["skills"].items()
    }
    if request["function"] is None:
        return describe(import_skill("", request["spec"], "*"))
    return call(import_skill("", request["spec"], request["function"])[0], request["arguments"])


def main() -> None:
    channel = os.fdopen(os.dup(2), "w")
    os.dup2(1, 2)  # all that the skill prints is output
    reply: CallReply
    try:
        reply = {"value": _serve(json.load(sys.stdin))}
    except BaseException as error:
        unconvertible = isinstance(error, values.CodecError)
        frames = error_frames(error)
        reply = {"error": error_text(error), "unconvertible": unconvertible, "frames": frames}
    with channel:
        channel.write(f"\n{json.dumps(reply)}")
