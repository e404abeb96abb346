"""The personal folder that `init` sets up belongs to one user."""

import shutil

import pytest

from jupyter_skills import SkillError
from jupyter_skills.testing import ScriptedModel, call
from tests.support import make_skill, manifest, write

DIARY = "/skills/personal/diary/SKILL.md"


@pytest.mark.parametrize("existing", [None, "skills/tide", "."])
def test_after_init_a_personal_skill_reaches_no_other_user(ws, root, cli, monkeypatch, existing):
    if existing:
        write(root, {f"{existing}/SKILL.md": manifest("tide")})
    cli("init")
    ws.write(DIARY, manifest("diary", "A secret of ada's."))
    bob = ws.for_user("bob")
    bob.write("/skills/personal/plans/SKILL.md", manifest("plans"))
    assert (set(ws.skills) - {"tide"}, set(bob.skills) - {"tide"}) == ({"diary"}, {"plans"})
    assert [change.actor.name for change in bob.history()] == ["bob"]

    on_disk = ws.skills["diary"].locate()
    assert on_disk.endswith("/ada/diary/SKILL.md")
    for source in bob.sources:
        for name in ("diary/SKILL.md", "../ada/diary/SKILL.md", on_disk):
            with pytest.raises(SkillError):
                bob.read(f"/skills/{source}/{name}")

    model = ScriptedModel([call("grep", pattern="secret", output_mode="content"), "Done."])
    config = {"configurable": {"thread_id": "t"}}
    ws.create_agent(model).invoke({"messages": "Go."}, config, context={"user": "bob"})
    assert "of ada's" not in str(model.requests)

    monkeypatch.setenv("JUPYTER_SKILLS_USER", "bob")
    listing = cli("list")
    assert "diary" not in listing
    assert "in no source" not in listing


def test_each_name_has_a_folder_of_its_own(ws, root, cli):
    cli("init")
    names = ["ada", "Ada", "ada.", "ada/x", "../shared", ".", ".git", "a.pyc", "阿达", "a" * 300]
    for number, name in enumerate(names):
        ws.for_user(name).write(DIARY, manifest("diary", f"Of {number}."))
    assert len({f.name.lower() for f in (root / "skills/personal").iterdir()}) == len(names)
    for number, name in enumerate(names):
        assert [s.description for s in ws.for_user(name).skills.all] == [f"Of {number}."]


def test_a_skill_beside_the_users_folders_is_named(ws, root, cli):
    cli("init")
    make_skill(root / "skills/personal", "stray")
    [problem] = ws.problems
    assert (problem.path, problem.code) == ("skills/personal/stray", "ownerless-skill")
    assert "move it to skills/personal/ada/" in problem.message


def test_the_history_of_a_folder_that_is_gone_goes_to_no_other_user(ws, root, cli):
    cli("init")
    ws.write(DIARY, manifest("diary"))
    shutil.rmtree(root / "skills/personal/ada")
    for folder in ("shared", "personal/bob"):
        make_skill(root / "skills" / folder, "diary")
    bob = ws.for_user("bob")
    assert (bob.recover().moves, bob.history()) == ([], [])


def test_a_renamed_personal_folder_is_named_and_its_history_follows(ws, root, cli):
    cli("init")
    ws.write(DIARY, manifest("diary"))
    assert ws.for_user("bob").problems == []
    (root / "skills/personal").rename(root / "skills/own")
    assert "'own' beside it holds skills" in cli("list", 1)
    assert [problem.code for problem in ws.for_user("bob").problems] == ["missing-source"]
    text = (root / "skills.yaml").read_text()
    write(root, {"skills.yaml": text.replace("path: skills/personal", "path: skills/own")})
    cli("recover")
    assert (list(ws.skills), len(ws.history()), ws.problems) == (["diary"], 1, [])
