"""How a variable of the kernel is written in a module: as it was assigned, or as its value."""

import ast
import dataclasses
import logging
import math
import os
import pprint
import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from types import NoneType
from typing import Any

from jupyter_skills.authoring.extraction.secrets import (
    SECRET_SOURCE,
    may_come_from_secret,
    may_hold_secret,
)
from jupyter_skills.authoring.extraction.statements import NotCarriedError, Statement
from jupyter_skills.errors import logging_suppress

MAX_CONSTANT = 20_000

_log = logging.getLogger(__name__)

# What may be called again, to learn whether an assignment still gives the variable's value.
_HARMLESS = re.compile(
    r"(re|decimal|fractions|datetime|math|collections|typing|string|operator|zoneinfo|enum)\.\w+"
    r"|builtins\.(dict|float|frozenset|int|len|list|max|min|range|set|sorted|str|sum|tuple|zip)"
    r"|functools\.partial|logging\.getLogger|numpy\.array|os\.getenv|pathlib[\w.]*\.Path"
)


def still_gives(statement: Statement, name: str, namespace: dict[str, Any]) -> bool:
    """Whether a statement is a harmless assignment of the value that `name` has now."""
    match statement.node:
        case ast.Assign([ast.Name()], expression) | ast.AnnAssign(value=ast.expr() as expression):
            uses = statement.uses()
        case _:
            return False
    value = namespace[name]
    if isinstance(expression, ast.Lambda):
        return getattr(value, "__name__", "") == "<lambda>"
    if name in uses or any(isinstance(namespace.get(used), Iterator) for used in uses):
        return False
    if may_hold_secret(statement.text) and not SECRET_SOURCE.search(statement.text):
        return False
    with logging_suppress(_log, f"Cannot evaluate {name} again", Exception):
        # Inner calls come first, since finding what an outer one calls may make them.
        calls = [node for node in ast.walk(expression) if isinstance(node, ast.Call)]
        if all(_is_harmless(_evaluate(call.func, namespace)) for call in reversed(calls)):
            again = _evaluate(expression, namespace)
            if isinstance(expression, ast.Name) and callable(value):
                return again is value
            return _spelling(again) == _spelling(value) or (again == value) is True
    return False


def as_value(name: str, namespace: dict[str, Any], history: Sequence[Statement]) -> Statement:
    """An assignment of the value itself, if that is small and plain and holds no secret."""
    value = namespace[name]
    if callable(value):
        raise NotCarriedError("No `def` or `class` of this name made it. Define it in a cell.")
    for part in _unwritable(value):
        if type(part) is not Decimal or namespace.get("Decimal") is not Decimal:
            what = "Its type is" if part is value else "It holds a value of type"
            way_out = "Make it a parameter, or build it in one assignment."
            raise NotCarriedError(f"{what} {type(part).__name__}. {way_out}")
    if len(repr(value)) > MAX_CONSTANT:
        raise NotCarriedError("It is too large for code. Make it a parameter, or a data file.")
    text = pprint.pformat(value, width=100 - len(name) - 3, sort_dicts=False, compact=True)
    if may_hold_secret(f"{name} = {text}") or may_come_from_secret(name, text, history):
        raise NotCarriedError("It may hold a secret. Make it a parameter.")
    return Statement.parse(f"{name} = {text}")


def _unwritable(value: Any, depth: int = 0) -> Iterator[Any]:
    """The parts of a value that have no literal."""
    if type(value) in (list, tuple, set, frozenset, dict) and depth < 20:
        for part in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from _unwritable(part, depth + 1)
    elif type(value) not in (NoneType, bool, int, str, bytes, float) or (
        type(value) is float and not math.isfinite(value)
    ):
        yield value


def _is_harmless(function: Any) -> bool:
    owner = getattr(function, "__self__", None)
    if type(owner) is str:
        return True
    if type(owner) is dict or owner is os.environ:
        return function.__name__ in ("get", "items", "keys", "values")
    if isinstance(function, type) and dataclasses.is_dataclass(function):
        return not hasattr(function, "__post_init__")
    is_named_tuple = isinstance(function, type) and hasattr(function, "_fields")
    return is_named_tuple or bool(_HARMLESS.fullmatch(f"{function.__module__}.{function.__name__}"))


def _evaluate(expression: ast.expr, namespace: dict[str, Any]) -> Any:
    return eval(compile(ast.Expression(expression), "<cell>", "eval"), dict(namespace))


def _spelling(value: Any) -> str:
    """A `repr` without addresses, except those that tell two functions of one name apart."""
    return re.sub(r"(<function \w+ at \w+)| at 0x[0-9a-fA-F]+", r"\1", repr(value))
