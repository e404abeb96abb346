"""Python that no person has seen does not run outside the sandbox, and an author's own does."""

import importlib
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from jupyter_skills import Workspace
from jupyter_skills.changes import trust
from jupyter_skills.changes.change import Actor
from jupyter_skills.changes.imports import guard_imports
from jupyter_skills.changes.record.path import record_path
from jupyter_skills.errors import ConflictError, UnavailableError, UntrustedError
from jupyter_skills.skill.files import File
from tests.support import make_skill, manifest, write

on_disk = pytest.mark.parametrize("configure", ["folder"], indirect=True)
TIDE = "/skills/personal/tide"
AGENT = Actor("main", "agent")
OWN = "".join(f"def f{number}():\n    return {number}\n" for number in range(6))
UNSEEN = f"{OWN}unseen = 'yes'\nprint('from an agent', file=None)\n"
ADDED = "+unseen = 'yes'\n+print('from an agent', file=None)\n"
RENAME = "mv personal/tide/m.py personal/tide/n.py; sed -i s/m.py/n.py/ personal/tide/SKILL.md"


def marked(ws, name=TIDE):
    return ws.trust.marked(ws.find(name))


def install(ws, files, **options):
    files = {"SKILL.md": manifest("wind", entrypoint="m.py"), **files}
    folders = {"/skills/project/wind": {name: File(text.encode()) for name, text in files.items()}}
    return ws.gate.replace_all(folders, action="install", installed=True, **options)


@pytest.fixture
def tide(ws, configure):
    """An author's skill, to which an agent has added a line."""
    ws.write(f"{TIDE}/SKILL.md", manifest("tide", entrypoint="m.py"))
    ws.write(f"{TIDE}/m.py", OWN)
    ws.import_skill("tide")
    ws.gate.write(f"{TIDE}/m.py", UNSEEN, actor=AGENT)


