"""Folder sources when `os.path` is Windows'. The disk is still this machine's."""

import ntpath
import os
from types import SimpleNamespace

import pytest

from jupyter_skills.errors import DeniedError
from jupyter_skills.sources import disk, folder, walk
from jupyter_skills.sources.memory import source as memory
from tests.support import make_skill, write


@pytest.fixture(autouse=True)
def _windows(monkeypatch):
    def realpath(path):
        return ntpath.normpath(os.path.realpath(os.fspath(path).replace("\\", "/")))

    names = ["sep", "normpath", "relpath", "split", "commonpath"]
    path = {**vars(os.path), **{name: getattr(ntpath, name) for name in names}}
    windows = {**vars(os), "path": SimpleNamespace(**path | {"realpath": realpath})}
    for module in (disk, folder, memory, walk):
        monkeypatch.setattr(module, "os", SimpleNamespace(**windows))


def test_files_are_read_and_changed(ws, root):
    make_skill(root / ".claude/skills", "tide", {"notes/a.md": "A.", "b.yaml": ""})
    write(root, {"skills.yaml": "sources: {own: {path: .claude/skills}}\nmemory: [docs/M.md]"})
    write(root, {"docs/M.md": "M."})
    assert list(ws.skills["tide"].files.fingerprints()) == ["SKILL.md", "b.yaml", "notes/a.md"]
    assert ws.read("/skills/own/tide/notes/a.md") + ws.read("/memory/docs/M.md") == "A.M."
    ws.delete("/skills/own/tide/notes")
    assert not (root / ".claude/skills/tide/notes").exists()
    assert ws.sources["own"].ledger_scope == "folder:.claude/skills"


def test_the_bounds_still_hold(ws, root):
    tide = make_skill(root, "tide")
    write(root, {"skills.yaml": "sources: {top: {path: .}}", "secret": ""})
    (tide / "out").symlink_to(root / "secret")
    (tide / "in.md").symlink_to(tide / "SKILL.md")
    assert list(ws.skills["tide"].files.fingerprints()) == ["SKILL.md", "in.md"]
    for path in ("/skills/top/tide/out", "/skills/top/skills.yaml"):
        with pytest.raises(DeniedError):
            ws.read(path)


def test_a_source_may_be_on_another_drive():
    assert disk.path_from("C:/work", "D:/skills") == "D:/skills"
    assert disk.path_from("C:/work", "c:\\Work\\skills\\a") == "skills/a"
