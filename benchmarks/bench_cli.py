"""A whole run of the command line, beside one of the reference validator."""

import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.harness import Ratio, make_skills, medians

BASELINE = "agentskills validate skills/skill-0"
COMMANDS = ["jupyter skills list", "jupyter-skills list"]
"""The first starts Python twice: `jupyter` finds the second, and then runs it."""


def run(folder: Path) -> Iterator[Ratio]:
    make_skills(folder / "skills", 10)

    def call(command: str) -> None:
        program, *words = command.split()
        path = Path(sys.executable).with_name(program)
        subprocess.run([path, *words], cwd=folder, check=True, stdout=subprocess.DEVNULL)

    baseline, *times = medians(*(partial(call, each) for each in [BASELINE, *COMMANDS]), rounds=21)
    for command, ours in zip(COMMANDS, times, strict=True):
        against = "`agentskills validate` of one"
        yield Ratio(f"`{command}` on 10 skills", ours, baseline, against, at_most=1.3)
