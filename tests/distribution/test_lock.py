"""`skills.lock`, and the verbs that follow it: `install` alone, `update` and `remove`."""

import hashlib
import json
import shutil

import pytest

from jupyter_skills.changes.lock.file import read_lock
from tests.support import make_skill, manifest, write

STEPS = "".join(f"Step {number}.\n" for number in range(10))
TIDE = {"SKILL.md": manifest("tide"), "steps.md": STEPS, "a.py": "A = 1\n", "old.md": "Old.\n"}
SEA = {f"tide/{name}": text for name, text in TIDE.items()} | {"winds/SKILL.md": manifest("winds")}


def contents(folder):
    files = (file for file in folder.rglob("*") if file.is_file())
    return {file.relative_to(folder).as_posix(): file.read_bytes().decode() for file in files}


@pytest.fixture
def installed(cli, repository):
    commit = repository.commit(SEA)
    cli("install acme/sea --all")
    return commit


def test_the_lock_file_is_sorted_and_plain(root, cli, repository):
    commit = repository.commit(SEA)
    cli("install acme/sea@winds --ref main")
    cli("install acme/sea@tide")
    listing = f"{hashlib.sha256(manifest('winds').encode()).hexdigest()}  SKILL.md\n"
    head, tide, winds = (root / "skills.lock").read_text().split("\n\n")
    assert head.endswith("\nversion = 1")
    assert tide.startswith('[skills."here/tide"]\n')
    assert winds == (
        '[skills."here/winds"]\norigin = "https://github.com/acme/sea"\nref = "main"\n'
        f'commit = "{commit}"\npath = "winds"\n'
        f'hash = "sha256:{hashlib.sha256(listing.encode()).hexdigest()}"\n'
    )


def test_install_alone_reproduces_the_lock_with_one_fetch(
    root, cli, repository, installed, tmp_path, monkeypatch
):
    repository.commit({"tide/a.py": "A = 2\n"})
    shutil.rmtree(root / "skills")
    shutil.rmtree(root / ".jupyter-skills")
    lock = b"\xef\xbb\xbf" + (root / "skills.lock").read_bytes().replace(b"\n", b"\r\n")
    write(root, {"skills.lock": lock})
    monkeypatch.setenv("GIT_TRACE", str(tmp_path / "trace"))
    cli("install")
    assert contents(root / "skills") == SEA
    assert (root / "skills.lock").read_bytes() == lock
    assert "2 skills are installed already" in cli("install")
    assert (tmp_path / "trace").read_text().count("built-in: git fetch") == 1


def test_install_alone_fails_on_another_hash(root, cli, installed):
    wrong = (
        (root / "skills.lock").read_text().replace(read_lock(root)["here/winds"].hash[7:], "0" * 64)
    )
    write(root, {"skills.lock": wrong})
    shutil.rmtree(root / "skills")
    assert "but skills.lock has sha256:000" in cli("install", 1)
    assert not (root / "skills").exists()


def test_install_alone_follows_a_new_lock_but_keeps_edits(root, cli, repository, installed):
    old = (root / "skills.lock").read_text()
    repository.commit({"tide/a.py": "A = 2\n", "winds/new.md": ""})
    cli("update")
    write(root, {"skills.lock": old, "skills/tide/steps.md": "Mine.", "skills/tide/evals/a": ""})
    assert "differs from skills.lock in a.py, steps.md" in cli("install", 1)
    assert contents(root / "skills/winds") == {"SKILL.md": manifest("winds")}
    assert (root / "skills/tide/steps.md").read_text() == "Mine."
    cli("install --force")
    assert contents(root / "skills/tide") == TIDE | {"evals/a": ""}
    assert "installed already" in cli("install")


def test_a_clone_need_not_have_the_folder_of_a_default_source(ws, root, cli, installed):
    shutil.rmtree(root / "skills")
    (root / "skills.yaml").unlink()
    cli("install")
    assert contents(root / "skills") == SEA
    cli("remove tide")
    assert list(read_lock(root)) == ["here/winds"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("here/tide", "here/../../out", "not a folder in a source"),
        ("here/tide", "here/.git", "not a folder in a source"),
        ("here/tide", "here/.claude", "hidden folder"),
        ("here/tide", "here/link/out", "leads out"),
        ("here/tide", "here/link", "leads out"),
        ("https://github.com/acme/sea", "ext::touch OUT", "no such file"),
        ("https://github.com/acme/sea", "--upload-pack=touch OUT", "no such file"),
        ("https://github.com/acme/sea", "helper://OUT", "Only https"),
        ('commit = "', 'commit = "--upload-pack=touch OUT', "`commit`"),
        ('path = "tide"', 'path = "../.."', "no skill at"),
        ('path = "tide"', "path = 1", "`path`"),
        ("version = 1", "version = 2", "Upgrade"),
        ("version = 1", "<<<<<<< HEAD", "skills.lock:2: This has a git merge"),
        ("version = 1", "version", "cannot be read"),
    ],
)
def test_a_lock_file_is_a_strangers_data(root, cli, installed, tmp_path, old, new, message):
    outside = tmp_path / "outside"
    outside.mkdir()
    shutil.rmtree(root / "skills/tide")
    (root / "skills/link").symlink_to(outside)
    lock = (root / "skills.lock").read_text().replace(old, new.replace("OUT", f"{outside}/ran"))
    write(root, {"skills.lock": lock})
    assert message in cli("install", 1)
    assert not list(outside.iterdir())
    assert not list(tmp_path.rglob("out"))


