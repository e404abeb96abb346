"""Rank the skills for a request by the words that they share with it. No model is asked."""

from argparse import ArgumentParser, Namespace
from dataclasses import dataclass

from jupyter_skills.commands.arguments import positive
from jupyter_skills.commands.result import Result
from jupyter_skills.workspace import Workspace


@dataclass(frozen=True)
class MatchRow:
    name: str
    score: float
    words: tuple[str, ...]
    description: str
    offered: bool
    """Whether a model is offered the skill, and so could choose it."""


@dataclass(repr=False)
class Matches(Result):
    template = "match.html"
    matches: list[MatchRow]
    note: str

    def text(self) -> str:
        width = max((len(row.name) for row in self.matches), default=0)
        lines = [
            f"{row.score:5.1f}  {row.name:{width}}  {', '.join(row.words)}"
            + ("" if row.offered else "  (not offered to a model)")
            for row in self.matches
        ]
        return "\n".join([*lines, self.note])


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("words", nargs="+", metavar="TEXT", help="what a user might ask")
    parser.add_argument("-n", type=positive(int), default=5, help="how many to show (default: 5)")


def run(workspace: Workspace, args: Namespace) -> Matches:
    from jupyter_skills.catalog.search import match, omissions

    skills = workspace.skills
    rows = []
    for found in match(skills, " ".join(args.words), args.n):
        skill = skills[found.name]
        offered = (
            skill.model_invocable and workspace.can("read", skill.manifest_path).mode != "deny"
        )
        rows.append(MatchRow(found.name, found.score, found.words, skill.description, offered))
    note = "This is a word match, not a model's choice. `eval` measures what a model chooses."
    if not rows:
        note = f"No skill matches any word of this request. {note}"
    return Matches(rows, (note * bool(skills) + omissions(skills)).strip())
