"""Python entrypoints, as they run for an agent."""

import os
import sys

import pytest

from jupyter_skills.testing import call
from tests.support import make_skill, write
from tests.support.agent import play, use
from tests.support.sandbox import LOCAL_PROVIDERS, CountingShell, configure

IMPORT = "const lab = await import('@/skills/lab');"


@pytest.fixture(params=[*LOCAL_PROVIDERS, "passed in"])
def anywhere(request, ws, tmp_path):
    if request.param == "passed in":
        ws.sandboxes.use(CountingShell(tmp_path))
    else:
        configure(ws, provider=request.param)


@pytest.fixture
def lab(ws):
    def make(code, name="lab", **files):
        files = {f"scripts/{stem}.py": text for stem, text in {"index": code, **files}.items()}
        make_skill(ws.root / "skills", name, files, entrypoint="scripts/index.py")

    return make


def for_both(ws, code):
    """What a cell and an agent are both given for this code."""
    in_cell = ws.interpreter.cells.run(IMPORT + code, result="text")
    assert use(ws, "eval", code=IMPORT + code).text == in_cell
    return in_cell


def test_it_shares_the_conversations_files_with_the_shell(ws, anywhere, lab):
    lab("""import os, sys
from pathlib import Path
def pid(): return os.getpid()
async def double(source: Path, big):
    print("working", file=sys.stderr)
    target = source.with_name("twice.txt")
    target.write_text(source.read_text() * 2)
    return target, os.path.getsize(big)
""")
    steps = play(
        ws,
        call("write_file", file_path="/sandbox/o.txt", content="潮"),
        call("execute", command="head -c 6000000 /dev/zero > big"),
        call("eval", code=f"{IMPORT} await lab.double('/sandbox/o.txt', 'big')"),
        call("read_file", file_path="/sandbox/twice.txt"),
        call("eval", code="await lab.pid()"),
    ).steps
    assert steps[2].text == 'working\n["/sandbox/twice.txt", 6000000]'
    assert "潮潮" in steps[3].text
    assert int(steps[4].text) != os.getpid()


def test_it_is_confined(ws, lab):
    write(ws.root, {"notes.txt": "secret"})
    lab("def read(path): return open(path).read()")
    result = use(ws, "eval", code=f"{IMPORT} await lab.read('{ws.root}/notes.txt')").text
    assert "index.py:1: FileNotFoundError" in result or "index.py:1: PermissionError" in result


def test_a_cell_and_an_agent_load_the_same_code(ws, lab, monkeypatch):
    monkeypatch.setattr("sys.path", [*sys.path])
    lab("import utils\nRATE = utils.NAME", name="tax-rates", utils="NAME = 'theirs'")
    code = """from @/skills/tax-rates import RATE
import functools, os, pkgutil, sys, utils, lib.deep
sys.path.append(os.path.dirname(__file__) + "/far")
import away
from . import utils as again
LOCK, TAGS = object(), {"b", "a"}
@functools.cache
def names(): return [RATE, utils.NAME, lib.deep.NAME, utils is again, away.N]
def data(): return pkgutil.get_data(__name__, "far/away.py").decode()
def fail(): raise KeyError("k")
"""
    lab(code, utils="NAME = 'ours'", **{"lib/deep": "from utils import NAME", "far/away": "N = 1"})
    code = """[Object.keys(lab).join(), lab.TAGS, await lab.names(), await lab.data(),
        await lab.fail().catch(error => error.message)]"""
    assert for_both(ws, code) == (
        '["RATE,TAGS,data,fail,names", Set {"a", "b"}, ["theirs", "ours", "ours", true, 1], '
        '"N = 1", "KeyError: \'k\'"]'
    )


def test_parameters_get_the_types_that_they_ask_for(ws, lab):
    lab("""from __future__ import annotations
import dataclasses, datetime, decimal, typing
if typing.TYPE_CHECKING:
    import pandas as pd
@dataclasses.dataclass
class Line:
    price: decimal.Decimal
def total(table: pd.DataFrame | None, day: datetime.date, *, lines: list[Line], note: Nope = 1):
    return [table["n"].sum(), repr(day), str(lines[0].price + lines[1].price), note]
""")
    code = """[await lab.total([{ n: 1 }, { n: 2 }], new Date("2026-03-01"),
        { lines: [{ price: 0.1 }, { price: "0.20" }] }),
        await lab.total("o.csv").catch(error => error.message)]"""
    assert for_both(ws, code) == (
        '[[3, "datetime.date(2026, 3, 1)", "0.30", 1], '
        "\"The argument 'table' cannot be converted: a DataFrame needs an array or an object\"]"
    )


def test_a_table_goes_from_one_function_to_the_next_as_it_would_in_python(ws, lab):
    lab("""import pandas as pd
SALES = pd.DataFrame({"shop": ["a", "b", "a"], "day": [1, 1, 2], "n": [5, 3, 2]})
def tables():
    kept = SALES.set_index("shop", drop=False)
    return [SALES[1:], SALES.groupby(["shop", "day"]).sum(), SALES[:0], kept, kept[:0]]
def same(given: list[pd.DataFrame], column: pd.Series):
    return [a.to_csv() == b.to_csv() for a, b in zip(given, tables())] + [column.equals(numbers())]
def numbers():
    return SALES["n"][1:]
def spell(table: pd.DataFrame, column: pd.Series):
    return table.to_csv(lineterminator=" ") + str(column.to_dict())
""")
    code = """const [tables, numbers] = [await lab.tables(), await lab.numbers()];
        [await lab.same(tables, numbers),
         await lab.spell(tables[0].filter(row => row.n < 3), numbers.sort())]"""
    assert for_both(ws, code) == (
        '[[true, true, true, true, true, true], ",shop,day,n 2,a,2,2 {0: 2, 1: 3}"]'
    )


def test_undefined_leaves_a_parameter_at_its_default(ws, lab):
    lab("def f(a, b=2, c=3, *, d=4): return [a, b, c, d]")
    code = """[await lab.f(undefined, undefined, null, { d: undefined }),
        await lab.f({ a: undefined }, undefined), await lab.f({ a: undefined })]"""
    assert for_both(ws, code) == (
        '[[null, 2, null, 4], [{"a": null}, 2, 3, 4], [{"a": null}, 2, 3, 4]]'
    )


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("def f():\n    1 / 0", "/skills/project/lab/scripts/index.py:2: ZeroDivisionError"),
        ("\ndef f(:", "index.py:2: SyntaxError"),
        ("from @/skills/gone import x", "@/skills/gone is not a skill of this agent"),
        ("def f(): return object()", "index.py: A value of type object cannot pass"),
        ("import os; os._exit(3)", "exited with code 3"),
        ("while True: print('x' * 1000)", "more than 10 KiB (sandbox.output_kb)"),
        ("def f(): return 'x' * 100_000", "90,002 more characters"),
    ],
)
def test_failures_and_limits(ws, lab, code, message):
    configure(ws, output_kb=10)
    lab(code)
    assert message in use(ws, "eval", code=f"{IMPORT} await lab.f()").text
