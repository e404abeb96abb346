"""Runs a `*.test.ts` or `*.test.js` file under pytest, on the engine that an agent uses."""

import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from jupyter_skills.authoring.testing.job import SuiteJob
from jupyter_skills.errors import SkillError
from jupyter_skills.interpreter.javascript.bundle import Bundler, PackageBundle
from jupyter_skills.interpreter.javascript.context import Heap, Import, Invocation
from jupyter_skills.interpreter.javascript.engine import Engine
from jupyter_skills.interpreter.resolver import Module, Resolver
from jupyter_skills.skill.model import IMPORT_PREFIX

_HARNESS = "jupyter-skills:tests"
_SERVED = {_HARNESS, "vitest", "@jest/globals", "node:test"} | {
    f"{prefix}assert{variant}" for prefix in ("", "node:") for variant in ("", "/strict")
}
_ENGINE = Engine()


class _TestBundler:
    """Serves the test frameworks, and leaves other packages to the skill's own bundler."""

    def __init__(self, others: Bundler) -> None:
        self._harness = PackageBundle(Path(__file__).with_name("harness.js").read_text("utf-8"))
        self._others = others

    def bundle(self, importer: Module, spec: str, resolver: Resolver) -> PackageBundle:
        return self._harness if spec in _SERVED else self._others.bundle(importer, spec, resolver)


class JavaScriptFile(pytest.File):
    """Each file has a heap of its own, which is made again if a test brings it down."""

    _heap: Heap | None = None

    def collect(self) -> Iterator[pytest.Item]:
        self._workspace, self._skill = SuiteJob.current().opened()
        seen: Counter[str] = Counter()
        for number, (title, skip) in enumerate(self._load()):
            seen[title] += 1
            name = title if seen[title] == 1 else f"{title} ({seen[title]})"
            test = JavaScriptTest.from_parent(self, name=name, number=number)
            if skip:
                test.add_marker(pytest.mark.skip(reason=skip))
            yield test
        self.teardown()

    def run(self, test: "JavaScriptTest") -> str | None:
        """Run a test, and return the reason if it skips itself."""
        if not (self._heap and self._heap.alive):
            self._load()
        later = self.session.items[self.session.items.index(test) + 1 :]
        following = (
            item.number
            for item in later
            if isinstance(item, JavaScriptTest)
            and item.parent is self
            and not item.get_closest_marker("skip")
        )
        reason: str | None = self._call("The test", "run", [test.number, next(following, None)])
        return reason

    def teardown(self) -> None:
        if self._heap:
            self._heap.close()

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        return str(excinfo.value)

    def _load(self) -> Any:
        workspace, resolver = self._workspace, Resolver(self._workspace)
        resolver.read(self._skill, self.nodeid)
        source = f'export * from "{_HARNESS}"; import {json.dumps(f"./{self.nodeid}")};'
        self._heap = Heap(_ENGINE, workspace, bundler=_TestBundler(workspace.interpreter.packages))
        self._heap.imports[IMPORT_PREFIX] = Import(
            resolver, Module(self._skill, "<tests>.js", source)
        )
        return self._call("Loading the tests", "list", [], load=True)

    def _call(self, what: str, function: str, args: list[Any], load: bool = False) -> Any:
        assert self._heap is not None
        run = Invocation(what, self._workspace.config.interpreter, self._skill.locate(self.nodeid))
        request = {"operation": "call", "spec": IMPORT_PREFIX, "keys": [function], "args": args}
        return self._heap.run(run, {**request, "load": [IMPORT_PREFIX] * load})


class JavaScriptTest(pytest.Item):
    def __init__(self, *, number: int, **options: Any) -> None:
        super().__init__(**options)
        self.number = number

    def runtest(self) -> None:
        assert isinstance(self.parent, JavaScriptFile)
        if reason := self.parent.run(self):
            pytest.skip(reason)

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        if isinstance(excinfo.value, SkillError):
            return str(excinfo.value)
        return super().repr_failure(excinfo)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name
