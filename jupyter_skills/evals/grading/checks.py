"""Calls a case's Python assertions. It runs in the sandbox, from the skill's `evals/`.

It reads the run from standard input, and prints a list of `[passed, evidence]`.
"""

from __future__ import annotations

import ast
import inspect
import json
import os
import runpy
import sys
import textwrap
from collections.abc import Callable
from pathlib import Path
from typing import Any


def main() -> None:
    run, skill = json.load(sys.stdin), Path(__file__).parents[1]
    run["files"] = {name: Path(name).absolute() for name in run["files"]}
    results = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # what a check prints is no verdict
    sys.path.append(str(skill))
    verdicts = []
    for spec in run.pop("functions"):
        script, _, name = spec.rpartition(":")
        verdicts.append(verdict(runpy.run_path(str(skill / script))[name], run))
    with results:
        json.dump(verdicts, results)


def verdict(function: Callable[..., Any], run: dict[str, Any]) -> tuple[bool, str]:
    signature = inspect.signature(function)
    named = {name: run[name] for name in signature.parameters if name in run}
    first = next(iter(signature.parameters), "answer")
    call = signature.bind(*([] if first in run else [run["answer"]]), **named)
    try:
        value = function(*call.args, **call.kwargs)
    except (NameError, ImportError):  # the check is broken, whatever the run did
        raise
    except Exception as error:
        return False, f"{type(error).__name__}: {error}"[:2000].removesuffix(": ")
    if inspect.iscoroutine(value) or inspect.isgenerator(value):
        raise TypeError(f"{function.__name__} must be a plain function.")
    if isinstance(value, tuple) and len(value) == 2:
        return bool(value[0]), str(value[1])[:2000]
    if value is None and not returns_a_value(function):
        return True, "It raised nothing."
    return bool(value), f"It returned {value!r}."[:2000]


def returns_a_value(function: Callable[..., Any]) -> bool:
    """None is a pass from a check that only asserts, and a failure from `return re.search(…)`."""
    nodes = ast.parse(textwrap.dedent(inspect.getsource(function))).body[:1]
    inner = (ast.FunctionDef, ast.AsyncFunctionDef)
    for node in nodes:
        if isinstance(node, ast.Return) and node.value:
            return True
        nodes += [child for child in ast.iter_child_nodes(node) if not isinstance(child, inner)]  # type: ignore[misc]
    return function.__name__ == "<lambda>"


if __name__ == "__main__":
    main()
