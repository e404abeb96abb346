"""What a tool call really did, noted by the layers that saw it happen."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

from jupyter_skills.errors import UnavailableError


@dataclass
class Observation:
    """The facts of one tool call."""

    files: list[str] = field(default_factory=list)
    """The virtual paths of the files that it read or ran."""
    lines: list[str] = field(default_factory=list)
    """The lines that a read returned, of which the tool may pass on only the first."""
    first_line: int = 0
    total_lines: int = 0
    outage: str | None = None
    """Why the sandbox could not serve it. That says nothing of the agent or of a skill."""


current = ContextVar[Observation | None]("observation", default=None)
"""The observation of the agent's tool call in progress, if there is one."""


@contextmanager
def observing() -> Iterator[Observation]:
    """Collect the facts of the tool call that runs in the block."""
    token = current.set(observation := Observation())
    try:
        yield observation
    finally:
        current.reset(token)


@contextmanager
def noting_outage() -> Iterator[None]:
    """Note an `UnavailableError` in the block, which a tool would only turn into text."""
    try:
        yield
    except UnavailableError as error:
        if observation := current.get():
            observation.outage = str(error)
        raise
