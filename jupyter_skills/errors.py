"""The errors that a user can cause, and the problems that are reported without raising."""

import difflib
import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal

from jupyter_skills.text import visible

Severity = Literal["error", "warning", "note"]


class SkillError(Exception):
    """A mistake that the user can mend. The message gives the cause and the way out."""

    def __init__(self, message: str, *, path: str | None = None, line: int | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.path = path
        self.line = line

    def __str__(self) -> str:
        return f"{place(self.path, self.line)}: {self.message}" if self.path else self.message

    def _render_traceback_(self) -> list[str]:
        """IPython shows this in place of a traceback through our own code."""
        return [visible(f"{type(self).__name__}: {self}")]


class ConfigError(SkillError):
    """`skills.yaml` is wrong."""


class NotFoundError(SkillError, LookupError):
    """No such skill, file, source, request or change."""


class UnknownSkillError(NotFoundError, KeyError):
    """No skill of that name is in the catalog."""


class DeniedError(SkillError, PermissionError):
    """A rule forbids the operation, or the path is out of the workspace's reach."""


class UntrustedError(DeniedError):
    """An agent or an install brought a file that no person has seen."""


class ConflictError(SkillError):
    """What was to be changed is no longer as it was."""


class LimitError(SkillError):
    """An input or a run went past a stated limit."""


class UnavailableError(SkillError):
    """A database, sandbox or model that the operation needs cannot be had."""


@dataclass(frozen=True, slots=True)
class Problem:
    """Something wrong with a file, or worth knowing about it.

    `path` is where a person finds the file: on disk, relative to the workspace root, or the
    virtual path if it lives in a store.
    """

    path: str
    line: int | None
    code: str
    severity: Severity
    message: str

    def __str__(self) -> str:
        where = place(self.path, self.line)
        return visible(f"{where}: {self.severity}: {self.message} [{self.code}]")


@contextmanager
def logging_suppress(log: logging.Logger, what: str, *kinds: type[Exception]) -> Iterator[None]:
    """As `contextlib.suppress`, but the debug log says `what` was given up, and the cause."""
    try:
        yield
    except kinds as error:
        log.debug("%s: %r", what, error)


def place(path: str, line: int | None) -> str:
    """Spell a position in the way that editors and terminals follow."""
    return f"{path}:{line}" if line else path


def did_you_mean(word: str, choices: Iterable[str], cutoff: float = 0.6) -> str:
    """Return a sentence, led by a space, that offers the nearest choices; or "" if none is near."""
    spellings = {choice.casefold(): choice for choice in choices}
    near = difflib.get_close_matches(word.casefold(), spellings, cutoff=cutoff)
    return f" Did you mean {' or '.join(repr(spellings[n]) for n in near)}?" if near else ""
