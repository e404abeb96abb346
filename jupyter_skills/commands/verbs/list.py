"""List the skills by source, with their problems."""

import textwrap
from argparse import Namespace
from dataclasses import dataclass

from jupyter_skills.catalog.catalog import GAP_CODES, HOW_TO_BEGIN
from jupyter_skills.commands.facts import Facts, SkillFacts, SourceFacts
from jupyter_skills.commands.folding import fold
from jupyter_skills.commands.result import Result
from jupyter_skills.errors import Problem
from jupyter_skills.workspace import Workspace


@dataclass(frozen=True)
class HomeSkillFacts:
    name: str
    description: str
    location: str


@dataclass(repr=False)
class SkillListing(Result):
    template = "list.html"
    skills: list[SkillFacts]
    shadowed: list[SkillFacts]
    sources: list[SourceFacts]
    problems: list[Problem]
    home: list[HomeSkillFacts]
    """Those in the home folder, which reach an agent only when loaded."""
    left_over: list[str]
    """The folders of the skills that lie in the workspace and in no source."""
    note: str
    """The same in a sentence, with the way to add them, and any memory that is not read."""

    @property
    def hint(self) -> str:
        is_unknown = self.left_over or any(problem.code in GAP_CODES for problem in self.problems)
        return "" if self.skills or is_unknown else f"No skills are here yet. {HOW_TO_BEGIN}"

    @property
    def folded(self) -> list[Problem]:
        return fold(self.problems)

    def of(self, source: SourceFacts) -> list[SkillFacts]:
        skills = (skill for skill in self.skills + self.shadowed if skill.source == source.name)
        return sorted(skills, key=lambda skill: skill.name)

    def text(self) -> str:
        blocks = [self.hint]
        for source in self.sources:
            lines = [f"{source.path}/ ({source.where}; write: {source.write})"]
            for skill in self.of(source):
                lines.append(f"  {skill.name}  [{skill.state}]".removesuffix("  []"))
                lines.append(textwrap.indent(skill.description, "      "))
            blocks.append("\n".join(lines))
        if self.home:
            lines = ["In your home folder (no agent has these until you load them)"]
            for each in self.home:
                lines += [
                    f"  {each.name}  [{each.location}]",
                    textwrap.indent(each.description, " " * 6),
                ]
            blocks.append("\n".join(lines))
        blocks += [self.note, "\n".join(map(str, self.folded))]
        return "\n\n".join(filter(None, blocks))


def run(workspace: Workspace, args: Namespace) -> SkillListing:
    return listing(workspace)


def _unread_memory(workspace: Workspace) -> str:
    if workspace.config.memory or not (workspace.root / "CLAUDE.md").is_file():
        return ""
    return "No agent is sent CLAUDE.md. To send it, set `memory: [CLAUDE.md]` in skills.yaml."


def listing(workspace: Workspace) -> SkillListing:
    left_over = workspace.left_over()
    facts = Facts(workspace)
    catalog = facts.catalog
    return SkillListing(
        skills=[facts.skill(skill) for skill in catalog.values()],
        shadowed=[facts.skill(skill) for skill in catalog.all if catalog.shadowed_by(skill)],
        sources=facts.sources(),
        problems=workspace.problems,
        home=[
            HomeSkillFacts(skill.name, skill.description, skill.home.location)
            for skill in workspace.home_skills.values()
        ],
        left_over=left_over.skills,
        note=f"{left_over} {_unread_memory(workspace)}".strip(),
    )
