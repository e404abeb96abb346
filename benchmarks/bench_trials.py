"""What one trial of an eval costs among many skills, beside its cost among few."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from itertools import cycle
from pathlib import Path

from langchain_core.messages import ToolCall

from benchmarks.harness import Ratio, make_skills, medians
from jupyter_skills import Workspace
from jupyter_skills.testing import ScriptedModel, call

MANIFEST = "/skills/project/skill-0/SKILL.md"
STEPS = {
    "A trial of an eval": (call("read_file", file_path=MANIFEST), 1.5),
    "A trial that calls `execute`": (call("execute", command=f"cat {MANIFEST}"), 1.5),
}


def trials(workspace: Workspace, step: ToolCall) -> Callable[[], None]:
    """In each, the agent reads a skill and answers. The time includes writing its prompts."""
    side = workspace.with_overlay(hide_parts=["evals"])
    model = ScriptedModel(cycle([step, "Done."]))

    def trial() -> None:
        with side.with_overlay() as overlay:
            assert "skill-0" in overlay.agents.run("Report 0, please.", model=model).skills
        model.requests.clear()

    trial()
    return trial


def run(folder: Path) -> Iterator[Ratio]:
    with ExitStack() as opened:
        workspaces = []
        for skills in (1000, 10):
            make_skills(folder / str(skills) / "skills", skills)
            workspaces.append(opened.enter_context(Workspace.open(folder / str(skills))))
        for name, (step, target) in STEPS.items():
            times = medians(*(trials(each, step) for each in workspaces), rounds=21)
            yield Ratio(f"{name}, 1,000 skills", *times, "10 skills", at_most=target)