@pytest.mark.usefixtures("tide")
class TestAnAgentsEdit:
    def test_is_unseen_until_it_is_trusted(self, ws, root, cli):
        ws.gate.write(f"{TIDE}/m.py", f"{UNSEEN}more = 2\n", actor=AGENT)
        with Workspace.open(root) as later, pytest.raises(UntrustedError, match="trust tide"):
            later.import_skill("tide")
        assert f"     return 5\n{ADDED}+more = 2\n" in cli("trust tide")
        assert ws.import_skill("tide").more == 2
        ws.restore(ws.history()[0].id)
        assert (ws.read(f"{TIDE}/m.py"), marked(ws)) == (OWN, [])

    def test_outlasts_a_persons_edit_and_a_later_approval(self, ws, configure):
        ws.write(f"{TIDE}/m.py", "unseen = 'yes'\n# more\n")
        configure(personal="interrupt")
        for name in ("m.py", "approved.py"):
            ws.approve(ws.gate.write(f"{TIDE}/{name}", "x = 1\n", actor=AGENT).id)
        assert marked(ws) == ["m.py"]

    def test_goes_and_comes_back_with_a_restore(self, ws):
        undone = ws.restore(f"{TIDE}/m.py")
        assert marked(ws) == []
        ws.restore(undone.id)
        assert marked(ws) == ["m.py"]

    def test_is_unseen_for_a_teammate_on_another_machine(self, ws, cli, monkeypatch, tmp_path):
        cli("publish tide")
        ws.delete(TIDE)
        monkeypatch.setenv("JUPYTER_DATA_DIR", str(tmp_path / "other"))
        monkeypatch.setenv("JUPYTER_SKILLS_USER", "bob")
        assert cli("show tide --json")["untrusted"] == ["m.py"]
        assert not Path(record_path()).exists()
        cli("fork tide")
        assert marked(ws.for_user("bob")) == ["m.py"]

    @on_disk
    @pytest.mark.parametrize(
        "command",
        [
            "mv personal/tide personal/moved",
            RENAME,
            f"{RENAME}; echo 'mine = 1' >> personal/tide/n.py",
            f"{RENAME}; sed -i 's/return 3/return 33/' personal/tide/n.py; rm -r .jupyter-skills",
            f"{RENAME}; echo '# mine' >> personal/tide/n.py; mv personal/tide personal/moved",
            "cp -r personal/tide shared/copy; rm -r personal/tide",
            "rm -r .jupyter-skills",
            "rm -r .jupyter-skills; echo '# mine' >> personal/tide/m.py",
            "sed -i 's/return 3/return 33/' personal/tide/m.py; mv personal/tide personal/moved",
            """sed -i "s/'/\\"/g; s/$/\\r/" personal/tide/m.py; mv personal/tide personal/moved""",
        ],
    )
    def test_outlasts_what_is_done_on_disk(self, ws, root, command):
        ws.close()
        ws.resources.discard_backup()
        subprocess.run(command, shell=True, cwd=root, check=True)
        with Workspace.open(root) as later, pytest.raises(UntrustedError):
            later.import_skill("tide")

    @on_disk
    def test_is_shown_whole_in_a_clone_whatever_follows_it(self, root, tmp_path):
        clone = shutil.copytree(root, tmp_path / "clone", ignore=shutil.ignore_patterns(".jup*"))
        with Workspace.open(clone) as ws:
            ws.gate.write(f"{TIDE}/m.py", f"{UNSEEN}more = 2\n", actor=AGENT)
            assert f"{ADDED}+more = 2\n" in ws.trust.review(TIDE).diff

    @on_disk
    def test_is_gone_when_git_puts_the_file_back(self, ws, root):
        write(root, {"personal/tide/m.py": OWN})
        assert ws.import_skill("tide").f1() == 1

    @on_disk
    @pytest.mark.parametrize("way", ["on disk", "through the gate"])
    def test_is_not_blamed_for_the_edit_after_git_put_the_file_back(self, ws, root, way):
        write(root, {"personal/tide/m.py": OWN})
        for number in range(2):
            text = f"{OWN}print('mine', file=None)\nmine = {number}\n"
            if way == "on disk":
                write(root, {"personal/tide/m.py": text})
            else:
                ws.write(f"{TIDE}/m.py", text)
            assert ws.import_skill("tide").mine == number
        ws.gate.write(f"{TIDE}/m.py", f"{text}again = 1\n", actor=AGENT)
        assert ws.trust.before_agent(ws.find("tide"), "m.py") == text.encode()

    @on_disk
    def test_once_trusted_is_the_authors_to_edit_and_move(self, ws, root, cli):
        cli("trust tide")
        write(root, {"personal/tide/m.py": f"{UNSEEN}mine = 1\n"})
        shutil.move(root / "personal/tide", root / "personal/moved")
        assert ws.import_skill("tide").mine == 1

    @on_disk
    def test_is_not_trusted_if_it_changed_after_the_review(self, ws):
        review = ws.trust.review(TIDE)
        ws.gate.write(f"{TIDE}/m.py", "other = 1\n", actor=AGENT)
        with pytest.raises(ConflictError):
            ws.trust.accept(review)

    @on_disk
    def test_leaves_no_mark_for_a_later_skill_in_its_place(self, ws, root):
        ws.gate.delete(TIDE, actor=AGENT)
        make_skill(root / "personal", "tide", {"m.py": "mine = 1\n"}, entrypoint="m.py")
        assert ws.import_skill("tide").mine == 1

    @on_disk
    def test_is_unseen_in_an_overlay_whose_own_writes_are_not_recorded(self, ws):
        before, trial = Path(record_path()).read_bytes(), ws.with_overlay()
        trial.gate.write(f"{TIDE}/new.py", "x = 1\n", actor=AGENT)
        assert (marked(trial), marked(ws)) == (["m.py", "new.py"], ["m.py"])
        assert Path(record_path()).read_bytes() == before

    @on_disk
    def test_does_not_run_when_the_record_is_damaged(self, ws, root):
        shutil.move(root / "personal/tide", root / "personal/moved")
        Path(record_path()).write_bytes(b"damaged" * 999)
        with pytest.raises(UnavailableError, match=r"trust\.sqlite.*damaged"):
            ws.import_skill("tide")
        with pytest.raises(UnavailableError):
            ws.gate.write("/skills/personal/moved/n.py", "x = 1", actor=AGENT)
        ws.gate.write("/skills/personal/moved/notes.md", "Text.", actor=AGENT)
        assert ws.gate.files("/skills")[-1] == "/skills/personal/moved/notes.md"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("__init__.py", ""),
        ("__init__.py", '"""Helpers."""\nfrom .m import f1\n__all__ = ["f1"]\n'),
        ("LICENSE.txt", "Anyone may use this.\n" * 9),
        ("requirements.txt", "pandas\n"),
    ],
)
def test_a_common_file_taints_no_other_skill(ws, root, name, text):
    install(ws, {name: text})
    ws.gate.write(f"/skills/project/wind/scripts/{name}", text, actor=AGENT)
    make_skill(root / "skills", "own", {name: text, "m.py": OWN}, entrypoint="m.py")
    assert ws.import_skill("own").f1() == 1


