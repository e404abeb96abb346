"""The codec for values that pass between Python and JavaScript, in the kernel and in a sandbox.

Values cross as JSON. What JSON would alter becomes {"$js": [kind, content]}. The other half is
`interpreter/javascript/runtime/values.js`.
"""

from __future__ import annotations

import base64
import dataclasses
import json
import math
from collections import deque
from collections.abc import Callable, Mapping, Set, ValuesView
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from pathlib import PurePath
from typing import Any
from uuid import UUID

MAX_DEPTH = 255
UNDEFINED = object()
TAG = "$js"

_EPOCH = datetime.fromisoformat("1970-01-01T00:00+00:00")
_MICROSECOND = timedelta(microseconds=1)


class CodecError(TypeError):
    """A value cannot cross unchanged."""


class IndexedList(list[Any]):
    """A Series whose labels may be no more than the row numbers that a filter left."""

    def __init__(self, items: list[Any], labels: list[int]) -> None:
        super().__init__(items)
        self.labels = labels


class FrameRows(list[Any]):
    """The rows of a DataFrame, with what it takes to make the DataFrame again.

    Args:
        columns: The columns, which no row tells if there is none.
        levels: For each level of the index, the field that holds it, and its name.
    """

    def __init__(self, rows: list[Any], columns: list[Any], levels: list[Any]) -> None:
        super().__init__(rows)
        self.columns, self.levels = columns, levels


def encode(value: Any) -> str:
    """Spell a value for JavaScript, or raise `CodecError`."""
    return json.dumps(_plain(value, MAX_DEPTH), separators=(",", ":"))


def decode(text: str) -> Any:
    """Read a value that JavaScript has spelled, or raise `CodecError`."""
    try:
        return json.loads(text, object_hook=_revive)
    except (TypeError, ValueError, RecursionError) as error:
        raise CodecError(f"The value cannot pass to Python ({error}). Return plain data.") from None


def _tagged(kind: str, content: Any) -> dict[str, Any]:
    return {TAG: [kind, content]}


def _plain(value: Any, room: int) -> Any:
    if not room:
        raise CodecError(
            f"A value that contains itself, or is nested more than {MAX_DEPTH} deep, "
            "cannot pass to JavaScript."
        )
    if value is None or isinstance(value, (str, bool)):
        return value
    if isinstance(value, int):
        return value if abs(value) < 2**53 else _tagged("bigint", f"{value:x}")
    if isinstance(value, float):
        return value if math.isfinite(value) else _tagged("float", json.dumps(value))
    room -= 1
    if isinstance(value, IndexedList):
        return _tagged("indexed", _plain([list(value), value.labels], room))
    if isinstance(value, FrameRows):
        return _tagged("records", [encode([value.columns, value.levels]), *_plain(value[:], room)])
    if isinstance(value, (list, tuple, range, deque, ValuesView)) and not hasattr(value, "_fields"):
        return [_plain(item, room) for item in value]
    if isinstance(value, Mapping):
        if TAG not in value and all(isinstance(key, str) for key in value):
            return {key: _plain(item, room) for key, item in value.items()}
        kind = "object" if all(isinstance(key, str) for key in value) else "map"
        return _tagged(kind, [[_plain(k, room), _plain(v, room)] for k, v in value.items()])
    if isinstance(value, Set):
        return _tagged("set", [_plain(item, room) for item in _in_order(value)])
    if isinstance(value, (bytes, bytearray)):
        return _tagged("bytes", base64.b64encode(value).decode())
    if isinstance(value, Decimal):
        return _tagged("decimal", str(value))
    if type(value).__name__ in ("NaTType", "NAType"):
        return None
    if isinstance(value, (date, timedelta)):
        if getattr(value, "nanosecond", 0) or getattr(value, "nanoseconds", 0):
            raise _refusal("A time with nanoseconds", "Round it to microseconds.")
        return _date(value) if isinstance(value, date) else _duration(value)
    if value is UNDEFINED:
        return _tagged("undefined", None)
    return _plain(_builtin(value), room)


def _in_order(items: Set[Any]) -> list[Any]:
    """A JavaScript set has an order, which must not depend on the process that made it."""
    with suppress(TypeError):
        return sorted(items)
    return sorted(items, key=repr)


