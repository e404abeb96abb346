"""Run a skill's tests/ in a fresh process: Python files with pytest, notebooks with nbclient."""

import textwrap
from argparse import ArgumentParser, Namespace
from contextlib import ExitStack
from dataclasses import dataclass
from typing import TYPE_CHECKING

from jupyter_skills.commands.arguments import positive
from jupyter_skills.commands.result import Result
from jupyter_skills.errors import NotFoundError
from jupyter_skills.workspace import Workspace

if TYPE_CHECKING:
    from jupyter_skills.authoring.testing.runner import SuiteResult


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


def run(workspace: Workspace, args: Namespace) -> Tested:
    from jupyter_skills.authoring.placing import mounted_skill
    from jupyter_skills.authoring.testing.runner import has_tests, run_tests

    names = args.names or [name for name, skill in workspace.skills.items() if has_tests(skill)]
    if not names:
        raise NotFoundError("No skill has tests. Put a test_*.py file or a notebook in its tests/.")
    with ExitStack() as opened:
        # All are found, and found to be trusted, before the first has taken its time.
        chosen = [opened.enter_context(mounted_skill(workspace, name)) for name in names]
        for wider, skill in chosen:
            wider.library.trust.require(skill)
        return Tested([run_tests(wider, skill.path, args.timeout) for wider, skill in chosen])
