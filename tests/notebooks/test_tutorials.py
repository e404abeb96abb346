"""The tutorials run as a newcomer gets them: on a real kernel, with no key."""

import os
import re
import subprocess
import sys

import nbformat
import pytest

from jupyter_skills.commands.cli import main
from jupyter_skills.skill.files import is_unlisted
from tests.notebooks.refresh import TUTORIALS, execute
from tests.support import manifest

each_tutorial = pytest.mark.parametrize("path", TUTORIALS, ids=lambda path: path.stem)


def contents(folder):
    """What git would see."""
    files = {file.relative_to(folder): file for file in folder.rglob("*") if file.is_file()}
    return {
        name: file.read_bytes()
        for name, file in files.items()
        if name.parts[0] != "scratch" and not any(map(is_unlisted, name.parts))
    }


def errors(notebook):
    """Which cells fail. A tutorial shows some refusals on purpose."""
    cells = (cell for cell in notebook.cells if cell.cell_type == "code")
    return [[out.ename for out in cell.outputs if out.output_type == "error"] for cell in cells]


@each_tutorial
def test_a_tutorial_runs_and_leaves_no_trace(path, root, tmp_path, monkeypatch):
    monkeypatch.chdir(root)
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    for name in [name for name in os.environ if name.endswith("_API_KEY")]:
        monkeypatch.delenv(name)
    assert main(["tutorial", "course"]) == 0
    before = contents(root / "course")
    stored = nbformat.read(path, as_version=4)
    assert errors(execute(root / "course" / path.name)) == errors(stored)
    assert contents(root / "course") == before


@each_tutorial
def test_a_stored_tutorial_reads_well_unexecuted(path):
    cells = nbformat.read(path, as_version=4).cells
    assert all(cell.execution_count for cell in cells if cell.cell_type == "code")
    text = path.read_text()
    assert "widget-view" not in text
    assert not re.search(r"(?<![\w.])/(home|Users|root|tmp|work|opt|var)/|site-packages", text)


@each_tutorial
def test_a_tutorials_links_stay_in_the_folder_that_a_newcomer_gets(path):
    cells = nbformat.read(path, as_version=4).cells
    text = "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    links = re.findall(r"\]\((?!\w+:)([^)#]+)", text)
    assert [link for link in links if ".." in link or not (path.parent / link).exists()] == []


def test_a_second_copy_has_nothing_of_the_first(root, monkeypatch):
    monkeypatch.chdir(root)
    assert main(["tutorial", "course"]) == 0
    code = f"""
from course import fresh_copy
fresh_copy("a").write("/skills/personal/mine/SKILL.md", {manifest("mine")!r})
ws = fresh_copy("a")
assert ("mine" in ws.skills, ws.skills.problems, ws.history()) == (False, [], [])
"""
    subprocess.run([sys.executable, "-c", code], cwd=root / "course", check=True)
