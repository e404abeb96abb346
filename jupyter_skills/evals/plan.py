"""Which runs an eval is to make."""

from dataclasses import dataclass

from jupyter_skills.errors import ConflictError, DeniedError, LimitError, NotFoundError
from jupyter_skills.evals.results import Kind, Trial
from jupyter_skills.evals.suite import Suite
from jupyter_skills.skill.model import Skill
from jupyter_skills.workspace import Workspace

MAX_RUNS = 5_000
QUERY_RUNS = 3
CASE_RUNS = 1

_SIDES: tuple[Kind, ...] = ("with_skill", "without_skill")


@dataclass(frozen=True)
class Plan:
    skill: Skill
    suite: Suite
    runs: list[Trial]

    @classmethod
    def of(cls, workspace: Workspace, skill: Skill, suite: Suite, times: int | None) -> "Plan":
        """Plan to run each query, and each side of each case, `times` times."""
        _check_visible(workspace, skill)
        if not (suite.queries or suite.cases):
            message = 'There is nothing to run. Put `[{"query": …, "should_trigger": true}]` in'
            message += " evals/triggers.json, or cases in evals/evals.json."
            raise NotFoundError(message, path=skill.home.location)
        query_runs, case_runs = times or QUERY_RUNS, times or CASE_RUNS
        if len(suite.queries) * query_runs + len(suite.cases) * 2 * case_runs > MAX_RUNS:
            raise LimitError(f"This is past the limit of {MAX_RUNS:,} runs. Lower `--runs`.")
        runs = [
            Trial("trigger", index, number + 1)
            for index in range(len(suite.queries))
            for number in range(query_runs)
        ]
        runs += [
            Trial(kind, index, number + 1)
            for index in range(len(suite.cases))
            for number in range(case_runs)
            for kind in _SIDES
        ]
        return cls(skill, suite, runs)

    def describe(self) -> str:
        """Say how many runs there will be, and why."""
        queries, cases = len(self.suite.queries), len(self.suite.cases)
        of_cases = [run for run in self.runs if run.kind != "trigger"]
        parts = []
        if queries:
            times = (len(self.runs) - len(of_cases)) // queries
            parts.append(f"{queries} {'query' if queries == 1 else 'queries'} × {times}")
        if cases:
            times = len(of_cases) // (2 * cases)
            parts.append(f"{cases} case{'s' * (cases != 1)} × {times}, with the skill and without")
        graded = sum(bool(self.suite.cases[run.index].assertions) for run in of_cases)
        grading = f" A model grades {graded} of them, in one call each." if graded else ""
        return f"Runs of the agent: {len(self.runs):,} ({'; '.join(parts)}).{grading}"


def _check_visible(workspace: Workspace, skill: Skill) -> None:
    """Every run would miss a skill that the agent is not offered."""
    seen = workspace.agent_view().catalog()
    if skill.path not in (each.path for each in seen.all):
        message = "A rule keeps agents from reading this skill. Change it in skills.yaml."
        raise DeniedError(message, path=skill.path)
    if winner := seen.shadowed_by(skill):
        message = f"{winner.path} has the same name, so the agent would get that. Rename one."
        raise ConflictError(message, path=skill.locate())
