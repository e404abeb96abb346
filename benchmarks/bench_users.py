"""Fifty users at once on PostgreSQL, beside a stock agent; and what stays after many more."""

import gc
import os
import shutil
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path
from typing import Any

import psutil
from deepagents import create_deep_agent
from deepagents.backends import CompositeBackend, StateBackend, StoreBackend
from langchain_core.messages import BaseMessage
from langgraph.checkpoint.postgres import PostgresSaver
from langgraph.store.postgres import PostgresStore
from psycopg.rows import dict_row
from psycopg_pool import ConnectionPool

from benchmarks.harness import Ratio, manifest, medians
from jupyter_skills import Workspace
from jupyter_skills.testing import ScriptedModel, call
from tests.support.postgres import Server

USERS = [f"user{number}" for number in range(50)]
CONFIG = """\
sources:
  shared: {store: $SKILLS_DB, scope: org}
  personal: {store: $SKILLS_DB, scope: user}
conversations: $SKILLS_DB
"""
OWN = "/skills/personal/skill-1000/SKILL.md"
READ = call("read_file", file_path=OWN)


def model(*calls: Any) -> ScriptedModel:
    """In each turn it makes the calls, and then answers."""

    def reply(messages: list[BaseMessage]) -> Any:
        made.requests.clear()
        return "Done." if messages[-1].type == "tool" else list(calls)

    made = ScriptedModel(iter(lambda: reply, None))
    return made


def crowd(graph: Any, name: str) -> Callable[[], None]:
    """Every user has a new conversation of two turns, all at once."""
    rounds = count()

    def converse(user: str, thread: str) -> None:
        for _ in range(2):
            config = {"configurable": {"thread_id": f"{thread}-{user}"}}
            state = graph.invoke({"messages": "Report."}, config, context={"user": user})
            assert "Follow these steps" in state["messages"][-2].text

    def everyone() -> None:
        with ThreadPoolExecutor(len(USERS)) as threads:
            list(threads.map(converse, USERS, [f"{name}-{next(rounds)}"] * len(USERS)))

    everyone()
    return everyone


def throughput(workspace: Workspace, url: str) -> Ratio:
    settings = {"autocommit": True, "prepare_threshold": 0, "row_factory": dict_row}
    with ConnectionPool(url, min_size=10, max_size=10, kwargs=settings) as pool:
        store: Any = PostgresStore(pool)
        routes: Any = {
            "/skills/shared/": StoreBackend(
                store=store, namespace=lambda _: ("skills", "default", "org", "shared", "files")
            ),
            "/skills/personal/": StoreBackend(
                store=store,
                namespace=lambda runtime: (
                    *("skills", "default", "user", runtime.context["user"], "personal", "files"),
                ),
            ),
        }
        ours = crowd(workspace.create_agent(model(READ)), "ours")
        stock = create_deep_agent(
            model(READ),
            backend=CompositeBackend(default=StateBackend(), routes=routes),
            skills=list(routes),
            checkpointer=PostgresSaver(pool),
        )
        times = medians(ours, crowd(stock, "stock"), rounds=3)
    name = "50 users at once, two turns each, 20 skills in PostgreSQL"
    return Ratio(name, *times, "a stock agent on `StoreBackend`", faster=1)


def visit(graph: Any, users: range) -> None:
    for number in users:
        config = {"configurable": {"thread_id": "t"}}
        graph.invoke({"messages": "Go."}, config, context={"user": f"visitor{number}"})


def bounds(workspace: Workspace) -> Iterator[Ratio]:
    working = workspace.create_agent(model(call("eval", code="1"), call("execute", command="true")))
    processes = []
    for users in (range(40), range(40, 80)):
        visit(working, users)
        time.sleep(0.5)
        processes.append(len(psutil.Process().children(recursive=True)))
    name = "Child processes after 80 users have run code"
    yield Ratio(name, processes[1], processes[0], "after 40", at_most=1, unit="processes")
    workspace.close()

    reading, sizes = workspace.create_agent(model(call("ls", path="/skills/shared"))), []
    visit(reading, range(1000, 1010))
    for users in (range(2000, 3200), range(4000, 5200)):
        visit(reading, users)
        gc.collect()
        sizes.append(psutil.Process().memory_info().rss / 1e6)
    yield Ratio("Memory after 2,400 users", sizes[1], sizes[0], "1,200", at_most=1.05, unit="MB")


def run(folder: Path) -> Iterator[Ratio]:
    server = Server()
    server.start()
    try:
        url = os.environ["SKILLS_DB"] = server.new_database()
        (folder / "skills.yaml").write_text(CONFIG)
        with Workspace.open(folder) as workspace:
            for number in range(19):
                workspace.write(f"/skills/shared/skill-{number}/SKILL.md", manifest(number))
            for user in USERS:
                workspace.for_user(user).write(OWN, manifest(1000))
            yield throughput(workspace, url)
            yield from bounds(workspace)
    finally:
        server.stop()
        shutil.rmtree(server.folder)
