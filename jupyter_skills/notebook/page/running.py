"""Runs a script for a page, which has no cell to print to."""

import shlex
import time
from collections.abc import Callable
from dataclasses import dataclass

from jupyter_skills.commands.verbs.run import RunResult
from jupyter_skills.errors import SkillError
from jupyter_skills.notebook.sidebar.protocol import CallProgress
from jupyter_skills.sandbox.run import readable

MAX_SHOWN_CHARACTERS = 100_000
TAIL_BYTES = 4_000
TAIL_SECONDS = 0.25


@dataclass(repr=False)
class PrintedRun(RunResult):
    """A run, with its command and what it printed."""

    command: str = ""

    def streams(self) -> dict[str, str]:
        """What it printed. A long text loses its middle."""
        streams = {"Output": self.run.stdout, "Standard error": self.run.stderr}
        return {name: _shortened(text) for name, text in streams.items() if text}


class OutputTail:
    """Tells the page the end of what a script has printed, a few times a second at most."""

    def __init__(self, report: Callable[[CallProgress], None]) -> None:
        self._report = report
        self._tail = b""
        self._due = 0.0

    def __call__(self, stream: str, data: bytes) -> None:
        self._tail = (self._tail + data)[-TAIL_BYTES:]
        if time.monotonic() >= self._due:
            self._due = time.monotonic() + TAIL_SECONDS
            self._report(CallProgress(output=readable(self._tail)))


def split_arguments(line: str) -> list[str]:
    """Split a line into words as a shell would, and expand nothing."""
    try:
        return shlex.split(line)
    except ValueError as error:
        message = f"The arguments cannot be read: {str(error).lower()}. Put text that has an"
        raise SkillError(f'{message} apostrophe in double quotes, as in "what\'s new".') from None


def _shortened(text: str) -> str:
    half, dropped = MAX_SHOWN_CHARACTERS // 2, len(text) - MAX_SHOWN_CHARACTERS
    if dropped <= 0:
        return text
    return f"{text[:half]}\n[{dropped:,} characters are not shown.]\n{text[-half:]}"
