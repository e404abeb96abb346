"""Types for the verbs' arguments."""

import math
from argparse import ArgumentTypeError
from collections.abc import Callable
from contextlib import suppress


def positive(kind: type[int] | type[float], most: float = math.inf) -> Callable[[str], float]:
    """A number above zero, and not above `most`."""

    def read(text: str) -> float:
        with suppress(ValueError):
            if 0 < (number := kind(text)) <= most and number != math.inf:
                return number
        limit = f", at most {most:g}" if most != math.inf else ""
        raise ArgumentTypeError(f"give a {'whole ' * (kind is int)}number above 0{limit}")

    return read
