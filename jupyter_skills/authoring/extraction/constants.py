"""How a variable of the kernel is written in a module: as it was assigned, or as its value."""

import ast
import dataclasses
import logging
import os
import pprint
import re
from collections.abc import Iterator, Sequence
from typing import Any

from jupyter_skills.authoring.check.text import kind_of_key
from jupyter_skills.authoring.extraction.statements import NotCarriedError, Statement, names_in
from jupyter_skills.errors import logging_suppress

MAX_CONSTANT = 20_000

_log = logging.getLogger(__name__)

# What may be called again, to learn whether an assignment still gives the variable's value.
_HARMLESS = re.compile(
    r"(re|decimal|fractions|datetime|math|collections|typing|string|operator|zoneinfo|enum)\.\w+"
    r"|builtins\.(dict|float|frozenset|int|len|list|max|min|range|set|sorted|str|sum|tuple|zip)"
    r"|functools\.partial|logging\.getLogger|numpy\.array|os\.getenv|pathlib[\w.]*\.Path"
)
_SECRET = re.compile(r"(api|access|private)[_-]?key|token\b|secret|passw(or)?d|bearer ", re.I)
_QUOTE = re.compile("['\"]")
_SECRET_SOURCE = re.compile(r"\b(environ|getenv|getpass|keyring|dotenv\w*|input\()")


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
    if _may_hold_secret(statement.text) and not _SECRET_SOURCE.search(statement.text):
        return False
    with logging_suppress(_log, f"Cannot evaluate {name} again", Exception):
        # Inner calls come first, since finding what an outer one calls may make them.
        calls = [node for node in ast.walk(expression) if isinstance(node, ast.Call)]
        if all(_is_harmless(_evaluate(call.func, namespace)) for call in reversed(calls)):
            again = _evaluate(expression, namespace)
            return _spelling(again) == _spelling(value) or (again == value) is True
    return False


def as_value(name: str, value: Any, history: Sequence[Statement]) -> Statement:
    """An assignment of the value itself, if that is small and plain and holds no secret."""
    if callable(value):
        raise NotCarriedError("No `def` or `class` in a cell made it. Define it in one.")
    if not _is_plain(value):
        kind = type(value).__name__
        raise NotCarriedError(f"Its type is {kind}. Make it a parameter, or build it in code.")
    if len(repr(value)) > MAX_CONSTANT:
        raise NotCarriedError("It is too large for code. Make it a parameter, or a data file.")
    text = pprint.pformat(value, width=100 - len(name) - 3, sort_dicts=False, compact=True)
    if _may_hold_secret(f"{name} = {text}") or (
        _QUOTE.search(text) and _has_secret_source(name, history)
    ):
        raise NotCarriedError("It may hold a secret. Make it a parameter.")
    return Statement.parse(f"{name} = {text}")


def _is_plain(value: Any, depth: int = 0) -> bool:
    if type(value) in (list, tuple, set, frozenset, dict):
        parts = [*value, *value.values()] if isinstance(value, dict) else value
        return depth < 20 and all(_is_plain(part, depth + 1) for part in parts)
    if type(value) is float:
        return value - value == 0  # NaN and the infinities have no literal
    return value is None or type(value) in (bool, int, str, bytes)


def _may_hold_secret(code: str) -> bool:
    return bool(_QUOTE.search(code) and (_SECRET.search(code) or kind_of_key(code)))


def _has_secret_source(name: str, history: Sequence[Statement]) -> bool:
    """Whether a statement that may have fed the variable reads the environment or the keyboard."""
    names = {name}
    for statement in reversed(history):
        if any(map(statement.binds, names)) or names & _changed_in_place(statement.node):
            if _SECRET_SOURCE.search(statement.text):
                return True
            names |= names_in(statement.node)
    return False


def _changed_in_place(node: ast.stmt) -> set[str]:
    match node:
        case ast.Assign([target, *_]) | ast.AugAssign(target) | ast.Expr(ast.Call(target)):
            return names_in(target)
    return set()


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
    return re.sub(r" at 0x[0-9a-fA-F]+", "", repr(value))
