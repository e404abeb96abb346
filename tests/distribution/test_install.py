"""Skills arrive from git repositories and folders."""

import json

import pytest

from jupyter_skills.changes.lock.file import read_lock
from jupyter_skills.distribution import limits
from jupyter_skills.distribution.origins.origin import parse_origin
from tests.support import make_skill, manifest, write

SEA = {f"skills/{name}/SKILL.md": manifest(name) for name in ("tide", "waves", "winds")}
POINTER = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 12345\n"


@pytest.mark.parametrize(
    "words",
    [
        "acme/sea --skill tide",
        "--skill tide acme/sea",
        "acme/sea@tide",
        "acme/sea/skills/tide",
        "github.com/acme/sea --skill skills/tide/",
        "git+https://github.com/acme/sea@main --skill ./skills/tide/SKILL.md",
        "git@github.com:acme/sea --skill tide",
        "work:acme/sea --skill tide",
        "https://ada:hunter2@github.com/acme/sea --skill tide",
        "https://github.com/acme/sea/tree/main/skills/tide",
        "https://github.com/acme/sea/blob/main/skills/tide/SKILL.md?plain=1#L3",
        "https://github.com/acme/sea/tree/main/skills --skill tide",
    ],
)
def test_the_forms_that_people_paste(ws, root, cli, repository, words):
    commit = repository.commit(SEA)
    cli(f"install {words}")
    assert list(ws.skills) == ["tide"]
    entry = read_lock(root)["here/tide"]
    assert (entry.commit, entry.path) == (commit, "skills/tide")
    assert "hunter2" not in entry.origin
    assert "up to date" in cli("update")


@pytest.mark.parametrize(
    ("text", "kind", "shown", "ref", "page"),
    [
        ("github:a/b#v1", "git", "https://github.com/a/b", "v1", ""),
        ("git+ssh://git:pw@h.test:22/a/b.git@v1", "git", "ssh://git@h.test:22/a/b.git", "v1", ""),
        (
            "h.test/g/sub/b/-/tree/v1/x?ref_type=heads",
            "git",
            "https://h.test/g/sub/b",
            None,
            "v1/x",
        ),
        ("https://token@h.test/a/b.git/", "git", "https://h.test/a/b.git", None, ""),
        (
            "https://raw.githubusercontent.com/a/b/refs/heads/main/x/SKILL.md",
            *("git", "https://github.com/a/b", None, "main/x"),
        ),
        (
            "https://github.com/a/b/blob/main/x.skill",
            *("download", "https://github.com/a/b/raw/main/x.skill", None, ""),
        ),
    ],
)
def test_the_forms_of_other_hosts(tmp_path, text, kind, shown, ref, page):
    origin = parse_origin(text, start=tmp_path)
    assert (origin.kind, origin.shown, origin.ref, origin.page) == (kind, shown, ref, page)


@pytest.mark.parametrize("text", ["skills/tdie", "dist/tide.skill", "./a/b", "ext::true", "C:\\a"])
def test_a_wrong_path_is_not_taken_for_a_repository(cli, text):
    assert "There is no such file or folder" in cli(f"install '{text}'", 1)


def test_a_ref_is_a_branch_a_tag_or_a_commit(ws, root, cli, repository):
    first = repository.commit({"tide/SKILL.md": manifest("tide", "First.")})
    repository.git("tag", "-a", "v1", "-m", "One")
    repository.git("branch", "fix/old")
    repository.commit({"tide/SKILL.md": manifest("tide", "Second.")})
    forms = [f"acme/sea --ref {ref}" for ref in (first, first[:8], "v1")]
    for words in [*forms, "github.com/acme/sea/tree/fix/old/tide"]:
        assert cli(f"install {words} --json")["commit"] == first
        assert ws.skills["tide"].description == "First."
        cli("remove tide")
    assert "couldn't find remote ref lost" in cli("install acme/sea --ref lost", 1)
    assert "has no commit" in cli(f"install acme/sea --ref {'0' * 39}1", 1)
    assert "cannot name a branch" in cli("install acme/sea --ref=--upload-pack=true", 1)


def test_git_over_http_and_a_server_that_stalls(ws, cli, repository, server, monkeypatch):
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "http")
    repository.commit(SEA)
    repository.git("update-server-info")
    cli(f"install {server.url}/hub/acme/sea/.git --all")
    assert len(ws.skills) == 3
    monkeypatch.setattr(limits, "FETCH_SECONDS", 1)
    assert "took more than 1 s" in cli(f"install {server.url}/stall", 1)


@pytest.mark.parametrize("source", ["here", "team"])
def test_several_skills_are_one_change(ws, root, cli, repository, source):
    repository.commit(SEA)
    assert "`--skill`: tide, waves, winds" in cli("install acme/sea", 1)
    assert "Did you mean 'tide'" in cli("install acme/sea --skill winds --skill tdie", 1)
    assert "Would install 3 skills" in cli(f"install acme/sea --all --source {source} --dry-run")
    assert not ws.skills
    assert not (root / "skills.lock").exists()

    cli(f"install acme/sea --skill tide --skill winds --source {source}")
    assert list(ws.skills) == ["tide", "winds"]
    assert len(ws.history()) == 1
    assert "2 skills are installed already" in cli(f"install acme/sea --all --source {source}")


