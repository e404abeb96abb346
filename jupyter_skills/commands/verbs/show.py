"""Show one skill: its instructions, files, exports and problems."""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

from jupyter_skills.agent.reporting.estimate import estimate_tokens
from jupyter_skills.commands.facts import Facts, SkillFacts
from jupyter_skills.commands.result import Result
from jupyter_skills.errors import Problem
from jupyter_skills.interpreter.exports import Export, exports
from jupyter_skills.skill.model import Skill
from jupyter_skills.workspace import Workspace

if TYPE_CHECKING:
    from jupyter_skills.distribution.forks import ForkStatus

_FORK_ADVICE = {
    "same": "`remove` drops the fork.",
    "edited": "`publish` shares them.",
    "behind": "`update` brings them in, and `remove` drops the fork.",
    "diverged": "`update` merges the two.",
}


@dataclass(repr=False)
class Description(Result):
    template = "show.html"
    skill: SkillFacts
    license: str | None
    compatibility: str | None
    allowed_tools: list[str]
    metadata: dict[str, Any]
    body: str
    tokens: int
    """An estimate, for the body."""
    files: list[str]
    exports: list[Export]
    untrusted: list[str]
    """The files, an agent's or an install's, that no person has seen."""
    fork: "ForkStatus | None"
    problems: list[Problem]

    def json(self) -> dict[str, Any]:
        facts = asdict(self)
        return {**facts.pop("skill"), **facts}

    def rows(self) -> dict[str, str]:
        untrusted = f"{', '.join(self.untrusted)}: see `%skills trust {self.skill.name}`"
        rows = {
            "Path": f"{self.skill.path} (write: {self.skill.write})",
            "Entrypoint": self.skill.entrypoint,
            "License": self.license,
            "Compatibility": self.compatibility,
            "Allowed tools": ", ".join(self.allowed_tools),
            "Files": ", ".join(self.files),
            "Fork": self.fork and f"{self.fork} {_FORK_ADVICE[self.fork.state]}",
            "Not reviewed": untrusted if self.untrusted else None,
        }
        return {name: value for name, value in rows.items() if value}

    def body_html(self) -> str:
        """The body as Markdown, in which HTML stays text and no image is fetched."""
        from markdown_it import MarkdownIt

        return str(MarkdownIt("js-default").disable("image").render(self.body))

    def text(self) -> str:
        lines = [f"{self.skill.name}  [{self.skill.state}]".removesuffix("  []")]
        lines += [self.skill.description, ""]
        lines += [f"{name}: {value}" for name, value in self.rows().items()]
        lines += ["Exports:"] * bool(self.exports)
        lines += [f"  {export.signature}" for export in self.exports]
        lines += map(str, self.problems)
        return "\n".join([*lines, "", self.body.strip()]).rstrip()


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("name", help="a skill's name, path or folder")


def run(workspace: Workspace, args: Namespace) -> Description:
    return describe(workspace, workspace.find(args.name))


def describe(workspace: Workspace, skill: Skill) -> Description:
    facts, fork = Facts(workspace), None
    if facts.catalog.shadows(skill):
        from jupyter_skills.distribution.forks import fork_status

        fork = fork_status(workspace, skill)
    return Description(
        skill=facts.skill(skill),
        license=skill.license,
        compatibility=skill.compatibility,
        allowed_tools=list(skill.allowed_tools),
        metadata=skill.metadata,
        body=skill.body,
        tokens=estimate_tokens(skill.body),
        files=list(skill.files.fingerprints()),
        exports=exports(skill, workspace),
        untrusted=workspace.trust.marked(skill),
        fork=fork,
        problems=list(facts.catalog.problems_of(skill)),
    )
