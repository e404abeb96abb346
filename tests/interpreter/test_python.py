import inspect
import py_compile
import sys
import traceback
from unittest import mock

import pytest

from jupyter_skills import SkillError
from jupyter_skills.errors import UntrustedError
from jupyter_skills.interpreter.interpreter import Interpreter


def test_own_files_in_every_form_of_import(load):
    source = """
import importlib, json, pkgutil
import utils, lib.deep
import lib.deep as deep
from . import utils as again
from .utils import NAME
from ..lib.deep import DEPTH
from scripts.utils import NAME as same
def report():
    late = importlib.import_module(".late", __package__)
    data = pkgutil.get_data(__name__, "data.txt")
    return json.dumps([utils is again, lib.deep is deep, NAME, same, DEPTH, late.N]), data
"""
    files = {"scripts/utils.py": "NAME = 't'", "scripts/late.py": "N = 1", "scripts/data.txt": "d"}
    tide = load({"scripts/index.py": source, "lib/deep.py": "DEPTH = 2", **files})
    assert tide.report() == ('[true, true, "t", "t", 2, 1]', b"d")
    assert "utils" not in sys.modules


def test_two_utils_do_not_collide_and_skills_share_what_they_import(ws, skill):
    skill("moon", {"i.py": "from utils import NAME\nclass Phase: ...", "utils.py": "NAME = 'm'"})
    source = "from utils import NAME\nfrom @/skills/moon import NAME as OTHER, Phase"
    skill("tide", {"i.py": source, "utils.py": "NAME = 't'"})
    tide, moon = ws.import_skill("tide"), ws.import_skill("moon")
    assert (tide.NAME, tide.OTHER, tide.Phase) == ("t", "m", moon.Phase)


def test_a_folder_added_to_sys_path_is_still_the_skills_own(load, root, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path[:])
    source = "import sys, os\nsys.path.insert(0, os.path.dirname(__file__) + '/lib')\n"
    tide = load({"i.py": source + "from tide_table import N", "lib/tide_table.py": "N = 1"})
    (root / "skills/tide/lib/tide_table.py").write_text("N = 2")
    assert tide.N == 2
    assert "tide_table" not in sys.modules


def test_it_feels_like_a_module(load):
    source = """
from dataclasses import dataclass
RATE = 2
@dataclass
class Box:
    size: "int"
def scale(x: int = 1) -> int:
    "Scales."
    return RATE * Box(x).size
def fail():
    raise ValueError("mine")
"""
    tide = load({"my.index.py": b"\xef\xbb\xbf" + source.replace("\n", "\r\n").encode()})
    assert (tide.scale.__doc__, tide.scale(x=2)) == ("Scales.", 4)
    assert str(inspect.signature(tide.scale)) == "(x: int = 1) -> int"
    with mock.patch.object(tide, "RATE", 5):
        assert tide.scale() == 5
    assert tide.scale() == 2
    with pytest.raises(ValueError, match="mine") as caught:
        tide.fail()
    frame = traceback.extract_tb(caught.tb)[-1]
    assert (frame.name, frame.lineno, frame.line) == ("fail", 11, 'raise ValueError("mine")')


def test_edits_reach_functions_that_were_already_imported(ws, skill):
    edit_moon = skill("moon", {"i.py": "PHASE = 1"})
    source = "from @/skills/moon import PHASE\ndef f():\n    import lazy\n    return PHASE, lazy.N"
    edit = skill("tide", {"i.py": source})
    tide = ws.import_skill("tide")
    f = tide.f
    edit({"lazy.py": "N = 1"})
    assert f() == (1, 1)
    edit({"lazy.py": "N = 2"})
    assert f() == (1, 2)
    edit_moon({"i.py": "PHASE = 3"})
    assert f() == (3, 2)
    edit({"i.py": "def f(:"})
    for _ in range(2):
        with pytest.raises(SkillError, match=r"skills/tide/i\.py:1: SyntaxError"):
            f()
    edit({"i.py": "NEW = 4\ndef f(): return NEW"})
    assert (f(), dir(tide)) == (4, ["NEW", "f"])


