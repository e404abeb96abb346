"""`check` on whole repositories, from inside and from outside."""

import json

import pytest

from tests.support import make_skill, manifest, write


@pytest.fixture
def clone(tmp_path):
    """A marketplace with two plugins, a listed skill, a link, and a skill that nothing names."""
    top = tmp_path / "clone"
    plugins = [{"name": name, "source": f"./plugins/{name}"} for name in ("sea", "sky")]
    plugins.append({"name": "land", "source": "./", "skills": ["./land/maps/walk"]})
    write(top, {".claude-plugin/marketplace.json": json.dumps({"plugins": plugins}), ".git/a": ""})
    body = "Run `python ${CLAUDE_PLUGIN_ROOT}/scripts/shared.py`.\n"
    write(top, {"plugins/sea/scripts/shared.py": ""})
    make_skill(top / "plugins/sea/skills", "review", description="Reviews charts.", body=body)
    make_skill(top / "plugins/sky/skills", "review", description="Judges clouds.", body=body)
    make_skill(top / "land/maps", "walk", description="Plans hikes.")
    make_skill(top / "examples/skills", "demo", description="Shows off.")
    (top / ".codex/skills").mkdir(parents=True)
    (top / ".codex/skills/walk").symlink_to(top / "land/maps/walk")
    return top


@pytest.mark.parametrize("inside", [True, False])
def test_every_skill_is_checked_once_as_its_manifest_lays_it_out(clone, cli, monkeypatch, inside):
    if inside:
        monkeypatch.chdir(clone)
    start = "" if inside else "../clone/"
    report = cli(f"check {start or '.'} --json", 1)
    folders = ["examples/skills/demo", "land/maps/walk"]
    folders += ["plugins/sea/skills/review", "plugins/sky/skills/review"]
    found = sorted((skill["path"], skill["stock"]) for skill in report["skills"])
    assert found == [(start + folder, "loads") for folder in folders]
    assert [(p["path"], p["code"]) for p in report["problems"]] == [
        (f"{start}plugins/sky/skills/review/SKILL.md", "missing-script")
    ]
    assert not list(clone.rglob(".jupyter-skills"))


@pytest.mark.parametrize(
    ("target", "names"),
    [
        ("review", ["sea:review", "sky:review"]),
        ("sea:review", ["sea:review"]),
        ("walk", ["walk"]),
        ("/skills/sky", ["sky:review"]),
        ("plugins/sea", ["sea:review"]),
        (".codex/skills", ["walk"]),
        ("examples walk land", ["demo", "walk"]),
    ],
)
def test_names_and_parts_of_a_repository(clone, cli, monkeypatch, target, names):
    monkeypatch.chdir(clone)
    report = cli(f"check {target} --ignore missing-script --json")
    assert sorted(skill["name"] for skill in report["skills"]) == names


def test_a_repository_that_is_one_skill(tmp_path, cli, monkeypatch):
    monkeypatch.chdir(make_skill(tmp_path, "tide"))
    assert "loads it; claude.ai accepts it\n\nChecked 1 skill: no problems." in cli("check")


def test_a_skill_in_the_home_folder_by_name(tmp_path, cli, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    folder = make_skill(tmp_path / "home/.claude/skills", "tide")
    assert [skill["path"] for skill in cli("check tide --json")["skills"]] == [str(folder)]


def test_a_repaired_name_is_still_reported_on(root, cli):
    write(root, {"skills/tide/SKILL.md": manifest("tides")})
    assert [skill["name"] for skill in cli("check tides --fix --json")["skills"]] == ["tide"]


def test_skills_in_no_source_are_counted(root, cli):
    make_skill(root / "skills", "tide")
    make_skill(root / "drafts", "wind")
    assert "1 skill: no problems. `check .` also checks the 1 skill in no source." in cli("check")
    assert "Checked 2 skills" in cli("check .")
