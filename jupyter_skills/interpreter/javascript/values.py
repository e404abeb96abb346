"""Values cross as JSON. What JSON would alter becomes {"$js": [kind, content]}; see values.js."""

import base64
import dataclasses
import json
import math
from collections.abc import Callable, Mapping, Set
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from enum import Enum
from typing import Any
from uuid import UUID

import orjson

from jupyter_skills.interpreter.errors import ConversionError

MAX_DEPTH = 255  # as in orjson
UNDEFINED = object()

_TAG = "$js"
_MARK = f'"{_TAG}"'
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_ONLY_PLAIN = (
    orjson.OPT_STRICT_INTEGER
    | orjson.OPT_PASSTHROUGH_DATACLASS
    | orjson.OPT_PASSTHROUGH_DATETIME
    | orjson.OPT_PASSTHROUGH_SUBCLASS
)


def encode(value: Any) -> str:
    """Spell a value for JavaScript, or raise `ConversionError`."""
    with suppress(orjson.JSONEncodeError):
        text = orjson.dumps(value, option=_ONLY_PLAIN).decode()
        # orjson writes NaN and the infinities as null, which reading it back reveals.
        if _MARK not in text and ("null" not in text or orjson.loads(text) == value):
            return text
    return json.dumps(_plain(value, MAX_DEPTH), separators=(",", ":"))


def decode(text: str) -> Any:
    """Read a value that JavaScript has spelled, or raise `ConversionError`."""
    if _MARK not in text:
        with suppress(orjson.JSONDecodeError):  # it refuses half of a surrogate pair
            return orjson.loads(text)
    try:
        return json.loads(text, object_hook=_revive)
    except (TypeError, ValueError, RecursionError) as error:
        message = f"The value cannot pass to Python ({error}). Return plain data."
        raise ConversionError(message) from None


def _tagged(kind: str, content: Any) -> dict[str, Any]:
    return {_TAG: [kind, content]}


def _plain(value: Any, room: int) -> Any:
    if not room:
        raise ConversionError(
            f"A value that contains itself, or is nested more than {MAX_DEPTH} deep, "
            "cannot pass to JavaScript."
        )
    if value is None or isinstance(value, str | bool):
        return value
    if isinstance(value, int):
        return value if abs(value) < 2**53 else _tagged("bigint", f"{value:x}")
    if isinstance(value, float):
        return value if math.isfinite(value) else _tagged("float", json.dumps(value))
    room -= 1
    if isinstance(value, list | tuple | range):
        return [_plain(item, room) for item in value]
    if isinstance(value, Mapping):
        if _TAG not in value and all(isinstance(key, str) for key in value):
            return {key: _plain(item, room) for key, item in value.items()}
        kind = "object" if all(isinstance(key, str) for key in value) else "map"
        return _tagged(kind, [[_plain(k, room), _plain(v, room)] for k, v in value.items()])
    if isinstance(value, Set):
        return _tagged("set", [_plain(item, room) for item in value])
    if isinstance(value, bytes | bytearray):
        return _tagged("bytes", base64.b64encode(value).decode())
    if type(value).__name__ in ("NaTType", "NAType"):
        return None
    if isinstance(value, date):
        return _date(value)
    if value is UNDEFINED:
        return _tagged("undefined", None)
    return _plain(_builtin(value), room)


def _date(value: date) -> dict[str, Any]:
    """A time with no zone counts as UTC, which is the engine's own, so its fields read the same."""
    if getattr(value, "nanosecond", 0):
        raise _refusal("A time with nanoseconds", "Round it to microseconds.")
    text = value.isoformat()
    moment = datetime.fromisoformat(text)
    since = moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH
    return _tagged("date", [since // timedelta(milliseconds=1), text])


def _builtin(value: Any) -> Any:
    """Turn a value into built-in types. NumPy and pandas are known by name, and never imported."""
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, UUID):
        return str(value)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    packages = {kind.__module__.partition(".")[0] for kind in type(value).__mro__}
    if "pandas" in packages and hasattr(value, "to_dict"):
        return _from_pandas(value)
    if "pandas" in packages and hasattr(value, "tolist"):
        return value.tolist()
    if "numpy" in packages and hasattr(value, "tolist"):
        return _from_numpy(value)
    raise _refusal(f"A value of type {type(value).__name__}")


def _from_pandas(table: Any) -> Any:
    labelled = any(table.index.names) or table.index.dtype.kind not in "iu"
    if table.ndim == 1:
        if labelled and not table.index.is_unique:
            raise _refusal("A Series with repeated labels", "Pass its `reset_index()`.")
        return table.to_dict() if labelled else table.tolist()
    if labelled and not set(table.index.names) <= set(table.columns):
        table = table.reset_index(allow_duplicates=True)
    if not (table.columns.is_unique and all(isinstance(name, str) for name in table.columns)):
        raise _refusal("A DataFrame whose columns are not distinct strings", "Rename them.")
    return table.to_dict("records")


def _from_numpy(array: Any) -> Any:
    kind = array.dtype.kind
    if kind == "M" and array.dtype.name != "datetime64[D]":
        coarse = array.astype("datetime64[us]")
        if not ((coarse == array) | (array != array)).all():
            raise _refusal("A time with nanoseconds", "Round it to microseconds.")
        array = coarse
    if kind in "mc" or array.dtype.char == "g":
        raise _refusal(f"A value of type {array.dtype}")
    return array.tolist()


def _refusal(what: str, way_out: str = "Convert it to text or a number first.") -> ConversionError:
    return ConversionError(f"{what} cannot pass to JavaScript unchanged. {way_out}")


def _hashable(key: Any) -> Any:
    return tuple(map(_hashable, key)) if isinstance(key, list) else key


def _whole(container: Any, items: list[Any]) -> Any:
    if len(container) != len(items):
        raise ValueError("Python takes two keys of a Map or a Set for the same one")
    return container


_REVIVERS: dict[str, Callable[[Any], Any]] = {
    "bigint": lambda digits: int(digits, 16),
    "bytes": base64.b64decode,
    "date": lambda text: (datetime if "T" in text else date).fromisoformat(text),
    "float": float,
    "map": lambda pairs: _whole({_hashable(key): item for key, item in pairs}, pairs),
    "object": dict,
    "set": lambda items: _whole(set(map(_hashable, items)), items),
}


def _revive(fields: dict[str, Any]) -> Any:
    if _TAG not in fields:
        return fields
    kind, content = fields[_TAG]
    return _REVIVERS[kind](content)
