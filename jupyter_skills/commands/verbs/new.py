"""Make a skill that passes `check` and `test` as it is."""

from argparse import ArgumentParser, Namespace
from dataclasses import dataclass
from pathlib import Path

from jupyter_skills.authoring.new import TEMPLATES, create
from jupyter_skills.authoring.placing import shadowing_note
from jupyter_skills.commands.parser import UsageError
from jupyter_skills.commands.result import Result
from jupyter_skills.skill.model import Skill
from jupyter_skills.workspace import Workspace


@dataclass(repr=False)
class NewSkill(Result):
    template = "new.html"
    message: str
    name: str
    path: str
    manifest: str
    files: list[str]
    declared: list[str]
    """The packages that the functions of `--from` need."""
    omitted: list[str]
    """What they need and could not be carried over, each with the reason."""

    @property
    def ok(self) -> bool:
        return super().ok and not self.omitted

    def text(self) -> str:
        parts = [[self.message, *self.files]]
        if self.declared:
            parts.append([f"It declares {', '.join(self.declared)}."])
        if self.omitted:
            parts.append(["These were not carried over, so code that uses them fails:"])
            parts[-1] += self.omitted
        return "\n".join("\n  ".join(part) for part in parts)


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("name", help="lower case, with hyphens between words")
    start = parser.add_mutually_exclusive_group()
    start.add_argument(
        "--template",
        choices=TEMPLATES,
        default=TEMPLATES[0],
        help="instructions only (the default), with a script, or with an entrypoint",
    )
    start.add_argument(
        "--from",
        dest="functions",
        nargs="+",
        action="extend",
        metavar="FUNCTION",
        help="in a cell: the kernel's functions that become its entrypoint",
    )
    parser.add_argument("--source", help="default: the last source that you may write to")
    parser.add_argument("--description", help="what it does, and when an agent should use it")


def run(workspace: Workspace, args: Namespace) -> NewSkill:
    if args.functions:
        raise UsageError("`--from` takes a kernel's functions. Use `%skills new` in a cell.")
    skill = create(workspace, args.name, args.template, args.source, args.description)
    return made(workspace, skill, [], [])


def made(workspace: Workspace, skill: Skill, declared: list[str], omitted: list[str]) -> NewSkill:
    where = skill.home.location
    if workspace.root != Path.cwd().resolve():
        where += f", in the workspace {workspace.root}"
    message = f"Made {skill.name} in {where}. {shadowing_note(workspace, skill)}".strip()
    files = list(skill.files.fingerprints())
    return NewSkill(message, skill.name, skill.path, skill.manifest_path, files, declared, omitted)
