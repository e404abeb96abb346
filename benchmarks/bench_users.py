"""Fifty users at once on PostgreSQL, beside a stock agent; and what stays after many more."""

import gc
import os
import shutil
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path
from typing import Any
from unittest.mock import patch

import psutil
from deepagents import create_deep_agent
from deepagents.backends import CompositeBackend, StateBackend, StoreBackend
from langchain_core.messages import BaseMessage
from langgraph.checkpoint.postgres import PostgresSaver
from langgraph.store.postgres import PostgresStore
from psycopg.rows import dict_row
from psycopg_pool import ConnectionPool

from benchmarks.harness import Ratio, manifest, seconds
from jupyter_skills import Workspace, resources
from jupyter_skills.agent.graph.sessions import MAX_SESSIONS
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

    converse(USERS[0], f"{name}-first")  # which imports the rest, and makes the tables
    return everyone


def cost(action: Callable[[], None]) -> tuple[float, float]:
    """The seconds that an action takes, and the CPU seconds that this process spends on it."""
    start = time.process_time()
    return seconds(action), time.process_time() - start


def throughput(workspace: Workspace, url: str) -> Iterator[Ratio]:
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
        theirs = crowd(stock, "stock")
        rounds = [(*cost(ours), *cost(theirs)) for _ in range(3)]
    wall, cpu, stock_wall, stock_cpu = map(statistics.median, zip(*rounds, strict=True))
    name = "50 users at once, two turns each, 20 skills in PostgreSQL"
    yield Ratio(name, wall, stock_wall, "a stock agent on `StoreBackend`", faster=1)
    yield Ratio("The CPU time of that, without PostgreSQL's", cpu, stock_cpu, "stock", faster=1)


def visit(graph: Any, users: range) -> None:
    for number in users:
        config = {"configurable": {"thread_id": "t"}}
        graph.invoke({"messages": "Go."}, config, context={"user": f"visitor{number}"})


def processes(workspace: Workspace) -> Ratio:
    working = workspace.create_agent(model(call("eval", code="1"), call("execute", command="true")))
    counts = []
    full = MAX_SESSIONS + 4
    for users in (range(full), range(full, 2 * full)):
        visit(working, users)
        time.sleep(0.5)
        counts.append(len(psutil.Process().children(recursive=True)))
    name = f"Child processes after {2 * full} users have run code"
    return Ratio(name, counts[1], counts[0], f"after {full}", at_most=1, unit="processes")


def memory(folder: Path) -> Iterator[Ratio]:
    """The caches are made smaller, so that 100 users fill them, where 1,024 would be needed."""
    with patch.object(resources, "MAX_LIBRARIES", 16), Workspace.open(folder) as workspace:
        reading = workspace.create_agent(model(call("ls", path="/skills/shared")))
        sizes, blocks = [], []
        for users in (range(1000, 1100), range(2000, 2200)):
            visit(reading, users)
            gc.collect()
            sizes.append(psutil.Process().memory_info().rss / 1e6)
            blocks.append(sys.getallocatedblocks())
    against = "after 100, who fill the caches"
    yield Ratio("Memory after 300 users", sizes[1], sizes[0], against, at_most=1.02, unit="MB")
    name = "Python's blocks of memory then"
    yield Ratio(name, blocks[1], blocks[0], against, at_most=1.005, unit="blocks")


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
            yield from throughput(workspace, url)
            yield processes(workspace)
        yield from memory(folder)
    finally:
        server.stop()
        shutil.rmtree(server.folder)
