"""Rank the pairs of skills whose descriptions compete for the same requests. No model is asked."""

from argparse import ArgumentParser, Namespace
from dataclasses import dataclass
from typing import TYPE_CHECKING

from jupyter_skills.commands.arguments import positive
from jupyter_skills.commands.result import Result
from jupyter_skills.workspace import Workspace

if TYPE_CHECKING:
    from jupyter_skills.catalog.search import Overlap


@dataclass(repr=False)
class Overlaps(Result):
    template = "overlap.html"
    pairs: "list[Overlap]"
    note: str

    def text(self) -> str:
        names = [f"{pair.a} and {pair.b}" for pair in self.pairs]
        width = max(map(len, names), default=0)
        lines = [
            f"{pair.score:4.0%}  {name:{width}}  {', '.join(pair.words)}"
            for pair, name in zip(self.pairs, names, strict=True)
        ]
        return "\n".join([*lines, self.note])


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", metavar="NAME", help="show only this skill's rivals")
    parser.add_argument("-n", type=positive(int), default=10, help="how many to show (default: 10)")


def run(workspace: Workspace, args: Namespace) -> Overlaps:
    from jupyter_skills.catalog.search import omissions, overlap

    catalog = workspace.skills
    skills, name = dict(catalog), None
    note = "This compares words, and asks no model. Say in each description what sets it apart."
    if args.name:
        skill = workspace.find(args.name)
        name = next((key for key, each in skills.items() if each.path == skill.path), skill.name)
        skills[name] = skill  # a shadowed skill takes the winner's place
        if not skill.model_invocable:
            return Overlaps([], f"No model is offered {name}, so it competes with no skill.")
    pairs = overlap(skills, name, args.n)
    if not pairs:
        note = f"No description shares a word with {f'that of {name}' if name else 'another'}."
    return Overlaps(pairs, (note * bool(catalog) + omissions(catalog)).strip())
