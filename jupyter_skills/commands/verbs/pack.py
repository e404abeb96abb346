"""Write each skill as a `.skill` archive. The same files always give the same bytes."""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict, dataclass
from typing import Any

from jupyter_skills.commands.result import Result
from jupyter_skills.errors import Problem
from jupyter_skills.workspace import Workspace


@dataclass(frozen=True)
class Archive:
    """One archive that was written."""

    message: str
    name: str
    path: str
    sha256: str
    files: list[str]
    ignored: list[str]
    """The files and folders that were left out because git ignores them."""
    problems: list[Problem]
    """What SKILL.md needs and the archive lacks, and the errors and warnings of `check`."""

    def text(self) -> str:
        lines = [self.message, *(f"  {name}" for name in self.files)]
        if self.ignored:
            lines += ["Left out, as git ignores it:", *(f"  {name}" for name in self.ignored)]
        return "\n".join([*lines, f"SHA-256 {self.sha256}", *map(str, self.problems)])


@dataclass(repr=False)
class Archives(Result):
    template = "pack.html"
    archives: list[Archive]

    def json(self) -> dict[str, Any]:
        """A single archive's facts are also at the top."""
        return (asdict(self.archives[0]) if len(self.archives) == 1 else {}) | asdict(self)

    def text(self) -> str:
        return "\n\n".join(archive.text() for archive in self.archives)


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("names", nargs="+", metavar="NAME", help="a skill's name, path or folder")
    parser.add_argument("-o", "--output", metavar="FILE|FOLDER", help="default: NAME.skill")


def run(workspace: Workspace, args: Namespace) -> Archives:
    from jupyter_skills.authoring.check.checker import check_skill
    from jupyter_skills.authoring.check.references import lacking_files
    from jupyter_skills.authoring.placing import mounted_skill
    from jupyter_skills.changes.trust import describe
    from jupyter_skills.distribution.pack import pack

    archives = []
    mounts = (mounted_skill(workspace, name) for name in args.names)
    found = list({skill.home.location: (wider, skill) for wider, skill in mounts}.values())
    written = pack([skill for _, skill in found], args.output)
    for (wider, skill), (path, size, sha256, files, ignored) in zip(found, written, strict=True):
        found_by_check = check_skill(skill, wider).problems
        problems = lacking_files(skill, files)
        problems += (p for p in found_by_check if p.severity != "note" or p.code == "missing-file")
        message = f"Packed {skill.name} into {path} ({size:,} bytes)."
        if unseen := wider.trust.unseen(skill):
            message += f" {describe(unseen)}"
        archives.append(Archive(message, skill.name, str(path), sha256, files, ignored, problems))
    return Archives(archives)
