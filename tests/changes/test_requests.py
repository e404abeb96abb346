"""Approval, history and trust, on folders and on both stores."""

import pytest

from jupyter_skills import SkillError, Workspace
from jupyter_skills.changes import ledger
from jupyter_skills.changes.change import Actor
from jupyter_skills.errors import ConflictError, UntrustedError
from tests.support import manifest

TIDE = "/skills/personal/tide"
NOTES = f"{TIDE}/notes.md"
AGENT = Actor("main", "agent")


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


def test_restore_brings_back_a_version_and_a_deleted_skill(ws, configure):
    ws.write(f"{TIDE}/SKILL.md", manifest("tide"))
    ws.write(NOTES, "One.")
    second = ws.write(NOTES, "Two.")
    ws.delete(TIDE)
    assert [change.action for change in ws.history("tide")] == ["delete", *["write"] * 3]
    assert len(ws.history(NOTES)) == 3
    ws.library.history.restore("tide")
    assert (list(ws.skills), ws.read(NOTES)) == (["tide"], "Two.")
    ws.library.history.restore(second.id)
    assert ws.read(NOTES) == "One."
    configure(personal="deny")
    with pytest.raises(PermissionError):
        ws.library.history.restore(NOTES)


def test_history_is_bounded_and_spares_requests(ws, configure, monkeypatch):
    monkeypatch.setattr(ledger, "MAX_CHANGES", 3)
    monkeypatch.setattr(ledger, "MAX_HISTORY_BYTES", 100)
    configure(personal="interrupt")
    request = ws.write(f"{TIDE}/asked.md", "")
    configure()
    ids = [ws.write(NOTES, str(number)).id for number in range(5)]
    assert [change.id for change in ws.history()] == ids[:1:-1]
    large = ws.write(NOTES, "x" * 200)
    assert (ws.history(), ws.pending) == ([large], [request])


class TestTrust:
    @pytest.fixture(autouse=True)
    def _skill(self, ws, configure):
        ws.write(f"{TIDE}/SKILL.md", manifest("tide"))
        ws.write(f"{TIDE}/a.py", "seen = 1\n")
        ws.library.gate.write(f"{TIDE}/a.py", "unseen = 1\n", actor=AGENT)

    def marked(self, ws, path=TIDE):
        return ws.library.trust.marked(ws.find(path))

    def test_an_agents_write_is_marked_until_it_is_trusted(self, ws, root):
        ws.library.gate.write(f"{TIDE}/a.py", "unseen = 2\n", actor=AGENT)
        with Workspace.open(root) as later, pytest.raises(UntrustedError, match="trust tide"):
            later.library.trust.require(later.find("tide"))
        assert "-seen = 1\n+unseen = 2\n" in ws.library.trust.accept(ws.find("tide")).diff()
        assert self.marked(ws) == []

    def test_neither_a_persons_edit_nor_a_later_approval_clears_a_mark(self, ws, configure):
        ws.write(f"{TIDE}/a.py", "unseen = 1\n# more\n")
        configure(personal="interrupt")
        for name in ("a.py", "approved.py"):
            ws.approve(ws.library.gate.write(f"{TIDE}/{name}", "x = 1\n", actor=AGENT).id)
        assert self.marked(ws) == ["a.py"]

    def test_a_mark_goes_and_comes_back_with_its_content(self, ws):
        undone = ws.library.history.restore(f"{TIDE}/a.py")
        assert self.marked(ws) == []
        ws.library.history.restore(undone.id)
        assert self.marked(ws) == ["a.py"]

    def test_marks_follow_a_publish_and_a_fork(self, ws):
        library = ws.library
        transfer = library.transfer
        transfer.publish(transfer.plan(ws.find(TIDE), library.sources["shared"], "tide"))
        ws.delete(TIDE)
        assert self.marked(ws, "/skills/shared/tide") == ["a.py"]
        transfer.fork(transfer.plan(ws.find("tide"), library.sources["personal"], "tide"))
        assert self.marked(ws) == ["a.py"]
