"""Everything that was stored in format 1 opens, whole."""

from jupyter_skills import Workspace
from jupyter_skills.testing import ScriptedModel
from tests.released.conftest import FORMAT_1, lay_out
from tests.support import write
from tests.support.evals import model, verb

THREAD = {"configurable": {"thread_id": "ticket-1"}}


def test_skills_keep_their_files(format1, ws):
    assert {name: skill.source for name, skill in ws.skills.items()} == {
        "diary": "personal",
        "tide": "personal",
    }
    assert ws.find("/skills/shared/tide").files.read("chart.bin").data == b"\x00\xff"


def test_history_is_whole_and_restores(format1, ws, cli):
    assert [(change.action, change.status) for change in ws.history()] == [
        ("write", "applied"),
        ("write", "rejected"),
        ("write", "applied"),
        ("delete", "applied"),
        ("fork", "applied"),
        ("publish", "applied"),
    ]
    cli("restore gone")
    assert "gone" in ws.skills


def test_an_agents_python_is_still_unseen(format1, cli):
    assert "+X = 1" in cli("trust tide --dry-run")


def test_a_fork_knows_its_origin(format1, ws, cli):
    cli("publish tide")
    assert ws.read("/skills/shared/tide/extra.py") == "X = 1\n"


def test_a_conversation_goes_on(format1, ws):
    model = ScriptedModel(["Brest."])
    ws.create_agent(model).invoke({"messages": [("user", "Which harbour?")]}, THREAD)
    assert "The harbour is Brest." in [message.text for message in model.requests[0]]


def test_a_paused_run_goes_on(format1, ws):
    [request] = ws.pending
    ws.approve(request.id)
    ws.model = ScriptedModel(["Written."])
    [paused] = ws.agents.paused.all()
    assert ws.agents.resume(paused.trace.conversation).answer == "Written."
    assert ws.read("/skills/personal/diary/day.md") == "Rain.\n"


def test_another_user_gets_neither_conversation_nor_paused_run(format1, ws, cli, monkeypatch):
    model = ScriptedModel(["Which?", "Which?"])
    ws.create_agent(model).invoke({"messages": [("user", "Hi.")]}, THREAD, context={"user": "eve"})
    with monkeypatch.context() as patch:
        patch.setenv("JUPYTER_SKILLS_USER", "bob")
        with Workspace(ws.root) as bobs:
            bobs.create_agent(model).invoke({"messages": [("user", "Hi.")]}, THREAD)
        assert cli("resume").strip() == "No run is paused."
    assert "Brest" not in str(model.requests)
    listed = cli("conversations --json")["conversations"]
    assert {each["prompt"]: each["status"] for each in listed} == {
        "The harbour is Brest.": "finished",
        "Write my diary.": "paused",
    }


def test_an_owner_whom_nothing_names_can_claim_a_conversation(format1, ws, cli, monkeypatch):
    monkeypatch.setenv("JUPYTER_SKILLS_USER", "ada.renamed")
    assert cli("conversations --json")["conversations"] == []
    assert "The harbour is Brest." in cli("conversations --claim ticket-1")
    assert "without an owner" in cli("conversations --claim ticket-1", 1)


def test_eval_results_open_and_compare_with_new_ones(root, cli):
    lay_out(FORMAT_1 / "sqlite", root)
    results = root / ".jupyter-skills/evals/tide/iteration-2/results.json"
    write(results.parent, {results.name: (FORMAT_1 / "cases.json").read_bytes()})
    assert cli("eval tide --show 1 --json")["trigger_score"]["recall"]["value"] == 1
    facts = cli("eval tide --show --html old.html --json", 1)
    assert (facts["gain"]["value"], facts["gain"]["missing"], facts["at"]) == (1, 1, None)
    assert "The moon." in (root / "old.html").read_text()
    with Workspace.open(root) as ws:
        case = '[{"prompt": "When?", "assertions": "Has moon"}]'
        ws.write("/skills/personal/tide/evals/evals.json", case)
        ws.model = model(lambda *_: "The sun.")
        verb(ws, "eval tide --runs 1")
    facts = cli("compare tide --json")
    assert (facts["gain"]["value"], facts["diff"]) == (-1, None)
    [flip] = cli("compare tide 1 --json")["changed"]
    assert flip["text"] == "When is high tide?"