def test_skills_that_import_each_other(ws, skill):
    edit = skill("a", {"i.py": "N = 1\nimport @/skills/b\ndef f(): return b.g()"})
    skill("b", {"i.py": "from @/skills/a import N\ndef g(): return N"})
    f = ws.import_skill("a").f
    assert f() == 1
    edit({"i.py": "N = 2\nimport @/skills/b\ndef f(): return b.g()"})
    assert f() == 2


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("def f():\n    1 / 0\nf()", r"i\.py:2: ZeroDivisionError: division by zero \(in f\)"),
        ("\nimport sys; sys.exit(2)", r"i\.py:2: SystemExit: 2\. Put what"),
        ("\nimport bad", r"bad\.py:3: SyntaxError: 'return' outside"),
        ("\nfrom .gone import x", r"i\.py:2: ModuleNotFoundError: No module named 'gone'"),
        ("\nimport @/skills/script", r"i\.py:2: .*only skills of its own language"),
        ("\nimport @/skills/nothing", r"i\.py:2: There is no skill"),
    ],
)
def test_a_failed_import_names_the_authors_line(load, skill, source, message):
    skill("script", {"i.js": ""})
    with pytest.raises(SkillError, match=message):
        load({"i.py": source, "bad.py": "\n\nreturn"})


def test_bytecode_is_neither_read_nor_written(ws, root, skill, monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    edit = skill("tide", {"i.py": "from u import N\ndef f(): from . import only", "u.py": "N = 0"})
    folder = root / "skills/tide"
    unchecked = py_compile.PycInvalidationMode.UNCHECKED_HASH
    py_compile.compile(folder / "u.py", invalidation_mode=unchecked)
    py_compile.compile(folder / "u.py", folder / "only.pyc")
    edit({"u.py": "N = 1"})
    tide = ws.import_skill("tide")
    assert tide.N == 1
    with pytest.raises(ImportError):
        tide.f()
    assert len(list(folder.rglob("*.pyc"))) == 2


def test_the_guard_comes_before_any_python(ws, skill, capsys):
    refused = set()

    def guard(skill):
        if skill.name in refused:
            raise UntrustedError(f"{skill.name} is untrusted")

    skill("moon", {"i.py": "print('moon')\nN = 1"})
    source = """print('tide')
from @/skills/moon import N
def f(): print('f')
class Held:
    def late(): import lazy
"""
    skill("tide", {"i.py": source, "lazy.py": "print('lazy')"})
    interpreter = Interpreter(ws, guard=guard)
    refused = {"tide"}
    with pytest.raises(UntrustedError):
        interpreter.import_skill("tide")
    refused = {"moon"}
    with pytest.raises(UntrustedError):
        interpreter.import_skill("tide")
    assert capsys.readouterr().out == "tide\n"

    refused = set()
    tide = interpreter.import_skill("tide")
    f, held = tide.f, tide.Held
    capsys.readouterr()
    for name, action in [("moon", f), ("tide", f), ("tide", held.late), ("tide", lambda: tide.N)]:
        refused = {name}
        with pytest.raises(UntrustedError, match=name):
            action()
    with pytest.raises(UntrustedError):
        interpreter.cells.run("await import('@/skills/tide')")
    assert capsys.readouterr().out == ""
    interpreter.close()


def test_reloading_and_closing_leave_nothing_behind(ws, skill):
    edit = skill("tide", {"i.py": "N = 0"})
    tide = ws.import_skill("tide")
    finders, modules = len(sys.meta_path), len(sys.modules)
    for number in range(5):
        edit({"i.py": f"N = {number}"})
        assert number == tide.N
    assert (len(sys.meta_path), len(sys.modules)) == (finders, modules)
    ws.close()
    assert (len(sys.meta_path), len(sys.modules)) == (finders - 1, modules - 2)
