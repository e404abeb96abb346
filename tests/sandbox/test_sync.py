"""Skills reach a sandbox from folders and stores, and only what changed is sent."""

import json
import shutil

import psutil
import pytest

from jupyter_skills import SkillError
from tests.support import make_skill, manifest, write
from tests.support.sandbox import CountingShell, add_settings, run_code

LIST = """cd "$SKILL_DIR"
for file in $(find . -type f | sort); do [ -x "$file" ] && echo "$file*" || echo "$file"; done
"""


def test_additions_deletions_and_run_bits(ws, anywhere):
    files = {"a.sh": LIST, ".hidden": "", ".env": "KEY=1", "old/a": "", "tool": "", "bang": "#!/x"}
    folder = make_skill(ws.root / "skills", "lab", files)

    def listing():
        return set(ws.run_script("lab", "a.sh").stdout.replace("./", "").split())

    always = {"SKILL.md", "a.sh", ".hidden", "bang*"}
    assert listing() == always | {"old/a", "tool"}
    shutil.rmtree(folder / "old")
    write(folder, {"old": "now a file"})
    (folder / "tool").chmod(0o755)
    assert listing() == always | {"old", "tool*"}


def test_an_edit_of_the_same_size_is_seen_at_once(ws, anywhere):
    assert [run_code(ws, f"echo {n}", name="a.sh").stdout for n in "123"] == ["1\n", "2\n", "3\n"]


def test_from_a_store(ws, anywhere):
    add_settings(ws, "sources:\n  personal: {store: sqlite, scope: user}\n")
    ws.write("/skills/personal/lab/SKILL.md", manifest("lab"))
    ws.write("/skills/personal/lab/a.bin", b"\xff\x00")
    ws.write("/skills/personal/lab/a.sh", 'cat "$SKILL_DIR/a.bin"')
    assert ws.run_script("lab", "a.sh").stdout_bytes == b"\xff\x00"
    ws.delete("/skills/personal/lab/a.bin")
    assert ws.run_script("lab", "a.sh").exit_code == 1


def test_a_file_past_the_limit_is_left_out_with_a_note(ws):
    with (make_skill(ws.root / "skills", "lab") / "huge.bin").open("wb") as file:
        file.truncate(51 * 2**20)
    run = run_code(ws, "print('ran')")
    assert run.stdout == "ran\n"
    assert "huge.bin is not in the sandbox" in run.notes[0]


@pytest.mark.parametrize("count", [1, 20])
def test_a_trial_inherits_the_copies_of_the_last_and_nothing_else(ws, provider, count):
    for number in range(count):
        make_skill(ws.root / "skills", f"s{number}", {"a.txt": "old", "evals/key.txt": "answer"})
    top = "/skills/project/s0"

    def run(text, files=()):
        with side.with_overlay() as trial:
            for name in files:
                trial.write(f"{top}/{name}", "new")
            return trial.sandboxes.run_shell(trial, text).stdout.split()

    look = f"stat -c %i,%Z,%.9Y {top}/SKILL.md; cat {top}/a.txt; echo; ls {top}"
    others = set(psutil.Process().children())
    with ws.with_overlay(hide_parts=["evals"]) as side:
        copy, *seen = run(f"{look}; touch ~/left $TMPDIR/left left", ["a.txt", "b.txt"])
        assert seen == ["new", "SKILL.md", "a.txt", "b.txt"]
        assert run(f"{look}; find ~ $TMPDIR . -name left") == [copy, "old", "SKILL.md", "a.txt"]
        write(ws.root, {"skills/s0/a.txt": "edited"})
        assert run(f"cat {top}/a.txt") == ["edited"]
    assert set(psutil.Process().children()) <= others


@pytest.fixture
def shell(ws, tmp_path):
    ws.sandboxes.use(shell := CountingShell(tmp_path))
    return shell


def test_only_what_changed_is_uploaded(ws, shell):
    folder = make_skill(ws.root / "skills", "lab", {"a.sh": "", "b.txt": "b"})
    assert ws.run_script("lab", "a.sh").sandbox.provider == "CountingShell"
    shell.uploads.clear()
    (folder / "b.txt").touch()
    ws.run_script("lab", "a.sh")
    assert shell.uploads == []
    write(folder, {"b.txt": "c"})
    ws.run_script("lab", "a.sh")
    [(_, job)] = shell.uploads
    assert list(json.loads(job)["skills"]["files"]) == ["project/lab/b.txt"]


def test_copies_that_were_changed_or_lost_are_made_again(ws, shell):
    code = 'cd "$SKILL_DIR"; cat b.txt; echo " $SKILL_DIR"; chmod u+w b.txt; echo spoilt > b.txt'
    make_skill(ws.root / "skills", "lab", {"a.sh": code, "b.txt": "clean"})
    for _ in range(2):
        text, folder = ws.run_script("lab", "a.sh").stdout.split()
        assert text == "clean"
    shutil.rmtree(folder.removesuffix("/skills/project/lab"))
    assert ws.run_script("lab", "a.sh").stdout.startswith("clean")


def test_a_passed_in_sandbox_is_left_as_it_was_found(ws, shell):
    folder = run_code(ws, "pwd", name="a.sh").stdout.strip()
    ws.sandboxes.use(None)
    assert shell.execute(f"test -e {folder}").exit_code == 1
    assert ws.sandboxes.status().provider in ("bubblewrap", "nono")


def test_only_a_sandbox_can_be_passed_in(ws):
    with pytest.raises(SkillError, match="A str cannot run commands"):
        ws.sandboxes.use("daytona")