def test_one_refused_skill_stops_all(ws, root, cli, repository):
    repository.commit(SEA | {"skills/winds/rose.png": POINTER})
    refusal = cli("install acme/sea --all", 1)
    assert "winds/rose.png: The skill cannot be taken whole. This is a Git LFS pointer" in refusal
    assert not ws.skills
    assert "Git LFS" in cli("install acme/sea --all --keep-going", 1)
    assert list(ws.skills) == ["tide", "waves"]


def test_a_rule_that_denies_one_skill_stops_all(ws, root, cli, repository):
    rule = "permissions: [{operations: [write], paths: ['/skills/here/winds/**'], mode: deny}]"
    write(root, {"skills.yaml": f"sources: {{here: {{path: skills}}}}\n{rule}"})
    repository.commit(SEA)
    for option in ("", "--dry-run"):
        assert "winds" in cli(f"install acme/sea --all --source here {option}", 1)
    assert not ws.skills


@pytest.mark.parametrize("kind", ["git", "folder"])
def test_two_plugins_with_one_name_need_a_choice(ws, cli, repository, kind):
    files = {f"plugins/{p}/skills/setup/SKILL.md": manifest("setup", p) for p in ("cafe", "two")}
    files["plugins/two/.claude-plugin/plugin.json"] = json.dumps({"name": "garage"})
    write(repository.folder, files | SEA | {".agents/skills/tide/SKILL.md": manifest("tide")})
    (repository.folder / ".agents/skills/winds").symlink_to("../../skills/winds")
    repository.commit()
    origin = "acme/sea" if kind == "git" else repository.folder
    for option in ("--all", "--skill setup", "--skill cafe:setup garage:setup"):
        assert "`--skill cafe:setup` or `--skill garage:setup`" in cli(
            f"install {origin} {option}", 1
        )
    cli(f"install {origin} --skill garage:setup tide .agents/skills/winds")
    assert ws.skills["setup"].description == "two"
    cli(f"install {origin} --skill plugins/cafe/skills/setup --force")
    assert ws.skills["setup"].description == "cafe"


def test_a_submodule_is_whole_or_refused(ws, cli, repository, make_repository, tmp_path):
    tables = make_repository(tmp_path / "tables")
    tables.commit({"salt.csv": "a,b\n"})
    repository.commit(SEA)
    repository.git("submodule", "add", tables.url, "skills/tide/vendor")
    repository.commit()
    repository.git("archive", "-o", tmp_path / "sea.zip", "HEAD")
    repository.git("clone", ".", tmp_path / "clone")
    for origin in ("acme/sea", tmp_path / "sea.zip", tmp_path / "clone"):
        assert "is a git submodule" in cli(f"install {origin} --skill tide", 1)
    assert "vendor/salt.csv" in cli(f"install {repository.folder} --skill tide --json")["files"]


def test_no_setting_of_git_changes_a_byte(root, cli, repository, tmp_path):
    repository.commit(SEA | {".gitattributes": "* text eol=crlf filter=x\n"})
    with (tmp_path / "gitconfig").open("a") as config:
        config.write(f'[filter "x"]\nsmudge = touch {tmp_path}/ran\n')
    cli("install acme/sea@tide")
    assert (root / "skills/tide/SKILL.md").read_bytes() == manifest("tide").encode()
    assert not (tmp_path / "ran").exists()


def test_a_folder_comes_without_what_git_ignores(cli, tmp_path):
    folder = make_skill(tmp_path, "tide", {".gitignore": "token.json\nvenv/\n", "token.json": ""})
    make_skill(folder, "inner")
    (folder / "venv").mkdir()
    (folder / "venv/python").symlink_to(tmp_path / "gitconfig")
    installed = cli(f"install {folder} --json")
    assert installed["files"] == [".gitignore", "SKILL.md"]
    assert installed["ignored"] == ["token.json", "venv/"]
    assert "left out: inner" in installed["notes"][0]
    (folder / "link").symlink_to(tmp_path / "gitconfig")
    assert "leads out" in cli(f"install {folder} --force", 1)


@pytest.mark.parametrize("source", ["here", "team"])
def test_install_runs_nothing_and_overwrites_nothing_unasked(ws, cli, tmp_path, source):
    code = f"open({str(tmp_path / 'ran')!r}, 'w')\n"
    folder = make_skill(tmp_path, "tide", {"main.py": code}, entrypoint="main.py")
    assert "  main.py" in cli(f"install {folder} --source {source}")
    assert not (tmp_path / "ran").exists()
    ws.write(f"/skills/{source}/tide/evals/evals.json", "[]")

    (folder / "main.py").unlink()
    write(folder, {"SKILL.md": manifest("tide", "Newer."), "evals/evals.json": "{}"})
    assert "--force" in cli(f"install {folder} --source {source}", 1)
    assert ws.skills["tide"].entrypoint == "main.py"
    said = cli(f"install {folder} --source {source} --force")
    assert "Replaced:\n  SKILL.md\nRemoved:\n  main.py\n" in said
    assert list(ws.skills["tide"].files.fingerprints()) == ["SKILL.md", "evals/evals.json"]
    assert ws.read(f"/skills/{source}/tide/evals/evals.json") == "[]"
    cli(f"restore {ws.history()[0].id}")
    assert ws.read(f"/skills/{source}/tide/main.py") == code
