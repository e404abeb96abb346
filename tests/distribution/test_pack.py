"""Skills leave as archives."""

import os
import random
import zipfile

from tests.support import make_skill, write

KEPT = {"scripts/run": "#!/bin/sh\n", "assets/图.png": b"\x89PNG\0\xff", "notes.md": "A\r\n"}
LITTER = [".env", ".git/HEAD", "evals/evals.json", "node_modules/a/index.js"]
LITTER += [".ipynb_checkpoints/a.md", "scripts/__pycache__/a.pyc"]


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
    config = (root / "skills.yaml").read_text()
    assert "is no archive" in cli("pack tide -o skills.yaml", 1)
    assert (root / "skills.yaml").read_text() == config


def test_several_skills_are_packed_and_listed_or_none_is(root, cli):
    make_skill(root / "skills", "tide", {"tables/a.csv": ""})
    winds = make_skill(root / "skills", "winds", {"a.md": "", "A.md": ""})
    assert "twice" in cli("pack tide winds -o dist", 1)
    assert not (root / "dist").exists()
    (winds / "A.md").unlink()
    assert "a folder" in cli("pack tide winds -o both.skill", 1)
    assert "  tables/a.csv\n" in cli("pack tide winds tide -o dist")
    assert sorted(os.listdir(root / "dist")) == ["tide.skill", "winds.skill"]


def test_what_git_ignores_is_left_out_and_named(ws, root, cli):
    files = {
        ".gitignore": "\ufefftoken.json\r\nout/\r\n",
        "token.json": "",
        "out/a": "",
        "a.pem": "",
    }
    make_skill(root / "skills", "tide", files)
    write(root, {".gitignore": "skills/\n*.pem\n"})
    packed = cli("pack tide --json")
    assert packed["files"] == [".gitignore", "SKILL.md"]
    assert packed["ignored"] == ["a.pem", "out/", "token.json"]

    for name in ("SKILL.md", *files):
        ws.write(f"/skills/team/tide/{name}", (root / "skills/tide" / name).read_bytes())
    assert cli("pack /skills/team/tide --json")["ignored"] == ["out/", "token.json"]


def test_the_ignored_files_are_those_that_git_ignores(root, cli, tmp_path, make_repository):
    repository = make_repository(root)
    names = [f"{d}{f}" for d in ("", "a/", "a/b/", "b/") for f in ("x.log", "y.txt", "b.csv")]
    folder = make_skill(root / "skills", "tide", dict.fromkeys(names, ""))
    repository.git("add", "skills/tide/a/x.log")
    rules = ["*.log", "!x.log", "a/", "/a", "b", "!b/", "a/b", "**/b/*.txt", "/y.txt", "*.csv", "!"]
    rules += ["!a/b.csv", "a/*", "!a/b", "skills/tide/b", "!skills/", "b*", "# a", "!*/", "a/**"]
    places = [root / ".gitignore", root / ".git/info/exclude", tmp_path / "config/git/ignore"]
    places += [folder / ".gitignore", folder / "a/.gitignore"]
    chance = random.Random(0)
    for _ in range(30):
        texts = {place: "\n".join(chance.sample(rules, 3)) for place in places}
        write(root, texts)
        listed = repository.git("-C", folder, "ls-files", "-co", "--exclude-standard").split()
        assert cli("pack tide --json")["files"] == sorted(listed), texts


def test_folders_that_link_twice_to_the_next_are_refused(root, cli):
    folder = make_skill(root / "skills", "tide", {f"d{level}/x": "" for level in range(23)})
    for level in range(22):
        for name in "ab":
            (folder / f"d{level}/{name}").symlink_to(f"../d{level + 1}")
    for command in ("pack tide", f"install {folder} --source team"):
        assert "limit of 32 ways" in cli(command, 1)


def test_a_pack_says_what_the_instructions_need_and_it_lacks(root, cli):
    body = "Read [the key](token.json).\nRun `python evals/run.py`.\nSee [more](lost.md).\n"
    files = {".gitignore": "token.json", "token.json": "{}", "evals/run.py": ""}
    make_skill(root / "skills", "tide", files, body=body)
    problems = cli("pack tide --json")["problems"]
    assert [(p["line"], p["code"]) for p in problems[:2]] == [(5, "not-packed"), (6, "not-packed")]
    assert any("lost.md" in problem["message"] for problem in problems)