CHECKED = "def run(path):\n    check(path)\n    return 1\n"
CALL = "    os.remove(os.path.join(folder, path))\n"


@pytest.mark.parametrize(
    ("agents", "now", "is_unseen"),
    [
        (CHECKED.replace("1", "2"), CHECKED.replace("1", "3"), False),
        (CHECKED.replace("1", "2"), CHECKED.replace("1", "2  # Why?"), True),
        (CHECKED + CALL, CHECKED + CALL.replace("(os", "(\n        os"), True),
        (CHECKED + CALL, CHECKED + CALL.replace("folder", "top"), True),
        (CHECKED + CALL, CHECKED + "    os.getcwd()\n", False),
        ("def run(path):\n    return 1\n", "def run(path):\n    return 1\nx = 1\n", True),
        ("def run(path):\n    return 1\n", f"{CHECKED}x = 1\n", False),
        (
            "def run(path):\n    return 1\n    check(path)\n",
            "def run(path):\n    return 1\n    check(path)\n#",
            True,
        ),
        (
            CHECKED.replace("    return", "return"),
            CHECKED.replace("    return", "return") + "#",
            True,
        ),
    ],
)
def test_a_file_is_unseen_while_it_holds_any_of_an_agents_change(ws, root, agents, now, is_unseen):
    folder = make_skill(root / "skills", "own", {"m.py": CHECKED})
    ws.gate.write("/skills/project/own/m.py", agents, actor=AGENT)
    write(folder, {"m.py": now})
    assert marked(ws, "own") == ["m.py"] * is_unseen


@pytest.mark.parametrize(
    "edited", ["def f():\n    return 1\n# Mine.\n", "def g():\n    return 1\n"]
)
def test_a_short_file_that_is_renamed_and_edited_stays_unseen(ws, root, cli, edited):
    folder = make_skill(root / "skills", "own", entrypoint="n.py")
    ws.gate.write("/skills/project/own/m.py", "def f():\n    return 1\n", actor=AGENT)
    (folder / "m.py").unlink()
    write(folder, {"n.py": edited, "mine.py": "def h():\n    return 2\n"})
    with pytest.raises(UntrustedError, match=r"changed n\.py, which"):
        ws.import_skill("own")
    assert "+    return 1" in cli("trust own")
    assert marked(ws, "own") == []


