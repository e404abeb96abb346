"""Undo takes back what was named, and no more."""

import shutil

import pytest

from jupyter_skills import SkillError
from jupyter_skills.changes import ledger
from jupyter_skills.changes.change import Actor
from jupyter_skills.errors import ConflictError
from tests.support import make_skill, manifest

on_disk = pytest.mark.parametrize("configure", ["folder"], indirect=True)
TIDE = "/skills/personal/tide"
NOTES = f"{TIDE}/notes.md"


def by_agent(ws, path, text, act="run"):
    return ws.gate.write(path, text, actor=Actor("main", "agent"), act=act)


@pytest.fixture
def tide(root, configure):
    return make_skill(root / "personal", "tide", {"notes.md": "One.\n", "more.md": "One.\n"})


def test_a_path_goes_back_alone_after_its_skill_came_back(ws, configure):
    ws.write(f"{TIDE}/SKILL.md", manifest("tide"))
    ws.write(NOTES, "One.")
    ws.write(NOTES, "Two.")
    ws.delete(TIDE)
    assert [change.action for change in ws.history("tide")] == ["delete", *["write"] * 3]
    assert len(ws.history(NOTES)) == 3
    ws.restore("tide")
    assert ws.read(NOTES) == "Two."
    ws.restore(NOTES)
    assert (list(ws.skills), ws.read(NOTES)) == (["tide"], "One.")
    configure(personal="deny")
    with pytest.raises(PermissionError):
        ws.restore(NOTES, force=True)


@on_disk
def test_a_forked_file_goes_back_to_what_the_fork_made(ws, cli, root, configure):
    make_skill(root / "shared", "tide", {"notes.md": "One."})
    cli("fork tide")
    for path in (f"{TIDE}/SKILL.md", NOTES):
        assert "no earlier version" in cli(f"restore {path} --force", 1)
    (root / "personal/tide/SKILL.md").write_text("Broken on disk.")
    assert "Later work" in cli(f"restore {TIDE}/SKILL.md", 1)
    cli("restore personal/tide/SKILL.md --force")
    (root / "personal/tide/notes.md").unlink()
    cli(f"restore {NOTES}")
    assert (ws.read(f"{TIDE}/SKILL.md"), ws.read(NOTES)) == (manifest("tide"), "One.")


@on_disk
def test_a_skill_goes_back_over_a_whole_run_and_never_forward(ws, cli, tide):
    for name in ("notes.md", "more.md", "new.md", "notes.md"):
        by_agent(ws, f"{TIDE}/{name}", f"{len(ws.history())}\n")
    by_agent(ws, "/skills/personal/wind/a.md", "Kept.")
    preview = cli("restore tide --dry-run --json")
    assert (preview["removed"], (tide / "new.md").exists()) == ([f"{TIDE}/new.md"], True)
    shown = cli("restore tide")
    assert "before 4 changes by ada's agent main" in shown
    assert f"It removed {TIDE}/new.md." in shown
    assert "other changes stay: /skills/personal/wind/a.md" in shown
    restore = ws.history()[0]
    assert f"`restore {restore.id}` takes back" in cli("restore tide", 1)
    assert [ws.read(f"{TIDE}/{name}") for name in ("notes.md", "more.md")] == ["One.\n"] * 2
    assert ws.read("/skills/personal/wind/a.md") == "Kept."
    ws.restore(restore.id)
    assert ws.read(NOTES) == "3\n"


@on_disk
def test_a_second_restore_does_not_remove_the_skill_unasked(ws, cli, configure):
    cli("new tide --source personal")
    by_agent(ws, NOTES, "Two.")
    cli("restore tide")
    assert "undo the new" in cli("restore tide", 1)
    assert "tide" in ws.skills
    assert f"It removed {TIDE}/SKILL.md" in cli("restore tide --force")


@on_disk
def test_all_the_fixes_of_one_check_go_back(ws, cli, root, configure):
    files = {"SKILL.md": "\ufeff" + manifest("tide"), "scripts/a.sh": "#!/bin/sh\r\necho\r\n"}
    make_skill(root / "personal", "tide", files)
    cli("check --fix")
    assert len(ws.history()) == 2
    ws.restore("tide")
    assert {name: ws.read(f"{TIDE}/{name}") for name in files} == files


@on_disk
@pytest.mark.parametrize("which", ["tide", NOTES, "id"])
def test_later_work_is_overwritten_only_when_asked_and_is_then_kept(ws, cli, tide, which):
    change = by_agent(ws, NOTES, "Two.\n")
    which = change.id if which == "id" else which
    (tide / "notes.md").write_text("Mine.\n")
    assert f"lost in {NOTES}" in cli(f"restore {which}", 1)
    assert "-Mine." in cli(f"restore {which} --dry-run")
    assert ws.read(NOTES) == "Mine.\n"
    assert "overwrote later work" in cli(f"restore {which} --force")
    assert ws.read(NOTES) == "One.\n"
    ws.restore(ws.history()[0].id)
    assert ws.read(NOTES) == "Mine.\n"


@on_disk
def test_a_persons_edit_in_the_middle_of_a_run_is_later_work(ws, tide):
    by_agent(ws, NOTES, "Two.\n")
    ws.write(NOTES, "Two.\nMine.\n")
    by_agent(ws, NOTES, "Three.\nMine.\n")
    with pytest.raises(ConflictError):
        ws.restore("tide")


@on_disk
def test_a_name_means_a_skill_and_no_other_folder(ws, root, tide):
    ws.write(f"{TIDE}/scripts/a.py", "")
    with pytest.raises(SkillError, match="no change to a skill 'scripts'"):
        ws.restore("scripts")
    shutil.move(tide, root / "personal/folder")
    ws.delete("/skills/personal/folder")
    ws.restore("tide")
    assert ws.skills["tide"].path == "/skills/personal/folder"


