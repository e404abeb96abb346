"""The codec as the engine uses it: with a short cut for plain JSON, and with our own error."""

from contextlib import suppress
from typing import Any

import orjson

from jupyter_skills.interpreter.errors import ConversionError
from jupyter_skills.sandbox.guest import values

_MARK = f'"{values.TAG}"'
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
    try:
        return values.encode(value)
    except values.CodecError as error:
        raise ConversionError(str(error)) from None


def decode(text: str) -> Any:
    """Read a value that JavaScript has spelled, or raise `ConversionError`."""
    if _MARK not in text:
        with suppress(orjson.JSONDecodeError):  # it refuses half of a surrogate pair
            return orjson.loads(text)
    try:
        return values.decode(text)
    except values.CodecError as error:
        raise ConversionError(str(error)) from None
