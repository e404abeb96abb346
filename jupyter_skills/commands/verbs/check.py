"""Find what is wrong with skills, without running any of their code.

Each skill gets three verdicts: whether it meets the specification, what stock Deep Agents makes of
it, and whether claude.ai would take its upload. An error means that the skill will not work, and
fails the check.
"""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections import Counter
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from jupyter_skills.catalog.catalog import HOW_TO_BEGIN
from jupyter_skills.commands.ci import CiCase, add_format, formatted
from jupyter_skills.commands.folding import fold, listing
from jupyter_skills.commands.result import Result
from jupyter_skills.config.codes import wrong_entry
from jupyter_skills.errors import Problem
from jupyter_skills.workspace import Workspace

if TYPE_CHECKING:
    from jupyter_skills.authoring.check.checker import Report
    from jupyter_skills.authoring.check.fixing.fixer import Fix

LISTED_SKILLS = 10
"""Past this many, the skills that share a verdict share a line."""


@dataclass(repr=False)
class Checked(Result):
    template = "check.html"
    skills: "list[Report]"
    problems: list[Problem]
    fixes: "list[Fix]"
    ignored: int
    unchecked: int
    strict: bool
    unfolded: bool

    @property
    def ok(self) -> bool:
        return self._passes(self.problems)

    @cached_property
    def shown(self) -> list[Problem]:
        return self.problems if self.unfolded else fold(self.problems)

    @property
    def lists_each(self) -> bool:
        return self.unfolded or len(self.skills) <= LISTED_SKILLS

    @property
    def tallies(self) -> list[tuple[str, str]]:
        """Each verdict that a skill has, and how many have it; those against, by name too."""
        lines = []
        brief = (
            replace(s, stock_reason="alters it") if s.stock == "alters" else s for s in self.skills
        )
        for verdicts in zip(*map(_verdicts, brief), strict=True):
            names: dict[tuple[bool, str], list[str]] = {}
            for skill, verdict in zip(self.skills, verdicts, strict=True):
                names.setdefault(verdict, []).append(skill.name)
            for (is_against, verdict), those in sorted(names.items()):
                who = _count(len(those), "skill") + f" ({listing(those)})" * is_against
                lines.append((verdict, who))
        return lines

    @property
    def summary(self) -> str:
        if not (self.skills or self.problems or self.unchecked):
            return f"There are no skills to check. {HOW_TO_BEGIN}"
        counts = Counter(problem.severity for problem in self.problems)
        found = [_count(counts[s], s) for s in ("error", "warning", "note") if counts[s]]
        summary = f"Checked {_count(len(self.skills), 'skill')}: "
        summary += f"{', '.join(found) or 'no problems'}."
        if self.ignored:
            summary += f" Ignored {_count(self.ignored, 'problem')}."
        if fixed := sum(len(fix.codes) for fix in self.fixes):
            summary += f" Fixed {_count(fixed, 'problem')}."
        if self.unchecked:
            summary += f" `check .` also checks the {_count(self.unchecked, 'skill')} in no source."
        return summary

    @property
    def closing(self) -> str:
        return self.summary + " `--all` lists each." * (len(self.shown) < len(self.problems))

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

    def json(self) -> dict[str, Any]:
        return {
            "problems": [asdict(problem) for problem in self.problems],
            "skills": [
                {key: value for key, value in vars(skill).items() if key != "problems"}
                for skill in self.skills
            ],
            "fixes": [asdict(fix) for fix in self.fixes],
            "ignored": self.ignored,
            "unchecked": self.unchecked,
        }

    def text(self) -> str:
        fixes = [fix.diff.rstrip("\n") for fix in self.fixes if fix.diff]
        fixes += (f"{fix.path}: not fixed: {fix.refused}" for fix in self.fixes if fix.refused)
        if self.lists_each:
            rows = [(s.path, "; ".join(text for _, text in _verdicts(s))) for s in self.skills]
        else:
            rows = self.tallies
        verdicts = [": ".join(row) for row in rows]
        parts = fixes, verdicts, list(map(str, self.shown)), [self.closing]
        return "\n\n".join("\n".join(lines) for lines in parts if lines)

    def _passes(self, problems: list[Problem]) -> bool:
        failing = ("error", "warning") if self.strict else ("error",)
        return not any(problem.severity in failing for problem in problems)


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "targets", nargs="*", metavar="NAME|FOLDER", help="default: the whole workspace"
    )
    parser.add_argument("--fix", action="store_true", help="make the safe repairs, and show them")
    parser.add_argument("--strict", action="store_true", help="fail on warnings too")
    parser.add_argument("--all", action="store_true", help="give each problem a line of its own")
    parser.add_argument(
        "--ignore",
        action="append",
        type=_entry,
        default=[],
        metavar="CODE[:SKILL]",
        help="leave out these problems, as `check.ignore` does; may be repeated",
    )
    add_format(parser)


def run(workspace: Workspace, args: Namespace) -> Result:
    from jupyter_skills.authoring.check.check import check

    found = check(workspace, args.targets, repair=args.fix, ignore=args.ignore)
    result = Checked(
        found.reports,
        found.problems,
        found.fixes,
        found.ignored,
        found.unchecked,
        args.strict,
        args.all,
    )
    if args.format == "text":
        return result
    return formatted(result, args.format, result.cases(), result.summary, workspace.root)


def _verdicts(skill: "Report") -> list[tuple[bool, str]]:
    """Whether each verdict is against the skill, and its words."""
    meets = "meets" if skill.meets_spec else "does not meet"
    return [
        (not skill.meets_spec, f"{meets} the specification"),
        (skill.stock != "loads", f"stock Deep Agents {skill.stock_reason or 'loads it'}"),
        (skill.upload != "accepts", f"claude.ai {skill.upload_reason or 'accepts it'}"),
    ]


def _entry(text: str) -> str:
    if reason := wrong_entry(text):
        raise ArgumentTypeError(reason)
    return text


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
