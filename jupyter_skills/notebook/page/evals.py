"""The iterations of a skill's evals, as its page lists them."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from jupyter_skills.errors import SkillError
from jupyter_skills.skill.model import Skill
from jupyter_skills.workspace import Workspace

if TYPE_CHECKING:
    from jupyter_skills.evals.records import Iteration

Baseline = Literal["none", "previous", "memory"]

_BASELINES: dict[str, Baseline] = {"none": "none", "memory": "memory"}


@dataclass(frozen=True)
class IterationRow:
    """One iteration of `eval`, in words."""

    number: int
    when: str = ""
    model: str = ""
    pass_rate: str = ""
    trigger_score: str = ""
    is_current: bool | None = None
    """Whether the skill is as it was then. None if that is not known."""
    is_finished: bool = False
    baseline: Baseline = "none"


def iteration_rows(workspace: Workspace, skill: Skill) -> list[IterationRow]:
    """The iterations of a skill, newest first."""
    from jupyter_skills.evals import versions
    from jupyter_skills.evals.records import Iterations

    iterations = Iterations(workspace.root, skill).all()
    now = versions.current(skill).versions if iterations else {}
    return [_row(iteration, now) for iteration in reversed(iterations)]


def _row(iteration: "Iteration", now: dict[str, str]) -> IterationRow:
    from jupyter_skills.commands.evals.progress import when
    from jupyter_skills.commands.evals.report import percent

    try:
        results = iteration.results
    except SkillError:  # opening its row shows the cause
        return IterationRow(iteration.number)
    score = results.trigger_score
    return IterationRow(
        number=iteration.number,
        when=when(results),
        model=results.model,
        pass_rate=percent(results.pass_rates[0]),
        trigger_score=percent(score.f1 if score else None),
        is_current=results.files == now if results.files else None,
        is_finished=set(results.statuses) == {"finished"},
        baseline=_BASELINES.get(results.baseline, "previous"),
    )
