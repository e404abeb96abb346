"""One JavaScript heap as Python sees it: what it has imported, and how its runs end."""

import itertools
import json
import logging
import sys
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from jupyter_skills.catalog.view import SkillView
from jupyter_skills.config import InterpreterConfig
from jupyter_skills.errors import LimitError, SkillError, logging_suppress
from jupyter_skills.interpreter.errors import ScriptError, SkillImportError, SkillSyntaxError
from jupyter_skills.interpreter.javascript import values
from jupyter_skills.interpreter.javascript.bundle import Bundler, is_package
from jupyter_skills.interpreter.javascript.engine import Engine
from jupyter_skills.interpreter.javascript.imports import line_of
from jupyter_skills.interpreter.javascript.lines import mark_statements
from jupyter_skills.interpreter.javascript.sources import json_module, python_module
from jupyter_skills.interpreter.javascript.stack import Scripts, SourceText
from jupyter_skills.interpreter.python.runner import CallResult, PythonRunner
from jupyter_skills.interpreter.resolver import Module, Resolver
from jupyter_skills.sandbox.guest.call import error_text
from jupyter_skills.skill.model import IMPORT_PREFIX

_log = logging.getLogger(__name__)

MAX_OUTPUT = 2**20

_numbers = itertools.count()


def write_to_streams(stream: str, text: str) -> None:
    (sys.stderr if stream == "stderr" else sys.stdout).write(text)


@dataclass
class Invocation:
    """One request to a context, and what happens while it is carried out."""

    what: str
    """What is running, to begin a sentence about it."""
    limits: InterpreterConfig
    path: str | None = None
    write: Callable[[str, str], object] = write_to_streams
    stop: threading.Event | None = None
    written: int = 0
    used: list[str] = field(default_factory=list)
    """The specifiers of the skills that were imported or called."""
    failure: SkillError | None = None
    """Why a module could not be loaded, which QuickJS has no way to pass on."""


@dataclass
class Import:
    """One import of a skill. QuickJS never forgets a module, so each import names its own."""

    resolver: Resolver
    entry: Module | None = None
    """What is imported, if that is not the skill's entrypoint."""
    names: dict[str, str] = field(default_factory=dict)


