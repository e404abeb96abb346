"""A result made of headings, sentences, tables and charts, each of which is text and HTML alike."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import ClassVar, Protocol

from jupyter_skills.agent.reporting.narration import clip
from jupyter_skills.commands.result import Result, render
from jupyter_skills.errors import SkillError
from jupyter_skills.evals.statistics import SMALLEST_GAIN, Estimate, Gain

UNKNOWN = "n/a"
METHOD = (
    "Each range is a 95% interval by adjusted t: Student's t over the cases or queries, with one"
    " best and one worst added. Gains are paired."
)
_COLUMNS = 21


class Block(Protocol):
    """A part of a report. `report.html` has a macro of the name `kind` that draws it."""

    kind: ClassVar[str]

    def text(self) -> str: ...


@dataclass
class Heading:
    kind: ClassVar[str] = "heading"
    words: str

    def text(self) -> str:
        return self.words


@dataclass
class Lines:
    kind: ClassVar[str] = "lines"
    lines: Sequence[str]

    def text(self) -> str:
        return "\n".join(self.lines)


@dataclass
class Patch:
    kind: ClassVar[str] = "patch"
    diff: str

    def text(self) -> str:
        return self.diff.rstrip("\n")


@dataclass
class Table:
    kind: ClassVar[str] = "table"
    head: Sequence[str]
    rows: Sequence[Sequence[str]]

    def text(self) -> str:
        return _aligned([self.head, *([line(cell, 70) for cell in row] for row in self.rows)])


@dataclass
class Bar:
    """One figure with its interval. A gain's scale is -1 to 1, and a rate's 0 to 1."""

    label: str
    figure: Estimate | None
    remark: str = ""

    @property
    def words(self) -> str:
        return points(self.figure) if isinstance(self.figure, Gain) else percent(self.figure)

    @property
    def scale(self) -> tuple[str, str]:
        return ("-100", "+100") if isinstance(self.figure, Gain) else ("0", "100")

    def segments(self) -> Iterator[tuple[str, float]]:
        """The scale from left to right: what each stretch shows, and its width in percent."""
        value, low, high = self._places()
        value = min(max(value, 0.012), 0.988)
        spans = {"value": (value - 0.012, value + 0.012), "interval": (low, high), "track": (0, 1)}
        if isinstance(self.figure, Gain):
            spans = {"value": spans["value"], "zero": (0.496, 0.504), **spans}
        for start, end in pairwise(sorted({edge for span in spans.values() for edge in span})):
            kind = next(kind for kind, span in spans.items() if span[0] <= start < span[1])
            yield kind, round((end - start) * 100, 2)

    def drawing(self) -> str:
        if not self.figure:
            return ""
        value, low, high = (round(place * (_COLUMNS - 1)) for place in self._places())
        marks = ["─" if low <= column <= high else "·" for column in range(_COLUMNS)]
        if isinstance(self.figure, Gain):
            marks[_COLUMNS // 2] = "|"
        marks[value] = "●"
        return "".join(marks)

    def _places(self) -> list[float]:
        assert self.figure
        ends = self.figure.value, self.figure.low, self.figure.high
        return [(end + 1) / 2 if isinstance(self.figure, Gain) else end for end in ends]


@dataclass
class Chart:
    kind: ClassVar[str] = "chart"
    bars: Sequence[Bar]

    def text(self) -> str:
        return _aligned([[bar.label, bar.drawing(), bar.words, bar.remark] for bar in self.bars])


@dataclass(repr=False)
class EvalReport(Result):
    """Base of the results of `eval`, `compare` and `tune`."""

    template = "report.html"

    @abstractmethod
    def blocks(self) -> Iterable[Block]: ...

    def text(self) -> str:
        return "\n\n".join(filter(None, (block.text() for block in self.blocks())))

    def save_page(self, path: str, title: str) -> None:
        """Write the report as one HTML page, which needs no other file."""
        body = render(self.template, result=self, is_page=True)
        page = f"<!doctype html>\n{render('page.html', title=title)}\n{body}\n"
        try:
            Path(path).expanduser().parent.mkdir(parents=True, exist_ok=True)
            Path(path).expanduser().write_text(page, encoding="utf-8")
        except OSError as error:
            message = f"This cannot be written: {error.strerror}. The results are kept, and"
            raise SkillError(f"{message} `eval --show` opens them.", path=path) from None


def percent(rate: Estimate | None) -> str:
    return f"{rate.value:.0%} ({rate.low * 100:.0f} to {rate.high:.0%})" if rate else UNKNOWN


def points(gain: Estimate | None) -> str:
    if not gain:
        return UNKNOWN
    value, low, high = (
        f"{end * 100:+.0f}" if end else "0" for end in (gain.value, gain.low, gain.high)
    )
    return f"{value} points ({low} to {high})"


def verdict(gain: Gain | None, one: str, many: str) -> str:
    """What a gain says, in a sentence or two. It rests on `one` case or query, or on `many`."""
    if gain is None:
        return f"No {one} has a result on both sides, so nothing can be compared."
    over = f"over {gain.cases} {one if gain.cases == 1 else many}"
    lacking = f" {gain.missing} more had no result on a side, which widens the interval."
    lacking *= bool(gain.missing)
    if gain.clear:
        return f"A clear {'gain' if gain.value > 0 else 'loss'}, {over}.{lacking}"
    size = f"{max(abs(gain.value), SMALLEST_GAIN) * 100:.0f} points"
    more = f"{gain.more_cases:,} more {one if gain.more_cases == 1 else many}"
    way = f"About {more} would show whether a difference of {size} is real."
    return f"No clear difference, {over}. {way}{lacking}"


def line(text: str, limit: int = 200) -> str:
    return clip(" ".join(text.split()), limit)


def _aligned(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
