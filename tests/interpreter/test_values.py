import math
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jupyter_skills import Workspace
from jupyter_skills.interpreter.errors import ConversionError
from tests.interpreter import rows
from tests.support import make_skill
from tests.support.agent import use


@pytest.fixture(scope="module")
def js(tmp_path_factory):
    """Evaluate an expression of JavaScript, in which `x` is the second argument."""
    root = tmp_path_factory.mktemp("values")
    code = {"i.js": "export const run = (code, x) => eval(code)"}
    make_skill(root / "skills", "js", code, entrypoint="i.js")
    with Workspace(root) as workspace:
        yield workspace.import_skill("js").run


def test_every_row_of_the_table_in_a_cell_and_for_an_agent(ws, skill):
    skill("py", {"index.py": Path(rows.__file__).read_bytes()})
    skill("ts", {"index.ts": "export const same = <T>(value: T): T => value"})
    code = """const [py, ts] = [await import("@/skills/py"), await import("@/skills/ts")];
    const values = (await py.values()).map(ts.same);
    for (const value of values) console.log(value);
    for (const text of await py.spell(values)) console.log(text);"""
    shown = [shown for _, shown, _ in rows.ROWS.values()]
    back = [repr(value if back is rows.SAME else back) for value, _, back in rows.ROWS.values()]

    printed = []
    ws.interpreter.cells.run(code, write=lambda _, text: printed.append(text))
    assert "".join(printed).splitlines() == shown + back
    assert use(ws, "eval", code=code).text.splitlines() == shown + back
    assert rows.spell(map(ws.import_skill("ts").same, rows.values())) == back


def test_exact_numbers_work_as_numbers_and_as_text(js):
    price = Decimal("0.10")
    assert js("[x * 2, x.toFixed(1), `${x}`, JSON.stringify(x)]", price) == [
        0.2,
        "0.1",
        "0.10",
        '"0.10"',
    ]
    later = js("new Date(+x[0] + x[1])", [date(2026, 3, 1), timedelta(hours=36)])
    assert later == datetime(2026, 3, 2, 12, tzinfo=UTC)


LEAVES = (
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False)
    | st.text()
    | st.binary()
    | st.dates()
    | st.datetimes()
    | st.timedeltas()
    | st.decimals(allow_nan=False)
    | st.sets(st.integers())
)
KEYS = st.sampled_from(["$js", "__proto__", "toJSON", "1"]) | st.text() | st.integers()


@settings(max_examples=100, deadline=None, derandomize=True, database=None)
@given(st.recursive(LEAVES, lambda inner: st.lists(inner) | st.dictionaries(KEYS, inner)))
def test_values_come_back_equal(js, value):
    assert js("x", value) == value


@pytest.mark.parametrize(
    "value",
    [
        2**53,
        -(2**53) - 1,
        2.0**60,
        -0.0,
        [None, math.nan, -math.inf],
        "\ud83d \x00 潮",
        {"$js": ["float", "NaN"]},
        datetime(2026, 3, 1, 2, 3, 4, 567891, timezone(timedelta(hours=8))),
    ],
    ids=ascii,
)
def test_awkward_values_come_back_the_same(js, value):
    assert repr(js("x", value)) == repr(value)


def test_what_javascript_sees(js):
    assert js("typeof x", 2**53 + 1) == "bigint"
    assert js("[x.getFullYear(), x.getHours()]", datetime(2026, 3, 1, 9)) == [2026, 9]
    assert js("x.setDate(2), x", date(2026, 3, 1)) == datetime(2026, 3, 2, tzinfo=UTC)
    assert js("x.get(1)", {1: "a"}) == "a"
    assert js("JSON.stringify(x)", [{2026: 5}, {1}]) == '[{"2026":5},[1]]'
    assert js("({ a: undefined, b: [, 1], c: new Float32Array([1.5]) })") == {
        "a": None,
        "b": [None, 1],
        "c": [1.5],
    }


def test_numpy_pandas_and_dataclasses(js):
    @dataclass
    class Point:
        x: float

    assert js("x", [np.int64(2**60), np.float32(0.5), np.bool_(1)]) == [2**60, 0.5, True]
    assert js("x", (np.eye(2), Point(1.5))) == [[[1, 0], [0, 1]], {"x": 1.5}]
    assert js("x", np.datetime64("2026-03-01T09:00", "ns")) == datetime(2026, 3, 1, 9)
    frame = pd.DataFrame({"id": [1, 2], "at": pd.to_datetime(["2026-03-01", None])})
    records = [{"id": 1, "at": datetime(2026, 3, 1)}, {"id": 2, "at": None}]
    assert js("x", frame) == js("x", frame.set_index("id")) == records
    assert js("x", [frame["id"], pd.Series({"a": 1})]) == [[1, 2], {"a": 1}]
    assert js("Number.isNaN(x[0].v)", pd.DataFrame({"v": [np.nan]}))


def cycle():
    value = []
    value.append(value)
    return value


@pytest.mark.parametrize(
    "value",
    [
        cycle(),
        pd.Timedelta(1),
        pd.DataFrame({"a": [1]}, pd.Index([2], name="a")),
        len,
        np.timedelta64(1, "ns"),
        np.datetime64(1, "ns"),
        pd.Timestamp(1),
        pd.DataFrame([[1, 2]], columns=["a", "a"]),
    ],
    ids=lambda value: type(value).__name__,
)
def test_what_cannot_go_in_raises(js, value):
    with pytest.raises(ConversionError, match=r"run\(\): .* cannot pass to JavaScript"):
        js("x", value)


@pytest.mark.parametrize(
    "code",
    [
        "x = {}, x.x = x",
        "({ f() {} })",
        "[Promise.resolve()]",
        "Symbol()",
        "/a/",
        "[1].values()",
        "new Date(NaN)",
        "new Date(8e15)",
        "new Map([[{}, 1]])",
        "new Set([1, true])",
    ],
)
def test_what_cannot_come_out_raises(js, code):
    with pytest.raises(ConversionError, match="cannot pass to Python"):
        js(code)
