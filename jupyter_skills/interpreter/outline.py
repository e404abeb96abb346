"""What can be read from a module's text alone, in any language."""

from dataclasses import dataclass, field
from inspect import Signature
from typing import Literal, NamedTuple


@dataclass(frozen=True, slots=True)
class Export:
    """One thing that a module exports."""

    name: str
    signature: str
    """The whole line as a reader wants it, name included: `total(orders: Order[]): number`."""
    doc: str = ""
    kind: Literal["function", "class", "value"] = "value"
    parameters: Signature | None = field(default=None, compare=False, repr=False)
    """How Python calls it, if it is a JavaScript function."""

    @property
    def summary(self) -> str:
        """The first paragraph of the doc, on one line."""
        return " ".join(self.doc.split("\n\n")[0].split("\n@")[0].split())


class Reference(NamedTuple):
    """A name in another module. The name `*` is the module itself."""

    spec: str
    name: str


@dataclass(slots=True)
class Outline:
    """The top level of one module."""

    exports: dict[str, Export | Reference] = field(default_factory=dict)
    stars: list[str] = field(default_factory=list)
    """Modules whose exports are all exported again."""


def one_line(code: str, limit: int = 200) -> str:
    """Fit a piece of source on one line."""
    line = " ".join(code.split()).replace("( ", "(").replace(", )", ")").replace(" )", ")")
    return line if len(line) <= limit else f"{line[: limit - 1]}…"
