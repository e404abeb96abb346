"""How the setups of two evals differ, and what that means for comparing or mixing their runs."""

from collections.abc import Mapping
from dataclasses import dataclass

from jupyter_skills.evals.results import Results

_SUBJECTS = ("skill", "queries", "cases", "assertions", "baseline's files")
_REPAIRS = (
    "--threshold",
    "model's settings",
    "permission rules",
    "sandbox's settings",
    "interpreter's settings",
    "limit `max_steps`",
)


@dataclass(frozen=True)
class Difference:
    """One part of the setup, as it was and as it is."""

    part: str
    before: str | None
    after: str | None

    def __str__(self) -> str:
        name = f"`{self.part}`" if self.part.startswith("--") else f"The {self.part}"
        if self.part.startswith(("--", "model", "grader")) and not self.part.endswith("settings"):
            return f"{name} was {self.before or 'none'}, and then {self.after or 'none'}."
        return f"{name} changed."

    @property
    def is_of_grading(self) -> bool:
        """Whether grading the kept runs again makes up for it."""
        return self.part.startswith(("grader", "assertions", "checks' file"))

    @property
    def bars_resuming(self) -> bool:
        """False for what a person changes so that the runs which failed can finish."""
        return not self.is_of_grading and self.part not in _REPAIRS

    @property
    def confounds(self) -> bool:
        """Whether it can cause a gain or a flip between two iterations."""
        return self.part not in ("--runs", "--baseline")


def differences(before: Mapping[str, str], after: Mapping[str, str]) -> list[Difference]:
    """The parts of the setup `after` that were otherwise, or absent, `before`."""
    each = (Difference(part, before.get(part), value) for part, value in after.items())
    return [difference for difference in each if difference.before != difference.after]


def beside_the_skill(old: Results, new: Results) -> list[Difference]:
    """What differs between two iterations, other than the skill and what was asked of it."""
    before, after = (
        {**each.setup, "model": each.model, "grader": each.grader or ""} for each in (old, new)
    )
    found = differences(before, after)
    return [each for each in found if each.before and each.after and each.part not in _SUBJECTS]
