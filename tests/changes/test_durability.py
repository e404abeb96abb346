"""Kills, and several processes at once."""

import signal
import subprocess
import sys
from contextlib import ExitStack

import pytest

from jupyter_skills import Workspace
from tests.changes import writers
from tests.support import write


def start(root, *args):
    command = [sys.executable, writers.__file__, *args]
    pipe = subprocess.PIPE
    return subprocess.Popen(command, cwd=root, stdin=pipe, stdout=pipe, text=True, bufsize=1)


@pytest.mark.parametrize("configure", ["folder", "sqlite"], indirect=True)
def test_after_each_of_100_kills_a_skill_is_wholly_old_or_wholly_new(root, configure):
    write(root, {"shared/tide/.env": "KEY=1"})
    with Workspace.open(root) as ws:
        ws.library.gate.replace("/skills/shared/tide", writers.files_of(0), action="install")
        ws.write("/skills/personal/notes.md", "0" * 100_000)
    with start(root, "kill") as killer:
        for _ in range(100):
            killer.stdin.write("\n")
            assert int(killer.stdout.readline()) == -signal.SIGKILL
            with Workspace.open(root) as ws:
                assert len(ws.skills.all) == 2
                for skill in ws.skills.all:
                    files = {name: skill.files.read(name) for name in skill.files.fingerprints()}
                    assert files == writers.files_of(int(skill.description.split()[1]))
                    [newest] = ws.history(skill.manifest_path, limit=1)
                    assert newest.edits()[0].after == files["SKILL.md"]
                notes = ws.read("/skills/personal/notes.md")
                assert notes == notes[0] * 100_000
    assert (root / "shared/tide/.env").read_text() == "KEY=1"
    assert list(root.glob("[ps]*/**/.jupyter-skills*")) == []


def test_four_processes_start_write_and_approve_at_once(ws, root, configure):
    configure(personal="interrupt")
    with ExitStack() as stack:
        racers = [stack.enter_context(start(root, "race", name)) for name in "abcd"]
        assert [racer.stdout.readline() for racer in racers] == ["ready\n"] * 4
        for racer in racers:
            racer.stdin.write("\n")
        lines = [line.split() for racer in racers for line in racer.stdout]
    assert [racer.returncode for racer in racers] == [0] * 4
    ids = {verb: sorted(id for said, id in lines if said == verb) for verb, _ in lines}
    assert ids["approved"] == ids["asked"]
    assert len(ws.library.gate.files("/skills/personal")) == len(ids["asked"]) == 40
    history = ws.history("/skills/shared/same.md")
    assert sorted(change.id for change in history) == ids["wrote"]
    edits = [change.edits()[0] for change in history]
    assert [edit.before for edit in edits] == [edit.after for edit in edits[1:]] + [None]
    assert ws.read("/skills/shared/count") == "40"
