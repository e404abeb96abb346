"""List the packages that a skill declares, and the packages and programs that it lacks.

This runs nothing and installs nothing.
"""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any

from jupyter_skills.commands.result import Result
from jupyter_skills.errors import Problem, SkillError, place
from jupyter_skills.workspace import Workspace

if TYPE_CHECKING:
    from jupyter_skills.authoring.dependencies.needs import Dependencies, Need


@dataclass(repr=False)
class DependencyReport(Result):
    template = "deps.html"
    name: str
    found: "Dependencies"
    written: list[str] = field(default_factory=list)
    """A sentence about each file that `--add` changed."""

    @property
    def problems(self) -> list[Problem]:
        return self.found.problems

    @property
    def groups(self) -> "dict[str, list[Need]]":
        groups = {
            "Missing": self.found.missing,
            "Missing, but optional or only in an example": self.found.optional,
            "Installed here, but not declared": self.found.undeclared,
        }
        return {title: needs for title, needs in groups.items() if needs}

    @property
    def suggested(self) -> list[str]:
        """What `--add` declares when it is given no package."""
        needs = [*self.found.missing, *self.found.undeclared]
        return list(dict.fromkeys(need.declaration for need in needs if need.declaration))

    @property
    def conclusion(self) -> str:
        if self.suggested:
            return f"`%skills deps {self.name} --add` declares {', '.join(self.suggested)}."
        return "" if self.found.missing or self.problems else "No script lacks anything."

    def json(self) -> dict[str, Any]:
        added = {"suggested": self.suggested, "written": self.written}
        return {"name": self.name, **asdict(self.found), **added}

    def text(self) -> str:
        lines = [*self.written, f"Declared: {', '.join(self.found.declared) or 'nothing'}"]
        for title, needs in self.groups.items():
            lines.append(f"{title}:")
            lines += (f"  {n.name} ({place(n.path, n.line)}). {n.advice}" for n in needs)
        return "\n".join(filter(None, [*lines, *map(str, self.problems), self.conclusion]))


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="the skill")
    parser.add_argument(
        "--add",
        nargs="*",
        action="extend",
        metavar="PACKAGE",
        help="declare these, such as pypdf>=6 or npm:zod@^4; alone, all that are suggested",
    )


def run(workspace: Workspace, args: Namespace) -> DependencyReport:
    from jupyter_skills.authoring.dependencies.declaring import declare

    before = report(workspace, args.name)
    if args.add is None:
        return before
    if not (words := args.add or before.suggested):
        raise SkillError("No package is suggested. Name those to declare after --add.")
    needs = [need for group in before.groups.values() for need in group]
    npm = [need.name for need in needs if need.kind == "npm"]
    npm = [name for name in npm if not any(n.kind == "python" and n.name == name for n in needs)]
    changes = declare(workspace.gate, workspace.find(args.name), words, npm)
    after = report(workspace, args.name)
    for change in changes:
        waits = f"The change to {change.path} waits for `%skills approve {change.id}`."
        after.written.append(waits if change.status == "pending" else f"Wrote {change.path}.")
    return after


def report(workspace: Workspace, name: str) -> DependencyReport:
    """Say what the skill `name` declares and lacks."""
    from jupyter_skills.authoring.check.bundle import Bundle
    from jupyter_skills.authoring.dependencies.needs import DependencyFinder

    skill = workspace.find(name)
    tools = workspace.config.sandbox.tool_folders(workspace.root)
    finder = DependencyFinder(skill, Bundle(skill.home), tools, workspace.sandboxes.environments)
    return DependencyReport(skill.name, finder.find())
