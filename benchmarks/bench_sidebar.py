"""The time from a save until the sidebar shows it, and what it costs an idle kernel."""

import re
import statistics
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import psutil
from playwright.sync_api import expect

from benchmarks.harness import Ratio, make_skills, seconds
from tests.browser.lab import Lab, Server, chromium, make_notebook
from tests.support import manifest, write
from tests.support.kernel import Kernel
from tests.support.sidebar import Sidebar

IDLE_SECONDS = 10
ROUNDS = 15
CONFIG = "sources:\n  shared: {path: skills}\n  personal: {store: sqlite, scope: user}\n"
WHEN_SHOWN = """text => {
    const row = document.querySelector('.jp-Skills-row .jp-Skills-description');
    window.shown = new Promise(resolve => new MutationObserver((_, observer) => {
        if (row.textContent === text) {
            observer.disconnect();
            requestAnimationFrame(() => setTimeout(() => resolve(Date.now() / 1000)));
        }
    }).observe(row, { characterData: true, childList: true, subtree: true }));
}"""


def run(folder: Path) -> Iterator[Ratio]:
    with closing(Server(folder)) as server, chromium() as browser:
        labs = {}
        for count in (3, 1000):
            root = server.root / str(count)
            make_skills(root / "skills", count)
            write(root, {"skills.yaml": CONFIG})
            lab = labs[root] = Lab(browser, server).visit()
            lab.open(make_notebook(root / "bench.ipynb"))
            expect(lab.title("Context")).to_have_attribute("data-figure", re.compile("tokens"))
        rounds = [[save_to_sidebar(labs[root], root, n) for root in labs] for n in range(ROUNDS)]
        few, many = map(statistics.median, zip(*rounds, strict=True))
        name = "Saving a file until the sidebar shows it"
        yield Ratio(f"{name}, 3 skills", few, restart(lab), "restarting the kernel")
        yield Ratio(f"{name}, 1,000 skills", many, few, "with 3 skills", at_most=1.5)
        lab.shut_down_kernels()
    name = "Processor time of an idle kernel with the sidebar, 1,000 skills and a store"
    yield Ratio(name, idle_time(root), IDLE_SECONDS, "the time that passed", at_most=0.005)


def save_to_sidebar(lab: Lab, root: Path, number: int) -> float:
    """The seconds from a write until the frame that shows it has been drawn."""
    text = f"Version {number} in {root.name}."
    lab.page.evaluate(WHEN_SHOWN, text)
    time.sleep(1)  # a person's pause between saves
    start = time.time()
    write(root, {"skills/skill-0/SKILL.md": manifest("skill-0", text)})
    return float(lab.page.evaluate("window.shown")) - start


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
        Sidebar(kernel.client).until(lambda state: state["context"]["main"]["total"])
        time.sleep(3)
        process = psutil.Process(kernel.manager.provisioner.pid)
        before = sum(process.cpu_times()[:2])
        time.sleep(IDLE_SECONDS)
        # The system counts in ticks, so a reading of nothing is reported as one tick.
        return max(sum(process.cpu_times()[:2]) - before, 0.01)
