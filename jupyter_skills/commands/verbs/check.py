"""Find what is wrong with skills, without running any of their code.

Each skill gets two verdicts: whether it meets the specification, and what stock Deep Agents makes
of it. An error means that the skill will not work, and fails the check.
"""

from argparse import ArgumentParser, Namespace
from collections import Counter
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

from jupyter_skills.catalog.catalog import HOW_TO_BEGIN
from jupyter_skills.commands.ci import CiCase, add_format, formatted
from jupyter_skills.commands.result import Result
from jupyter_skills.errors import Problem
from jupyter_skills.workspace import Workspace

if TYPE_CHECKING:
    from jupyter_skills.authoring.check.checker import Report
    from jupyter_skills.authoring.check.fixer import Fix

LISTED_SKILLS = 30
"""Past this many, only the skills with a verdict against them are listed."""


@dataclass(repr=False)
class Checked(Result):
    template = "check.html"
    skills: "list[Report]"
    problems: list[Problem]
    fixes: "list[Fix]"
    strict: bool

    @property
    def ok(self) -> bool:
        return self._passes(self.problems)

    def _passes(self, problems: list[Problem]) -> bool:
        failing = ("error", "warning") if self.strict else ("error",)
        return not any(problem.severity in failing for problem in problems)

    def cases(self) -> list[CiCase]:
        """One for each skill, and one for the problems that belong to no skill."""
        found = [(skill.path, skill.problems) for skill in self.skills]
        owned = {problem for skill in self.skills for problem in skill.problems}
        if others := [problem for problem in self.problems if problem not in owned]:
            found.insert(0, ("workspace", others))
        return [
            CiCase("check", name, "passed" if self._passes(problems) else "failed", problems)
            for name, problems in found
        ]

    @property
    def listed(self) -> "list[Report]":
        if len(self.skills) <= LISTED_SKILLS:
            return self.skills
        return [skill for skill in self.skills if not skill.meets_spec or skill.stock != "loads"]

    @property
    def summary(self) -> str:
        if not self.skills and not self.problems:
            return f"There are no skills to check. {HOW_TO_BEGIN}"
        counts = Counter(problem.severity for problem in self.problems)
        found = [_count(counts[s], s) for s in ("error", "warning", "note") if counts[s]]
        summary = (
            f"Checked {_count(len(self.skills), 'skill')}: {', '.join(found) or 'no problems'}."
        )
        if fixed := sum(len(fix.codes) for fix in self.fixes):
            summary += f" Fixed {_count(fixed, 'problem')}."
        if unlisted := len(self.skills) - len(self.listed):
            summary += f" {unlisted:,} meet the specification and load in stock Deep Agents."
        return summary

    def json(self) -> dict[str, Any]:
        return {
            "problems": [asdict(problem) for problem in self.problems],
            "skills": [
                {key: value for key, value in vars(skill).items() if key != "problems"}
                for skill in self.skills
            ],
            "fixes": [asdict(fix) for fix in self.fixes],
        }

    def text(self) -> str:
        fixes = [fix.diff.rstrip("\n") for fix in self.fixes if fix.diff]
        fixes += (f"{fix.path}: not fixed: {fix.refused}" for fix in self.fixes if fix.refused)
        verdicts = [
            f"{skill.path}: {'meets' if skill.meets_spec else 'does not meet'} the specification;"
            f" stock Deep Agents {skill.stock_reason or 'loads it'}"
            for skill in self.listed
        ]
        parts = fixes, verdicts, list(map(str, self.problems)), [self.summary]
        return "\n\n".join("\n".join(lines) for lines in parts if lines)


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "targets", nargs="*", metavar="NAME|FOLDER", help="default: the whole workspace"
    )
    parser.add_argument("--fix", action="store_true", help="make the safe repairs, and show them")
    parser.add_argument("--strict", action="store_true", help="fail on warnings too")
    add_format(parser)


def run(workspace: Workspace, args: Namespace) -> Result:
    from jupyter_skills.authoring.check.check import check

    result = check(workspace, args.targets, repair=args.fix)
    checked = Checked(result.reports, result.problems, result.fixes, args.strict)
    if args.format == "text":
        return checked
    return formatted(checked, args.format, checked.cases(), checked.summary, workspace.root)


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
