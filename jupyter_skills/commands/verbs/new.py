"""Make a skill that passes `check` and `test` as it is."""

from argparse import ArgumentParser, Namespace
from dataclasses import dataclass

from jupyter_skills.authoring.new import TEMPLATES, create
from jupyter_skills.authoring.placing import shadowing_note
from jupyter_skills.commands.result import Result
from jupyter_skills.workspace import Workspace


@dataclass(repr=False)
class NewSkill(Result):
    template = "new.html"
    message: str
    name: str
    path: str
    manifest: str
    files: list[str]

    def text(self) -> str:
        return "\n  ".join([self.message, *self.files])


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("name", help="lower case, with hyphens between words")
    parser.add_argument(
        "--template",
        choices=TEMPLATES,
        default=TEMPLATES[0],
        help="instructions only (the default), with a script, or with an entrypoint",
    )
    parser.add_argument("--source", help="default: the last that the rules let be written")
    parser.add_argument("--description", help="what it does, and when an agent should use it")


def run(workspace: Workspace, args: Namespace) -> NewSkill:
    skill = create(workspace, args.name, args.template, args.source, args.description)
    message = (
        f"Made {skill.name} in {skill.home.location}. {shadowing_note(workspace, skill)}".strip()
    )
    return NewSkill(
        message, skill.name, skill.path, skill.manifest_path, list(skill.files.fingerprints())
    )
