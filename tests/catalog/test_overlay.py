"""Views of a workspace: overlays in memory, and mounted folders."""

import pytest

from jupyter_skills import SkillError
from jupyter_skills.catalog import discovery
from jupyter_skills.skill.files import File
from jupyter_skills.testing import call
from tests.support import make_skill, manifest, write
from tests.support.agent import furnish, play, use, write_file
from tests.support.sandbox import CountingShell

TIDE = "/skills/shared/tide"


def everything(root):
    return {path: path.is_file() and path.read_bytes() for path in root.rglob("*")}


def test_writes_are_seen_in_the_overlay_and_nowhere_else(ws, root, configure):
    ws.write("/skills/personal/tide/SKILL.md", manifest("tide", entrypoint="index.ts"))
    ws.write("/skills/personal/tide/index.ts", "export const n = 1;")
    ws.write("/skills/personal/old/SKILL.md", manifest("old"))
    base, history = ws.with_overlay(), ws.history()
    with base.with_overlay() as trial:
        trace = play(
            trial,
            write_file("/skills/personal/tide/index.ts", "export const n = 2;"),
            write_file("/skills/personal/new/SKILL.md", manifest("new")),
            call("delete", file_path="/skills/personal/old"),
            call("eval", code="(await import('@/skills/tide')).n"),
            call("execute", command="ls /skills/personal; cat /skills/personal/tide/index.ts"),
        )
        assert trace.steps[3].text == "2"
        assert trace.steps[4].text.startswith("new\ntide\nexport const n = 2;")
        assert list(trial.skills) == ["new", "tide"]
    for view in (ws, base, base.with_overlay()):
        assert list(view.skills) == ["old", "tide"]
        assert view.skills["tide"].files.read("index.ts").data == b"export const n = 1;"
    assert (ws.history(), ws.agents.conversations.all()) == (history, [])


def test_a_run_on_an_overlay_leaves_no_file(ws, root):
    furnish(root, mode="interrupt")
    before = everything(root)
    trial = ws.with_overlay()
    assert play(trial, write_file("/memory/AGENTS.md"), write_file()).status == "paused"
    assert trial.read("/memory/AGENTS.md") == "Hello.\n"
    assert (len(trial.pending), ws.pending, everything(root)) == (1, [], before)


def test_skills_and_their_parts_can_be_hidden_changed_and_added(ws, root):
    furnish(root)
    write(root, {"shared/tide/evals/evals.json": "[]"})
    files = {
        f"{TIDE}/SKILL.md": File(manifest("tide", "A candidate.").encode()),
        f"{TIDE}/index.ts": None,
        "/memory/more.md": File(b"Always this."),
    }
    view = ws.with_overlay(hide_parts=["evals"]).with_overlay(hide=["notes"], files=files)
    assert view.gate.files("/skills") == [f"{TIDE}/SKILL.md", f"{TIDE}/references/ports.md"]
    assert list(view.skills["tide"].files.fingerprints()) == ["SKILL.md", "references/ports.md"]
    prompt = str(view.agents.capture().system)
    assert all(text in prompt for text in ("A candidate.", "Always this.", "Times are in UTC."))
    assert "Keeps notes." not in prompt
    for path in (f"{TIDE}/evals/evals.json", "/skills/personal/notes/SKILL.md"):
        assert use(view, "read_file", file_path=path).state == "error"


def test_rules_hold_under_every_name_that_a_link_gives(ws, root):
    furnish(root, hidden=[f"{TIDE}/**"])
    (root / "personal/alias").symlink_to(root / "shared/tide")
    trial = ws.with_overlay().with_overlay()
    assert list(trial.agent_view().catalog()) == ["notes"]
    with pytest.raises(PermissionError):
        trial.read("/skills/personal/alias/index.ts")


def test_a_trial_parses_nothing_and_shares_the_catalog(ws, root, monkeypatch):
    furnish(root, hidden=["/skills/personal/notes/**"])
    base = ws.with_overlay(hide_parts=["evals"])
    seen = base.agent_view().catalog()
    monkeypatch.setattr(discovery, "parse", None)
    make_skill(root / "shared", "later")
    assert base.with_overlay().agent_view().catalog() is seen


def test_an_overlay_keeps_the_sandbox_that_was_passed_in(ws, root, tmp_path):
    furnish(root)
    with (root / "personal/notes/huge.bin").open("wb") as file:
        file.truncate(51 * 2**20)
    ws.sandboxes.use(box := CountingShell(tmp_path))
    with ws.with_overlay() as trial:
        assert use(trial, "execute", command=f"cat {TIDE}/references/ports.md").text[:5] == "Brest"
    assert box.uploads


def test_two_folders_of_one_name_are_both_loaded(ws, tmp_path):
    for name in "ab":
        write(tmp_path, {f"{name}/skill/SKILL.md": manifest(name)})
        ws.load(str(tmp_path / name / "skill"))
    assert ws.loaded == tuple(ws.skills) == ("a", "b")
    ws.unload("a")
    assert ws.loaded == tuple(ws.skills) == ("b",)


def test_a_folder_that_cannot_be_loaded_is_not_left_mounted(ws, tmp_path):
    write(tmp_path, {"broken/SKILL.md": "No frontmatter."})
    with pytest.raises(SkillError, match="cannot be loaded"):
        ws.load(str(tmp_path / "broken"))
    assert ws.problems == []
