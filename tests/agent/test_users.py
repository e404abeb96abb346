"""One process and one graph serve many users, and nothing of one reaches another."""

import asyncio
import os
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from types import SimpleNamespace

import psutil
import pytest
from langgraph.checkpoint.memory import InMemorySaver

from jupyter_skills import SkillError, Workspace
from jupyter_skills.agent.graph import sessions
from jupyter_skills.sandbox import pool
from jupyter_skills.testing import ScriptedModel, call
from tests.support import make_skill, manifest, write
from tests.support.sandbox import CountingShell, results

THREAD = {"configurable": {"thread_id": "t"}}
MARKER = re.compile(r"mark-[a-z0-9]+")


def configure(root, store="sqlite", org="acme", mode="allow"):
    text = f"""\
org: {org}
sources:
  shared: {{path: shared}}
  personal: {{store: {store}, scope: user}}
conversations: {store}
permissions:
  - {{operations: [write], paths: ["/skills/personal/diary/**"], mode: {mode}}}
"""
    write(root, {"skills.yaml": text})
    make_skill(root / "shared", "tide")


def say(text):
    return {"messages": [("user", text)]}


def repeating(reply):
    return ScriptedModel(iter(lambda: reply, None))


@pytest.mark.parametrize(("store", "way"), [("sqlite", "threads"), ("$SKILLS_DB", "asyncio")])
def test_twenty_users_at_once_under_one_thread_id(ws, root, request, store, way):
    if store != "sqlite":
        request.getfixturevalue("postgres")
    configure(root, store)
    users = [f"user{number}" for number in range(20)]
    for user in users:
        own = manifest("own", f"Of mark-{user}.", f"Body of mark-{user}.", "index.ts")
        ws.for_user(user).write("/skills/personal/own/SKILL.md", own)
        code = f"/** For mark-{user}. */\nexport const mark = () => 'mark-{user}';"
        ws.for_user(user).write("/skills/personal/own/index.ts", code)
        ws.for_user(user).load("own")

    def reply(messages):
        prompt = [message.text for message in messages if message.type == "human"][-1]
        if messages[-1].type == "tool":
            return "Done."
        if prompt.startswith("Keep"):
            return [
                call("eval", code="globalThis.kept = (await import('@/skills/own')).mark()"),
                call("write_file", file_path="/skills/personal/own/note.md", content=prompt),
                call("write_file", file_path="/sandbox/scratch.txt", content=prompt),
            ]
        if prompt.startswith("Look"):
            return call("grep", pattern="mark-", path="/skills", output_mode="content")
        return [
            call("eval", code="kept"),
            call("execute", command="cat scratch.txt /skills/personal/*/note.md"),
            call(
                "task",
                description=f"Look for {MARKER.search(prompt)[0]}",
                subagent_type="general-purpose",
            ),
        ]

    model = repeating(reply)
    agent = ws.create_agent(model)

    def converse(user):
        agent.invoke(say(f"Keep mark-{user}"), THREAD, context={"user": user})
        return agent.invoke(say(f"Show mark-{user}"), THREAD, context={"user": user})

    async def aconverse(user):
        await agent.ainvoke(say(f"Keep mark-{user}"), THREAD, context={"user": user})
        return await agent.ainvoke(say(f"Show mark-{user}"), THREAD, context={"user": user})

    async def everyone():
        return await asyncio.gather(*map(aconverse, users))

    with ThreadPoolExecutor(len(users)) as threads:
        states = list(threads.map(converse, users)) if way == "threads" else asyncio.run(everyone())

    assert len(model.requests) == 6 * len(users)
    assert {len(set(MARKER.findall(str(sent)))) for sent in model.requests} == {1}
    for user, state in zip(users, states, strict=True):
        variable, files, _ = results(state)[-3:]
        assert variable == f'"mark-{user}"'
        assert files.startswith(f"Keep mark-{user}" * 2)
        own = ws.for_user(user)
        assert {change.actor.user or change.actor.name for change in own.history()} == {user}
        assert [(c.id, c.prompt) for c in own.agents.conversations.all()] == [
            ("t", f"Keep mark-{user}")
        ]
    assert (list(ws.skills), ws.loaded, ws.agents.conversations.all()) == (["tide"], (), [])


def test_processes_stay_bounded_however_many_have_called(ws, root, monkeypatch):
    monkeypatch.setattr(sessions, "MAX_SESSIONS", 2)
    monkeypatch.setattr(pool, "MAX_IDLE", 2)
    configure(root)
    work = [call("eval", code="1"), call("execute", command="true")]
    agent = ws.create_agent(repeating(lambda sent: "Done." if sent[-1].type == "tool" else work))
    before, counts = len(psutil.Process().children()), []
    for number in range(5):
        agent.invoke(say("Go."), THREAD, context={"user": f"user{number}"})
        counts.append(len(psutil.Process().children()) - before)
    assert counts == [2, 4, 4, 4, 4]
    ws.for_user("user4").close()
    assert len(psutil.Process().children()) - before == 2
    ws.close()
    assert len(psutil.Process().children()) == before


def test_two_organisations_keep_two_conversations(root, tmp_path, postgres):
    model = repeating("Noted.")
    for org in ("acme", "other"):
        configure(tmp_path / org, "$SKILLS_DB", org)
        with Workspace(tmp_path / org) as workspace:
            workspace.create_agent(model).invoke(say(f"mark-{org}"), THREAD)
    assert MARKER.findall(str(model.requests[1])) == ["mark-other"]


