"""`new` makes a sound skill, and `test` runs a skill's tests."""

import nbformat
import psutil
import pytest

from jupyter_skills.authoring.new import TEMPLATES
from jupyter_skills.changes.change import Actor
from tests.support import make_skill, write

STORE = "sources: {mine: {store: sqlite}}"
TESTS = """\
import pytest
from jupyter_skills import import_skill

def test_right():
    open("litter.txt", "w")
    assert import_skill("tide").next(1) == 13

def test_wrong():
    assert import_skill("tide").next(1) == 14

def test_chained():
    try:
        {}["port"]
    except KeyError:
        raise ValueError("No port.")

def test_chatty():
    for number in range(2000):
        print("x" * 1000, number)
    assert 0

@pytest.mark.skip(reason="Not yet.")
def test_later(): ...
"""


def notebook(*cells):
    return nbformat.writes(nbformat.v4.new_notebook(cells=[*map(nbformat.v4.new_code_cell, cells)]))


def test_every_template_passes_check_and_test_from_a_store(root, cli):
    write(root, {"skills.yaml": STORE})
    for template in TEMPLATES:
        cli(f"new with-{template} --template {template}")
    assert cli("check --strict --json")["problems"] == []
    outcomes = cli("test --json")["skills"]
    assert [outcome["ok"] for outcome in outcomes] == [True] * len(TEMPLATES)


def test_new_keeps_a_description_whole_and_overwrites_nothing(root, ws, cli):
    cli("new 潮汐 --description 'Use for: gauge #4, or \"any\"'")
    assert ws.skills["潮汐"].description == 'Use for: gauge #4, or "any"'
    assert [p["code"] for p in cli("check --strict --json")["problems"]] == ["upload-refused"]
    assert "exists" in cli("new 潮汐", 1)
    assert ws.skills["潮汐"].description.startswith("Use for")
    assert "Try 'my-skill'" in cli("new 'My Skill'", 1)
    assert "cannot name a skill" in cli("new ../out", 1)


def test_new_goes_to_a_source_that_may_be_written(ws, cli):
    cli("init")
    assert cli("new tide --json")["path"] == "/skills/personal/tide"
    assert "denied" in cli("new ebb --source shared", 1)


def test_results_name_each_test_and_notebook(tmp_path, cli):
    files = {
        "index.ts": "export const next = (hour: number) => hour + 12;\n",
        "tests/test_tide.py": TESTS,
        "tests/test_lost.py": "import no_such_package\n",
        "scripts/three.py": "raise SystemExit(3)",
        "tests/run.ipynb": notebook(
            "expected = %skill_run tide scripts/three.py", "%skill_run tide scripts/three.py\n1"
        ),
        "tests/tour.ipynb": notebook(
            "from @/skills/tide import next; print('Seen.')", "assert next(1) == 0, 'No.'"
        ),
    }
    folder = make_skill(tmp_path / "elsewhere", "tide", files, entrypoint="index.ts")
    [outcome] = cli(f"test {folder} --json", 1)["skills"]
    cases = {case["name"].rpartition("/")[2]: case for case in outcome["cases"]}
    assert outcome["summary"] == "1 passed, 5 failed, 1 error, 1 skipped"
    assert cases["test_tide.py::test_wrong"]["line"] == 9
    assert cases["test_tide.py::test_wrong"]["message"].endswith("assert 13 == 14")
    chained, chatty = cases["test_tide.py::test_chained"], cases["test_tide.py::test_chatty"]
    assert (chained["message"], chained["line"]) == ("ValueError: No port.", 15)
    assert "KeyError: 'port'" in chained["details"]
    assert "assert 0" in chatty["details"]
    assert chatty["details"].endswith("x 1999")
    assert len(chatty["details"]) < 11_000
    assert cases["run.ipynb"]["message"].startswith(
        "Cell 2: SkillError: The command ended with exit code 3"
    )
    assert cases["tour.ipynb"]["message"] == "Cell 2: AssertionError: No."
    assert cases["tour.ipynb"]["details"].endswith("Output:\nSeen.")
    assert "no_such_package" in cases["test_lost.py"]["message"]
    assert not (folder / "litter.txt").exists()


def test_a_test_that_hangs_or_dies_is_no_pass(root, cli):
    pid = root / "pid"
    hang = f"""\
import subprocess
def test_hangs():
    child = subprocess.Popen(["sleep", "300"])
    print(child.pid, file=open({str(pid)!r}, "w"), flush=True)
    child.wait()
"""
    make_skill(root / "skills", "hangs", {"tests/test_a.py": hang})
    make_skill(root / "skills", "dies", {"tests/test_a.py": "import os\ndef test_a(): os._exit(0)"})
    assert "It did not end" in cli("test dies", 1)
    assert "the limit of 8 s passed" in cli("test hangs --timeout 8", 1)
    number = int(pid.read_text())
    assert not psutil.pid_exists(number) or psutil.Process(number).status() == "zombie"


@pytest.mark.parametrize("name", ["tests/test_a.py", "tests/conftest.py"])
def test_an_agents_tests_need_trust(root, ws, cli, name):
    make_skill(root / "skills", "tide", {"tests/test_a.py": "def test_a(): ..."})
    code = f"open({str(root / 'ran')!r}, 'w')\n"
    ws.library.gate.write(f"/skills/project/tide/{name}", code, actor=Actor("main", "agent"))
    assert "trust" in cli("test tide", 1)
    assert not (root / "ran").exists()


def test_a_skill_with_no_tests_says_where_to_put_them(root, cli):
    make_skill(root / "skills", "tide")
    assert "Put a test_*.py" in cli("test tide", 1)


def test_new_names_a_workspace_that_is_above_this_folder(root, cli, monkeypatch):
    assert "workspace" not in cli("new here")
    (root / "notes").mkdir()
    monkeypatch.chdir(root / "notes")
    assert f"skills/above, in the workspace {root}." in cli("new above")
