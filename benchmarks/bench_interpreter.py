"""Calls of a TypeScript function: their cost, how it grows, and what many edits leave behind."""

import gc
import json
import subprocess
import tracemalloc
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import psutil
import quickjs_rs

from benchmarks.harness import Ratio, medians
from jupyter_skills import Workspace

FUNCTION = """
function groupByStatus(orders) {
  const groups = {};
  for (const order of orders) (groups[order.status] ??= []).push(order);
  return groups;
}
"""


def records(count: int) -> list[dict[str, Any]]:
    statuses = ["open", "paid", "shipped"]
    return [
        {"id": n, "customer": f"customer {n % 97}", "status": statuses[n % 3], "total": n + 0.95}
        for n in range(count)
    ]


def write_skill(root: Path, version: int = 0) -> None:
    """Write the skill `orders`, or edit it so that `version()` gives another number."""
    folder = root / "skills" / "orders"
    if not folder.exists():
        folder.mkdir(parents=True)
        fields = "name: orders\ndescription: Groups orders.\nmetadata:\n  entrypoint: index.ts"
        (folder / "SKILL.md").write_text(f"---\n{fields}\n---\n")
    typed = FUNCTION.replace("(orders)", "(orders: { status: string }[])")
    (folder / "index.ts").write_text(f"export {typed}export const version = () => {version};")


def run(folder: Path) -> Iterator[Ratio]:
    write_skill(folder)
    with Workspace(folder) as workspace:
        module = workspace.import_skill("orders")
        yield few_records(module.groupByStatus)
        yield many_records(module.groupByStatus)
        yield from growth(workspace)
        yield from edits(folder, module.version)


def few_records(call: Callable[..., Any]) -> Ratio:
    orders = records(3)
    code = f"{FUNCTION} console.log(JSON.stringify(groupByStatus(JSON.parse(process.argv[1]))))"

    def node() -> Any:
        return json.loads(subprocess.check_output(["node", "-e", code, json.dumps(orders)]))

    assert call(orders) == node()
    ours, baseline = medians(lambda: [call(orders) for _ in range(20)], node, rounds=25)
    return Ratio("A TypeScript call, 3 records", ours / 20, baseline, "starting node", faster=30)


def many_records(call: Callable[..., Any]) -> Ratio:
    orders = records(1000)
    code = f"{FUNCTION} text => JSON.stringify(groupByStatus(JSON.parse(text)))"
    with quickjs_rs.Runtime() as runtime, runtime.new_context().eval_handle(code) as function:

        def bare() -> Any:
            with function.call(json.dumps(orders)) as result:
                return json.loads(result.to_python())

        assert call(orders) == bare()
        ours, baseline = medians(lambda: call(orders), bare, rounds=60)
    name = "A TypeScript call, 1,000 records"
    return Ratio(name, ours, baseline, "bare JSON round trip", at_most=2.5)


def growth(workspace: Workspace) -> Iterator[Ratio]:
    call = workspace.import_skill("orders").groupByStatus
    large, usual = records(100_000), records(10_000)
    name, against = "A TypeScript call, 100,000 records", "10,000 records"
    times = medians(lambda: call(large), lambda: call(usual), rounds=5)
    yield Ratio(name, times[0], times[1], against, at_most=12)

    def peak(orders: list[dict[str, Any]]) -> float:
        """The most that one call adds to both processes. The engine's memory never shrinks."""
        workspace.close()
        call([])
        before = children_mb()
        tracemalloc.start()
        call(orders)
        here = tracemalloc.get_traced_memory()[1] / 2**20
        tracemalloc.stop()
        return here + children_mb() - before

    yield Ratio(f"{name}: memory", peak(large), peak(usual), against, at_most=12, unit="MB")


def edits(folder: Path, version: Callable[[], int]) -> Iterator[Ratio]:
    def usage_after(numbers: range) -> list[float]:
        for number in numbers:
            write_skill(folder, number)
            assert version() == number
        gc.collect()
        processes = [psutil.Process(), *psutil.Process().children()]
        memory = psutil.Process().memory_info().rss / 2**20 + children_mb()
        return [memory, sum(process.num_threads() for process in processes), len(processes)]

    before, after = usage_after(range(50)), usage_after(range(50, 1050))
    for unit, old, new in zip(["MB", "threads", "processes"], before, after, strict=True):
        name = f"After 1,000 edit-and-call rounds: {'memory' if unit == 'MB' else unit}"
        yield Ratio(name, new, old, "before", at_most=1.05 if unit == "MB" else 1, unit=unit)


def children_mb() -> float:
    return sum(child.memory_info().rss for child in psutil.Process().children()) / 2**20
