"""Reads what pytest's process prints, in bounded memory, and keeps that of tests that fail."""

import os
import threading
from typing import IO

MAX_OUTPUT = 10_000
"""How many of a test's last bytes are kept."""


class SuiteOutput:
    """The process writes `mark` and "+" when a test begins, and "-" when one has passed."""

    def __init__(self, stream: IO[bytes], mark: str) -> None:
        self._mark = mark.encode()
        self._parts = [bytearray()]
        self._dropped = [0]
        self._reader = threading.Thread(target=self._read, args=[stream], daemon=True)
        self._reader.start()

    def finish(self) -> None:
        """Wait for the rest, but not for a process that a test has left running."""
        self._reader.join(2)

    def text(self, number: int) -> str:
        """What was printed in the test of this number. 0 is before the first, and -1 the last."""
        if number >= len(self._parts):
            return ""
        dropped = self._dropped[number]
        note = f"[{dropped:,} earlier bytes are dropped.]\n" if dropped else ""
        return note + self._parts[number].decode(errors="replace").strip("\n")

    def _read(self, stream: IO[bytes]) -> None:
        held = b""  # what may be the start of a mark
        with stream:
            while data := os.read(stream.fileno(), 2**16):
                held += data
                while 0 <= (at := held.find(self._mark)) < len(held) - len(self._mark):
                    end = at + len(self._mark)
                    self._add(held[:at])
                    self._turn(held[end : end + 1])
                    held = held[end + 1 :]
                self._add(held[: -len(self._mark)])
                held = held[-len(self._mark) :]
        self._add(held)

    def _add(self, data: bytes) -> None:
        part = self._parts[-1]
        part += data
        self._dropped[-1] += max(0, len(part) - MAX_OUTPUT)
        del part[:-MAX_OUTPUT]

    def _turn(self, sign: bytes) -> None:
        if sign == b"+":
            self._dropped.append(0)
            self._parts.append(bytearray())
        else:
            self._parts[-1], self._dropped[-1] = bytearray(), 0
