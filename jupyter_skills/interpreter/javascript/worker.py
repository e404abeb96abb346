"""The child process in which JavaScript runs. `engine.py` starts it and is all that it talks to.

Messages are tuples, marshalled over the standard streams. This is the one module that uses
private names of quickjs-rs. It is run as a script, and imports nothing else of this package.
"""

import bisect
import gc
import importlib.util
import json
import marshal
import os
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

if __name__ == "__main__" and (_package := importlib.util.find_spec("quickjs_rs")):
    gc.disable()  # until the engine has started, which makes no garbage
    # Its __init__ imports asyncio, which is not needed here and takes a quarter of the start.
    sys.modules[_package.name] = importlib.util.module_from_spec(_package)

import wasmtime
from quickjs_rs import _engine, _wasmtime
from quickjs_rs._transform import TransformError, transform_module_source

NATIVE_STACK = 2 * 2**20  # the most that wasmtime grants: about 2,400 nested calls
# QuickJS checks no stack under WebAssembly, and its own small one would overflow into its data
# before wasmtime's ran out. So it is moved to a larger one, whose pages cost nothing until used.
GUEST_STACK = 64 * 2**20
MAX_MEMORY_MB = 1900  # addresses must fit a signed 32-bit integer
PAUSE_SECONDS = 0.002  # longer than the gaps between the requests of one call

_RUNTIME = Path(__file__).with_name("runtime")
_inbox: SimpleQueue[tuple[Any, ...]] = SimpleQueue()
_stopped = threading.Event()


def tell(*message: Any) -> None:
    marshal.dump(message, sys.stdout.buffer)
    sys.stdout.buffer.flush()


def ask(*question: Any) -> Any:
    """Put a question to the parent. The answer is None once the run has been stopped."""
    if _stopped.is_set():
        return None
    tell("ask", *question)
    return _inbox.get()[1]


def strip_types(source: str) -> tuple[str, None] | tuple[None, tuple[str, int | None]]:
    """Return TypeScript as JavaScript, or else the first syntax error and its line."""
    try:
        return transform_module_source("module.ts", source), None
    except wasmtime.Trap:
        return None, ("The code is nested too deeply", None)
    except TransformError as error:
        message = str(error).partition("module.ts: ")[2].partition("; ")[0] or str(error)

    # The parser gives no position, so look for the shortest run of lines with the same error.
    # What is appended fails in another way, even inside a comment or a template.
    def fails(count: int) -> bool:
        try:
            transform_module_source("module.ts", "\n".join([*lines[:count], "\x01*/\x01`\x01"]))
        except TransformError as error:
            return message in str(error)
        return False

    lines = source.rstrip().split("\n")
    return None, (message, bisect.bisect_left(range(1, len(lines)), True, key=fails) + 1)


def read_library(name: str) -> str | None:
    files = {f.relative_to(_RUNTIME).as_posix(): f for f in _RUNTIME.rglob("*.js")}
    return files[f"{name}.js"].read_text("utf-8") if f"{name}.js" in files else None


