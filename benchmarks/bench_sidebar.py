"""The time from a save until the sidebar shows it, and what it costs an idle kernel."""

import itertools
import statistics
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import psutil

from benchmarks.harness import Ratio, make_skills, seconds
from tests.browser.lab import Lab, Server, chromium, make_notebook
from tests.support import manifest, write
from tests.support.kernel import Kernel
from tests.support.sidebar import Sidebar

IDLE_SECONDS = 10
ROUNDS = 9
CONFIG = "sources:\n  shared: {path: skills}\n  personal: {store: sqlite, scope: user}\n"
SHOWN = "text => document.querySelector('.jp-Skills-description')?.textContent === text"


def run(folder: Path) -> Iterator[Ratio]:
    with closing(Server(folder)) as server, chromium() as browser:
        lab = Lab(browser, server).visit()
        for count in (3, 1000):
            root = server.root / str(count)
            make_skills(root / "skills", count)
            write(root, {"skills.yaml": CONFIG})
            lab.open(make_notebook(root / "bench.ipynb"))
            name = f"Saving a file until the sidebar shows it, {count:,} skills"
            yield Ratio(name, save_to_sidebar(lab, root), restart(lab), "restarting the kernel")
        lab.shut_down_kernels()
    name = "Processor time of an idle kernel with the sidebar, 1,000 skills and a store"
    yield Ratio(name, idle_time(root), IDLE_SECONDS, "the time that passed", at_most=0.005)


def save_to_sidebar(lab: Lab, root: Path) -> float:
    numbers = itertools.count()

    def save() -> None:
        text = f"Version {next(numbers)} in {root.name}."
        write(root, {"skills/skill-0/SKILL.md": manifest("skill-0", text)})
        lab.page.wait_for_function(SHOWN, arg=text)

    samples = []
    for _ in range(ROUNDS):
        time.sleep(1)  # a person's pause between saves
        samples.append(seconds(save))
    return statistics.median(samples)


def restart(lab: Lab) -> float:
    code = """async () => {
        const { sessionContext } = jupyterapp.shell.currentWidget;
        await sessionContext.restartKernel();
        await sessionContext.session.kernel.requestExecute({ code: '' }).done;
    }"""
    return seconds(lambda: lab.page.evaluate(code))


def idle_time(root: Path) -> float:
    with closing(Kernel(root)) as kernel:
        path = "/skills/personal/notes/SKILL.md"
        kernel.run(f"%%skill_write {path}\n{manifest('notes')}")
        Sidebar(kernel.client)
        time.sleep(3)
        process = psutil.Process(kernel.manager.provisioner.pid)
        before = sum(process.cpu_times()[:2])
        time.sleep(IDLE_SECONDS)
        # The system counts in ticks, so a reading of nothing is reported as one tick.
        return max(sum(process.cpu_times()[:2]) - before, 0.01)
