"""The verb `conversations`, and what a resumed run remembers."""

import shutil
import subprocess
import sys

import pytest

from jupyter_skills import SkillError, Workspace
from jupyter_skills.errors import UnavailableError
from jupyter_skills.testing import ScriptedModel
from tests.support import REPOSITORY, make_skill
from tests.support.agent import configure, furnish, play, write_file
from tests.support.provider import serving


@pytest.fixture(autouse=True)
def _furnished(root):
    furnish(root, mode="interrupt")


def test_a_user_lists_and_prunes_their_own(ws, root, cli, store):
    configure(root, mode="interrupt", more=f"conversations: {store}")
    assert cli("conversations").strip() == "ada has no conversations."
    assert not (root / ".jupyter-skills").exists()
    play(ws, conversation="over")
    play(ws, write_file(), conversation="waiting")
    ws.agents.run("<b>Fail.</b>", model=ScriptedModel(), conversation="broken")
    play(ws.for_user("bob"), conversation="over")

    def listed(options=""):
        found = cli(f"conversations --json {options}")["conversations"]
        return {each["id"]: each["status"] for each in found}

    everything = {"broken": "unfinished", "waiting": "paused", "over": "finished"}
    assert listed() == listed("--prune 1") == everything
    assert "<b>Fail.</b>" in cli("conversations")
    assert list(listed("--prune 0")) == ["broken", "waiting"]
    assert list(listed("--delete waiting")) == ["broken"]
    assert cli("resume").strip() == "No run is paused."
    assert "Did you mean 'broken'?" in cli("conversations --delete brokn", 1)
    cli("conversations --prune=-1", 2)
    for days in (-1, float("nan")):
        with pytest.raises(SkillError, match="0 or more"):
            ws.for_user("bob").agents.conversations.prune(days)
    assert [each.id for each in ws.for_user("bob").agents.conversations.all()] == ["over"]


def test_a_running_process_keeps_its_conversations_when_the_state_is_deleted(ws, root, cli):
    def clean(messages):
        shutil.rmtree(root / ".jupyter-skills")
        return "Cleaned."

    with Workspace.open(root) as other:
        play(other, conversation="before")
        assert play(ws, clean, conversation="during").answer == "Cleaned."
        play(other, conversation="after")
        play(ws, conversation="last")
    found = cli("conversations --json")["conversations"]
    assert [each["id"] for each in found] == ["last", "after", "during", "before"]
    assert {each["status"] for each in found} == {"finished"}
    assert (root / ".jupyter-skills/.gitignore").exists()


def test_a_resumed_run_has_its_model_and_its_loaded_skills(ws, root, tmp_path, monkeypatch):
    ws.load(str(make_skill(tmp_path, "outside", body="Mind the reef.\n")))
    with serving(monkeypatch) as server:
        server.replies = [write_file(), "Saved."]
        trace = ws.agents.run("Go.", model="anthropic:claude-sonnet-4-6")
        with Workspace(root) as restarted:
            restarted.model = ScriptedModel(["The wrong model."])
            restarted.load("tide")
            restarted.approve(*trace.requests)
            trace = restarted.agents.resume(trace.conversation)
            assert restarted.loaded == ("tide",)
    assert (trace.answer, trace.loaded) == ("Saved.", ["outside"])
    assert "Mind the reef." in str(server.bodies[-1])
    assert "Ask the moon." not in str(server.bodies[-1])


def test_a_model_object_is_not_replaced_by_another(ws):
    trace = play(ws, write_file())
    ws.approve(*trace.requests)
    ws.model = "anthropic:claude-sonnet-4-6"
    with pytest.raises(UnavailableError, match="its model, a ScriptedModel"):
        ws.agents.resume(trace.conversation)


KILLED = """
import os
from jupyter_skills import Workspace
from jupyter_skills.testing import ScriptedModel
from tests.support.agent import task, write_file
from tests.support.sandbox import wait_until

def die(messages):
    wait_until(ws.agents.paused.all)
    os._exit(9)

ws = Workspace({root!r})
ws.model = ScriptedModel({{"main": [[write_file(), task("clerk")]], "clerk": [die]}})
ws.agents.run("Go.")
"""


def test_a_run_that_was_killed_with_a_request_open_goes_on(ws, root):
    code = KILLED.format(root=str(root))
    assert subprocess.run([sys.executable, "-c", code], cwd=REPOSITORY).returncode == 9
    [request], [paused] = ws.pending, ws.agents.paused.all()
    ws.approve(request.id)
    ws.model = ScriptedModel({"main": ["Done."], "clerk": ["Filed."]})
    assert ws.agents.resume(paused.trace.conversation).answer == "Done."
    assert (len(ws.history()), ws.pending) == (1, [])
