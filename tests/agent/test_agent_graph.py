"""`create_agent`, driven as a deployed agent is."""

import asyncio
import re
import subprocess
import sys

import pytest
from langchain.agents.middleware import before_model
from langgraph.types import Command

from jupyter_skills import SkillError, Workspace
from jupyter_skills.errors import LimitError, UnavailableError
from jupyter_skills.testing import ScriptedModel, call
from tests.support import make_skill, write
from tests.support.agent import NOTE, configure, furnish, play, task, write_file
from tests.support.postgres import PASSWORD

THREAD = {"configurable": {"thread_id": "one"}}
GO = {"messages": [("user", "Go.")]}


@pytest.fixture(autouse=True)
def _furnished(root):
    furnish(root)


@pytest.fixture(params=["invoke", "ainvoke"])
def drive(request):
    if request.param == "invoke":
        return lambda graph, input: graph.invoke(input, THREAD)
    return lambda graph, input: asyncio.run(graph.ainvoke(input, THREAD))


def outcomes(result):
    return [message.text for message in result["messages"] if message.type == "tool"]


def test_it_takes_tools_and_middleware_and_imports_a_skill(ws, drive):
    async def depth(port: str) -> int:
        """The depth of a port."""
        return len(port)

    def fail() -> str:
        """Always fails."""
        raise KeyError("tide")

    seen = []
    counter = before_model(lambda state, runtime: seen.append(len(state["messages"])), name="Count")
    code = 'const { next } = await import("@/skills/tide"); next(3)'
    model = ScriptedModel(
        [[call("depth", port="Cork"), call("eval", code=code), call("fail")], "."]
    )
    ws.tools.append(fail)
    result = drive(ws.create_agent(model, tools=[depth], middleware=[counter]), GO)
    assert outcomes(result) == ["4", "15", "Error: KeyError: 'tide'"]
    assert seen == [1, 5]


def test_skills_memory_and_loaded_bodies_are_fresh_and_never_checkpointed(ws, root, drive):
    model = ScriptedModel(["1", "2", "3"])
    graph = ws.create_agent(model)
    drive(graph, GO)
    make_skill(root / "personal", "wind", description="Tells the wind.")
    write(root, {"AGENTS.md": "Times are in CET.\n"})
    ws.load("tide")
    drive(graph, GO)
    ws.unload("tide")
    drive(graph, GO)
    words = ["Tells the tides.", "Tells the wind.", "in UTC", "in CET", "Ask the moon."]
    assert [[word in messages[0].text for word in words] for messages in model.requests] == [
        [True, False, True, False, False],
        [True, True, False, True, True],
        [True, True, False, True, False],
    ]
    assert len(model.requests[-1]) == 6
    kept = repr(list(graph.checkpointer.list(THREAD)))
    assert "Go." in kept
    assert not any(word in kept for word in words)


@pytest.mark.parametrize("agent", ["main", "reviewer", "clerk"])
def test_every_path_that_an_agent_is_told_of_can_be_read(ws, root, agent):
    write(root, {"shared/team/a/skill.md": "\ufeff---\r\nname: a\r\ndescription: Odd.\r\n---\r\nA"})
    configure(root, more="memory: [AGENTS.md, gone.md]")
    ws.load("a")
    prompt = "".join(text for _, text in ws.agents.capture(agent).system)
    paths = set(re.findall(r"(?<!@)/(?:skills|memory)/[\w/.-]*", prompt))
    assert len(paths) >= 2
    calls = [
        call("ls", path=path) if path.endswith("/") else call("read_file", file_path=path)
        for path in paths
    ]
    assert {step.state for step in play(ws, calls, agent=agent).steps} == {"done"}


def test_no_agents_skills_or_variables_reach_another(ws):
    probe = call("eval", code="typeof secret")
    script = [[probe, call("eval", code='(await import("@/skills/tide")).next(0)')], "."]
    names = ["general-purpose", "reviewer", "clerk", "blank"]
    main = [call("eval", code="const secret = 1"), [task(name) for name in names], probe, "Done."]
    model = ScriptedModel({"main": main, **dict.fromkeys(names, script)})
    ws.load("tide")
    trace = ws.agents.run("Go.", model=model)
    seen = {}
    for step in trace.steps:
        if step.tool == "eval":
            seen.setdefault(step.agent, []).append(step.text if step.state == "done" else "refused")
    assert [[text.strip('"') for text in seen[name]] for name in sorted(seen)] == [
        ["undefined", "refused"],  # blank
        ["undefined", "refused"],  # clerk
        ["undefined", "12"],  # general-purpose
        ["undefined", "number"],  # main
        ["undefined", "12"],  # reviewer
    ]
    words = ["Tells the tides.", "Keeps notes.", "Ask the moon.", "in UTC"]
    told = {tuple(word in messages[0].text for word in words) for messages in model.requests}
    assert told == {
        (True, True, True, True),
        (True, True, False, False),
        (True, False, False, False),
        (False, True, False, False),
        (False, False, False, False),
    }


def test_several_requests_pause_the_run_until_each_is_settled(ws, root, drive):
    configure(root, mode="interrupt")
    paths = [f"/skills/personal/notes/{number}.md" for number in range(12)]
    graph = ws.create_agent(ScriptedModel([[write_file(path) for path in paths], "Done."]))
    (pause,) = drive(graph, GO)["__interrupt__"]
    ids = {request["path"]: request["id"] for request in pause.value["requests"]}
    assert {request.id for request in ws.pending} == {ids[path] for path in paths}
    ws.reject(ids[paths[0]], "Too long.")
    ws.approve(ids[paths[1]])
    (pause,) = drive(graph, None)["__interrupt__"]
    assert len(pause.value["requests"]) == len(ws.pending) == 10
    for request in ws.pending:
        ws.approve(request.id)
    result = drive(graph, None)
    assert result["messages"][-1].text == "Done."
    assert "was rejected, and nothing was changed. The reason: Too long." in outcomes(result)[0]
    assert ["has been applied" in text for text in outcomes(result)] == [False, *[True] * 11]
    assert len(ws.history()) == 12
    assert not (root / "personal/notes/0.md").exists()


