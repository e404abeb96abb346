"""The sandbox under a real Deep Agents graph that is put together by hand."""

import asyncio
import itertools

import pytest
from deepagents import create_deep_agent
from deepagents.backends import CompositeBackend, FilesystemBackend, StoreBackend
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.store.memory import InMemoryStore
from langgraph.types import Command

from jupyter_skills.sandbox.backend import AgentSandbox
from jupyter_skills.sandbox.middleware import SkillSyncMiddleware
from jupyter_skills.sandbox.paths import translate
from tests.support import make_skill, manifest, write
from tests.support.sandbox import (
    GO,
    THREAD,
    CountingShell,
    Sleepers,
    add_settings,
    configure,
    results,
    wait_until,
)


class Model(GenericFakeChatModel):
    prompt: str = ""

    def bind_tools(self, tools, **options):
        return self

    def _generate(self, messages, *args, **options):
        self.prompt = messages[0].text
        return super()._generate(messages, *args, **options)


def model(*steps):
    """A text is a command, a pair a tool call, a list several at once, and None ends a turn."""
    numbers = itertools.count()

    def call(step):
        name, args = ("execute", {"command": step}) if isinstance(step, str) else step
        return {"name": name, "args": args, "id": str(next(numbers))}

    def reply(step):
        return AIMessage("", tool_calls=list(map(call, step if isinstance(step, list) else [step])))

    return Model(messages=iter([reply(step) if step else "Done." for step in [*steps, None]]))


def writing(path, content):
    return "write_file", {"file_path": path, "content": content}


def agent(ws, llm, view=None, name="main", **options):
    sandbox = AgentSandbox(ws.sandboxes, view or ws, name)
    routes = {"/skills/project/": FilesystemBackend(ws.root / "skills", virtual_mode=True)}
    backend = CompositeBackend(sandbox, routes)
    options.setdefault("checkpointer", InMemorySaver())
    return create_deep_agent(llm, backend=backend, middleware=[sandbox.middleware()], **options)


def test_told_paths_work_also_for_files_written_in_the_same_turn(ws, anywhere):
    make_skill(ws.root / "skills", "lab")
    llm = model(
        "ls /skills/project/lab",
        writing("/skills/project/lab/up.sh", '#!/bin/sh\necho "$0"; tr a-z A-Z < "$1" > out.txt'),
        writing("/sandbox/in.txt", "quiet"),
        "'/skills/project/lab/up.sh' /sandbox/in.txt && rm in.txt",
        ("read_file", {"file_path": "/sandbox/out.txt"}),
    )
    state = agent(ws, llm).invoke(GO, THREAD)
    listing, _, _, ran, read = results(state)
    assert listing.startswith("SKILL.md\n[Sandbox: ")
    assert ran.startswith("/skills/project/lab/up.sh\n")
    assert "QUIET" in read
    assert list(state["files"]) == ["/sandbox/out.txt"]
    assert "## Sandbox" in llm.prompt
    assert "not accessible from the shell" not in llm.prompt


@pytest.mark.parametrize("asynchronous", [False, True])
def test_a_command_follows_the_writes_before_it_in_one_reply(ws, asynchronous):
    make_skill(ws.root / "skills", "lab")
    edit = {"file_path": "/sandbox/a", "old_string": "old", "new_string": "new"}
    together = [
        writing("/skills/project/lab/a.sh", "cat *; rm c"),
        ("edit_file", edit),
        ("delete", {"file_path": "/sandbox/b"}),
        writing("/sandbox/c", " input"),
        "sh /skills/project/lab/a.sh",
    ]
    graph = agent(ws, model([writing("/sandbox/a", "old"), writing("/sandbox/b", "b")], together))
    state = asyncio.run(graph.ainvoke(GO, THREAD)) if asynchronous else graph.invoke(GO, THREAD)
    assert results(state)[-1].startswith("new input\n")
    assert list(state["files"]) == ["/sandbox/a"]


def test_a_turn_without_execute_starts_no_sandbox(ws, tmp_path):
    ws.sandboxes.use(shell := CountingShell(tmp_path))
    llm = model(writing("/sandbox/a.txt", "a"), ("ls", {"path": "/sandbox"}))
    assert "a.txt" in results(agent(ws, llm).invoke(GO, THREAD))[1]
    assert shell.uploads == []


def test_after_a_resume_in_a_new_sandbox(ws, anywhere):
    make_skill(ws.root / "skills", "lab", {"a.sh": "echo old"})
    options = {"checkpointer": InMemorySaver(), "interrupt_on": {"execute": True}}
    llm = model(writing("/sandbox/in.txt", "kept"), "sh /skills/project/lab/a.sh")
    assert "__interrupt__" in agent(ws, llm, **options).invoke(GO, THREAD)
    ws.close()
    write(ws.root, {"skills/lab/a.sh": "cat in.txt"})
    approval = Command(resume={"decisions": [{"type": "approve"}]})
    assert results(agent(ws, llm, **options).invoke(approval, THREAD))[1].startswith("kept")


