"""What every benchmark shares. A benchmark is a `bench_*.py` whose `run(folder)` yields ratios."""

import gc
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

BODY = "Follow these steps in order, and check each result before the next.\n" * 70


@dataclass
class Ratio:
    """Ours beside a baseline, in seconds unless `unit` says otherwise.

    The target is `faster` (baseline / ours, at least), `at_most` (ours / baseline), or neither.
    """

    name: str
    ours: float
    baseline: float
    against: str
    faster: float | None = None
    at_most: float | None = None
    unit: str = "s"

    @property
    def met(self) -> bool:
        if self.faster is not None:
            return self.baseline >= self.faster * self.ours
        return self.at_most is None or self.ours <= self.at_most * self.baseline


def seconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def medians(*actions: Callable[[], object], rounds: int, collect: bool = False) -> list[float]:
    """Time the actions in turn, so that a change in the machine's load falls on all alike.

    With `collect`, the garbage that one leaves is collected before the next is timed.
    """

    def sample(action: Callable[[], object]) -> float:
        if collect:
            gc.collect()
        return seconds(action)

    samples = [[sample(action) for action in actions] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*samples, strict=True)]


def manifest(number: int) -> str:
    """A SKILL.md of 5 KB, which is the median size of public ones."""
    return (
        f"---\nname: skill-{number}\n"
        f"description: Prepares report {number} from the ledger. Use when asked for its figures.\n"
        f"license: MIT\nmetadata:\n  author: acme\n---\n{BODY}"
    )


def make_skills(source: Path, count: int) -> None:
    """Fill a source folder with skills. One in five has a script."""
    for number in range(count):
        folder = source / f"skill-{number}"
        folder.mkdir(parents=True)
        (folder / "SKILL.md").write_text(manifest(number))
        if number % 5 == 0:
            (folder / "scripts").mkdir()
            (folder / "scripts" / "report.py").write_text("print('report')\n")
