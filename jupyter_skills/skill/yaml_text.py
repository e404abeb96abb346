"""YAML as its author typed it: every scalar stays text, and every key keeps its line.

PyYAML's C parser supplies the events. Building values from them here, in place of its loader, keeps
`1.10` and `no` as they are, and lets the limits stop a hostile file before it has been expanded.
"""

import re
from dataclasses import dataclass, field
from typing import Any

import yaml

MAX_DEPTH = 32
MAX_VALUES = 20_000
_TOO_DEEP = f"it nests deeper than the limit of {MAX_DEPTH} levels"
_SLIPS = {
    r" *\t\s*\S": "the line is indented with a tab, where YAML takes only spaces",
    r"[ -]*([\w-]+:)?[\xa0\u3000]": "a no-break or wide space stands where a plain one must",
    r"[ -]*[\w-]+\uff1a": "the key ends in a full-width colon, where YAML takes only `: `",
    r"```": "a Markdown code fence has been pasted in",
}

Key = tuple[str | int, ...]


class YamlError(Exception):
    """The text is not YAML, or is past a limit."""

    def __init__(self, message: str, line: int, *, limit: bool = False) -> None:
        super().__init__(message)
        self.line = line
        self.limit = limit


@dataclass(slots=True)
class Document:
    """Nested dicts, lists and strings, and how they were written."""

    value: Any = None
    lines: dict[Key, int] = field(default_factory=dict)
    plain: dict[Key, Any] = field(default_factory=dict)
    """The parser's event for each scalar that has no quotes."""
    inline: list[Key] = field(default_factory=list)
    """Collections in braces or brackets."""
    repeated: list[Key] = field(default_factory=list)
    tagged: list[Key] = field(default_factory=list)
    anchored: list[Key] = field(default_factory=list)

    def is_null(self, key: Key) -> bool:
        """Whether the key is there with no value."""
        return key in self.plain and self.plain[key].value in ("", "~", "null", "Null", "NULL")


def load(text: str, first_line: int = 1) -> Document:
    """Read one YAML document that begins on `first_line` of its file."""
    try:
        return _Builder(text, first_line).build()
    except yaml.MarkedYAMLError as error:
        # What was left open is reported where it began, and all else where it went wrong.
        is_open = any(word in (error.context or "") for word in ("flow", "quoted", "simple key"))
        mark = error.context_mark if is_open else error.problem_mark
        message = " ".join(filter(None, [error.problem, error.context]))
        line = first_line + (mark.line if mark else 0)
        if "nesting depth" in message:  # the scanner reads ahead, and met its own limit first
            raise YamlError(_TOO_DEEP, line, limit=True) from None
        raise _slip(text, first_line, line) or YamlError(message, line) from None
    except yaml.reader.ReaderError as error:
        line = first_line + text.encode()[: error.position].count(b"\n")
        raise YamlError(error.reason, line) from None


def _slip(text: str, first_line: int, line: int) -> YamlError | None:
    """Name a character, on the faulty line or the one before, that the eye does not catch."""
    for number, content in enumerate(text.split("\n"), first_line):
        for pattern, message in _SLIPS.items() if line - 1 <= number <= line else ():
            if re.match(pattern, content):
                return YamlError(message, number)
    return None


class _Builder:
    def __init__(self, text: str, first_line: int) -> None:
        self._next: Any = yaml.CBaseLoader(text).get_event
        self._first_line = first_line
        self._document = Document()
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._count = 0

    def build(self) -> Document:
        self._next()
        if type(self._next()) is yaml.DocumentStartEvent:
            self._document.value = self._value(self._next(), ())
            self._next()
            if type(event := self._next()) is not yaml.StreamEndEvent:
                raise YamlError("a second document begins", self._line(event))
        return self._document

    def _value(self, event: Any, key: Key) -> Any:
        before = self._count
        self._count += 1
        kind = type(event)
        if kind is yaml.ScalarEvent:
            value = event.value
            self._count += len(value) >> 8  # so that long text cannot be multiplied either
            if not event.style:
                self._document.plain[key] = event
        elif kind is yaml.AliasEvent:
            if event.anchor not in self._anchors:
                raise YamlError(f"found undefined alias *{event.anchor}", self._line(event))
            value, size = self._anchors[event.anchor]
            self._count += size
        else:
            if len(key) >= MAX_DEPTH:
                raise YamlError(_TOO_DEEP, self._line(event), limit=True)
            if event.flow_style:
                self._document.inline.append(key)
            value = self._mapping(key) if kind is yaml.MappingStartEvent else self._sequence(key)
        if self._count > MAX_VALUES:
            message = f"with aliases expanded, it is past the limit of {MAX_VALUES:,} values"
            raise YamlError(message, self._line(event), limit=True)
        if kind is not yaml.AliasEvent:
            if event.anchor:
                self._anchors[event.anchor] = value, self._count - before
                self._document.anchored.append(key)
            if event.tag:
                self._document.tagged.append(key)
        return value

    def _mapping(self, parent: Key) -> dict[str, Any]:
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        while type(event := self._next()) is not yaml.MappingEndEvent:
            if type(event) is not yaml.ScalarEvent:
                raise YamlError("a key must be text", self._line(event))
            key = (*parent, event.value)
            self._document.lines[key] = self._line(event)
            if event.value in own:
                self._document.repeated.append(key)
                self._document.plain.pop(key, None)
            value = self._value(self._next(), key)
            if event.value == "<<" and isinstance(value, dict):
                merged |= value
            else:
                own[event.value] = value
        return merged | own if merged else own

    def _sequence(self, parent: Key) -> list[Any]:
        items: list[Any] = []
        while type(event := self._next()) is not yaml.SequenceEndEvent:
            key = (*parent, len(items))
            self._document.lines[key] = self._line(event)
            items.append(self._value(event, key))
        return items

    def _line(self, event: Any) -> int:
        line: int = self._first_line + event.start_mark.line
        return line