def _date(value: date) -> dict[str, Any]:
    """A time with no zone counts as UTC, which is the engine's own, so its fields read the same."""
    text = value.isoformat()
    moment = datetime.fromisoformat(text)
    since = moment.replace(tzinfo=moment.tzinfo or _EPOCH.tzinfo) - _EPOCH
    return _tagged("date", [since // timedelta(milliseconds=1), text])


def _duration(value: timedelta) -> dict[str, Any]:
    """The microseconds, and the text of ISO 8601."""
    size = abs(value)
    hours, rest = divmod(size.seconds, 3600)
    seconds = f"{rest % 60}.{size.microseconds:06}".rstrip("0").rstrip(".")
    text = f"{'-' * (value.days < 0)}P{size.days}DT{hours}H{rest // 60}M{seconds}S"
    microseconds = timedelta(value.days, value.seconds, value.microseconds) // _MICROSECOND
    return _tagged("duration", [str(microseconds), text])


def _builtin(value: Any) -> Any:
    """Turn a value into built-in types. Libraries are known by name, and never imported."""
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, (UUID, PurePath, time)):
        return str(value)
    if isinstance(value, tuple):
        return dict(zip(value._fields, value))  # type: ignore[attr-defined]  # noqa: B905
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    packages = {kind.__module__.partition(".")[0] for kind in type(value).__mro__}
    if "pydantic" in packages and hasattr(type(value), "model_dump"):
        return value.model_dump()
    if "pandas" in packages and not isinstance(value, type):
        if hasattr(value, "to_dict"):
            return _from_series(value) if value.ndim == 1 else _from_frame(value)
        if hasattr(value, "tolist"):
            return value.tolist()
        if type(value).__name__ in ("Period", "Interval"):
            return str(value)
    if "numpy" in packages and hasattr(value, "tolist"):
        return _from_numpy(value)
    raise _refusal(f"A value of type {type(value).__name__}")


def _is_unnamed_integers(index: Any) -> bool:
    return all(name is None for name in index.names) and index.dtype.kind in "iu"


def _counts_rows(index: Any) -> bool:
    return _is_unnamed_integers(index) and index.tolist() == list(range(len(index)))


def _from_series(series: Any) -> Any:
    if _counts_rows(series.index):
        return series.tolist()
    if _is_unnamed_integers(series.index):
        return IndexedList(series.tolist(), series.index.tolist())
    if not series.index.is_unique:
        raise _refusal("A Series with repeated labels", "Pass its `reset_index()`.")
    return dict(series.items())


def _from_frame(frame: Any) -> Any:
    names = [] if _counts_rows(frame.index) else list(frame.index.names)
    moved = [n for n in range(len(names)) if not _repeats_column(frame, n)]
    flat = frame.reset_index(moved, allow_duplicates=True) if moved else frame
    if not flat.columns.is_unique:
        raise _refusal("A DataFrame with two columns or labels of one name", "Rename one.")
    rows = flat.to_dict("records")
    if rows and not names:
        return rows
    fields = dict(zip(moved, flat.columns))  # noqa: B905
    return FrameRows(
        rows, list(frame), [[fields.get(n, name), name] for n, name in enumerate(names)]
    )


def _repeats_column(frame: Any, level: int) -> bool:
    labels = frame.index.get_level_values(level)
    if list(frame.columns).count(labels.name) != 1:
        return False
    return bool(labels.equals(type(labels)(frame[labels.name])))


def _from_numpy(array: Any) -> Any:
    if array.dtype.names:
        return list(array) if array.ndim else {name: array[name] for name in array.dtype.names}
    kind = array.dtype.kind
    if kind == "c" or array.dtype.char == "g" or array.dtype.str[1:] in ("m8[Y]", "m8[M]"):
        raise _refusal(f"A value of type {array.dtype}")
    if kind in "mM" and array.dtype.name != "datetime64[D]":
        coarse = array.astype(f"{kind}8[us]")
        if not ((coarse == array) | (array != array)).all():
            raise _refusal("A time with nanoseconds", "Round it to microseconds.")
        array = coarse
    return array.tolist()


def _refusal(what: str, way_out: str = "Convert it to text or a number first.") -> CodecError:
    return CodecError(f"{what} cannot pass to JavaScript unchanged. {way_out}")


def _hashable(key: Any) -> Any:
    return tuple(map(_hashable, key)) if isinstance(key, list) else key


def _whole(container: Any, items: list[Any]) -> Any:
    if len(container) != len(items):
        raise ValueError("Python takes two keys of a Map or a Set for the same one")
    return container


def _revive_date(text: str) -> date:
    return (datetime if "T" in text else date).fromisoformat(text.replace("Z", "+00:00"))


def _revive_records(content: list[Any]) -> FrameRows:
    columns, levels = map(_hashable, decode(content[0]))
    return FrameRows(content[1:], list(columns), list(levels))


_REVIVERS: dict[str, Callable[[Any], Any]] = {
    "bigint": lambda digits: int(digits, 16),
    "bytes": base64.b64decode,
    "date": _revive_date,
    "decimal": Decimal,
    "duration": lambda microseconds: int(microseconds) * _MICROSECOND,
    "float": float,
    "indexed": lambda content: IndexedList(*content),
    "map": lambda pairs: _whole({_hashable(key): item for key, item in pairs}, pairs),
    "object": dict,
    "records": _revive_records,
    "set": lambda items: _whole(set(map(_hashable, items)), items),
    "undefined": lambda _: UNDEFINED,
}


def _revive(fields: dict[str, Any]) -> Any:
    if TAG not in fields:
        return fields
    kind, content = fields[TAG]
    return _REVIVERS[kind](content)
