"""What an author waits for in a real kernel: its start, the first import, and an edit's result."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from itertools import count
from pathlib import Path

import psutil
from jupyter_client.manager import start_new_kernel

from benchmarks.bench_interpreter import write_skill
from benchmarks.harness import Ratio, medians, seconds

IMPORT = "from @/skills/orders import version"
PLAIN_QUICKJS = """
import time
began = time.perf_counter()
import quickjs_rs
quickjs_rs.Runtime().new_context().eval("1")
print(time.perf_counter() - began)
"""


class Kernel:
    def __init__(self, folder: Path, *, bare: bool = False) -> None:
        # A list given on the command line replaces the one in the environment's settings.
        extension = "jupyter_skills" if not bare else "storemagic"  # IPython loads that one anyway
        self.manager, self.client = start_new_kernel(
            cwd=str(folder),
            env={**os.environ, "IPYTHONDIR": str(folder / "ipython")},
            extra_arguments=[f"--IPKernelApp.extra_extensions={extension}"],
            stderr=subprocess.DEVNULL,
        )
        self.run(f"import sys; assert ('jupyter_skills' in sys.modules) != {bare}")

    def run(self, code: str) -> None:
        reply = self.client.execute_interactive(code, output_hook=lambda _: None, timeout=120)
        assert reply["content"]["status"] == "ok", reply["content"]

    def __enter__(self) -> "Kernel":
        return self

    def __exit__(self, *error: object) -> None:
        self.client.stop_channels()
        self.manager.shutdown_kernel(now=True)


def run(folder: Path) -> Iterator[Ratio]:
    write_skill(folder)
    yield start(folder)
    yield first_import(folder)
    yield import_memory(folder)
    with Kernel(folder) as kernel:
        kernel.run(IMPORT)
        yield save_to_result(folder, kernel)
        yield idle(kernel)


def start(folder: Path) -> Ratio:
    def once(bare: bool) -> float:
        began = time.perf_counter()
        with Kernel(folder, bare=bare):
            return time.perf_counter() - began

    pairs = [(once(False), once(True)) for _ in range(15)]
    ours, baseline = map(statistics.median, zip(*pairs, strict=True))
    return Ratio("Kernel start", ours, baseline, "a bare kernel", at_most=1.05)


def first_import(folder: Path) -> Ratio:
    def once() -> float:
        with Kernel(folder) as kernel:
            return seconds(lambda: kernel.run(IMPORT))

    once()  # the machine's first, which compiles the engine
    command = [sys.executable, "-c", PLAIN_QUICKJS]
    pairs = [(once(), float(subprocess.check_output(command))) for _ in range(9)]
    ours, baseline = map(statistics.median, zip(*pairs, strict=True))
    name = "The first TypeScript import in a kernel"
    return Ratio(name, ours, baseline, "plain quickjs-rs starting", faster=3)


def import_memory(folder: Path) -> Ratio:
    with Kernel(folder) as kernel:
        process = psutil.Process(kernel.manager.provisioner.pid)
        before = process.memory_info().rss
        kernel.run(IMPORT)
        after = sum(each.memory_info().rss for each in [process, *process.children()])
    name = "Memory that the first TypeScript import adds, with the child process"
    return Ratio(name, (after - before) / 2**20, before / 2**20, "the kernel before", unit="MB")


def save_to_result(folder: Path, kernel: Kernel) -> Ratio:
    numbers = count(1)

    def save() -> None:
        number = next(numbers)
        write_skill(folder, number)
        kernel.run(f"assert version() == {number}")

    def restart() -> float:
        began = time.perf_counter()
        with Kernel(folder, bare=True) as other:
            other.run("from deepagents import create_deep_agent")
            return time.perf_counter() - began

    (ours,) = medians(save, rounds=40)
    baseline = statistics.median(restart() for _ in range(3))
    against = "restarting and importing Deep Agents"
    return Ratio("Saving a file to its result in a cell", ours, baseline, against, faster=120)


def idle(kernel: Kernel, wait: float = 3) -> Ratio:
    process = psutil.Process(kernel.manager.provisioner.pid)

    def used() -> float:
        return sum(sum(each.cpu_times()[:2]) for each in [process, *process.children()])

    before = used()
    time.sleep(wait)
    name = "CPU time of an idle kernel and its engine"
    return Ratio(name, used() - before, wait, "the time that passed", at_most=0.01)
