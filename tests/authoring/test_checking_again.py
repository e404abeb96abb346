"""A second `check` reuses what the first found, and must say what a fresh one says."""

import os
import random
import shutil
import time
from contextlib import suppress
from types import SimpleNamespace

import pytest

from jupyter_skills import Workspace
from jupyter_skills.authoring.check import checker
from jupyter_skills.authoring.check.check import check
from jupyter_skills.sources import disk
from tests.support import make_skill, manifest, write

NAMES = ["tide", "wind", "sea/fog"]
DESCRIPTIONS = ["Reads tide tables.", "Reads tide tables daily.", "Forecasts gales.", "Helps."]
BODIES = ["Go.", "Run `python scripts/a.py`.", "See [it](../wind/notes.md) and [it](notes.md)."]
FILES = {
    "scripts/a.py": ["A = 1\n", "def (\n", "import okapi\n"],
    "notes.md": ["Notes.\n", "Hidden\u200b text.\n"],
    "inner/SKILL.md": [manifest("inner")],
    "skills.md": [""],
}


@pytest.fixture(autouse=True)
def _trusted_at_once(monkeypatch):
    """A file that has just been written gets a lasting fingerprint, as an older one does."""
    monkeypatch.setattr(disk, "time", SimpleNamespace(time_ns=lambda: time.time_ns() + 10**10))


def edit(chance, root):
    name, file = chance.choice(NAMES), chance.choice(list(FILES))
    folder, away = root / "skills" / name, root.parent / name.replace("/", "-")
    match chance.randrange(10):
        case 0 | 1 | 2:
            text = manifest(folder.name, chance.choice(DESCRIPTIONS), body=chance.choice(BODIES))
            write(folder, {"SKILL.md": text})
        case 3 | 4 | 5:
            write(folder, {file: chance.choice(FILES[file])})
        case 6:
            (folder / chance.choice([file, "SKILL.md"])).unlink()
        case 7:
            (folder / "link.md").symlink_to(chance.choice(["notes.md", "../wind/notes.md"]))
        case 8 if folder.is_symlink():
            folder.unlink()
            away.rename(folder)
        case 8:
            folder.symlink_to(folder.rename(away))
        case 9:
            shutil.rmtree(folder)


@pytest.mark.parametrize("seed", range(3))
def test_after_any_edit_it_agrees_with_a_fresh_check(ws, root, seed):
    chance = random.Random(seed)
    make_skill(root / "skills", "calm", description="Logs calm days.")
    for _ in range(60):
        time.sleep(0.011)  # past a tick of the disk's clock
        with suppress(OSError):
            edit(chance, root)
        with Workspace(root) as fresh:
            assert check(ws) == check(fresh)
            for report, skill in zip(check(ws).reports, by_path(fresh), strict=True):
                assert report == checker.check_skill(skill, fresh)


def by_path(ws):
    return sorted([*ws.skills.all, *ws.skills.broken], key=lambda skill: skill.home.path)


def test_only_the_edited_skill_is_read_again(ws, root, monkeypatch):
    for name in ("tide", "wind"):
        make_skill(root / "skills", name, {"a.py": "A = 1\n"}, description=f"{name}, {name}s")
    check(ws)
    write(root, {"skills/wind/a.py": "def (\n"})
    paths, read = [], disk.read
    monkeypatch.setattr(disk, "read", lambda path, *rest: paths.append(path) or read(path, *rest))
    assert [problem.code for problem in check(ws).problems] == ["syntax"]
    assert {os.path.dirname(path) for path in paths if "/skills/" in path} == {
        str(root / "skills/wind")
    }


def test_a_package_that_has_been_installed_since_is_found(ws, root, tmp_path, monkeypatch):
    make_skill(root / "skills", "tide", {"a.py": "import okapi\n"})
    assert [problem.code for problem in check(ws).problems] == ["import-not-installed"]
    write(tmp_path, {"site/okapi.py": ""})
    monkeypatch.syspath_prepend(tmp_path / "site")
    assert check(ws).problems == []