@pytest.mark.parametrize("agent", [None, "general-purpose", "clerk"])
def test_a_rejected_write_never_runs_whatever_the_rules_and_the_resume_say(ws, root, drive, agent):
    configure(root, mode="interrupt")
    model = ScriptedModel(
        [task(agent), write_file(), ".", "Done."] if agent else [write_file(), "."]
    )
    graph = ws.create_agent(model)
    drive(graph, GO)
    approval = Command(resume={"decisions": [{"type": "approve"}]})
    assert "__interrupt__" in drive(graph, approval)
    (request,) = ws.pending
    assert request.actor.name == (agent or "main")
    ws.reject(request.id, "No.")
    configure(root, mode="allow")
    assert "__interrupt__" not in drive(graph, approval)
    assert "The reason: No." in model.requests[2 if agent else 1][-1].text
    assert not (root / "personal/notes/note.md").exists()


def test_an_approved_write_is_not_applied_again_and_a_stale_one_is_refused(ws, root):
    configure(root, mode="interrupt")
    other = "/skills/personal/notes/other.md"
    graph = ws.create_agent(ScriptedModel([[write_file(), write_file(other)], "Done."]))
    graph.invoke(GO, THREAD)
    ids = {request.path: request.id for request in ws.pending}
    ws.approve(ids[NOTE])
    write(root / "personal/notes", {"note.md": "Mine.", "other.md": "Mine too."})
    with pytest.raises(SkillError, match="refused"):
        ws.approve(ids[other])
    applied, refused = outcomes(graph.invoke(None, THREAD))
    assert "applied" in applied
    assert "has changed since" in refused
    assert (ws.read(NOTE), ws.read(other)) == ("Mine.", "Mine too.")


def test_a_new_prompt_goes_on_and_the_agent_hears_of_the_outcome_later(ws, root):
    configure(root, mode="interrupt")
    graph = ws.create_agent(ScriptedModel([write_file(), "Waiting.", "Good."]))
    graph.invoke(GO, THREAD)
    assert "waits for a person" in outcomes(graph.invoke(GO, THREAD))[0]
    ws.approve(ws.pending[0].id)
    assert "has been applied" in outcomes(graph.invoke(GO, THREAD))[0]


def test_another_workspace_resumes_from_the_database(ws, root, store, drive):
    configure(root, mode="interrupt", more=f"conversations: {store}")
    drive(ws.create_agent(ScriptedModel([task("clerk"), [write_file(), write_file("/a")]])), GO)
    ws.close()
    with Workspace.open(root) as later:
        later.approve(later.pending[0].id)
        result = drive(later.create_agent(ScriptedModel(["Filed.", "Done."])), None)
    assert [message.text for message in result["messages"]] == ["Go.", "", "Filed.", "Done."]
    assert list(result["files"]) == ["/a"]
    assert (root / ".jupyter-skills/conversations.sqlite").exists() == (store == "sqlite")


def test_conversations_outlast_a_database_that_goes_down(ws, root, postgres, postgres_server):
    configure(root, more="conversations: $SKILLS_DB")
    graph = ws.create_agent(ScriptedModel(["1", "2", "3"]))
    graph.invoke(GO, THREAD)
    postgres_server.stop()
    try:
        with pytest.raises(UnavailableError, match=r"\$SKILLS_DB") as down:
            graph.invoke(GO, THREAD)
    finally:
        postgres_server.start()
    assert PASSWORD not in str(down.value)
    assert len(graph.invoke(GO, THREAD)["messages"]) == 4


def test_each_run_of_each_agent_has_a_step_limit(ws, root, drive):
    configure(root, more="max_steps: 2")
    look = call("ls", path="/")
    graph = ws.create_agent(ScriptedModel([look, ".", look, look, task("clerk"), look, look]))
    drive(graph, GO)
    for agent in ("main", "clerk"):
        with pytest.raises(LimitError, match=f"{agent} reached the limit of 2 steps"):
            drive(graph, GO)


def undocumented(x: int):
    return x


def grep(x: int):
    """Clashes."""


def opaque(x: Workspace):
    """Takes what JSON cannot hold."""


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": None}, "No model is set"),
        ({"model": 3}, "A model is a name"),
        ({"model": "nobody-knows"}, "No provider is known"),
        ({"model": "groq:llama3"}, "pip install langchain-groq"),
        ({"tools": [undocumented]}, "needs a docstring"),
        ({"tools": [grep]}, "has a tool 'grep' already"),
        ({"tools": [opaque]}, "cannot pass the arguments"),
        ({"tools": [lambda: 1]}, "a function with a name"),
        ({"permissions": []}, "Set `permissions` in skills.yaml"),
    ],
)
def test_mistakes_are_named(ws, options, message):
    with pytest.raises(SkillError, match=message):
        ws.create_agent(**{"model": ScriptedModel(), **options})


def test_the_tree_needs_nothing_heavy_and_the_agent_no_ipython(root):
    code = """
import sys
from jupyter_skills import Workspace
from jupyter_skills.commands.cli import main
assert main(["agents"]) == main(["resume"]) == 0
assert not {"deepagents", "langchain_core", "langgraph"} & set(sys.modules)
from jupyter_skills.testing import ScriptedModel
assert Workspace.open().agents.run("Go.", model=ScriptedModel(["Done."])).answer == "Done."
assert "IPython" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code], cwd=root, check=True)
