"""`check`, with all its checks, beside the reference validator, which reads only frontmatter."""

from collections.abc import Iterator
from pathlib import Path

import skills_ref

from benchmarks.harness import Ratio, make_skills, medians
from jupyter_skills.authoring.check.check import check
from jupyter_skills.workspace import Workspace

COUNT = 1000


def run(folder: Path) -> Iterator[Ratio]:
    source = folder / "skills"
    make_skills(source, COUNT)
    for script in source.glob("*/scripts/report.py"):
        with (script.parents[1] / "SKILL.md").open("a") as manifest:
            manifest.write("Run `python scripts/report.py`, or read [it](scripts/report.py).\n")

    def ours() -> None:
        survey = check(Workspace(folder))
        assert (len(survey.reports), survey.problems) == (COUNT, [])

    def theirs() -> None:
        assert not any(skills_ref.validate(skill) for skill in source.iterdir())

    times = medians(ours, theirs, rounds=7)
    yield Ratio(f"Check {COUNT:,} skills", times[0], times[1], "skills-ref", faster=3)