def test_a_plain_import_refuses_a_renamed_file(ws, root, monkeypatch):
    folder = make_skill(root / "skills", "own")
    ws.gate.write("/skills/project/own/m.py", UNSEEN, actor=AGENT)
    (folder / "m.py").unlink()
    write(folder, {"renamed_tide.py": f"{UNSEEN}# Mine.\n"})
    monkeypatch.syspath_prepend(folder)
    guard_imports()
    with pytest.raises(UntrustedError):
        importlib.import_module("renamed_tide")


def test_a_copy_under_another_name_does_not_taint_the_original(ws, root):
    make_skill(root / "skills", "own", {"m.py": UNSEEN}, entrypoint="m.py")
    install(ws, {"n.py": f"{UNSEEN}x = 1\n"})
    assert (marked(ws, "own"), marked(ws, "wind")) == ([], ["n.py"])


@pytest.mark.parametrize("copy", [OWN, UNSEEN])
def test_a_copy_does_not_taint_the_original_that_an_author_edits(ws, root, copy):
    own = make_skill(root / "skills", "own", {"m.py": OWN}, entrypoint="m.py")
    install(ws, {"m.py": copy})
    for number in range(3):
        assert ws.import_skill("own").f1() == 1
        write(own, {"m.py": f"{OWN}edit = {number}\n"})
    assert marked(ws, "wind") == ["m.py"]


@pytest.mark.parametrize("copy", [OWN, UNSEEN])
def test_code_that_was_there_before_an_install_elsewhere_is_no_copy(ws, root, tmp_path, copy):
    make_skill(root / "skills", "own", {"m.py": OWN}, entrypoint="m.py")
    time.sleep(0.05)  # a tick of the disk's clock
    (tmp_path / "other/.git").mkdir(parents=True)
    with Workspace.open(tmp_path / "other") as other:
        install(other, {"m.py": copy})
    later = make_skill(root / "skills", "later", {"m.py": copy})
    os.utime(later / "m.py", (0, 0))
    assert (marked(ws, "own"), marked(ws, "later")) == ([], ["m.py"])


def test_an_older_original_that_never_ran_can_be_edited_after_a_copy_came(ws, root):
    own = make_skill(root / "skills", "own", {"m.py": OWN}, entrypoint="m.py")
    time.sleep(0.05)
    install(ws, {"m.py": OWN})
    write(own, {"m.py": f"{OWN}edit = 1\n"})
    assert ws.import_skill("own").f1() == 1


def test_unseen_code_that_is_met_late_taints_its_older_copies(ws, root):
    wind = make_skill(root / "skills", "wind", entrypoint="m.py")
    kept = "first_of_the_agent = 1\n"
    code = f"{kept}second_of_the_agent = 2\n"
    ws.gate.write("/skills/project/wind/m.py", code, actor=Actor("main", "agent"))
    make_skill(root / "skills", "copy", {"m.py": f"{kept}mine = 3\n"})
    time.sleep(0.05)
    write(wind, {"m.py": f"{kept}mine = 3\n"})
    with pytest.raises(UntrustedError):
        ws.import_skill("wind")
    assert marked(ws, "copy") == ["m.py"]


def test_code_that_has_run_is_not_tainted_by_an_install_in_another_workspace(ws, root, tmp_path):
    make_skill(root / "skills", "own", {"m.py": OWN}, entrypoint="m.py")
    ws.import_skill("own")
    (tmp_path / "other/.git").mkdir(parents=True)
    with Workspace.open(tmp_path / "other") as other:
        install(other, {"m.py": OWN})
        assert marked(other, "wind") == ["m.py"]
    assert ws.import_skill("own").f1() == 1


def test_an_install_marks_the_code_that_it_changes(ws, cli):
    code = ["m.py", "tests/conftest.py", "tests/a.ipynb", "tests/test_a.txt", "pytest.ini", "a.pth"]
    files = {name: f"# {name}\nx = 1\n" for name in [*code, "guide.md"]}
    install(ws, files)
    assert marked(ws, "wind") == sorted(code)
    with pytest.raises(UntrustedError, match="install brought"):
        ws.import_skill("wind")
    install(ws, files, trust=True)
    assert ws.import_skill("wind").x == 1
    install(ws, {**files, "m.py": "# m.py\nx = 2\n", "guide.md": "New."})
    assert " # m.py\n-x = 1\n+x = 2\n" in cli("trust wind --dry-run")
    assert marked(ws, "wind") == ["m.py"]


