"""Approval, on folders and on both stores."""

import pytest

from jupyter_skills import SkillError, Workspace
from jupyter_skills.changes.change import Actor
from jupyter_skills.commands.changes import ChangeFacts
from jupyter_skills.commands.result import render
from jupyter_skills.errors import ConflictError

TIDE = "/skills/personal/tide"
NOTES = f"{TIDE}/notes.md"
AGENT = Actor("main", "agent", "ada")


def test_a_request_writes_nothing_until_another_process_approves_it_once(ws, root, configure):
    ws.write(NOTES, "Low.\n")
    configure(personal="interrupt")
    request = ws.write(NOTES, "High.\n")
    assert (request.status, ws.read(NOTES)) == ("pending", "Low.\n")
    with Workspace.open(root) as other:
        [stored] = other.pending
        assert (stored.id, stored.path, stored.actor.name) == (request.id, NOTES, "ada")
        assert "-Low.\n+High.\n" in stored.diff()
        assert "rule 2" in stored.rule
        assert other.approve(request.id).status == "applied"
    assert (ws.read(NOTES), ws.pending) == ("High.\n", [])
    for settle in (ws.approve, ws.reject):
        with pytest.raises(ConflictError, match="already applied by ada"):
            settle(request.id)


def test_a_rejected_request_never_runs(ws, configure):
    configure(personal="interrupt")
    request = ws.write(NOTES, "High.")
    assert ws.reject(request.id, "No.").message == "No."
    with pytest.raises(ConflictError, match="already rejected"):
        ws.approve(request.id)
    assert ws.library.gate.files("/skills") == []


@pytest.mark.parametrize("action", ["write", "delete"])
def test_a_request_is_refused_if_its_files_changed(ws, configure, action):
    ws.write(NOTES, "Low.")
    configure(personal="interrupt")
    request = ws.write(NOTES, "High.") if action == "write" else ws.delete(TIDE)
    changed = NOTES if action == "write" else f"{TIDE}/new.md"
    ws.library.gate.write(changed, "Theirs.", approved=True)
    with pytest.raises(ConflictError, match="has changed"):
        ws.approve(request.id)
    assert (ws.read(changed), ws.pending, ws.history()[0].status) == ("Theirs.", [], "refused")


def test_a_request_is_refused_if_a_rule_now_denies_it(ws, configure):
    configure(personal="interrupt")
    request = ws.write(NOTES, "High.")
    configure(personal="deny")
    with pytest.raises(PermissionError, match="refused"):
        ws.approve(request.id)
    assert (ws.library.gate.files("/skills"), ws.pending) == ([], [])


def test_an_unknown_request_is_an_error(ws):
    with pytest.raises(SkillError, match="no request or change 'abc'"):
        ws.approve("abc")


def test_a_request_says_whose_agent_asks_and_then_who_approved(ws, cli, configure, monkeypatch):
    configure(shared="interrupt")
    request = ws.gate.write("/skills/shared/tide/notes.md", "High.", actor=AGENT, act="run")
    monkeypatch.setenv("JUPYTER_SKILLS_USER", "bob")
    assert "ada's agent main: write" in cli("pending")
    cli(f"approve {request.id}")
    assert "ada's agent main: write /skills/shared/tide/notes.md (approved by bob)" in cli(
        "history"
    )
    [facts] = cli("history --json")["changes"]
    assert (facts["user"], facts["settled_by"], facts["act"]) == ("ada", "bob", "run")
    card = render("request.html", change=ChangeFacts.of(ws.history()[0]), static=True)
    assert "ada&#39;s agent main</b> asks" in card
    assert "was approved by bob" in card
