"""Skills leave as archives, and arrive from archives, folders and git."""

import os
import stat
import subprocess
import zipfile

import pytest

from jupyter_skills.distribution import archive
from tests.support import make_skill, manifest, program, write

CONFIG = "sources: {here: {path: skills}, team: {store: sqlite}}"
KEPT = {"scripts/run": "#!/bin/sh\n", "assets/图.png": b"\x89PNG\0\xff", "notes.md": "A\r\n"}
LITTER = [".env", ".git/HEAD", "evals/evals.json", "node_modules/a/index.js"]
LITTER += [".ipynb_checkpoints/a.md", "scripts/__pycache__/a.pyc"]


@pytest.fixture(autouse=True)
def _config(root):
    write(root, {"skills.yaml": CONFIG})


def zip_of(path, entries, links=()):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as packed:
        packed.writestr("tide/SKILL.md", manifest("tide"))
        for name, content in entries.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (stat.S_IFLNK if name in links else stat.S_IFREG) << 16
            packed.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return path


def test_a_pack_is_clean_and_the_same_after_a_round_trip_through_a_store(root, cli, tmp_path):
    folder = make_skill(root / "skills", "tide", KEPT | dict.fromkeys(LITTER, "Private."))
    make_skill(folder, "inner")
    (folder / "scripts/run").chmod(0o755)
    write(tmp_path, {"secret": "Private."})
    (folder / "link").symlink_to(tmp_path / "secret")
    first = cli("pack tide --json")
    with zipfile.ZipFile(root / "tide.skill") as packed:
        assert packed.namelist() == sorted(f"tide/{name}" for name in ("SKILL.md", *KEPT))
    os.utime(folder / "SKILL.md", (0, 0))
    assert cli("pack tide -o again.skill --json")["sha256"] == first["sha256"]

    installed = cli("install tide.skill --source team --json")
    assert (installed["path"], installed["scripts"]) == ("/skills/team/tide", ["scripts/run"])
    assert cli("pack /skills/team/tide -o stored.skill --json")["sha256"] == first["sha256"]


def test_a_pack_overwrites_no_other_kind_of_file(root, cli):
    make_skill(root / "skills", "tide")
    assert "is no archive" in cli("pack tide -o skills.yaml", 1)
    assert (root / "skills.yaml").read_text() == CONFIG


@pytest.mark.parametrize("source", ["here", "team"])
def test_install_runs_nothing_and_overwrites_nothing_unasked(ws, cli, tmp_path, source):
    code = f"open({str(tmp_path / 'ran')!r}, 'w')\n"
    folder = make_skill(tmp_path, "tide", {"main.py": code}, entrypoint="main.py")
    assert "  main.py" in cli(f"install {folder} --source {source}")
    assert not (tmp_path / "ran").exists()

    (folder / "main.py").unlink()
    write(folder, {"SKILL.md": manifest("tide", "Newer.")})
    assert "--force" in cli(f"install {folder} --source {source}", 1)
    assert ws.skills["tide"].entrypoint == "main.py"
    cli(f"install {folder} --source {source} --force")
    assert list(ws.skills["tide"].files.fingerprints()) == ["SKILL.md"]
    cli(f"restore {ws.history()[0].id}")
    assert ws.read(f"/skills/{source}/tide/main.py") == code


def test_install_from_a_git_url(ws, cli, tmp_path):
    repository = tmp_path / "collection"
    for name in ("tide", "winds"):
        make_skill(repository / "skills", name)
    git = [program("git"), "-C", repository, "-c", "user.name=a", "-c", "user.email=a@example.org"]
    for command in (["init"], ["add", "."], ["commit", "-m", "Add"]):
        subprocess.run([*git, *command], check=True, capture_output=True)
    assert "--skill`: tide, winds" in cli(f"install {repository.as_uri()}", 1)
    cli(f"install {repository.as_uri()} --skill winds")
    assert list(ws.skills) == ["winds"]
    assert "git cannot clone this" in cli(f"install {repository.as_uri()} --ref lost", 1)


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        ({"../out.txt": ""}, "leads out"),
        ({"tide\\..\\..\\out.txt": ""}, "leads out"),
        ({"tide/link": "../../.."}, "leads out"),
        ({"tide/link": "../..", "tide/link/out.txt": ""}, "cannot be unpacked"),
        ({"tide/a.md": "", "tide/A.md": ""}, "twice"),
        ({"tide/zeros": bytes(2**21)}, "limit of 1 MiB"),
        ({f"tide/{number}": "" for number in range(archive.MAX_FILES)}, "limit of 5,000 files"),
    ],
)
def test_a_bad_archive_installs_nothing(ws, cli, tmp_path, monkeypatch, entries, message):
    monkeypatch.setattr(archive, "MAX_BYTES", 2**20)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    file = zip_of(tmp_path / "bad.skill", entries, links=["tide/link"])
    assert message in cli(f"install {file}", 1)
    assert not ws.skills
    assert not list(tmp_path.rglob("out.txt"))


def test_other_refusals_name_their_cause(ws, cli, tmp_path):
    assert "leads out" in cli(f"install {zip_of(tmp_path / 'a.skill', {f'{tmp_path}/out': ''})}", 1)
    whole = zip_of(tmp_path / "b.skill", {})
    write(tmp_path, {"cut.skill": whole.read_bytes()[:-30], "broken/SKILL.md": "No frontmatter."})
    assert "cannot be unpacked" in cli(f"install {tmp_path}/cut.skill", 1)
    assert "There is no frontmatter" in cli(f"install {tmp_path}/broken", 1)
    assert "Did you mean 'team'" in cli(f"install {whole} --source teem", 1)
    assert not ws.skills
