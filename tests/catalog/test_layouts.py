"""A repository's skills are listed or explained, with no set-up."""

import json
import os

import pytest

from jupyter_skills import SkillError, Workspace
from jupyter_skills.layout import finder
from jupyter_skills.testing import call
from tests.support import make_skill, manifest, write
from tests.support.agent import play, use

MARKET = ".claude-plugin/marketplace.json"


def lay_out(root, skills, files=None):
    for folder in skills.split():
        name = folder.rpartition("/")[2].strip(".") or root.name
        write(root / folder, {"SKILL.md": manifest(name, f"From {folder}.")})
    write(root, {name: json.dumps(value) for name, value in (files or {}).items()})


def places(ws):
    return sorted(skill.home.location for skill in ws.skills.all)


def market(*plugins, **more):
    return {MARKET: {"plugins": list(plugins), **more}}


LAYOUTS = {
    "agents": (".codex/skills/a .github/skills/b .cursor/skills/c skills/.curated/d", {}),
    "marketplace": (
        "plugins/p/skills/a plugins/q/skills/b skills/c skills/d skills/e",
        market({"name": "p", "source": "./plugins/p"}, {"name": "q", "source": "./plugins/q"}),
    ),
    "plugin root": (
        "examples/p/skills/a",
        market(
            {"name": "p", "source": "./p"},
            {"name": "far", "source": {"source": "github", "repo": "o/r"}},
            metadata={"pluginRoot": "./examples"},
        ),
    ),
    "a list that is out of date": (
        "docs/a docs/b",
        market({"name": "p", "source": "./", "skills": ["./docs/a", "./docs/gone"]}),
    ),
    "one plugin": ("docs/a docs/b", {".codex-plugin/plugin.json": {"skills": "./docs/"}}),
    "codex": (
        "vendor/p/skills/a",
        {
            ".agents/plugins/marketplace.json": {
                "plugins": [{"name": "p", "source": {"source": "local", "path": "./vendor/p"}}]
            }
        },
    ),
    "plugins with no manifest": ("plugins/p/skills/a plugins/q/skills/b", {}),
    "at the top": ("a b more/c more/d", {}),
    "some are listed": ("a b more/c", market({"name": "p", "source": ".", "skills": ["./a"]})),
    "beside a contributor's skill": (".claude/skills/release a b", {}),
    "groups": ("library/sea/a library/land/b", {}),
    "one skill": (".", {}),
    "one skill above others": (". sea/a", {}),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_skill_is_found_and_init_keeps_it(root, ws, cli, layout):
    skills, files = LAYOUTS[layout]
    lay_out(root, skills, files)
    assert places(ws) == sorted(skills.split())
    assert cli("list --json")["left_over"] == []
    found = {skill.name: skill.path for skill in ws.skills.all if skill.source != "project"}
    cli("init")
    assert places(ws) == sorted(skills.split())
    assert found.items() <= {skill.name: skill.path for skill in ws.skills.all}.items()


def test_a_workspace_with_skills_keeps_them_and_explains_the_rest(root, ws, cli):
    lay_out(root, "skills/a .codex/skills/a other/b tests/fixtures/c tests/fixtures/d")
    assert [(s.name, s.path) for s in ws.skills.values()] == [("a", "/skills/project/a")]
    assert list(ws.sources) == ["codex", "project"]
    assert "3 more skills are in no source: tests/ (2), other/ (1). Add" in cli("list")
    assert ws.add_source("other") == "other"
    assert (list(ws.skills), ws.skills["a"].source) == (["a", "b"], "project")
    write(root, {"skills.yaml": "# Mine.\r\nsources:  # all\r\n\r\n    mine: {path: skills}\r\n"})
    ws.add_source("tests/fixtures")
    assert (root / "skills.yaml").read_bytes() == (
        b"# Mine.\r\nsources:  # all\r\n    tests-fixtures: {path: tests/fixtures}\r\n"
        b"\r\n    mine: {path: skills}\r\n"
    )


def test_other_projects_and_environments_are_not_taken(root, ws):
    lay_out(root, "clone/skills/a env/lib/b node_modules/c")
    write(root, {"clone/.git/HEAD": "", "env/pyvenv.cfg": ""})
    assert (places(ws), ws.left_over().skills) == ([], ["clone/skills/a"])


def test_the_layout_follows_the_files(root, ws):
    (root / "deep/er").mkdir(parents=True)
    assert not ws.skills
    for folder in ("a", "b", "deep/er/c", ".codex/skills/d"):
        lay_out(root, folder)
        assert ws.find(folder[-1]).home.location == folder


def test_other_files_do_not_slow_a_helpers_call(root, ws, monkeypatch):
    make_skill(root, "tide", {"index.py": "def one(): return 1"}, entrypoint="index.py")
    write(root, {f"data/{number}/a.csv": "" for number in range(50)})
    module = ws.import_skill("tide")
    monkeypatch.setattr(finder, "search", None)
    write(root, {"saved.ipynb": "{}", "data/0/b.csv": ""})
    assert module.one() == 1


def test_an_agent_reaches_only_the_skills_of_a_repositorys_top(root, ws):
    lay_out(root, "a b")
    write(root, {"src/app.py": "KEY = 1", "Makefile": "KEY = 1", ".github/ci.yml": "KEY = 1"})
    assert ws.gate.files("/skills") == ["/skills/top/a/SKILL.md", "/skills/top/b/SKILL.md"]
    for name in ("src/app.py", "Makefile", ".github/ci.yml", "a/../src/app.py"):
        assert "KEY" not in use(ws, "read_file", file_path=f"/skills/top/{name}").text
    for name in ("src/SKILL.md", "src/new.py", "conftest.py", ".vscode/a.json", "a/__init__.py"):
        assert use(ws, "write_file", file_path=f"/skills/top/{name}", content="").state == "denied"
    assert use(ws, "write_file", file_path="/skills/top/Justfile", content="").state == "denied"
    assert use(ws, "write_file", file_path="/skills/top/c/SKILL.md", content=manifest("c"))
    assert list(ws.skills) == ["a", "b", "c"]
    ws.delete("/skills/top")
    assert sorted(os.listdir(root)) == [".git", ".github", ".jupyter-skills", "Makefile", "src"]
    ws.restore(ws.history()[0].id)
    assert list(ws.skills) == ["a", "b", "c"]
    ws.write("/skills/top/a/notes.md", "Notes.")
    ws.restore(ws.delete("/skills/top/a/SKILL.md").id)
    assert ws.read("/skills/top/a/notes.md") == "Notes."


def test_two_plugins_skills_of_one_name_are_both_usable(root, ws, cli):
    for plugin in "pq":
        files = {"i.ts": f"export const by = '{plugin}';"}
        make_skill(root / f"plugins/{plugin}/skills", "review", files, entrypoint="i.ts")
    make_skill(root / "plugins/p/skills", "only")
    (root / ".codex/skills").mkdir(parents=True)
    (root / ".codex/skills/review").symlink_to(root / "plugins/q/skills/review")
    assert (list(ws.skills), ws.problems) == (["only", "p:review", "q:review"], [])
    assert ws.load("p:only").name == "only"
    with pytest.raises(SkillError, match="Name 'p:review' or 'q:review'"):
        ws.load("review")
    assert [ws.import_skill(f"{plugin}:review").by for plugin in "pq"] == ["p", "q"]
    trace = play(ws, call("eval", code="(await import('@/skills/q:review')).by"))
    assert (trace.steps[0].text, list(trace.skills)) == ('"q"', ["q:review"])
    assert all(skill["meets_spec"] for skill in cli("check --json")["skills"])
    cli("pack p:review")
    assert (root / "review.skill").exists()
    make_skill(root / "skills", "review")
    assert list(ws.skills) == ["only", "p:review", "q:review", "review"]


def test_a_skill_that_links_put_in_several_places_is_one(root, ws):
    lay_out(root, "skills/a")
    for folder in (".claude/skills", ".gemini/skills/a"):
        (root / folder).mkdir(parents=True)
    (root / ".claude/skills/a").symlink_to("../../skills/a")
    (root / ".gemini/skills/a/SKILL.md").symlink_to("../../../skills/a/SKILL.md")
    assert (places(ws), ws.problems, ws.left_over().skills) == (["skills/a"], [], [])
    assert ws.agent_view(["/skills/claude"]).find("a").path == "/skills/claude/a"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{,}", "not JSON: a comma"),
        ("[]", "not a JSON object"),
        ('{"plugins": [{"name": "p", "source": "../outside"}]}', "leads out of the workspace"),
        ('{"plugins": [{"name": "p", "source": "link"}]}', "leads out of the workspace"),
        ('{"plugins": [3, {"source": 4}, {"source": ".", "skills": [5, "/"]}]}', "leads out"),
    ],
)
def test_a_wrong_manifest_is_named_and_hides_nothing(root, ws, text, cause):
    lay_out(root, "a")
    make_skill(root.parent / "outside/skills", "secret")
    (root / "link").symlink_to(root.parent / "outside")
    write(root, {MARKET: "\ufeff" + text})
    [problem] = ws.problems
    assert (problem.path, list(ws.skills)) == (MARKET, ["a"])
    assert cause in problem.message


def test_the_root_is_found_from_below(root):
    lay_out(root, "a b")
    assert Workspace.open(root / "a").root == root
    (root / "notebooks").mkdir()
    assert Workspace.open(root / "notebooks").root == root / "notebooks"
    lay_out(root, "", market())
    assert Workspace.open(root / "notebooks").root == root


def test_skills_in_the_home_folder_reach_an_agent_only_when_loaded(ws, cli, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    make_skill(tmp_path / "home/.claude/skills", "diary", description="Keeps a diary.")
    listed = cli("list --json")
    assert (listed["skills"], listed["home"][0]["location"]) == ([], "~/.claude/skills/diary")
    assert "Keeps a diary." not in str(ws.agents.capture().system)
    with pytest.raises(SkillError, match="in your home folder"):
        ws.find("diary")
    with pytest.raises(SkillError, match="no skill 'diary'"):
        ws.for_user("bob").load("diary")
    ws.load("diary")
    assert "Keeps a diary." in str(ws.agents.capture().system)
    assert ws.home_skills == {}
