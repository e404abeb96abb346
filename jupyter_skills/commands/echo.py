"""Passing on a script's output as it comes."""

import codecs
import re
import sys

from jupyter_skills.text import visible

_KEPT = re.compile(r"(\x1b\[[\d;]*m|\r)")
"""Colours, and the return to the line's start that a progress bar needs."""
_UNFINISHED = re.compile(r"\x1b(?:\[[\d;]{0,40})?\Z")
_PLAIN_AGAIN = "\x1b[0m"


class Echo:
    """Gives a pipe the exact bytes, a cell text, and a terminal text that cannot command it."""

    def __init__(self) -> None:
        decoder = codecs.getincrementaldecoder("utf-8")
        self._decoders = {name: decoder("backslashreplace") for name in ("stdout", "stderr")}
        self._held = dict.fromkeys(self._decoders, "")
        self._coloured: set[str] = set()

    def __enter__(self) -> "Echo":
        return self

    def __exit__(self, *error: object) -> None:
        for stream in self._decoders:
            self(stream, b"")

    def __call__(self, stream: str, data: bytes) -> None:
        """Pass on a piece of a stream. An empty one is the last."""
        target = getattr(sys, stream)
        if not hasattr(target, "buffer"):
            target.write(self._decoders[stream].decode(data, final=not data))
            return
        if target.isatty():
            data = self._for_terminal(stream, data).encode(target.encoding, "backslashreplace")
        target.buffer.write(data)
        target.flush()

    def _for_terminal(self, stream: str, data: bytes) -> str:
        text = self._held[stream] + self._decoders[stream].decode(data, final=not data)
        end = found.start() if data and (found := _UNFINISHED.search(text)) else len(text)
        parts, self._held[stream] = _KEPT.split(text[:end]), text[end:]
        if set(parts[1::2]) - {"\r"}:
            self._coloured.add(stream)
        parts[::2] = map(visible, parts[::2])
        return "".join(parts) + _PLAIN_AGAIN * (not data and stream in self._coloured)
