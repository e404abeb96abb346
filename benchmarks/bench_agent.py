"""A scripted turn of the agent beside a stock one, and what a turn adds to the checkpoints."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing
from itertools import count, cycle
from pathlib import Path
from typing import Any

from deepagents import create_deep_agent
from deepagents.backends import FilesystemBackend
from langgraph.checkpoint.sqlite import SqliteSaver

from benchmarks.harness import Ratio, make_skills, medians
from jupyter_skills import Workspace
from jupyter_skills.testing import ScriptedModel, call

SIZE = """SELECT (SELECT sum(length(checkpoint) + length(metadata)) FROM checkpoints)
               + (SELECT sum(length(value)) FROM writes)"""


def model(source: str) -> ScriptedModel:
    """In each turn it reads a skill, and then answers."""
    return ScriptedModel(
        cycle([call("read_file", file_path=f"{source}/skill-0/SKILL.md"), "Done."])
    )


def turns(graph: Any, *, new: bool) -> Callable[[], None]:
    numbers = count(1)

    def turn() -> None:
        config = {"configurable": {"thread_id": next(numbers) if new else 0}}
        messages = graph.invoke({"messages": [("user", "Report 0, please.")]}, config)["messages"]
        assert "Follow these steps" in messages[-2].text

    turn()
    return turn


def speed(root: Path) -> Iterator[Ratio]:
    make_skills(root / "skills", 100)
    database = sqlite3.connect(root / "stock.sqlite", check_same_thread=False)
    with Workspace.open(root) as workspace, closing(database):
        ours = workspace.create_agent(model("/skills/project"))
        stock = create_deep_agent(
            model("/skills"),
            backend=FilesystemBackend(root, virtual_mode=True),
            skills=["/skills/"],
            checkpointer=SqliteSaver(database),
        )
        for new, which in ((True, "first"), (False, "later")):
            times = medians(turns(ours, new=new), turns(stock, new=new), rounds=21)
            name = f"A conversation's {which} turn, 100 skills"
            yield Ratio(name, *times, "a stock agent on SQLite", at_most=1.3)


def checkpoint_kilobytes(root: Path, skills: int) -> float:
    make_skills(root / "skills", skills)
    with Workspace.open(root) as workspace:
        turns(workspace.create_agent(model("/skills/project")), new=True)
    with closing(sqlite3.connect(root / ".jupyter-skills/conversations.sqlite")) as database:
        return database.execute(SIZE).fetchone()[0] / 1024


def run(folder: Path) -> Iterator[Ratio]:
    yield from speed(folder / "speed")
    sizes = (checkpoint_kilobytes(folder / str(skills), skills) for skills in (1000, 10))
    yield Ratio("A turn's checkpoints, 1,000 skills", *sizes, "10 skills", at_most=1.02, unit="KB")
