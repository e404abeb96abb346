"""The manual's table of values. This file is also the Python entrypoint that returns them."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from math import inf, nan
from pathlib import PurePosixPath
from typing import NamedTuple
from uuid import UUID

import numpy as np
import pandas as pd


@dataclass
class Point:
    x: float


class Pair(NamedTuple):
    low: int
    high: int


class Tide(Enum):
    EBB = "ebb"


SAME = object()
SALES = pd.DataFrame({"region": ["N", "S", "N"], "sales": [1, 2, 3]})
NINE = datetime(2026, 3, 1, 9)
BY_REGION = SALES.groupby("region").sum()

# Each row has the value, what JavaScript shows of it, and what it is back in Python.
ROWS = {
    "plain": ([None, True, "潮"], '[null, true, "潮"]', SAME),
    "numbers": ([1, 0.5, 2.0, nan, -inf], "[1, 0.5, 2, NaN, -Infinity]", [1, 0.5, 2, nan, -inf]),
    "big": (2**53, "9007199254740992n", SAME),
    "tuple": ((1, np.eye(1)), "[1, [[1]]]", [1, [[1]]]),
    "dict": ({"a": 1}, '{"a": 1}', SAME),
    "dataclass": (Point(1.5), '{"x": 1.5}', {"x": 1.5}),
    "named tuple": (Pair(1, 2), '{"low": 1, "high": 2}', {"low": 1, "high": 2}),
    "structured array": (np.array([(1,)], [("n", "i4")]), '[{"n": 1}]', [{"n": 1}]),
    "other keys": ({1: "a", (2, 3): "b"}, 'Map {1: "a", [2, 3]: "b"}', SAME),
    "set": ({3, 1}, "Set {1, 3}", SAME),
    "bytes": (b"\0\xff", "Uint8Array [0, 255]", SAME),
    "date": (date(2026, 3, 1), "Date(2026-03-01T00:00:00.000Z)", SAME),
    "datetime": (NINE.replace(microsecond=1), "Date(2026-03-01T09:00:00.000Z)", SAME),
    "zone": (datetime.fromisoformat("2026-03-01T09+08"), "Date(2026-03-01T01:00:00.000Z)", SAME),
    "datetime64": (
        np.array([NINE, "NaT"], "datetime64[ns]"),
        "[Date(2026-03-01T09:00:00.000Z), null]",
        [NINE, None],
    ),
    "Decimal": (Decimal("12345678901234567890.10"), "Decimal(12345678901234567890.10)", SAME),
    "timedelta": (timedelta(1, 3723, 4), "Duration(P1DT1H2M3.000004S)", SAME),
    "longest timedelta": (timedelta.max, "Duration(P999999999DT23H59M59.999999S)", SAME),
    "other durations": (
        [pd.Timedelta(seconds=-10), np.timedelta64(2, "h")],
        "[Duration(-P0DT0H0M10S), Duration(P0DT2H0M0S)]",
        [timedelta(seconds=-10), timedelta(hours=2)],
    ),
    "their values": ([Tide.EBB, np.float32(0.5)], '["ebb", 0.5]', ["ebb", 0.5]),
    "their text": (
        [PurePosixPath("a/b"), time(9), pd.Period("2026-03"), UUID(int=0)],
        f'["a/b", "09:00:00", "2026-03", "{UUID(int=0)}"]',
        ["a/b", "09:00:00", "2026-03", str(UUID(int=0))],
    ),
    "DataFrame": (SALES[:1], '[{"region": "N", "sales": 1}]', [{"region": "N", "sales": 1}]),
    "grouped": (
        BY_REGION,
        '[{"region": "N", "sales": 4}, {"region": "S", "sales": 2}]',
        [{"region": "N", "sales": 4}, {"region": "S", "sales": 2}],
    ),
    "unnamed index": (
        pd.DataFrame({"n": [5]}, [2026]),
        '[{"index": 2026, "n": 5}]',
        [{"index": 2026, "n": 5}],
    ),
    "index that is a column": (
        SALES[:1].set_index("region", drop=False),
        '[{"region": "N", "sales": 1}]',
        [{"region": "N", "sales": 1}],
    ),
    "pivoted": (pd.DataFrame({2026: [5]}), "[Map {2026: 5}]", [{2026: 5}]),
    "Series": (SALES["sales"], "[1, 2, 3]", [1, 2, 3]),
    "labelled": (BY_REGION["sales"], '{"N": 4, "S": 2}', {"N": 4, "S": 2}),
    "filtered": (SALES["sales"][1:], "[2, 3] (index: 1, 2)", [2, 3]),
    "missing": ([pd.NA, pd.NaT], "[null, null]", [None, None]),
}


def values():
    return [value for value, _, _ in ROWS.values()]


def spell(items):
    return [repr(item) for item in items]
