"""Write a skill as a `.skill` archive. The same files always give the same bytes."""

import hashlib
from argparse import ArgumentParser, Namespace
from dataclasses import dataclass

from jupyter_skills.commands.result import Result
from jupyter_skills.errors import Problem
from jupyter_skills.workspace import Workspace


@dataclass(repr=False)
class Archive(Result):
    template = "pack.html"
    message: str
    path: str
    sha256: str
    files: list[str]
    problems: list[Problem]
    """The errors and warnings of `check`, for a last look before the skill is handed on."""

    def text(self) -> str:
        return "\n".join([self.message, f"SHA-256 {self.sha256}", *map(str, self.problems)])


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("name", help="a skill's name, path or folder")
    parser.add_argument("-o", "--output", metavar="FILE", help="default: NAME.skill")


def run(workspace: Workspace, args: Namespace) -> Archive:
    from jupyter_skills.authoring.check.checker import check_skill
    from jupyter_skills.authoring.placing import mounted_skill
    from jupyter_skills.distribution.pack import pack

    with mounted_skill(workspace, args.name) as (wider, skill):
        path, data, files = pack(skill, args.output)
        problems = [p for p in check_skill(skill, wider).problems if p.severity != "note"]
        message = f"Packed {skill.name} into {path} ({len(data):,} bytes)."
        if marked := wider.library.trust.marked(skill):
            message += f" An agent changed {', '.join(marked)}, and nobody has reviewed that."
    return Archive(message, str(path), hashlib.sha256(data).hexdigest(), files, problems)
