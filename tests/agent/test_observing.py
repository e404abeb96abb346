"""Whether a skill was used comes from what was really read or run."""

import os
from typing import Annotated, TypedDict

import pytest
from langgraph.graph import START, StateGraph
from langgraph.types import Command

from jupyter_skills.agent.reporting.recorder import _messages
from jupyter_skills.errors import UnavailableError
from jupyter_skills.sandbox.guest.opened import by_access_time
from jupyter_skills.sandbox.manager import Sandboxes
from jupyter_skills.testing import call
from tests.support import make_skill, write
from tests.support.agent import configure, furnish, play
from tests.support.sandbox import require

COMMANDS = {
    "cd /skills/shared && cat tide/SKILL.md": ["SKILL.md"],
    "f=ports; wc -l < /skills/*/tide/references/$f.md": ["references/ports.md"],
    "python3 -c \"open('/skills/shared/ti' 'de/index.ts').read()\"; exit 3": ["index.ts"],
    "ls -lR /skills/shared/tide; find /skills -name '*.md'": [],
    "echo /skills/shared/tide/SKILL.md; false && cat /skills/shared/tide/SKILL.md": [],
    "echo x > /skills/shared/tide/new.md; cat /skills/shared/tide/none.md": [],
}


@pytest.fixture(autouse=True)
def _workspace(root):
    furnish(root)


@pytest.mark.parametrize("provider", ["bubblewrap", "nono"])
def test_a_command_uses_the_files_that_it_opens(ws, root, provider):
    require(provider)
    configure(root, more=f"sandbox: {{provider: {provider}}}")
    for command, files in COMMANDS.items():
        trace = play(ws, call("execute", command=command), conversation="one")
        assert trace.steps[0].outage is None
        used = {name: use.files for name, use in trace.skills.items()}
        assert used == ({"tide": files} if files else {}), command


def test_an_import_uses_its_modules_and_not_the_skills_tests(ws, root):
    files = {"index.py": "def one():\n    return 1\n", "tests/test_one.py": "", "unused.py": ""}
    make_skill(root / "personal", "sums", files, entrypoint="index.py")
    trace = play(ws, call("eval", code='await (await import("@/skills/sums")).one()'))
    assert (trace.steps[0].text, trace.skills["sums"].files) == ("1", ["index.py"])


def test_a_sandbox_that_does_not_start_is_an_outage(ws, root, monkeypatch):
    def refuse(*args):
        raise UnavailableError("No sandbox.")

    monkeypatch.setattr(Sandboxes, "_start", refuse)
    assert play(ws, call("execute", command="true")).steps[0].outage == "No sandbox."


def test_access_times_tell_what_was_opened(tmp_path):
    if os.statvfs(tmp_path).f_flag & getattr(os, "ST_NOATIME", 0):
        pytest.skip("This file system keeps no access times.")
    write(tmp_path / "top", {"a/one": "1", "a/two": "2"})
    opened = by_access_time(str(tmp_path / "top"))
    (tmp_path / "top/a/two").read_text()
    assert opened() == ["a/two"]


def test_langgraph_still_wraps_a_tasks_repeated_writes_as_we_expect():
    class State(TypedDict):
        messages: Annotated[list, lambda old, new: old + new]

    def twice(state):
        return [Command(update={"messages": [text]}) for text in "ab"]

    graph = StateGraph(State).add_node(twice).add_edge(START, "twice").compile()
    *_, task = graph.stream({"messages": []}, stream_mode="tasks")
    assert _messages(task["result"]["messages"]) == ["a", "b"]