def test_a_renamed_fork_is_published_as_a_new_skill(ws, cli, configure):
    ws.write("/skills/shared/tide/SKILL.md", manifest("tide"))
    cli("fork tide")
    ws.write(f"{TIDE}/SKILL.md", manifest("wind"))
    assert "Published to /skills/shared/wind" in cli("publish wind")
    assert ws.read("/skills/shared/tide/SKILL.md") == manifest("tide")
    ws.write(NOTES, "Later.")
    cli("publish wind")
    ws.delete(NOTES)
    assert cli("publish wind --json")["removed"] == ["/skills/shared/wind/notes.md"]


class TestBounds:
    @pytest.fixture(autouse=True)
    def _small(self, monkeypatch):
        monkeypatch.setattr(ledger, "MAX_CHANGES", 3)
        monkeypatch.setattr(ledger, "MAX_HISTORY_BYTES", 100)

    def test_history_is_bounded_and_spares_requests(self, ws, configure):
        configure(personal="interrupt")
        request = ws.write(f"{TIDE}/asked.md", "")
        configure()
        ids = [ws.write(NOTES, str(number)).id for number in range(5)]
        assert [change.id for change in ws.history()] == ids[:1:-1]
        large = ws.write(NOTES, "x" * 200)
        assert (ws.history(), ws.pending) == ([large], [request])

    def test_a_deleted_skill_is_kept_until_it_is_restored(self, ws, configure):
        files = {f"{TIDE}/SKILL.md": manifest("tide"), NOTES: "Only copy."}
        for path, text in files.items():
            ws.write(path, text)
        for path in files:
            ws.delete(path)
        for number in range(4):
            ws.write("/skills/personal/wind/big.md", str(number) * 200)
        ws.restore("tide")
        ws.restore("tide")
        assert {path: ws.read(path) for path in files} == files
        ws.write("/skills/personal/wind/big.md", "x" * 200)
        assert len(ws.history()) == 1

    def test_an_act_is_kept_or_forgotten_whole(self, ws, configure):
        for number in range(5):
            by_agent(ws, f"{TIDE}/{number}.md", "")
        ws.restore("tide")
        assert ws.gate.files(TIDE) == []
        for number in range(3):
            ws.write(NOTES, str(number))
        assert len(ws.history()) == 3


@on_disk
@pytest.mark.parametrize("mode", [0o600, 0o640, 0o444, 0o700])
def test_a_file_comes_back_with_its_mode(ws, tide, mode):
    notes = tide / "notes.md"
    notes.chmod(mode)
    ws.delete(TIDE)
    ws.restore("tide")
    assert notes.stat().st_mode & 0o777 == mode
    ws.gate.delete(NOTES, actor=Actor("main", "agent"), act="run")
    by_agent(ws, NOTES, "Another.")
    ws.restore("tide")
    assert (notes.read_text(), notes.stat().st_mode & 0o077) == ("One.\n", mode & 0o077)


@on_disk
def test_a_private_file_stays_private_in_a_failed_change_and_in_a_copy(
    ws, root, cli, tide, monkeypatch
):
    (tide / "notes.md").chmod(0o600)
    (tide / "more.md").chmod(0o444)
    with monkeypatch.context() as patch:
        patch.setattr(ledger.Ledger, "add", lambda *args: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            ws.delete(TIDE)
    cli("publish tide")
    files = [tide / "notes.md", root / "shared/tide/notes.md", root / "shared/tide/more.md"]
    usual = (tide / "SKILL.md").stat().st_mode & 0o777
    assert [file.stat().st_mode & 0o777 for file in files] == [0o600, 0o600, usual]


@on_disk
@pytest.mark.parametrize(("folder", "file"), [(0o700, 0o600), (0o750, 0o640), (0o711, 0o644)])
def test_what_a_folder_kept_private_stays_so_after_it_has_gone(ws, root, tide, folder, file):
    (tide / "notes.md").chmod(0o644)
    tide.chmod(folder)
    ws.delete(TIDE)
    ws.restore("tide")
    assert (tide / "notes.md").stat().st_mode & 0o777 == file
    assert tide.stat().st_mode & 0o011 == folder & 0o011
    assert (root / ".jupyter-skills/state.sqlite").stat().st_mode & 0o004 == file & 0o004


@on_disk
def test_a_copy_of_a_private_folder_is_private(root, cli, tide):
    tide.chmod(0o700)
    cli("publish tide")
    copies = root / "shared/tide", root / "shared/tide/notes.md"
    assert [copy.stat().st_mode & 0o777 for copy in copies] == [0o700, 0o600]
    assert not (root / ".jupyter-skills/state.sqlite").stat().st_mode & 0o007


@on_disk
def test_a_private_source_has_a_private_history_and_can_be_published_from(ws, root, cli, tide):
    tide.parent.chmod(0o700)
    cli("publish tide")
    assert (root / "shared/tide/notes.md").stat().st_mode == (tide / "notes.md").stat().st_mode
    ws.delete(TIDE)
    assert not (root / ".jupyter-skills/state.sqlite").stat().st_mode & 0o007


@on_disk
def test_the_history_of_a_private_file_is_private(ws, root, tide):
    (tide / "notes.md").chmod(0o600)
    for path in (NOTES, f"{TIDE}/more.md"):
        ws.delete(path)
        assert not (root / ".jupyter-skills/state.sqlite").stat().st_mode & 0o007
        shutil.rmtree(root / ".jupyter-skills")