class Heap:
    """A heap in an engine. One that the engine has lost must be replaced, not used again."""

    def __init__(
        self,
        engine: Engine,
        view: SkillView,
        python: PythonRunner | None = None,
        bundler: Bundler | None = None,
    ) -> None:
        self.imports: dict[str, Import | None] = {}
        """By specifier; None if it failed."""
        self._engine = engine
        self._view = view
        self._python = python
        self._bundler = bundler
        self._bundles: set[str] = set()  # the keys of those that the worker has been sent
        self._key = next(_numbers)
        self._modules: dict[str, tuple[Module, Import]] = {}
        self._scripts = Scripts()
        self._errors: dict[int, BaseException] = {}
        self._run = Invocation("", InterpreterConfig())

    @property
    def alive(self) -> bool:
        return self._engine.has(self._key)

    def close(self) -> None:
        self._engine.drop(self._key)

    def run(self, run: Invocation, request: dict[str, Any], cell: str | None = None) -> Any:
        """Carry out one of the operations in prelude.js, then any cell, and return the value."""
        text = values.encode(request)
        with self._engine.lock:
            self._run = run
            self._errors.clear()
            offset = 0 if cell is None else self._scripts.add_cell(SourceText("<cell>", cell))
            message = ("run", self._key, int(run.limits.memory_mb), text, cell, offset)
            ending, detail = self._engine.request(
                message, run.limits.timeout, self._handle, run.stop
            )
            if ending == "value":
                return values.decode(detail)
            if ending in ("memory", "recursion"):
                self.close()
            thrown = json.loads(detail or "{}")
            raise self._thrown(thrown) if ending == "error" else self._cut_short(ending, thrown)

    def _thrown(self, thrown: dict[str, Any]) -> BaseException:
        run = self._run
        if thrown.get("number") in self._errors:
            return self._errors[thrown["number"]]
        if run.failure and (not thrown or thrown["message"].startswith("Error ")):
            return run.failure  # "Error resolving module", or "Error loading module"
        return self._scripts.error(thrown, run.what, run.path)

    def _cut_short(self, ending: str, thrown: dict[str, Any]) -> SkillError:
        run = self._run
        kind, cause = {
            "timeout": (
                LimitError,
                f"ran past the time limit of {run.limits.timeout:g} s. Look for an endless loop, "
                "or raise `interpreter.timeout` in skills.yaml.",
            ),
            "memory": (
                LimitError,
                f"ran past the memory limit of {run.limits.memory_mb} MB. Use less, "
                "or raise `interpreter.memory_mb` in skills.yaml.",
            ),
            "recursion": (
                LimitError,
                "ran past the recursion limit of about 2,000 nested calls. "
                "Look for a missing base case, or use a loop.",
            ),
            "pending": (ScriptError, "waits for a promise that nothing is left to settle."),
            "stopped": (ScriptError, "was stopped."),
        }[ending]
        frames = self._scripts.frames(thrown.get("stack", ""))
        _, path, line = frames[0] if frames else ("", run.path, None)
        return kind(f"{run.what} {cause}", path=path, line=line)

    # What the worker says and asks during a run.

    def _handle(self, kind: str, *content: Any) -> Any:
        return getattr(self, f"_on_{kind}")(*content)

    def _on_write(self, stream: str, text: str) -> None:
        run = self._run
        room = MAX_OUTPUT - run.written
        run.written += len(text)
        if text and room > 0:
            run.write(stream, self._scripts.translate(text[:room]))
            if run.written >= MAX_OUTPUT:
                run.write("stderr", f"\n[Output past {MAX_OUTPUT:,} characters is dropped.]\n")

    def _on_use(self, spec: str) -> None:
        if spec not in self._run.used:
            self._run.used.append(spec)

    def _on_stripped(self, name: str, code: str | None, error: tuple[str, int] | None) -> None:
        script = self._scripts.cells[-1][1] if name == "cell" else self._scripts.modules[name]
        script.code = code
        if error:
            message, line = error
            failure = SkillSyntaxError(f"SyntaxError: {message}", path=script.path, line=line)
            self._run.failure = failure

    def _on_unloadable(self, spec: str, thrown: str) -> None:
        error = self._scripts.error(json.loads(thrown), "It", None)
        self._run.failure = SkillImportError(f"The package {spec!r} did not load. {error.message}")

    def _on_resolve(self, base: str, spec: str) -> tuple[str, str | None] | None:
        """Name the module that an import means, and give its source if that is new."""
        importer, graph = self._modules.get(base, (None, None))
        try:
            if importer and graph:
                if self._bundler and is_package(spec):
                    bundle = self._bundler.bundle(importer, spec, graph.resolver)
                    code = None if bundle.key in self._bundles else bundle.code
                    self._bundles.add(bundle.key)
                    return f"package:{bundle.key}:{spec}", code
                return self._name(graph.resolver.resolve_javascript(importer, spec), graph, spec)
            if base != "prelude.js":  # through which a cell's imports go
                raise SkillImportError(f"Cannot import {spec!r} from code that is made from text.")
            spec = spec.rpartition("?")[0]
            return self._name(*self._entry(spec), spec)
        except SkillError as error:
            if importer and error.path in (None, importer.path):
                error.path, error.line = importer.path, line_of(spec, importer)
            self._run.failure = error
            return None

    def _entry(self, spec: str) -> tuple[Module, Import]:
        if not spec.startswith(IMPORT_PREFIX):
            message = f"Cannot import {spec!r}: only skills can be, as {IMPORT_PREFIX}NAME."
            raise SkillImportError(message)
        graph = self.imports.get(spec) or Import(Resolver(self._view))
        module = graph.entry or graph.resolver.entry(graph.resolver.find(spec))
        if module.language == "python" and not self._python:
            message = f"Cannot import {spec!r}: it is Python, and there is no sandbox to run it in."
            raise SkillImportError(message)
        self.imports[spec] = graph
        return module, graph

    def _name(self, module: Module, graph: Import, spec: str) -> tuple[str, str | None]:
        if module.virtual_path in graph.names:
            return graph.names[module.virtual_path], None
        name = f"skill:{next(_numbers)}.{'ts' if module.language == 'typescript' else 'js'}"
        if module.language == "python" and self._python:
            for file in module.skill.files.fingerprints():
                if file.endswith(".py"):  # read only so that an edit is noticed
                    with logging_suppress(_log, f"Edits of {file} are not followed", SkillError):
                        graph.resolver.read(module.skill, file)
            source = python_module(spec, self._shown(self._python.describe(module.skill)))
        elif module.language is None:
            source = json_module(module)
        else:
            source = mark_statements(module.source)
            self._scripts.modules[name] = SourceText(module.path, source)
        graph.names[module.virtual_path] = name
        self._modules[name] = module, graph
        return name, source

    def _on_explain(self, spec: str, thrown: str) -> str:
        """Note that an import failed, so that the next one starts anew, and say why."""
        error = self._thrown(json.loads(thrown))
        graph = self.imports.get(spec)
        if graph and isinstance(error, SkillError) and not error.path:
            error.path = graph.resolver.modules[0].path
        self.imports[spec] = self._run.failure = None
        return json.dumps(self._remember(error, str(error)))

    def _on_call(self, spec: str, function: str, args: str) -> str:
        try:
            resolver = Resolver(self._view)
            entry = resolver.entry(resolver.find(spec))
            if not self._python or entry.language != "python":
                raise SkillImportError(f"{spec} is not a Python skill that can be called here.")
            return f'{{"value":{self._shown(self._python.call(entry.skill, function, args))}}}'
        except (Exception, SystemExit) as error:  # raised again, unless JavaScript catches it
            message = error.message if isinstance(error, SkillError) else error_text(error)
            return json.dumps({"failure": self._remember(error, message)})

    def _shown(self, reply: CallResult) -> str:
        self._on_write("stdout", reply.output)
        return reply.encoded

    def _remember(self, error: BaseException, message: str) -> dict[str, Any]:
        number = next(_numbers)
        self._errors[number] = error
        return {"number": number, "message": message}
