"""Replies that do not end normally, from the real clients of four providers on loopback."""

import asyncio
import json
import time
from email.utils import formatdate

import pytest
from langchain.agents.middleware import ModelFallbackMiddleware
from langchain_core.messages import AIMessage
from langchain_ollama import ChatOllama
from langchain_openai import ChatOpenAI

from jupyter_skills import SkillError
from jupyter_skills.agent import models
from jupyter_skills.agent.graph import replies
from jupyter_skills.agent.graph.replies import checked
from jupyter_skills.errors import UnavailableError
from jupyter_skills.testing import ScriptedModel, call
from tests.support.agent import NOTE, configure, furnish, task, write_file
from tests.support.provider import STALL, Ended, Raw, serving

CLIENTS = {
    "anthropic": {"name": "anthropic:claude-sonnet-4-6"},
    "completions": {"name": "openai:qwen3"},
    "responses": {"name": "openai:gpt-5", "use_responses_api": True},
    "gemini": {"name": "google_genai:gemini-2.5-flash"},
    "ollama": {"name": "ollama:qwen3"},
}
CUT = "stream ended early"
ENDINGS = {
    "anthropic": {
        "length": "length (max_tokens)",
        "refusal": "was refused",
        "dropped": CUT,
        "malformed": "not JSON",
        "overloaded": "failed: Overloaded.",
    },
    "completions": {
        "length": "length (length)",
        "refusal": "was refused",
        "filter": "filter (content_filter)",
        "error": "did not end normally (error)",
        "dropped": CUT,
        "malformed": "not JSON",
        "overloaded": "failed: Overloaded.",
    },
    "responses": {
        "length": "length (max_output_tokens)",
        "filter": "filter (content_filter)",
        "dropped": CUT,
        "malformed": "not JSON",
        "overloaded": "Overloaded",
    },
    "gemini": {
        "length": "length (MAX_TOKENS)",
        "refusal": "PROHIBITED_CONTENT",
        "filter": "(SAFETY)",
        "dropped": CUT,
        "malformed": "(MALFORMED_FUNCTION_CALL)",
    },
    "ollama": {"length": "length (length)", "dropped": CUT, "overloaded": "Overloaded"},
}
GO, THREAD = {"messages": [("user", "Go.")]}, {"configurable": {"thread_id": "t"}}
KEY = "sk-0123456789-secret"


@pytest.fixture(autouse=True)
def server(root, monkeypatch):
    furnish(root)
    with serving(monkeypatch) as provider:
        yield provider


def mapping(server, client, **more):
    return {**CLIENTS[client], "base_url": server.url, **more}


@pytest.mark.parametrize("client", CLIENTS)
def test_a_broken_stream_fails_the_run_and_writes_nothing(ws, root, server, client):
    ws.model = models.resolve(mapping(server, client))
    broken = [(Ended(write_file(), how), words) for how, words in ENDINGS[client].items()]
    for reply, words in [*broken, ("", "was empty")]:
        server.replies = [reply]
        trace = ws.agents.run("Go.")
        assert trace.status == "failed", reply
        assert words in trace.error
        assert not (root / "personal/notes/note.md").exists()
    server.replies = [write_file(), "Done."]
    trace = ws.agents.run("Again.", conversation=trace.conversation)
    assert (trace.answer, trace.input_tokens, ws.read(NOTE)) == ("Done.", 200, "Hello.\n")


@pytest.mark.parametrize("client", CLIENTS)
def test_a_broken_reply_that_is_not_streamed_raises_from_the_graph(ws, root, server, client):
    agent = ws.create_agent(mapping(server, client))
    skipped = {"dropped", "overloaded", *(["malformed"] if client == "anthropic" else [])}
    broken = [(Ended(write_file(), h), w) for h, w in ENDINGS[client].items() if h not in skipped]

    async def main():
        for reply, words in [*broken, ("", "was empty")]:
            server.replies = [reply, reply]
            with pytest.raises(SkillError) as in_sync:
                await asyncio.to_thread(agent.invoke, GO, THREAD)
            with pytest.raises(SkillError) as in_async:
                await agent.ainvoke(GO, THREAD)
            assert words in str(in_sync.value) == str(in_async.value)
        assert not (root / "personal/notes/note.md").exists()
        server.replies = [write_file(), "Done."]
        assert (await agent.ainvoke(GO, THREAD))["messages"][-1].text == "Done."

    asyncio.run(main())


@pytest.mark.parametrize("client", CLIENTS)
def test_a_body_that_is_no_reply_raises_with_its_cause(ws, server, client):
    agent = ws.create_agent(mapping(server, client, max_retries=int(client == "gemini")))
    bodies = [
        (Raw('{"id": "a", "choi'), "cut off or is not JSON"),
        (Raw('{"id": "a", "choi', length=500), "was cut off: "),
        (Raw("<html>Sign in</html>", "text/html"), "sign-in page"),
    ]

    async def main():
        for body, words in bodies:
            server.replies = [body, body]
            for run in (asyncio.to_thread(agent.invoke, GO, THREAD), agent.ainvoke(GO, THREAD)):
                with pytest.raises(UnavailableError, match="Nothing in it was acted on") as raised:
                    await run
                assert words in str(raised.value)
                assert raised.value.__cause__

    asyncio.run(main())