def test_a_shell_has_only_what_its_agent_may_read(ws, anywhere):
    for path in ("shared/open", "shared/hidden", "personal/mine"):
        make_skill(ws.root / path.split("/")[0], path.split("/")[1], {"key.txt": ""})
    add_settings(
        ws,
        """sources: {shared: {path: shared}, personal: {path: personal}}
permissions:
  - {operations: [read], paths: ["/skills/shared/hidden/**", "/skills/**/key.txt"], mode: deny}
""",
    )

    def files(name, prefixes):
        llm = model("find /skills -type f | sort; ls -A; touch left")
        state = agent(ws, llm, ws.library.agent_view(prefixes), name).invoke(GO, THREAD)
        return results(state)[0].partition("[")[0].split()

    opened = "/skills/shared/open/SKILL.md"
    assert files("main", None) == ["/skills/personal/mine/SKILL.md", opened]
    assert files("reviewer", ["/skills/shared/"]) == [opened]


def test_a_shell_cannot_change_a_source(ws, provider):
    folder = make_skill(ws.root / "skills", "lab")
    paths = ["/skills/project/lab/SKILL.md", f"{folder}/SKILL.md"]
    state = agent(ws, model(*(f"echo > {path}" for path in paths))).invoke(GO, THREAD)
    assert all("exit code 1" in result for result in results(state))
    assert (folder / "SKILL.md").read_text() == manifest("lab")


def test_a_work_folder_lasts_for_its_conversation_only(ws, anywhere):
    graph = agent(ws, model("mkdir made", None, "ls", None, "ls"))
    graph.invoke(GO, THREAD)
    assert results(graph.invoke(GO, THREAD))[1].startswith("made")
    assert results(graph.invoke(GO, {"configurable": {"thread_id": "2"}}))[0].startswith("[Sandbox")


def test_a_link_that_a_command_left_is_not_written_through(ws, provider, tmp_path):
    write(tmp_path, {"outside/a.txt": "untouched"})
    llm = model(f"ln -s {tmp_path}/outside out", writing("/sandbox/out/a.txt", "new"), "cat out/*")
    assert results(agent(ws, llm).invoke(GO, THREAD))[2].startswith("new")
    assert (tmp_path / "outside/a.txt").read_text() == "untouched"


def test_an_agent_cannot_lift_the_time_limit(ws):
    configure(ws, timeout=0.1)
    llm = model(("execute", {"command": "sleep 600", "timeout": 3000}))
    assert "time limit of 0.1 s" in results(agent(ws, llm).invoke(GO, THREAD))[0]


def test_cancelling_an_async_run_ends_its_command(ws):
    sleepers = Sleepers()

    async def cancel():
        running = asyncio.create_task(agent(ws, model(sleepers.script)).ainvoke(GO, THREAD))
        await asyncio.to_thread(wait_until, lambda: sleepers.count() == 3)
        running.cancel()
        await asyncio.to_thread(wait_until, lambda: sleepers.count() == 0)
        assert await asyncio.gather(running, return_exceptions=True)

    configure(ws, timeout=600)
    asyncio.run(cancel())


@pytest.mark.parametrize("asynchronous", [False, True])
def test_the_public_middleware_with_stock_backends(tmp_path, asynchronous):
    shell = CountingShell(tmp_path)
    store = StoreBackend(store=InMemoryStore(), namespace=lambda runtime: ("team",))
    store.upload_files([("/lab/SKILL.md", manifest("lab").encode()), ("/lab/.a.bin", b"\xff")])
    backend = CompositeBackend(shell, {"/team/": store})
    sync = SkillSyncMiddleware(shell, backend=backend, sources=["/team/"])
    llm = model(
        "od -An -tx1 /team/lab/.a.bin",
        writing("/team/lab/a.py", "print(__file__)"),
        ("delete", {"file_path": "/team/lab/.a.bin"}),
        "python3 /team/lab/a.py",
        "ls -A /team/lab",
    )
    graph = create_deep_agent(llm, backend=backend, skills=["/team/"], middleware=[sync])
    binary, _, _, ran, listing = results(
        asyncio.run(graph.ainvoke(GO)) if asynchronous else graph.invoke(GO)
    )
    sync.close()
    assert binary.split()[0] == "ff"
    assert ran.startswith("/team/lab/a.py\n")
    assert set(listing.partition("[")[0].split()) == {"SKILL.md", "a.py"}
    assert sum(path.endswith("/job") for path, _ in shell.uploads) == 2
    assert "not accessible from the shell" not in llm.prompt


def test_only_whole_paths_are_translated():
    places = {"/skills": "/x/skills"}
    assert translate("""cd /skills;a="/skills/b" """, places) == """cd /x/skills;a="/x/skills/b" """
    others = """./skills a/skills ~/skills /skills2 http://h/skills ${A}/skills "$A"/skills"""
    assert translate(others, places) == others
