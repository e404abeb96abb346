"""A fork and its original, after either has changed."""

import pytest

from jupyter_skills.changes.change import Actor
from jupyter_skills.commands.verbs import publish, trust
from jupyter_skills.errors import ConflictError
from tests.support import make_skill, write

SHARED, MINE = "/skills/shared/tide", "/skills/personal/tide"
NOTES = "".join(f"Line {number}.\n" for number in range(1, 10))


@pytest.fixture
def tide(root, cli):
    folder = make_skill(root / "skills/shared", "tide", {"notes.md": NOTES, "old.md": "Old.\n"})
    cli("init")
    cli("fork tide")
    return folder


def state(cli):
    return cli("show tide --json")["fork"]["state"]


def test_a_fork_says_how_it_stands_until_it_is_removed(ws, cli, tide):
    assert state(cli) == "same"
    ws.write(f"{MINE}/new.md", "New.\n")
    assert state(cli) == "edited"
    cli("publish tide")
    assert "the same as its original" in cli("show tide")
    (tide / "old.md").unlink()
    assert state(cli) == "behind"
    assert f"It removed {MINE}/old.md" in cli("update tide")
    assert state(cli) == "same"
    cli("remove tide")
    assert cli("show tide --json").items() >= {"path": SHARED, "fork": None}.items()


def test_update_merges_edits_made_on_disk_to_both(ws, cli, tide):
    mine = ws.find(MINE).home.folder
    write(mine, {"notes.md": NOTES.replace("Line 1", "Mine")})
    write(tide, {"notes.md": NOTES.replace("Line 9", "Theirs")})
    assert state(cli) == "diverged"
    assert "+Theirs." in cli("update tide --dry-run")
    assert "Theirs" not in ws.read(f"{MINE}/notes.md")
    cli("update tide")
    merged = NOTES.replace("Line 1", "Mine").replace("Line 9", "Theirs")
    assert (ws.read(f"{MINE}/notes.md"), state(cli)) == (merged, "edited")
    cli("publish tide")
    assert (tide / "notes.md").read_text() == merged


def test_a_conflict_changes_nothing_unless_forced_and_can_then_be_undone(ws, cli, tide):
    ws.write(f"{MINE}/old.md", "Mine.\n")
    write(tide, {"old.md": "Theirs.\n", "more.md": "More.\n"})
    assert "conflict with the original's in old.md" in cli("update tide", 1)
    assert "more.md" not in cli("show tide --json")["files"]
    cli("update tide --force")
    assert ws.read(f"{MINE}/old.md") == "Theirs.\n"
    cli(f"restore {MINE}")
    assert ws.read(f"{MINE}/old.md") == "Mine.\n"
    assert state(cli) == "diverged"
    assert "changed since the fork" in cli("publish tide", 1)


def test_an_update_does_not_make_an_agents_code_trusted(root, ws, cli, tide):
    ws.gate.write(f"{MINE}/a.py", NOTES.replace("Line", "# Line"))
    cli("publish tide")
    agent = Actor("main", "agent")
    ws.gate.write(f"{MINE}/a.py", ws.read(f"{MINE}/a.py") + "print(1)\n", actor=agent)
    write(tide, {"a.py": "# Theirs.\n" + (tide / "a.py").read_text()})
    cli("update tide")
    assert "Theirs" in ws.read(f"{MINE}/a.py")
    assert cli("show tide --json")["untrusted"] == ["a.py"]


def test_a_proposal_does_only_what_it_showed(ws, tide):
    ws.gate.write(f"{MINE}/a.py", "print(1)\n", actor=Actor("main", "agent"))
    proposals = trust.propose(ws, MINE), publish.propose(ws, MINE, None)
    ws.gate.write(f"{MINE}/a.py", "print(2)\n", actor=Actor("main", "agent"))
    write(tide, {"old.md": "A teammate's.\n"})
    for proposal in proposals:
        with pytest.raises(ConflictError, match="just changed"):
            proposal.carry_out(force=True)