def test_what_an_agent_changed_in_any_file_is_known_without_the_state_folder(ws, root):
    install(ws, {"m.py": OWN, "requirements.txt": "pandas\n"})
    ws.gate.write("/skills/project/wind/requirements.txt", "other\n", actor=AGENT)
    names = ["m.py", "requirements.txt", "none.txt"]
    assert [ws.trust.before_agent(ws.find("wind"), n) for n in names] == [None, b"pandas\n", None]
    ws.close()
    shutil.rmtree(root / ".jupyter-skills")
    ws.resources.discard_backup()
    assert [ws.trust.before_agent(ws.find("wind"), n) for n in names] == [None, b"", None]


def test_trust_names_every_file_and_trusts_no_code_that_it_did_not_show(ws, cli, monkeypatch):
    monkeypatch.setattr(trust, "MAX_CODE_CHARACTERS", 340)
    install(ws, {"m.py": UNSEEN, "n.py": f"{OWN}last = 1\n# {'.' * 40}\n", "fast.so": "\0"})
    ws.gate.write("/skills/project/wind/data.csv", "1,2,3\n" * 50_000, actor=AGENT)
    first = cli("trust wind --json", 1)
    assert first["files"] == ["data.csv", "fast.so", "m.py", "n.py"]
    assert "+unseen = 'yes'" in first["diff"]
    assert first["untrusted"] == marked(ws, "wind") == ["fast.so", "n.py"]
    assert "+last = 1" in cli("trust wind", 1)
    assert marked(ws, "wind") == ["fast.so"]
    assert "not shown whole: fast.so" in cli("trust wind --force")
    assert ws.import_skill("wind").unseen == "yes"


@on_disk
def test_an_approval_trusts_no_code_that_its_diff_did_not_show(ws, configure):
    ws.write(f"{TIDE}/SKILL.md", manifest("tide"))
    configure(personal="interrupt")
    ws.approve(ws.gate.write(f"{TIDE}/m.py", "# pad\n" * 50_000 + UNSEEN, actor=AGENT).id)
    assert marked(ws) == ["m.py"]


def test_a_skill_cannot_reach_unseen_code_through_sys_path(ws, root, cli, monkeypatch):
    monkeypatch.syspath_prepend(root / "skills/common")
    make_skill(root / "skills", "own", {"m.py": "from tide_lib import x\n"}, entrypoint="m.py")
    ws.gate.write("/skills/project/common/tide_lib.py", "x = 1\n", actor=AGENT)
    with pytest.raises(UntrustedError, match=r"tide_lib\.py.*trust PATH"):
        ws.import_skill("own")
    assert "+x = 1" in cli("trust skills/common/tide_lib.py")
    importlib.invalidate_caches()
    assert ws.import_skill("own").x == 1
    del sys.modules["tide_lib"]


def test_a_notebook_cannot_import_an_agents_file_beside_it(ws, root, kernel):
    write(root, {"skills.yaml": "sources: {all: {path: .}}", "mine.py": "x = 1\n", "theirs.py": ""})
    ws.gate.write("/skills/all/theirs.py", "x = 2\n", actor=AGENT)
    code = "import mine\ntry: import theirs\nexcept PermissionError as e: print(mine.x, e)"
    assert f"1 {root}/theirs.py: Nobody has reviewed" in kernel.run(code).text


def test_an_agent_cannot_write_among_installed_packages(ws):
    with pytest.raises(PermissionError, match="installed packages"):
        ws.gate.write("/skills/project/venv/lib/site-packages/a.pth", "import a", actor=AGENT)