def test_a_subagents_cut_delete_does_not_take_the_whole_skill(ws, root, server):
    cut = Ended(call("delete", file_path="/skills/personal/notes/ab"), "dropped")
    server.replies = [task("clerk"), cut]
    assert CUT in ws.agents.run("Go.", model=mapping(server, "anthropic")).error
    assert (root / "personal/notes/SKILL.md").exists()


def test_a_fallback_takes_over_from_a_broken_reply(ws):
    cut = AIMessage("Hal", response_metadata={"finish_reason": "length"})
    fallback = ModelFallbackMiddleware(ScriptedModel(["Whole."]))
    agent = ws.create_agent(ScriptedModel([cut]), middleware=[fallback])
    assert agent.invoke(GO, THREAD)["messages"][-1].text == "Whole."


@pytest.mark.parametrize("is_async", [False, True])
def test_a_cut_summary_does_not_replace_the_conversation(ws, server, is_async):
    agent = ws.create_agent(mapping(server, "completions", profile={"max_input_tokens": 20_000}))
    request = {"messages": [("user", "word " * 2_000), ("assistant", "Yes.")] * 7 + GO["messages"]}
    server.replies = [Ended("The user sa", "length")]
    with pytest.raises(SkillError, match="cut off"):
        asyncio.run(agent.ainvoke(request, THREAD)) if is_async else agent.invoke(request, THREAD)
    assert ["tools" in body for body in server.bodies] == [False]


@pytest.mark.parametrize("client", CLIENTS)
def test_a_call_has_a_time_limit_whatever_the_client_does(server, client, monkeypatch):
    monkeypatch.setattr(models, "time_limit", lambda model: 0.1)
    server.replies = [STALL]
    model = models.resolve(mapping(server, client, max_retries=0))
    with pytest.raises(SkillError, match=r"did not finish its reply in 0\.1 s"):
        checked(model, model.invoke, "Go.")


def test_the_time_limit_is_the_mappings_timeout(ws, server):
    server.replies = [STALL] * 6
    ws.model = mapping(server, "anthropic", timeout=0.3)
    assert "0.3 s" in ws.agents.run("Go.").error
    with pytest.raises(SkillError, match=r"in 0\.3 s"):
        asyncio.run(ws.create_agent().ainvoke(GO, THREAD))


