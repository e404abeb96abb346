"""Run a skill's tests in a fresh process: Python files, notebooks, and *.test.ts or *.test.js."""

import textwrap
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, cast

from jupyter_skills.commands.arguments import positive
from jupyter_skills.commands.ci import CiCase, Status, add_format, formatted
from jupyter_skills.commands.result import Result
from jupyter_skills.errors import NotFoundError, Problem
from jupyter_skills.workspace import Workspace

if TYPE_CHECKING:
    from jupyter_skills.authoring.testing.report import SuiteResult


@dataclass(repr=False)
class Tested(Result):
    template = "test.html"
    skills: "list[SuiteResult]"

    @property
    def ok(self) -> bool:
        return super().ok and all(outcome.ok for outcome in self.skills)

    def text(self) -> str:
        lines = []
        for outcome in self.skills:
            for case in outcome.cases:
                lines.append(f"{case.outcome:8}{case.name}  {case.message}".rstrip())
                lines += [textwrap.indent(case.details, " " * 8)] * bool(case.details)
            lines.append(f"{outcome.skill}: {outcome.summary} in {outcome.seconds:.1f} s")
        return "\n".join(lines)


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("names", nargs="*", metavar="NAME", help="default: all that have tests")
    parser.add_argument(
        "--timeout", type=positive(float), default=600, metavar="SECONDS", help="for each skill"
    )
    parser.add_argument(
        "-k", dest="keywords", metavar="WORDS", help="only the tests whose names have these words"
    )
    add_format(parser)


def run(workspace: Workspace, args: Namespace) -> Result:
    from jupyter_skills.authoring.placing import mounted_skill
    from jupyter_skills.authoring.testing.files import has_tests
    from jupyter_skills.authoring.testing.runner import run_tests

    names = args.names or [name for name, skill in workspace.skills.items() if has_tests(skill)]
    if not names:
        message = "No skill has tests. Put a test_*.py, a *.test.ts or a notebook in its tests/."
        raise NotFoundError(message)
    # All are found, and found to be trusted, before the first has taken its time.
    chosen = [mounted_skill(workspace, name) for name in names]
    for wider, skill in chosen:
        wider.trust.require(skill)
    suites = [run_tests(wider, s.path, args.timeout, args.keywords) for wider, s in chosen]
    result = Tested([suite for suite in suites if suite.cases])
    if not result.skills:
        raise NotFoundError(f"No test's name matches {args.keywords!r}.")
    cases = [case for suite in result.skills for case in _ci_cases(suite)]
    summary = "; ".join(f"{suite.skill}: {suite.summary}" for suite in result.skills)
    return formatted(result, args.format, cases, summary, workspace.root)


def _ci_cases(suite: "SuiteResult") -> Iterator[CiCase]:
    for case in suite.cases:
        problem = Problem(case.path or suite.skill, case.line, case.name, "error", case.message)
        problems = [problem] * (case.outcome in ("failed", "error"))
        details = case.details if problems else case.message
        yield CiCase(
            suite.skill, case.name, cast(Status, case.outcome), problems, details, case.seconds
        )
    if all(case.outcome == "skipped" for case in suite.cases):
        problem = Problem(
            suite.cases[0].path or suite.skill, None, "tests", "error", "No test ran."
        )
        yield CiCase(suite.skill, "tests", "error", [problem])