def test_a_lock_file_that_is_a_link_is_not_followed(root, cli, repository, tmp_path):
    repository.commit(SEA)
    (root / "skills.lock").symlink_to(tmp_path / "out")
    assert "plain file" in cli("install acme/sea --all", 1)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("source", ["here", "team"])
def test_update_shows_the_diff_and_keeps_local_edits(ws, root, cli, repository, source):
    first = repository.commit(SEA)
    cli(f"install acme/sea --all --source {source}")
    top = f"/skills/{source}/tide"
    ws.write(f"{top}/steps.md", STEPS.replace("Step 1.", "Mine."))
    ws.write(f"{top}/evals/evals.json", "[]")
    theirs = {"tide/steps.md": STEPS.replace("Step 8.", "Theirs."), "tide/b.py": "B = 1\n"}
    second = repository.commit(theirs, remove=["tide/old.md"])

    assert "-Step 8.\n+Theirs.\n" in cli("update --dry-run")
    assert "Theirs." not in ws.read(f"{top}/steps.md")
    said = cli("update tide --json")
    assert "+B = 1" in said["diff"]
    assert (said["kept"], said["removed"]) == (["evals/evals.json"], ["old.md"])
    assert (said["merged"], said["replaced"]) == (["steps.md"], [])
    assert ws.read(f"{top}/steps.md") == theirs["tide/steps.md"].replace("Step 1.", "Mine.")
    assert "2 skills are up to date" in cli("update")
    assert [entry.commit for entry in read_lock(root).values()] == [second, first]


def test_a_conflict_stops_every_update(root, cli, repository, installed):
    write(root, {"skills/tide/a.py": "A = 3\n", "skills/tide/old.md": "Mine.", "skills/tide/x": ""})
    write(root, {"skills/tide/mine.md": "Mine."})
    repository.commit({"tide/a.py": "A = 2\n", "tide/x/y": "", "winds/b": ""}, ["tide/old.md"])
    before = contents(root / "skills"), read_lock(root)
    assert "changes in a.py, old.md, x." in cli("update", 1)
    assert (contents(root / "skills"), read_lock(root)) == before
    cli("update --force")
    assert contents(root / "skills/tide") == contents(repository.folder / "tide") | {
        "mine.md": "Mine."
    }


def test_line_ends_from_a_windows_checkout_are_no_edit(root, cli, repository, installed):
    write(root / "skills/tide", {name: text.replace("\n", "\r\n") for name, text in TIDE.items()})
    assert "installed already" in cli("install")
    repository.commit({"tide/a.py": "A = 2\n"})
    said = cli("update tide --json")
    assert (said["replaced"], said["kept"]) == (["a.py"], [])


def test_update_follows_a_move_and_keeps_what_is_gone_or_pinned(root, cli, repository, installed):
    cli(f"install acme/sea@tide --source team --ref {installed[:10]}")
    moved = {f"sea/tide/{name}": text for name, text in (TIDE | {"a.py": "A = 2\n"}).items()}
    repository.commit(moved, remove=["tide", "winds"])
    said = cli("update", 1)
    assert "skills/winds: This is not updated" in said
    assert "pinned" in said
    assert (root / "skills/tide/a.py").read_text() == "A = 2\n"
    assert [entry.path for entry in read_lock(root).values()] == ["sea/tide", "winds", "tide"]


def test_update_from_a_folder_merges_whole_files(root, cli, tmp_path):
    write(tmp_path / "tide", TIDE)
    cli(f"install {tmp_path}/tide")
    assert read_lock(root)["here/tide"].origin == "../tide"
    write(root, {"skills/tide/steps.md": "Mine."})
    write(tmp_path, {"tide/a.py": "A = 2\n"})
    cli("update")
    assert contents(root / "skills/tide") == TIDE | {"steps.md": "Mine.", "a.py": "A = 2\n"}
    make_skill(root / "skills", "own")
    assert "does not say where this came from" in cli("update own", 1)


