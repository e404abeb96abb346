"""The real clients of Anthropic and OpenAI, against a server on loopback."""

import threading

import pytest
from langchain_anthropic import ChatAnthropic
from langchain_openai import ChatOpenAI

from jupyter_skills import SkillError
from jupyter_skills.commands.verbs.context import measure
from jupyter_skills.testing import call
from tests.support.agent import configure, furnish, task
from tests.support.provider import STALL, serving

CLAUDE = "anthropic:claude-sonnet-4-6"
FUNCTION_KEYS = ("name", "description", "parameters")
MODELS = {
    "anthropic": lambda: CLAUDE,
    "ChatAnthropic": lambda: ChatAnthropic(model="claude-haiku-4-5"),
    "openai": lambda: "openai:gpt-5",  # by name, Deep Agents uses the Responses API
    "ChatOpenAI": lambda: ChatOpenAI(model="gpt-4.1", stream_usage=True),
}


@pytest.fixture(autouse=True)
def server(root, monkeypatch):
    furnish(root)
    monkeypatch.setattr("jupyter_skills.agent.running.runner.TOKEN_SECONDS", -1)
    with serving(monkeypatch) as provider:
        yield provider


@pytest.fixture(params=MODELS)
def model(request, ws, server):
    ws.model = MODELS[request.param]()
    return request.param


def system_of(body):
    blocks = body.get("system") or (body.get("messages") or body["input"])[0]["content"]
    return [block["text"] for block in blocks]


def test_a_run_streams_text_calls_tools_and_counts_tokens(ws, server, model):
    read = call("read_file", file_path="/skills/shared/tide/SKILL.md")
    server.replies = [read, task("reviewer"), "Checked.", "High tide is at noon."]
    drafts = []
    trace = ws.agents.run("When?", watch=lambda trace: drafts.extend(s.text for s in trace.steps))
    assert (trace.error, trace.answer) == (None, "High tide is at noon.")
    assert {"High ", "High tide "} <= set(drafts)
    assert "Ask the moon." in str(server.bodies[1])
    assert [(step.agent, step.tool) for step in trace.steps] == [
        ("main", "read_file"),
        ("main", "task"),
        ("reviewer", None),
        ("main", None),
    ]
    assert "400 tokens in, 28 out" in trace.text()
    assert "scripted" not in trace.text()


def test_the_captured_request_is_the_one_that_is_sent(ws, server, model):
    def depth(port: str) -> int:
        """The depth of a port."""

    ws.tools.append(depth)
    ws.load("tide")
    agents = ["main", "general-purpose", "reviewer"]
    captured = [ws.agents.capture(agent) for agent in agents]
    assert server.bodies == []
    server.replies = [task("general-purpose"), ".", task("reviewer"), ".", "Done."]
    assert ws.agents.run("Go.").status == "finished"
    for request, body in zip(captured, [server.bodies[n] for n in (0, 1, 3)], strict=True):
        assert [text for _, text in request.system] == system_of(body)
        if model == "openai":  # the client moves each function up a level as it sends it
            sent = [{key: tool[key] for key in FUNCTION_KEYS} for tool in body["tools"]]
            assert [tool["function"] for tool in request.tools] == sent
        else:
            assert request.tools == body["tools"]
        assert request.notes == []


@pytest.mark.parametrize(
    ("status", "way_out"), [(401, "Check the key."), (429, "you can try again.")]
)
def test_an_error_reply_gives_one_message_and_the_talk_goes_on(ws, server, model, status, way_out):
    server.replies = [(status, "Not today"), "Hello."]
    trace = ws.agents.run("Go.")
    assert trace.status == "failed"
    assert f"{trace.model} failed with HTTP {status}: Not today." in trace.error
    assert trace.error.endswith(way_out)
    assert ws.agents.run("Again.", conversation=trace.conversation).answer == "Hello."


def test_a_subagents_own_model_is_used_and_named(ws, root, server):
    configure(root, more="  - {name: other, description: Differs., model: 'openai:gpt-5'}")
    server.replies = [task("other"), (404, "No such model")]
    assert "openai:gpt-5 failed" in ws.agents.run("Go.", model=CLAUDE).error
    assert [body["model"] for body in server.bodies] == ["claude-sonnet-4-6", "gpt-5"]


@pytest.mark.parametrize("name", [CLAUDE, "openai:gpt-5"])
def test_with_no_key_a_run_says_so_and_the_capture_is_whole(ws, server, monkeypatch, name):
    ws.model = name
    with_key = measure(ws)
    variable = f"{name.partition(':')[0].upper()}_API_KEY"
    monkeypatch.delenv(variable)
    assert measure(ws) == with_key
    try:
        error = ws.agents.run("Go.").error
    except SkillError as refusal:
        error = str(refusal)
    assert f"The model {name} has no key" in error
    assert variable in error
    assert server.bodies == []


def test_stopping_does_not_wait_for_a_provider_that_has_stalled(ws, server):
    server.replies = [f"Well {STALL}", "Hello."]

    def stop_at_the_first_word(trace):
        if trace.steps:
            threading.Thread(target=ws.agents.stop).start()

    trace = ws.agents.run("Go.", model=CLAUDE, watch=stop_at_the_first_word)
    assert trace.status == "stopped"
    assert trace.steps[0].text == "Well "
    assert ws.agents.run("Again.", model=CLAUDE, conversation=trace.conversation).answer == "Hello."
