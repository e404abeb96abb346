"""The manual's recipe for LangGraph's server, on its real development server."""

import json
import os
import signal
import socket
import subprocess

import httpx
import pytest

from jupyter_skills.testing import call
from tests.support import manifest, program, write
from tests.support.manual import blocks
from tests.support.provider import serving
from tests.support.sandbox import wait_until

CONFIG = """\
sources:
  personal: {store: sqlite, scope: user}
permissions:
  - {operations: [write], paths: ["/skills/personal/own/diary.md"], mode: interrupt}
model: anthropic:claude-sonnet-4-6
"""


@pytest.fixture
def provider(monkeypatch):
    with serving(monkeypatch) as server:
        yield server


@pytest.fixture
def clients(root, tmp_path, provider):
    """An HTTP client for each user of the running server, and one for nobody."""
    graph, auth = blocks("docs/deploying.md", "python")[-2:]
    [settings] = blocks("docs/deploying.md", "json")
    files = {"graph.py": graph, "auth.py": auth, "langgraph.json": settings, "skills.yaml": CONFIG}
    write(root, files)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    env = os.environ | {
        "USERS_BY_TOKEN": json.dumps({"bob-token": "bob", "eve-token": "eve"}),
        "LANGGRAPH_CLI_NO_ANALYTICS": "1",
        "LANGGRAPH_NO_VERSION_CHECK": "true",
        "LANGSMITH_TRACING": "false",
    }
    command = [program("langgraph"), "dev", "--no-reload", "--no-browser", "--port", str(port)]
    with (tmp_path / "server.log").open("w") as log:
        server = subprocess.Popen(
            command, cwd=root, env=env, stdout=log, stderr=log, start_new_session=True
        )
    made = {
        user: httpx.Client(
            base_url=f"http://127.0.0.1:{port}",
            headers={"Authorization": f"Bearer {user}-token"},
            timeout=120,
            trust_env=False,
        )
        for user in ("bob", "eve", "nobody")
    }

    def is_up():
        assert server.poll() is None, (tmp_path / "server.log").read_text()
        try:
            return made["bob"].get("/ok").is_success
        except httpx.TransportError:
            return False

    try:
        wait_until(is_up)
        yield made
    finally:
        os.killpg(server.pid, signal.SIGKILL)
        server.wait()


def test_each_run_is_for_the_user_who_signed_in(ws, clients, provider):
    def run(user, thread, **body):
        body = {"assistant_id": "agent", "input": {"messages": [["user", "Go."]]}, **body}
        return clients[user].post(f"/threads/{thread}/runs/wait", json=body)

    threads = {}
    for user in ("bob", "eve"):
        own = ws.for_user(user)
        own.write(
            "/skills/personal/own/SKILL.md", manifest("own", f"mark-{user}", entrypoint="i.ts")
        )
        own.write("/skills/personal/own/i.ts", f"export const mark = 'mark-{user}';")
        threads[user] = clients[user].post("/threads", json={}).json()["thread_id"]
        provider.bodies.clear()
        provider.replies = [
            call("eval", code="(await import('@/skills/own')).mark"),
            call("execute", command="cat /skills/personal/own/i.ts"),
            call("grep", pattern="mark-", path="/skills", output_mode="content"),
            call("write_file", file_path="/skills/personal/own/diary.md", content=user),
            "Written.",
        ]
        paused = run(user, threads[user]).json()
        [request] = paused["__interrupt__"][0]["value"]["requests"]
        own.approve(request["id"])
        messages = run(user, threads[user], input=None).json()["messages"]
        answers = [message["content"] for message in messages if message["type"] == "tool"]
        assert all(f"mark-{user}" in answer for answer in answers[:3]), answers
        assert "Written." in str(messages[-1]["content"])
        assert own.read("/skills/personal/own/diary.md") == user
        assert (
            str(provider.bodies).count("mark-")
            > 0
            == str(provider.bodies).count("mark-eve" if user == "bob" else "mark-bob")
        )

    provider.bodies.clear()
    assert run("nobody", threads["bob"]).status_code in (401, 403)
    assert run("eve", threads["bob"]).status_code == 404
    for claim in (
        {"context": {"user": "bob"}},
        {"config": {"configurable": {"skills_user": "bob"}}},
    ):
        assert "__error__" in run("eve", threads["eve"], **claim).json()
    assert provider.bodies == []