@pytest.mark.parametrize("is_edited", [False, True])
def test_update_takes_over_what_npx_skills_installed(root, cli, repository, is_edited):
    files = TIDE | {"metadata.json": "{}", "_b.md": "", "b-1.md": "", "B/c.md": ""}
    repository.commit({f"skills/tide/{name}": text for name, text in files.items()})
    digest = hashlib.sha256()
    for name in sorted(files, key=str.lower):
        digest.update((name + files[name]).encode())
    entry = {"source": "acme/sea", "sourceType": "github", "skillPath": "skills/tide/SKILL.md"}
    lock = {"version": 1, "skills": {"tide": entry | {"computedHash": digest.hexdigest()}}}
    (root / "skills.yaml").unlink()
    mine = STEPS.replace("Step 1.", "Mine.") if is_edited else STEPS
    write(root / ".agents/skills/tide", files | {"steps.md": mine})
    (root / ".agents/skills/tide/metadata.json").unlink()
    write(root, {"skills-lock.json": json.dumps(lock)})
    commit = repository.commit({"skills/tide/steps.md": STEPS + "More.\n"})
    cli("update")
    assert contents(root / ".agents/skills/tide") == files | {"steps.md": mine + "More.\n"}
    assert [entry.commit for entry in read_lock(root).values()] == [commit]


def test_the_lock_follows_a_restore(ws, root, cli, repository, installed):
    first = read_lock(root)
    assert "Would remove 2 skills" in cli("remove tide winds --dry-run")
    assert "There is no skill 'lost'" in cli("remove tide lost", 1)
    assert "Removed:\n  SKILL.md\n  a.py" in cli("remove tide")
    assert (list(ws.skills), list(read_lock(root))) == (["winds"], ["here/winds"])
    cli("restore tide")
    assert (contents(root / "skills"), read_lock(root)) == (SEA, first)

    repository.commit({"tide/a.py": "A = 2\n"})
    ws.restore(cli("update --json")["changes"][0])
    assert (contents(root / "skills"), read_lock(root)) == (SEA, first)


def test_remove_takes_a_link_a_broken_skill_and_a_bare_entry(root, cli, installed, tmp_path):
    (root / "skills/own").symlink_to(make_skill(tmp_path, "own"))
    write(root, {"skills/tide/SKILL.md": "Broken."})
    shutil.rmtree(root / "skills/winds")
    cli("remove own tide winds")
    assert not list((root / "skills").iterdir())
    assert not read_lock(root)
    assert (tmp_path / "own/SKILL.md").exists()


@pytest.mark.parametrize("source", ["here", "team"])
def test_python_that_arrives_is_unseen_until_it_is_trusted(ws, cli, repository, source):
    def unseen():
        return [file.name for file in ws.trust.unseen(ws.skills["tide"])]

    repository.commit(SEA)
    assert "`trust tide`" in cli(f"install acme/sea --all --source {source}")
    assert unseen() == ["a.py"]
    cli("install --trust")
    assert unseen() == []
    repository.commit({"tide/b.py": "B = 1\n"})
    cli("update")
    assert unseen() == ["b.py"]
    cli("remove tide")
    cli(f"install acme/sea@tide --source {source} --trust")
    assert unseen() == []


def test_the_settings_of_a_repository_in_a_clone_run_nothing(root, cli, repository, tmp_path):
    repository.commit(SEA)
    repository.git("clone", "--bare", "--no-hardlinks", ".", root / "sea.git")
    cli("install sea.git --all")
    shutil.rmtree(root / "skills")
    blob = repository.git("rev-parse", "HEAD:tide/a.py")
    (root / "sea.git/objects" / blob[:2] / blob[2:]).unlink()  # so that it would be fetched
    command = f"touch {tmp_path}/ran; false"
    settings = {"remote.origin.promisor": "true", "extensions.partialClone": "origin"}
    settings |= dict.fromkeys(("remote.origin.uploadpack", "uploadpack.packObjectsHook"), command)
    for key, value in settings.items():
        repository.git("config", "--file", root / "sea.git/config", key, value)
    assert "git cannot clone this" in cli("install", 1)
    assert not (tmp_path / "ran").exists()


def test_a_clone_gets_what_git_ignored_and_may_keep_a_committed_edit(root, cli, repository):
    repository.commit({"tide/SKILL.md": manifest("tide"), "tide/build/a.txt": "A", "tide/b": "B"})
    write(root, {".gitignore": "build/\n", ".git/HEAD": ""})
    assert "Git ignores build/ in skills/tide" in cli(f"install {repository.url}")
    built = root / "skills/tide/build/a.txt"
    built.unlink()
    assert "tide lacks build/a.txt. `install` brings that back." in cli("update")
    cli("install")
    assert built.read_text() == "A"

    built.unlink()
    write(root, {"skills/tide/b": "Ours."})
    assert "`--keep-edits` accepts it" in cli("install", 1)
    assert "tide keeps its edits in b." in cli("install --keep-edits")
    assert (built.read_text(), (root / "skills/tide/b").read_text()) == ("A", "Ours.")


def test_remove_names_what_stays_and_restore_the_other_skill(root, cli, installed):
    write(root, {"skills/tide/.env": "KEY=1"})
    assert "skills/tide stays, with what is no part of the skill: .env." in cli("remove tide winds")
    assert cli("restore tide").count("/skills/here/winds") == 1