def test_a_mapping_in_the_settings_reaches_a_local_server(ws, root, server, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY")
    monkeypatch.setenv("TEAM_KEY", KEY)
    url = f"base_url: '{server.url}/v1'"
    other = f"{{name: 'openai:small', {url}, api_key: $TEAM_KEY}}"
    main = f"{{name: 'openai:qwen3', {url}, timeout: 120, extra_body: {{top_k: 20, tag: '7'}}}}"
    configure(
        root, more=f"  - {{name: other, description: Differs., model: {other}}}\nmodel: {main}"
    )
    server.replies = [task("other"), "Hi.", "Done."]
    trace = ws.agents.run("Go.")
    assert (trace.answer, trace.input_tokens) == ("Done.", 300)
    assert trace.model == f"openai:qwen3 at 127.0.0.1:{server.server_port}"
    assert set(server.paths) == {"/v1/chat/completions"}
    assert (server.bodies[0]["top_k"], server.bodies[0]["tag"]) == (20, "7")
    assert [KEY in each["Authorization"] for each in server.headers] == [False, True, False]


def test_a_key_is_never_shown_or_stored(ws, root, server, cli):
    model = json.dumps(mapping(server, "completions", api_key=KEY))
    more = f"  - {{name: other, description: Differs., model: {model}}}\nmodel: {model}"
    configure(root, mode="interrupt", more=more)
    server.replies = [write_file(), (401, f"{KEY} is no key")]
    paused, failed = ws.agents.run("Go."), ws.agents.run("Go.")
    assert (paused.status, failed.status) == ("paused", "failed")
    with pytest.raises(SkillError, match="temperature") as wrong:
        models.resolve(mapping(server, "anthropic", api_key=KEY, temperature="hot"))
    shown = [paused, failed.error, ws.config, wrong.value]
    shown += [cli(verb + form) for verb in ("agents", "context") for form in ("", " --json")]
    assert KEY not in repr(shown)
    stored = (file for file in (root / ".jupyter-skills").rglob("*") if file.is_file())
    assert not any(KEY.encode() in file.read_bytes() for file in stored)


@pytest.mark.parametrize(
    ("model", "words"),
    [
        ("{base_url: 'http://localhost'}", "needs a `name`"),
        ("{name: a, timeout: soon}", "`timeout` must be"),
        ("{name: a, base_url: 'localhost:8080'}", "`base_url` must be"),
        ("[a]", "must be a name"),
    ],
)
def test_a_wrong_mapping_is_an_error_with_its_line(ws, root, model, words):
    (root / "skills.yaml").write_text(f"org: acme\nmodel: {model}\n")
    with pytest.raises(SkillError, match=rf"skills\.yaml:2: .*{words}"):
        ws.catalog()


@pytest.mark.parametrize("client", ["anthropic", "completions"])
def test_a_busy_server_is_called_again_when_it_says(ws, server, client):
    times = []

    def timed(reply):
        return lambda body: times.append(time.monotonic()) or reply

    busy = (429, "Slow down.", {"Retry-After": "1"})
    server.replies = [timed(busy), timed("Hi.")]
    assert ws.agents.run("Go.", model=mapping(server, client, max_retries=0)).answer == "Hi."
    assert times[1] - times[0] >= 1
    server.replies = [(429, "Come back tomorrow.", {"Retry-After": "86400"})]
    trace = ws.agents.run("Go.", model=mapping(server, client, max_retries=0))
    assert "HTTP 429: Come back tomorrow." in trace.error


@pytest.mark.parametrize("client", ["anthropic", "completions", "gemini"])
def test_a_lasting_fault_is_sent_as_often_as_the_manual_says(server, client, monkeypatch):
    monkeypatch.setattr(replies, "BACKOFF", lambda state: 0)
    model = models.resolve(mapping(server, client))
    for status, headers, times in (429, {"Retry-After": "0"}, 5), (500, {}, 3), (400, {}, 1):
        server.replies, server.bodies = [(status, "Not now.", headers)] * 20, []
        with pytest.raises(Exception, match="Not now"):
            checked(model, model.invoke, "Go.")
        assert len(server.bodies) == times


def test_the_retries_of_a_given_client_and_of_a_summary_do_not_multiply_ours(ws, server):
    busy = [(429, "Not now.", {"Retry-After": "0.01"})] * 20
    server.replies = list(busy)
    assert "HTTP 429" in ws.agents.run("Go.", model=ChatOpenAI(model="qwen3")).error
    assert len(server.bodies) == 3
    server.replies, server.bodies = list(busy), []
    agent = ws.create_agent(mapping(server, "completions", profile={"max_input_tokens": 20_000}))
    request = {"messages": [("user", "word " * 2_000), ("assistant", "Yes.")] * 7 + GO["messages"]}
    with pytest.raises(Exception, match="Not now"):
        agent.invoke(request, THREAD)
    assert ["tools" in body for body in server.bodies] == [False] * 5


def test_a_wait_is_read_from_a_date_and_from_geminis_body(server):
    def wait(client, *rest):
        server.replies = [(429, "Not now.", *rest)]
        with pytest.raises(Exception, match="Not now") as raised:
            models.resolve(mapping(server, client)).invoke("Go.")
        return models.retry_after(raised.value)

    in_an_hour = formatdate(time.time() + 3_600, usegmt=True)
    assert wait("completions", {"Retry-After": in_an_hour}) == pytest.approx(3_600, abs=120)
    assert wait("anthropic", {"Retry-After": formatdate(0, usegmt=True)}) == 0
    assert wait("gemini", {}, {"details": [{"reason": "Quota"}, {"retryDelay": "7.5s"}]}) == 7.5


def test_a_stopped_run_does_not_call_a_busy_server_again(ws, server):
    def busy(body):
        ws.agents.stop()
        return 429, "Slow down.", {"Retry-After": "0"}

    server.replies = [busy, "Hi."]
    trace = ws.agents.run("Go.", model=mapping(server, "completions", max_retries=0))
    assert (trace.status, len(server.bodies)) == ("stopped", 1)


def test_a_server_with_chat_completions_only_is_told_the_way(ws, server):
    server.replies = [(404, "File Not Found")]
    assert "`{name: ..., base_url: ...}`" in ws.agents.run("Go.", model="openai:qwen3").error


def test_a_wrong_gemini_key_gives_the_providers_cause(ws, server):
    server.replies = [(400, "API key not valid. Please pass a valid API key.")]
    error = ws.agents.run("Go.", model=mapping(server, "gemini")).error
    assert error.endswith("400: API key not valid. Please pass a valid API key. Check the key.")


def test_ollama_gets_a_context_that_fits_or_the_run_fails(ws, server):
    server.replies = ["Hi.", "Hi."]
    for model in (mapping(server, "ollama"), ChatOllama(model="qwen3", base_url=server.url)):
        assert ws.agents.run("Go.", model=model).answer == "Hi."
    assert [body["options"]["num_ctx"] for body in server.bodies] == [32_768] * 2
    trace = ws.agents.run("Go.", model=mapping(server, "ollama", num_ctx=2048))
    assert (trace.status, len(server.bodies)) == ("failed", 2)
    assert "context" in trace.error.lower()
