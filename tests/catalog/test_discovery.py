"""Finding skills in folders."""

import os
import shutil
import subprocess
import sys

import pytest

from jupyter_skills import SkillError, Workspace
from tests.support import make_skill, manifest, write


def codes(ws):
    return sorted((problem.path, problem.code) for problem in ws.problems)


def test_default_sources_come_in_order_and_the_later_wins(ws, root):
    for folder in [".claude/skills", ".deepagents/skills", ".agents/skills", "skills"]:
        make_skill(root / folder, "tide")
    assert list(ws.library.sources) == ["claude", "deepagents", "agents", "project"]
    tide = ws.skills["tide"]
    assert (tide.source, tide.path) == ("project", "/skills/project/tide")
    assert [s.source for s in ws.skills.shadows(tide)] == ["agents", "deepagents", "claude"]
    assert {problem.code for problem in ws.problems} == {"shadowed"}


def test_within_a_source_the_shallowest_then_the_first_wins(ws, root):
    for folder in ["a/a", "c", "b"]:
        write(root / "skills", {f"{folder}/SKILL.md": manifest("tide")})
    assert ws.skills["tide"].path == "/skills/project/b"
    assert len(ws.skills.all) == 3


def test_misplaced_skills_are_found_with_a_warning(ws, root):
    write(root / "skills", {"low/skill.md": manifest("low"), "typo/SKILL.md.txt": ""})
    make_skill(root / "skills/sea", "tide")
    outer = make_skill(root / "skills", "outer", {"notes.md": ""})
    make_skill(outer, "inner")
    assert list(ws.skills) == ["inner", "low", "outer", "tide"]
    assert list(ws.skills["outer"].files.fingerprints()) == ["SKILL.md", "notes.md"]
    assert codes(ws) == [
        ("skills/low/skill.md", "manifest-name"),
        ("skills/outer/inner/SKILL.md", "nested-skill"),
        ("skills/sea/tide/SKILL.md", "grouping-folder"),
        ("skills/typo/SKILL.md.txt", "manifest-name"),
    ]


def test_a_source_may_be_the_skill_itself(ws, root):
    make_skill(root, "潮汐", description="读潮汐表。")
    write(root, {"skills.yaml": "sources: {one: {path: 潮汐}}"})
    assert (ws.skills["潮汐"].path, ws.problems) == ("/skills/one", [])


def test_a_skill_at_the_root_does_not_own_the_configuration(ws, root):
    write(root, {"skills.yaml": "sources: {all: {path: .}}", "SKILL.md": manifest("workspace")})
    ws.write("/skills/all/notes.md", "")
    assert list(ws.skills["workspace"].files.fingerprints()) == ["SKILL.md", "notes.md"]


def test_a_linked_skill_loads_and_a_cycle_ends(ws, root, tmp_path):
    real = make_skill(tmp_path, "tide", {"notes.md": "High."})
    (root / "skills").mkdir()
    (root / "skills/tide").symlink_to(real)
    (root / "skills/loop").symlink_to(root / "skills")
    (root / "skills/top").symlink_to(tmp_path)
    (real / "self").symlink_to(real)
    assert (list(ws.skills), ws.problems) == (["tide"], [])
    assert ws.read("/skills/project/tide/notes.md") == "High."


def test_a_link_out_of_a_skill_is_never_followed(ws, root):
    write(root, {"private/key.txt": "secret"})
    tide = make_skill(root / "skills", "tide", {"notes.md": "High.", ".env": "KEY=1"})
    for name, target in [("key", "../../private/key.txt"), ("out", "../../private")]:
        (tide / name).symlink_to(target)
    (tide / "env").symlink_to(".env")
    (tide / "same.md").symlink_to("notes.md")
    files = ws.skills["tide"].files
    assert list(files.fingerprints()) == ["SKILL.md", "notes.md", "same.md"]
    assert [p.code for p in ws.skills["tide"].problems] == ["outside-link"] * 3
    assert ws.library.gate.files("/skills/project/tide/out") == []
    for name in ["key", "out/key.txt", "env", ".env", "../../private/key.txt"]:
        with pytest.raises(SkillError):
            files.read(name)


@pytest.mark.parametrize("name", [".ipynb_checkpoints", ".git", "node_modules", "__pycache__"])
def test_caches_are_never_listed(ws, root, name):
    tide = make_skill(root / "skills", "tide")
    make_skill(tide / name, "copy")
    assert list(ws.skills) == ["tide"]
    assert list(ws.skills["tide"].files.fingerprints()) == ["SKILL.md"]


