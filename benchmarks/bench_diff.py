"""The memory that `history` needs to show a change to a large text file, beside the file's size."""

import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Ratio

MIB = 48
WRITE = f"""
from jupyter_skills import Workspace
with Workspace(".") as ws:
    for row in ("1,2\\n", "3,4\\n"):
        ws.write("/skills/project/tide/data.csv", row * ({MIB} * 2**20 // len(row)))
"""


def peak(folder: Path, verb: str) -> float:
    """The most memory that the command had, in MiB."""
    command = [sys.executable, "-m", "jupyter", "skills", verb]
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def run(folder: Path) -> Iterator[Ratio]:
    (folder / ".git").mkdir()
    subprocess.run([sys.executable, "-c", WRITE], cwd=folder, check=True)
    more = peak(folder, "history") - peak(folder, "pending")
    name = f"Memory for the diff of a {MIB} MiB file in which every line changed"
    yield Ratio(name, more, MIB, "the file", at_most=5, unit="MiB")
