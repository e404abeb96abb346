"""Python entrypoints, as they run for an agent."""

import os

import pytest

from jupyter_skills import SkillError
from jupyter_skills.interpreter.syntax import rewrite
from jupyter_skills.sandbox.entrypoint import SandboxedPython
from tests.support import make_skill, write
from tests.support.sandbox import configure

ENTRY = "scripts/index.py"


@pytest.fixture
def python(ws):
    return SandboxedPython(ws.sandboxes, ws, "main", rewrite)


@pytest.fixture
def skill(ws):
    def make(code, name="lab", **files):
        files = {f"scripts/{stem}.py": text for stem, text in {"index": code, **files}.items()}
        make_skill(ws.root / "skills", name, files, entrypoint=ENTRY)
        return ws.skills[name]

    return make


def test_exports_and_calls_in_another_process(ws, anywhere, python, skill):
    lab = skill("""import datetime, os
RATE = 0.2
LOCK = object()
def _hidden(): pass
def pid(): return os.getpid()
async def due(order, days):
    print("working")
    return {**order, "due": datetime.date(2026, 1, days)}
""")
    described = {"functions": ["pid", "due"], "constants": {"RATE": 0.2}}
    assert python.describe(lab, ENTRY).value == described
    assert python.call(lab, ENTRY, "pid", []).value != os.getpid()
    reply = python.call(lab, ENTRY, "due", [{"to": "张三"}, 2])
    assert reply == ({"to": "张三", "due": "2026-01-02"}, "working\n")


def test_it_is_confined(ws, provider, python, skill):
    write(ws.root, {"notes.txt": "secret"})
    with pytest.raises(SkillError, match=r"index\.py:1: (Permission|FileNotFound)Error"):
        python.call(
            skill("def read(path): return open(path).read()"),
            ENTRY,
            "read",
            [f"{ws.root}/notes.txt"],
        )


def test_own_files_and_other_skills(ws, anywhere, python, skill):
    skill("import utils\nRATE = utils.NAME", name="tax-rates", utils="NAME = 'theirs'")
    code = """from @/skills/tax-rates import RATE
import utils, lib.deep
from . import utils as again
def names(): return [RATE, utils.NAME, lib.deep.NAME, utils is again]
"""
    lab = skill(code, utils="NAME = 'ours'", **{"lib/deep": "from utils import NAME"})
    assert python.call(lab, ENTRY, "names", []).value == ["theirs", "ours", "ours", True]
    write(ws.root, {"skills/tax-rates/scripts/utils.py": "NAME = 'edited'"})
    assert python.call(lab, ENTRY, "names", []).value[0] == "edited"


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("def f():\n    1 / 0", r"skills/lab/scripts/index\.py:2: ZeroDivisionError"),
        ("\ndef f(:", r"index\.py:2: SyntaxError"),
        ("import docx", "pip install python-docx"),
        ("from @/skills/gone import x", "@/skills/gone is not a skill of this agent"),
        ("def f(): return {1}", "a set cannot leave the sandbox"),
        ("def f(): return float('nan')", "not JSON compliant"),
        ("import os; os._exit(3)", "exited with code 3"),
        ("while True: print('x' * 1000)", "sandbox.output_kb"),
    ],
)
def test_failures(ws, python, skill, code, message):
    configure(ws, output_kb=10)
    with pytest.raises(SkillError, match=message):
        python.call(skill(code), ENTRY, "f", [])
