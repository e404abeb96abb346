"""What the verbs that run trials share: their options, their cost and their progress."""

import sys
from argparse import ArgumentParser
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from jupyter_skills.commands.arguments import positive
from jupyter_skills.commands.result import Message

MAX_JOBS = 32


@dataclass(repr=False)
class Forecast(Message):
    """What a verb would cost, were it not for `--dry-run`."""

    runs: int
    tokens: int
    """An estimate of those that it would send."""

    @classmethod
    def of(cls, plan: str, runs: int, tokens: int) -> "Forecast":
        tokens = int(float(f"{tokens:.2g}"))
        return cls(f"{plan} Estimated tokens sent: about {tokens:,}.", runs, tokens)


def add_trial_options(parser: ArgumentParser, runs: str) -> None:
    """Add the options of `eval` and `tune`. `runs` says how many there are by default."""
    add = parser.add_argument
    add("name", help="a skill's name, path or folder")
    add("--file", action="append", default=[], help="in place of those in evals/; may be repeated")
    add("--runs", type=positive(int), help=f"default: {runs}")
    add("--jobs", type=positive(int, MAX_JOBS), default=4, help="how many run at once (4)")
    add("--threshold", type=positive(float, 1), default=0.5, help="the rate that triggers (0.5)")
    add("--steps", type=positive(int), default=6, help="the replies after which a query misses (6)")
    add("--model", help="in place of the workspace's")
    add("--dry-run", action="store_true", help="only say what it would cost")
    parser.set_defaults(progress=progress_bar)


@contextmanager
def progress_bar(plan: str, runs: int) -> Iterator[Callable[[], object]]:
    """Say what is to come, and yield what to call as each run ends."""
    from tqdm import tqdm

    # A cell shows standard error as if it were a fault, and a pipe wants only the result.
    stream = sys.stderr if hasattr(sys.stdout, "buffer") else sys.stdout
    print(plan, file=stream, flush=True)
    with tqdm(total=runs, unit="run", file=stream, ncols=72, disable=not runs) as bar:
        yield bar.update
