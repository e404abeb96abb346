"""`match` and `overlap` among many skills, beside finding them."""

import random
import time
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path

from benchmarks.harness import BODY, Ratio, medians
from jupyter_skills import Workspace
from jupyter_skills.catalog.search import match, overlap

COUNT = 10_000
VOCABULARY = [f"word{rank}" for rank in range(20_000)]
ZIPF = list(accumulate(1 / (rank + 10) for rank in range(len(VOCABULARY))))


def run(folder: Path) -> Iterator[Ratio]:
    chance = random.Random(0)

    def sentence(length: int) -> str:
        return " ".join(chance.choices(VOCABULARY, cum_weights=ZIPF, k=length))

    for number in range(COUNT):
        (skill := folder / f"skills/skill-{number}").mkdir(parents=True)
        header = f"name: {skill.name}\ndescription: {sentence(40)}"
        (skill / "SKILL.md").write_text(f"---\n{header}\n---\n{BODY}")
    time.sleep(0.1)  # files as young as the disk's clock tick are always read again

    def discover() -> None:
        with Workspace.open(folder) as workspace:
            assert len(workspace.skills) == COUNT

    def rank() -> None:
        assert len(match(warm.skills, sentence(12))) == 5

    with Workspace.open(folder) as warm:
        rank()
        found, ranked = medians(discover, rank, rounds=9)
        yield Ratio(
            f"A warm `match` among {COUNT:,} skills", ranked, found, "discovery", at_most=0.1
        )
        [paired] = medians(lambda: overlap(warm.skills), rounds=1)
        yield Ratio(f"`overlap` among {COUNT:,} skills", paired, found, "discovery")
