"""The figures of the section Context, against the requests that Deep Agents really builds."""

import threading

import pytest
from langchain_core.tools import tool

from jupyter_skills.notebook.sidebar.context.costs import ContextCosts, RequestLog
from tests.support import make_skill, write

CONFIG = """\
system_prompt: {prompt}
subagents:
  - {{name: reviewer, description: Reviews., system_prompt: {prompt}, skills: [/skills/project/b]}}
  - {{name: bare, description: {prompt}, skills: []}}
""".format(prompt="Answer in few words. " * 60)
HELPERS = "".join(
    f"/** Adds {n} to a number, and rounds it. */\nexport const add{n} = (x: number) => x + {n};\n"
    for n in range(20)
)


def look_up(customer: str, year: int, month: int) -> str:
    """Find the orders of one customer in one month, with their totals and their status."""
    return ""


@tool
def refund(order: str, amounts: list[float], reason: str | None = None) -> str:
    """Pay back some of an order's items. Give the amount of each, in the order's currency."""
    return ""


def counted(ws):
    """The views, once the child process has answered."""
    answered = threading.Event()
    costs = ContextCosts(ws, answered.set)
    if not costs.views()["main"].total:
        assert answered.wait(120)
    return costs


@pytest.mark.parametrize("model", [None, "openai:gpt-5.2-codex"])
def test_the_estimate_is_close_to_the_real_request(root, ws, model):
    write(root, {"skills.yaml": CONFIG, "AGENTS.md": f"<!-- {'unsent ' * 500} -->{'潮' * 300}"})
    make_skill(root / "skills", "a", {"a.ts": HELPERS}, entrypoint="a.ts")
    make_skill(root / "skills", "b", description="Reviews a report. " * 8, body="Step. " * 900)
    write(root, {"skills/c/SKILL.md": "---\nname: c\ndescription: C.\nlicense: MIT\n---\n"})
    ws.model, ws.tools = model, [look_up, refund]
    ws.load("b")
    costs = counted(ws)
    estimates = costs.views()

    for agent in estimates:
        RequestLog.of(ws).measure(ws, agent)
    for agent, real in costs.views().items():
        assert real.measured
        assert estimates[agent].total == pytest.approx(real.total, rel=0.02), agent
        assert {p.label for p in estimates[agent].parts} == {p.label for p in real.parts}, agent
    tools = [view.parts for view in (estimates["bare"], costs.views()["bare"])]
    assert tools[0][0].tokens == pytest.approx(tools[1][0].tokens, abs=15)
    by_cost = [(cost.name, cost.kind) for cost in estimates["main"].costs]
    assert by_cost == [("b", "loaded"), ("a", "skill"), ("AGENTS.md", "memory"), ("c", "skill")]
    assert [(cost.name, cost.kind) for cost in estimates["reviewer"].costs] == [("b", "skill")]


def test_a_measurement_lasts_as_long_as_its_content(root, ws):
    write(root, {"AGENTS.md": "Answer in French."})
    make_skill(root / "skills", "a", {"a.ts": "export const one = 1;"}, entrypoint="a.ts")
    costs = counted(ws)
    edits = {"AGENTS.md": "Answer in German.", "skills/a/a.ts": "export const two = 1;"}
    for name, text in edits.items():
        RequestLog.of(ws).measure(ws, "main")
        write(root, {"skills/a/notes.txt": name})
        assert costs.views()["main"].measured
        write(root, {name: text})
        assert not costs.views()["main"].measured

    ws.tools = [42]
    view = costs.views()["main"]
    assert view.total is None
    assert "The tool 42 cannot be described" in view.problem


def test_the_memory_is_its_files_and_the_guidelines(root, ws):
    write(root, {"AGENTS.md": "Answer in French. " * 100})
    view = counted(ws).views()["main"]
    [memory], [guidelines] = (
        [part.tokens for part in parts if part.label == "Memory"]
        for parts in (view.parts, view.guidelines)
    )
    assert memory == guidelines + sum(cost.tokens for cost in view.costs)
