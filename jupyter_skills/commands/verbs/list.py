"""List the skills by source, with their problems."""

import textwrap
from argparse import Namespace
from dataclasses import dataclass

from jupyter_skills.catalog.catalog import GAP_CODES, HOW_TO_BEGIN
from jupyter_skills.commands.facts import Facts, SkillFacts, SourceFacts
from jupyter_skills.commands.result import Result
from jupyter_skills.errors import Problem
from jupyter_skills.workspace import Workspace


@dataclass(repr=False)
class SkillListing(Result):
    template = "list.html"
    skills: list[SkillFacts]
    shadowed: list[SkillFacts]
    sources: list[SourceFacts]
    problems: list[Problem]

    @property
    def hint(self) -> str:
        is_unknown = any(problem.code in GAP_CODES for problem in self.problems)
        return "" if self.skills or is_unknown else f"No skills are here yet. {HOW_TO_BEGIN}"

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
        blocks.append("\n".join(map(str, self.problems)))
        return "\n\n".join(filter(None, blocks))


def run(workspace: Workspace, args: Namespace) -> SkillListing:
    return listing(workspace)


def listing(workspace: Workspace) -> SkillListing:
    facts = Facts(workspace)
    catalog = facts.catalog
    return SkillListing(
        skills=[facts.skill(skill) for skill in catalog.values()],
        shadowed=[facts.skill(skill) for skill in catalog.all if catalog.shadowed_by(skill)],
        sources=facts.sources(),
        problems=workspace.problems,
    )