@pytest.mark.parametrize("personal", [True, False], ids=["personal", "shared"])
def test_a_paused_run_is_its_users_alone(ws, root, cli, monkeypatch, personal):
    configure(root, mode="interrupt")
    if not personal:
        write(
            root,
            {"skills.yaml": "permissions: [{operations: [write], paths: [/**], mode: interrupt}]"},
        )
    path = f"/skills/{'personal' if personal else 'project'}/diary/day.md"
    ws.model = ScriptedModel([call("write_file", file_path=path, content="Rain."), "Written."])
    trace = ws.agents.run("Write my diary.")
    assert len(ws.for_user("bob").pending) == (0 if personal else 1)
    ws.approve(*trace.requests)
    with monkeypatch.context() as patch:
        patch.setenv("JUPYTER_SKILLS_USER", "bob")
        assert cli("resume").strip() == "No run is paused."
    assert ws.agents.resume(trace.conversation).answer == "Written."


def test_the_user_of_a_call(ws, root):
    @dataclass
    class Caller:
        user: str | None = None

    configure(root)
    for user in ("ada", "bob", "eve"):
        ws.for_user(user).write("/skills/personal/own/SKILL.md", manifest("own", f"mark-{user}"))
    model = repeating("Hello.")

    def served(agent, settings=None, **options):
        agent.invoke(
            say("Go."), {"configurable": {"thread_id": "t", **(settings or {})}}, **options
        )
        return MARKER.findall(str(model.requests[-1]))

    agent, signed_in = (
        ws.create_agent(model),
        {"langgraph_auth_user": SimpleNamespace(identity="eve")},
    )
    assert served(agent) == served(agent, context={"locale": "fr"}) == ["mark-ada"]
    assert (
        served(agent, signed_in)
        == served(agent, signed_in, context={"user": "eve"})
        == ["mark-eve"]
    )
    assert served(ws.for_user("bob").create_agent(model)) == ["mark-bob"]
    assert served(ws.create_agent(model, context_schema=Caller), context=Caller("bob")) == [
        "mark-bob"
    ]
    with pytest.raises(PermissionError, match="signed in as 'eve', and names 'bob'"):
        served(agent, signed_in, context={"user": "bob"})
    assert served(agent, signed_in, context={"user": None}) == ["mark-eve"]
    for name in (None, "", " ", 7, "a\nb"):
        nameless = SimpleNamespace(identity=name, is_authenticated=True)
        for settings, context in [
            ({}, {"user": name}),
            ({}, Caller(name)),
            ({"skills_user": name}, None),
            ({"langgraph_auth_user": nameless}, None),
        ]:
            with pytest.raises(SkillError, match="user's name"):
                served(agent, settings, context=context)
    state = agent.get_state({"configurable": {"thread_id": "t", "skills_user": "bob"}})
    assert (
        len(state.values["messages"]) == len(agent.get_state(state.config).values["messages"]) == 4
    )
    with pytest.raises(SkillError, match="user's name"):
        agent.checkpointer.delete_thread("t", user=None)
    agent.checkpointer.delete_thread("t", user="bob")
    asyncio.run(agent.checkpointer.adelete_thread("t", user="eve"))
    kept = [len(ws.for_user(user).agents.conversations.all()) for user in ("ada", "bob", "eve")]
    assert kept == [1, 0, 0]


def test_a_saver_that_is_passed_in_keeps_users_apart_too(ws, root):
    configure(root)
    saver, model = InMemorySaver(), repeating("Noted.")
    agent = ws.create_agent(model, checkpointer=saver)
    agent.invoke(say("mark-bob"), THREAD, context={"user": "bob"})
    [stored] = saver.storage
    agent.invoke(say("mark-ada"), THREAD)
    agent.invoke(say("mark-ada"), {"configurable": {"thread_id": stored}})
    assert "mark-bob" not in str(model.requests[1:])
    assert saver.get_tuple(THREAD)
    assert {each.metadata.get("skills_user", "ada") for each in agent.checkpointer.list(None)} == {
        "ada"
    }


def test_each_user_imports_their_own_helper_and_has_their_own_sandbox(ws, root, tmp_path):
    configure(root)
    views = [ws.for_user(user) for user in ("bob", "eve")]
    for view in views:
        view.write("/skills/personal/own/SKILL.md", manifest("own", entrypoint="index.py"))
        view.write("/skills/personal/own/index.py", f"def who(): return {view.user!r}")
    modules = [view.import_skill("own") for view in views]
    assert [module.who() for module in modules] == ["bob", "eve"]
    views[0].sandboxes.use(CountingShell(tmp_path))
    assert ws.for_user("bob").sandboxes.status().provider == "CountingShell"
    assert "CountingShell" not in {view.sandboxes.status().provider for view in (ws, views[1])}


def test_stopping_a_run_stops_that_run_alone(ws, root):
    configure(root)
    make_skill(root / "shared", "slow", {"scripts/a.sh": "echo began; cat; echo ended"})
    began, outcomes = threading.Barrier(3, timeout=60), {}
    reader, writer = os.pipe()

    def script():
        with open(reader, "rb") as stdin:
            wait = lambda _, data: b"began" in data and began.wait()  # noqa: E731
            outcomes["script"] = ws.run_script("slow", "a.sh", stdin=stdin, on_output=wait)

    stopped = threading.Event()

    def bobs_reply(messages):
        began.wait()
        stopped.wait(60)
        return "Finished."

    def bob():
        outcomes["bob"] = ws.for_user("bob").agents.run("Go.", model=ScriptedModel([bobs_reply]))

    def adas_reply(messages):
        began.wait()
        ws.agents.stop()
        return "Too late."

    threads = [threading.Thread(target=each) for each in (script, bob)]
    for thread in threads:
        thread.start()
    assert ws.agents.run("Go.", model=ScriptedModel([adas_reply])).status == "stopped"
    stopped.set()
    os.close(writer)
    for thread in threads:
        thread.join()
    assert (outcomes["script"].exit_code, outcomes["bob"].answer) == (0, "Finished.")
