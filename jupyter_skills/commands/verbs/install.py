"""Take a skill from a `.skill` archive, a folder or a git URL into a source.

It is installed whole or not at all, and none of its code runs.
"""

from argparse import ArgumentParser, Namespace
from dataclasses import dataclass

from jupyter_skills.commands.result import Result
from jupyter_skills.errors import Problem
from jupyter_skills.workspace import Workspace


@dataclass(repr=False)
class Installation(Result):
    template = "install.html"
    message: str
    name: str
    path: str
    files: list[str]
    scripts: list[str]
    problems: list[Problem]

    @property
    def caution(self) -> str:
        if not self.scripts:
            return "It brings no scripts."
        return "It brings these scripts. None has run; read them before you load or test the skill:"

    def text(self) -> str:
        scripts = (f"  {name}" for name in self.scripts)
        return "\n".join([self.message, self.caution, *scripts, *map(str, self.problems)])


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("origin", metavar="FILE|FOLDER|URL")
    parser.add_argument("--source", help="default: the last that the rules let be written")
    parser.add_argument("--skill", metavar="NAME", help="which skill, if there are several")
    parser.add_argument("--ref", help="a branch or a tag of a git repository")
    parser.add_argument("--force", action="store_true", help="replace a skill of that name")


def run(workspace: Workspace, args: Namespace) -> Installation:
    from jupyter_skills.authoring.check.checker import check_skill
    from jupyter_skills.authoring.placing import shadowing_note
    from jupyter_skills.distribution.install import install

    skill, files, scripts = install(
        workspace, args.origin, args.source, name=args.skill, ref=args.ref, force=args.force
    )
    message = f"Installed {skill.name} in {skill.home.location}. {shadowing_note(workspace, skill)}"
    problems = [p for p in check_skill(skill, workspace).problems if p.severity != "note"]
    return Installation(message.strip(), skill.name, skill.path, files, scripts, problems)
