"""Gives a Python function's parameters the types that they are annotated with.

JavaScript has no DataFrame, path or enumeration, so it passes the plain data that stands for one.
"""

from __future__ import annotations

import dataclasses
import inspect
import sys
import typing
from collections.abc import Callable
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from importlib import import_module
from pathlib import PurePath
from typing import Any
from uuid import UUID

from .values import UNDEFINED, CodecError, FrameRows, IndexedList

# Names that an annotation may use although they were imported only under `TYPE_CHECKING`.
_MODULES = {"pd": "pandas", "pandas": "pandas", "np": "numpy", "numpy": "numpy"}


def bind(function: Callable[..., Any], args: list[Any]) -> tuple[list[Any], dict[str, Any]]:
    """Convert the arguments of a call. An object after the last place gives keyword arguments."""
    while args and args[-1] is UNDEFINED:
        args = args[:-1]
    try:
        parameters = inspect.signature(function).parameters
    except (TypeError, ValueError):  # a built-in
        return [_defined(arg) for arg in args], {}
    places = [p for p in parameters.values() if p.kind <= p.VAR_POSITIONAL]
    if places and places[-1].kind is places[-1].VAR_POSITIONAL:
        places += places[-1:] * (len(args) - len(places))
    keywords: dict[str, Any] = {}
    has_keywords = any(p.kind >= p.KEYWORD_ONLY for p in parameters.values())
    if has_keywords and len(args) == len(places) + 1 and isinstance(args[-1], dict):
        *args, keywords = args

    def convert(parameter: inspect.Parameter | None, value: Any) -> Any:
        if not parameter:
            return _defined(value)
        if value is UNDEFINED and parameter.default is not parameter.empty:
            return parameter.default
        return _argument(function, parameter, _defined(value))

    return (
        [convert(places[n] if n < len(places) else None, arg) for n, arg in enumerate(args)],
        {name: convert(parameters.get(name), value) for name, value in keywords.items()},
    )


def _defined(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: None if item is UNDEFINED else item for key, item in value.items()}
    return None if value is UNDEFINED else value


def _argument(owner: Any, parameter: inspect.Parameter, value: Any) -> Any:
    kind = _evaluate(parameter.annotation, owner)
    try:
        return _convert(value, kind)
    except (TypeError, ValueError, ArithmeticError) as error:
        message = f"The argument {parameter.name!r} cannot be converted: {error}"
        raise CodecError(message) from None


class _Scope(dict[str, Any]):
    def __missing__(self, name: str) -> Any:
        return self["pandas"].DataFrame if name == "DataFrame" else import_module(_MODULES[name])


def _evaluate(annotation: Any, owner: Any) -> Any:
    if isinstance(annotation, str):
        module = sys.modules.get(getattr(owner, "__module__", ""))
        with suppress(Exception):  # Python itself never minds an annotation that is wrong
            return eval(annotation, {}, _Scope(vars(module) if module else {}))
    return annotation


def _convert(value: Any, kind: Any) -> Any:
    origin, parts = typing.get_origin(kind), typing.get_args(kind)
    if value is None or type(value) is kind:
        return value
    if origin is typing.Annotated:
        return _convert(value, parts[0])
    if origin is typing.Union or getattr(origin, "__name__", "") == "UnionType":
        return _convert_to_one(value, [part for part in parts if part is not type(None)])
    if origin is list and parts and isinstance(value, list):
        return [_convert(item, parts[0]) for item in value]
    if origin is dict and parts and isinstance(value, dict):
        return {key: _convert(item, parts[-1]) for key, item in value.items()}
    kind = origin or kind
    return _construct(value, kind) if isinstance(kind, type) else value


def _convert_to_one(value: Any, kinds: list[Any]) -> Any:
    """Of a union, take the kind that the value has, or else the first that it can be made."""
    for kind in kinds:
        if type(value) is (typing.get_origin(kind) or kind):
            return _convert(value, kind)
    for kind in kinds[:-1]:
        with suppress(TypeError, ValueError, ArithmeticError):
            if (converted := _convert(value, kind)) is not value:
                return converted
    return _convert(value, kinds[-1])


def _construct(value: Any, kind: Any) -> Any:
    if kind.__name__ in ("DataFrame", "Series"):
        if not isinstance(value, (list, dict)):
            raise TypeError(f"a {kind.__name__} needs an array or an object")
        if isinstance(value, FrameRows) and kind.__name__ == "DataFrame":
            return _frame(kind, value)
        return kind(value, value.labels) if isinstance(value, IndexedList) else kind(value)
    if kind.__name__ == "ndarray":
        return import_module("numpy").array(value)
    if kind in (set, frozenset, tuple) and isinstance(value, list):
        return kind(value)
    if kind is Decimal:
        with suppress(ArithmeticError):
            return Decimal(str(value))
        raise ValueError(f"{value!r} is not a number")
    if kind is timedelta:
        return timedelta(milliseconds=value)
    if kind in (date, datetime, time) and isinstance(value, str):
        return kind.fromisoformat(value.replace("Z", "+00:00"))
    if kind is date and isinstance(value, datetime) and value.time() == time():
        return value.date()
    if issubclass(kind, (Enum, PurePath, UUID)):
        return kind(value)
    if isinstance(value, dict) and hasattr(kind, "model_validate"):
        return kind.model_validate(value)
    if isinstance(value, dict) and (dataclasses.is_dataclass(kind) or hasattr(kind, "_fields")):
        return _record(kind, value)
    return value


def _frame(kind: Any, records: FrameRows) -> Any:
    """Make the DataFrame that the records came from, with its index as an index again."""
    moved = [field for field, _ in records.levels if field not in records.columns]
    frame = kind(records) if records else kind(columns=[*moved, *records.columns])
    if not records.levels or any(field not in frame for field, _ in records.levels):
        return frame
    index = [frame[field].rename(name) for field, name in records.levels]
    return frame.set_index(index).drop(columns=moved)


def _record(kind: Any, given: dict[str, Any]) -> Any:
    fields = inspect.signature(kind).parameters
    return kind(
        **{n: _argument(kind, fields[n], v) if n in fields else v for n, v in given.items()}
    )
