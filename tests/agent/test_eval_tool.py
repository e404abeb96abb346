import asyncio
import threading

import pytest
from deepagents import create_deep_agent
from deepagents.backends import CompositeBackend, FilesystemBackend, StateBackend, StoreBackend
from deepagents.backends.utils import create_file_data
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.store.memory import InMemoryStore

from jupyter_skills.agent.graph import sessions
from jupyter_skills.agent.graph.eval_tool import HEADING, InterpreterMiddleware
from jupyter_skills.config import InterpreterConfig
from jupyter_skills.interpreter.javascript.session import LOST
from tests.support import make_skill, manifest, write
from tests.support.sandbox import CountingShell

SOURCE = "/** Doubles it. */\nexport const double = (n: number) => 2 * n.valueOf();"
CALL = "const { double } = await import('@/skills/tide'); double(2)"


class Relay(BaseChatModel):
    """Evaluates what the user says, or hands it to a subagent, and replies with the result."""

    prompts: list = []  # noqa: RUF012 (pydantic copies it)
    _llm_type = property(lambda self: "relay")

    def bind_tools(self, tools, **options):
        return self

    def _generate(self, messages, stop=None, run_manager=None, **options):
        self.prompts.append(messages[0].text)
        text = messages[-1].text
        call = {"name": "eval", "args": {"code": text}, "id": f"call-{len(messages)}"}
        if text.startswith("helper:"):
            call |= {"name": "task", "args": {"subagent_type": "helper", "description": text[7:]}}
        done = isinstance(messages[-1], ToolMessage)
        reply = AIMessage(text) if done else AIMessage("", tool_calls=[call])
        return ChatResult(generations=[ChatGeneration(message=reply)])


class Agent:
    def __init__(self, middleware, **options):
        self.middleware, self.model = middleware, Relay()
        self.graph = create_deep_agent(self.model, middleware=[middleware], **options)

    def __call__(self, code, thread="one", **state):
        config = {"configurable": {"thread_id": thread}} if thread else {}
        return self.graph.invoke({"messages": [("user", code)], **state}, config)["messages"][-2]


@pytest.fixture
def start(root):
    make_skill(root / "skills", "tide", {"index.ts": SOURCE}, entrypoint="index.ts")
    agents = []

    def start(middleware, **options):
        agents.append(Agent(middleware, **options))
        return agents[-1]

    yield start
    for agent in agents:
        agent.middleware.close()


def test_it_imports_follows_edits_and_is_told_outside_the_checkpoint(start, ws, root):
    saver = InMemorySaver()
    agent = start(InterpreterMiddleware(ws.agent_view()), checkpointer=saver)
    result = agent(f"console.log('a'); {CALL}")
    assert result.content == "a\n4"
    assert result.artifact == {"skills": ["tide"], "files": ["/skills/project/tide/index.ts"]}
    assert "@/skills/tide\n- `double(n: number)` Doubles it." in agent.model.prompts[-1]
    assert HEADING not in repr([saver.storage, saver.blobs, saver.writes])

    failed = agent("double(null)")
    assert failed.status == "error"
    assert failed.content.startswith("Error: /skills/project/tide/index.ts:2: TypeError")
    write(root, {"skills/tide/index.ts": "export const double = (text) => text + text"})
    result = agent("double('a')")
    assert (result.content, result.artifact["skills"]) == ('"aa"', ["tide"])
    assert "`double(text)`" in agent.model.prompts[-1]
    assert agent("1").artifact["skills"] == []
    assert "more characters" in agent("'x'.repeat(1e6)").content[-60:]
    assert "Cannot import 'fs'" in agent("await import('fs')").content


@pytest.mark.parametrize("path", ["/skills/project/tide/**", "/skills/project/tide/index.ts"])
def test_what_is_denied_is_not_listed_imported_or_called(start, ws, root, path):
    agent = start(InterpreterMiddleware(ws.agent_view()))
    assert agent(CALL).content == "4"
    rule = f'permissions:\n  - {{operations: [read], paths: ["{path}"], mode: deny}}'
    write(root, {"skills.yaml": rule})
    assert agent("double(2)").status == agent(CALL).status == "error"
    assert HEADING not in agent.model.prompts[-1]


