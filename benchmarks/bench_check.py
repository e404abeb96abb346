"""`check`, with all its checks, beside the reference validator, which reads only frontmatter."""

import time
from collections.abc import Iterator
from functools import partial
from itertools import count
from pathlib import Path

import skills_ref

from benchmarks.harness import Ratio, make_skills, manifest, medians
from jupyter_skills.authoring.check.check import check
from jupyter_skills.workspace import Workspace

COUNT = 1000


def run(folder: Path) -> Iterator[Ratio]:
    source = folder / "skills"
    make_skills(source, COUNT)
    for script in source.glob("*/scripts/report.py"):
        with (script.parents[1] / "SKILL.md").open("a") as file:
            file.write("Run `python scripts/report.py`, or read [it](scripts/report.py).\n")
    time.sleep(0.1)  # files as young as the disk's clock tick are always read again
    warm, numbers = Workspace(folder), count()

    def ours(workspace: Workspace) -> None:
        result = check(workspace)
        assert (len(result.reports), result.problems) == (COUNT, [])

    def edit(number: int, after: str) -> None:
        text = manifest(number).replace(after, f"{after} v{next(numbers)} w{number}", 1)
        (source / f"skill-{number}/SKILL.md").write_text(text)
        ours(warm)

    def theirs() -> None:
        assert not any(skills_ref.validate(skill) for skill in source.iterdir())

    ours(warm)
    edits = partial(edit, 1, "Follow"), partial(edit, 2, "Prepares")
    baseline, first, *again = medians(theirs, lambda: ours(Workspace(folder)), *edits, rounds=7)
    yield Ratio(f"Check {COUNT:,} skills", first, baseline, "skills-ref", faster=6)
    for part, seconds in zip(["body", "description"], again, strict=True):
        name = f"Check them again, after an edit of one {part}"
        yield Ratio(name, seconds, baseline, "skills-ref", faster=50)
