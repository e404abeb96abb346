"""What one trial of an eval costs among many skills, beside its cost among few."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from itertools import cycle
from pathlib import Path

from benchmarks.harness import Ratio, make_skills, medians
from jupyter_skills import Workspace
from jupyter_skills.testing import ScriptedModel, call


def trials(workspace: Workspace) -> Callable[[], None]:
    """In each, the agent reads a skill and answers. The time includes writing its prompts."""
    side = workspace.with_overlay(hide_parts=["evals"])
    read = call("read_file", file_path="/skills/project/skill-0/SKILL.md")
    model = ScriptedModel(cycle([read, "Done."]))

    def trial() -> None:
        with side.with_overlay() as overlay:
            assert "skill-0" in overlay.agents.run("Report 0, please.", model=model).skills
        model.requests.clear()

    trial()
    return trial


def run(folder: Path) -> Iterator[Ratio]:
    with ExitStack() as opened:
        actions = []
        for skills in (1000, 10):
            make_skills(folder / str(skills) / "skills", skills)
            actions.append(trials(opened.enter_context(Workspace.open(folder / str(skills)))))
        times = medians(*actions, rounds=21)
    yield Ratio("A trial of an eval, 1,000 skills", *times, "10 skills", at_most=1.5)