def test_variables_belong_to_one_agent_and_one_conversation(start, ws, monkeypatch):
    monkeypatch.setattr(sessions, "MAX_SESSIONS", 2)
    shared = InterpreterMiddleware(ws)
    helper = {"name": "helper", "description": "-", "system_prompt": "-", "middleware": [shared]}
    agent = start(shared, subagents=[helper])
    agent("const secret = 1")
    assert agent("helper:typeof secret").content == '"undefined"'
    assert agent("typeof secret", thread="two").content == '"undefined"'
    assert agent("secret").content == "1"
    agent("const secret = 2", thread=None)
    assert agent("typeof secret", thread=None).content == '"undefined"'
    assert agent("typeof secret").content == f'{LOST}\n"undefined"'  # it made room for those two


@pytest.mark.parametrize("kind", ["folder", "store", "state"])
def test_any_backend(start, root, kind):
    texts = {"SKILL.md": manifest("tide", entrypoint="index.ts"), "index.ts": SOURCE}
    files = {f"/skills/tide/{name}": text for name, text in texts.items()}
    state = {}
    if kind == "folder":
        backend = FilesystemBackend(root, virtual_mode=True)
    elif kind == "store":
        backend = StoreBackend(store=InMemoryStore(), namespace=lambda _: ("skills",))
        backend.upload_files([(path, text.encode()) for path, text in files.items()])
    else:
        backend = StateBackend()
        state = {"files": {path: create_file_data(text) for path, text in files.items()}}
    middleware = InterpreterMiddleware(backend=backend, sources=["/skills/"])
    agent = start(middleware, backend=backend, skills=["/skills/"])
    assert agent(CALL, **state).content == "4"
    result = asyncio.run(agent.graph.ainvoke({"messages": [("user", CALL)], **state}))
    assert result["messages"][-1].text == "4"
    assert "Doubles it." in agent.model.prompts[-1]


def test_limits_interrupting_and_cancelling(start, ws):
    limits = InterpreterConfig(timeout=0.2)
    agent = start(InterpreterMiddleware(ws, limits=lambda: limits))
    assert "time limit of 0.2 s" in agent("for (;;);").content

    began = threading.Event()

    def patient():
        began.set()
        return InterpreterConfig(timeout=200)

    agent = start(InterpreterMiddleware(ws, limits=patient))
    threading.Thread(target=lambda: began.wait(60) and agent.middleware.interrupt()).start()
    assert "was stopped" in agent("for (;;);").content

    async def cancel():
        began.clear()
        config = {"configurable": {"thread_id": "one"}}
        task = asyncio.create_task(agent.graph.ainvoke({"messages": ["for (;;);"]}, config))
        await asyncio.to_thread(began.wait, 60)
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task

    asyncio.run(cancel())
    assert agent("1 + 1").content == "2"


def test_python_runs_in_the_sandbox_or_not_at_all(start, ws, root, tmp_path):
    source = "\nRATE = 3\ndef f(x):\n    print('hi')\n    return [x / x, open('in.txt').read()]"
    make_skill(root / "skills", "snake", {"i.py": source}, entrypoint="i.py")
    code = "const { f, RATE } = await import('@/skills/snake'); await f(RATE)"
    agent = start(InterpreterMiddleware(ws))
    assert "no sandbox" in agent(code).content
    assert "@/skills/snake" not in agent.model.prompts[-1]

    write(tmp_path, {"box/in.txt": "tide"})
    backend = CompositeBackend(
        CountingShell(tmp_path / "box"),
        {"/skills/": FilesystemBackend(root / "skills", virtual_mode=True)},
    )
    agent = start(InterpreterMiddleware(backend=backend, sources=["/skills/"]), backend=backend)
    result = agent(code).content
    assert result == 'hi\n[1, "tide"]'
    assert not any(name.endswith("_snake") for name in __import__("sys").modules)
    assert "@/skills/snake (Python" in agent.model.prompts[-1]
    assert "/skills/snake/i.py:5: ZeroDivisionError" in agent("await f(0)").content