def test_one_bad_skill_hides_no_other_and_says_why(ws, root):
    make_skill(root / "skills", "good")
    write(root / "skills", {"bad/SKILL.md": "Hello", "huge/SKILL.md": "x" * (2 * 2**20 + 1)})
    (root / "skills/gone").symlink_to("nowhere")
    os.mkfifo(root / "skills/SKILL.md")
    assert list(ws.skills) == ["good"]
    assert [code for _, code in codes(ws)] == ["no-frontmatter", "broken-link", "limit"]
    with pytest.raises(SkillError, match=r"bad/SKILL.md:1: .* no frontmatter"):
        ws.skills["bad"]
    with pytest.raises(SkillError, match="limit of 2 MiB"):
        ws.find("huge")


def test_an_unknown_name_suggests_near_ones(ws, root):
    with pytest.raises(KeyError, match="%skills new"):
        ws.skills["tide"]
    make_skill(root / "skills", "order-helpers")
    with pytest.raises(SkillError, match="Did you mean 'order-helpers'"):
        ws.find("@/skills/order_helper")
    assert ws.skills.get("tide") is None


def test_the_catalog_is_never_stale(ws, root):
    for number in range(30):  # edits of one size, faster than the disk's clock
        make_skill(root / "skills", "tide", description=f"Take {number:02}")
        assert ws.find("tide").description == ws.skills["tide"].description == f"Take {number:02}"
    shutil.rmtree(root / "skills/tide")
    with pytest.raises(SkillError):
        ws.find("tide")


def test_a_touch_changes_nothing(ws, root):
    tide = make_skill(root / "skills", "tide")
    before = ws.skills
    make_skill(root / "skills", "tide")
    os.utime(tide / "SKILL.md", (1, 1))
    assert ws.skills is before


def test_a_folder_outside_the_sources_can_be_loaded(ws, root, tmp_path):
    make_skill(root / "skills", "tide")
    elsewhere = make_skill(tmp_path, "tide", description="The other.")
    assert ws.load(str(elsewhere)).description == ws.skills["tide"].description == "The other."
    ws.unload("tide")
    assert (ws.loaded, ws.skills["tide"].source) == ((), "project")
    assert ws.load(str(root / "skills/tide/SKILL.md")).source == "project"


def test_a_missing_source_or_memory_file_is_a_problem(ws, root):
    write(root, {"skills.yaml": "sources: {team: {path: skils}}\nmemory: [NOTES.md]"})
    assert codes(ws) == [("NOTES.md", "memory"), ("skils", "missing-source")]


def test_looking_leaves_no_state_and_imports_nothing_heavy(root):
    make_skill(root / "skills", "tide")
    code = (
        "import sys, jupyter_skills; ws = jupyter_skills.Workspace.open('.');"
        "print(*ws.skills, ws.pending, ws.history(),"
        " {'deepagents', 'langgraph', 'IPython', 'pydantic'} & set(sys.modules))"
    )
    shown = subprocess.check_output([sys.executable, "-c", code], cwd=root, text=True)
    assert shown == "tide [] [] set()\n"
    assert not (root / ".jupyter-skills").exists()


def test_an_agent_sees_only_what_it_may_read(ws, root):
    rule = "{operations: [read], paths: ['/skills/project/tide/**', '/**/*.key'], mode: deny}"
    write(root, {"skills.yaml": f"permissions: [{rule}]"})
    make_skill(root / ".agents/skills", "tide", {"a.key": "", "a.md": ""})
    make_skill(root / "skills", "tide")
    make_skill(root / "skills", "wind")
    view = ws.agent_view()
    assert (ws.find("tide").source, view.find("tide").source) == ("project", "agents")
    assert list(view.find("tide").files.fingerprints()) == ["SKILL.md", "a.md"]
    with pytest.raises(PermissionError):
        view.find("tide").files.read("a.key")
    assert list(ws.agent_view(["/skills/project/"]).catalog()) == ["wind"]
    assert list(ws.agent_view([]).catalog()) == []


class TestRoot:
    def test_is_the_nearest_marked_folder(self, root):
        tide = make_skill(root / "a/.claude/skills", "tide")
        write(root, {"skills.yaml": ""})
        assert Workspace.open(tide).root == root / "a"

    def test_is_not_sought_past_a_git_root(self, root):
        write(root.parent, {"skills.yaml": "", "workspace/sub/x": ""})
        assert Workspace.open(root / "sub").root == root / "sub"

    def test_is_never_the_home_folder_from_below(self, tmp_path, monkeypatch):
        monkeypatch.setenv("HOME", str(tmp_path))
        write(tmp_path, {".claude/skills/x": "", "project/x": ""})
        assert Workspace.open(tmp_path / "project").root == tmp_path / "project"
        assert list(Workspace.open(tmp_path).library.sources) == ["claude"]