@cache
def locale_engine() -> Callable[[str], Any]:
    """Start what answers questions about locales: the machine's Node, or else a bundled V8."""
    import shutil
    import subprocess

    script = (_RUNTIME / "icu.js").read_text("utf-8")
    if program := shutil.which("node"):
        node = subprocess.Popen(
            [program, "--input-type=commonjs", "-e", f"{script};serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={name: value for name, value in os.environ.items() if name != "NODE_OPTIONS"},
        )

        def ask_node(question: str) -> str:
            assert node.stdin is not None
            assert node.stdout is not None
            node.stdin.write(f"{question}\n".encode())
            node.stdin.flush()
            return node.stdout.readline().decode()

        if node.stdout and node.stdout.readline() == b"ready\n":
            return ask_node
    from py_mini_racer import MiniRacer

    v8 = MiniRacer()
    v8.eval(script)
    return lambda question: v8.eval(f"answer({json.dumps(question)})")


class WorkerHeap:
    """One JavaScript heap."""

    def __init__(self) -> None:
        runtime = _engine.QjsRuntime()
        self._context = _engine.QjsContext(runtime)
        self._instance = instance = self._context._inst
        self._memory_mb = 0
        self._sources: dict[str, str] = {}
        bottom = instance.c("qjs_alloc", GUEST_STACK)
        instance.sp.set_value(instance.store, (bottom + GUEST_STACK) & ~15)
        self._context.set_host_call_dispatcher(self._call_host)
        self._context.register_host_function("__host", 1)
        runtime.set_module_loader(load=lambda name: (_RUNTIME / name).read_text("utf-8"))
        self._context.eval_handle('import "prelude.js"', module=True)  # `eval` would convert it
        prelude = self._context.eval_handle("[__prelude, delete globalThis.__prelude][0]")
        self._start, self._follow, self._take, self._package = map(
            prelude.get, ["start", "follow", "take", "package"]
        )
        runtime.set_module_loader(normalize=self._resolve, load=self._load, transform_flags=0)
        runtime.set_interrupt_handler(_stopped.is_set)

    def run(self, memory_mb: int, request: str, cell: str | None, offset: int) -> tuple[str, str]:
        """Carry out a request, then any cell, whose lines are numbered from `offset` on.

        Returns how it ended, and the value or the error as JSON.
        """
        if (memory_mb := min(memory_mb, MAX_MEMORY_MB)) != self._memory_mb:
            self._memory_mb = memory_mb
            # QuickJS's own limit counts allocations here, and not their sizes.
            self._instance.store.set_limits(memory_size=GUEST_STACK + memory_mb * 2**20)
        try:
            outcome = self._settle(self._start, request)
            if cell is not None and outcome.startswith("="):
                outcome = self._run_cell(cell, offset)
        except _engine.JSError as error:
            name, message, stack = error.args
            if message.startswith("call status="):  # there was no room for the request itself
                return "memory", ""
            outcome = "!" + json.dumps({"name": name, "message": message, "stack": stack or ""})
            self._drain()
        if outcome.startswith("="):
            return "value", outcome[1:]
        failure = json.loads(outcome[1:] or "{}")
        # With no room left for an error, QuickJS throws null or drops the promise.
        if failure.get("message") == "out of memory" or (
            not failure.get("stack") and self._is_full
        ):
            return "memory", outcome[1:]
        return "error" if outcome else "pending", outcome[1:]

    @property
    def _is_full(self) -> bool:
        size = self._instance.mem.data_len(self._instance.store)
        return size - GUEST_STACK > 0.9 * self._memory_mb * 2**20

    def compile(self, source: str) -> tuple[str, str] | None:
        """Parse a module and return any error with its stack. It fails to link, so never runs."""
        try:
            self._context.eval(f'{source}\n;import "";', module=True)
        except _engine.JSError as error:
            if error.args[0] == "SyntaxError":
                return error.args[1], error.args[2] or ""
        return None

    def global_names(self) -> list[str]:
        return str(self._context.eval("Object.getOwnPropertyNames(globalThis).join()")).split(",")

    def close(self) -> None:
        self._context.close()

    def _run_cell(self, source: str, offset: int) -> str:
        code = self._strip("cell", source)
        if code is None:
            return "!{}"
        promise = self._context.eval_handle("\n" * offset + code, promise=True)
        try:
            return self._settle(self._follow, promise)
        finally:
            promise.dispose()

    def _settle(self, function: _engine.QjsHandle, *args: Any) -> str:
        outcome = self._call(function, *args)
        self._drain()
        return outcome or self._call(self._take)

    def _drain(self) -> None:
        while self._context.run_pending_jobs():
            pass

    def _call(self, function: _engine.QjsHandle, *args: Any) -> str:
        result = function.call(*args)
        try:
            return self._instance._get_string(result._handle)
        finally:
            result.dispose()

    def _call_host(self, _: int, args: tuple[Any, ...]) -> Any:
        match args:
            case "library", name:
                return read_library(name)
            case "intl", question:
                return locale_engine()(question)
        return tell(*args) if args[0] in ("write", "use") else ask(*args)

    def _resolve(self, base: str, spec: str) -> str | None:
        name, source = ask("resolve", base, spec) or ("", None)
        if source is not None:
            self._sources[name.split(":")[1] if name.startswith("package:") else name] = source
        return name or None

    def _load(self, name: str) -> str | None:
        if name.startswith("package:"):
            return self._load_package(*name.split(":", 2)[1:])
        source = self._sources[name]
        code = self._strip(name, source) if name.endswith(".ts") else source
        return ";" if code == "" else code  # the engine takes an empty module for a missing one

    def _load_package(self, key: str, spec: str) -> str | None:
        """Run a bundle at once, since only that tells what a CommonJS package exports."""
        outcome = self._call(self._package, key, self._sources[key], spec)
        if outcome.startswith("!"):
            tell("unloadable", spec, outcome[1:])
            return None
        return outcome

    def _strip(self, name: str, source: str) -> str | None:
        code, error = strip_types(source)
        tell("stripped", name, code, error)
        return code


def check(source: str, typescript: bool) -> tuple[str | None, Any]:
    """Return the code that was compiled, and any syntax error with its line or its stack."""
    code, error = strip_types(source) if typescript else (source, None)
    if code is None:
        return None, error
    context = WorkerHeap()
    try:
        return code, context.compile(code)
    except wasmtime.Trap:
        return None, ("The code is nested too deeply", None)
    finally:
        context.close()


def _address_space_is_limited() -> bool:
    """Whether `ulimit -v` is set, as it often is on shared servers."""
    if sys.platform == "win32":
        return False
    import resource

    return resource.getrlimit(resource.RLIMIT_AS)[0] != resource.RLIM_INFINITY


def start() -> WorkerHeap:
    """Load the stripper of types and the engine, and return the first heap."""
    config = wasmtime.Config()
    config.max_wasm_stack = NATIVE_STACK
    if _address_space_is_limited():  # by default, each heap reserves 4 GiB of it
        config.memory_reservation = config.memory_reservation_for_growth = 2**25
        config.memory_guard_size = 2**16
    with suppress(wasmtime.WasmtimeError):  # with nowhere to keep it, compile at every start
        config.cache = True
    _wasmtime._SHARED_ENGINE = wasmtime.Engine(config)
    strip_types("")
    context = WorkerHeap()
    gc.enable()
    return context


def serve() -> None:
    contexts: dict[int, WorkerHeap] = {}
    spare = [start()]
    tell("done", "ready")
    while True:
        try:
            message = _inbox.get(timeout=None if spare else PAUSE_SECONDS)
        except Empty:  # a pause, in which to make the heap that the next edit will need
            spare.append(WorkerHeap())
            continue
        match message:
            case "run", key, *arguments:
                if key not in contexts:
                    contexts[key] = spare.pop() if spare else WorkerHeap()
                context = contexts[key]
                try:
                    outcome = context.run(*arguments)
                except wasmtime.Trap as trap:
                    # Short of the stack, the engine traps only when it cannot allocate.
                    outcome = "recursion" if "stack exhausted" in str(trap) else "memory", ""
                except _engine.QuickJSError:  # no room to pass the request or the result
                    outcome = "memory", ""
                tell("done", *outcome)
            case "check", source, typescript:
                tell("done", *check(source, typescript))
            case ("globals",):
                spare = spare or [WorkerHeap()]
                tell("done", "globals", spare[0].global_names())
            case "drop", key if key in contexts:
                contexts.pop(key).close()


def work() -> None:
    try:
        serve()
    except Exception as error:
        tell("crashed", f"{type(error).__name__}: {error}")
    finally:
        os._exit(1)


def main() -> None:
    """Listen while another thread works, so that a stop or the parent's end is always heard."""
    threading.stack_size(8 * NATIVE_STACK)
    threading.Thread(target=work, daemon=True).start()
    try:
        while True:
            message = marshal.load(sys.stdin.buffer)
            if message[0] == "stop":
                _stopped.set()
            elif message[0] in ("run", "check"):
                _stopped.clear()
            _inbox.put(message)
    finally:
        os._exit(0)


if __name__ == "__main__":
    main()
