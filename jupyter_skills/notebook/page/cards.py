"""The verbs' results, drawn for a page by the templates that draw them in a cell."""

from argparse import Namespace
from dataclasses import dataclass

from jupyter_skills.commands import verbs
from jupyter_skills.commands.parser import VerbParser
from jupyter_skills.commands.result import Result
from jupyter_skills.workspace import Workspace


@dataclass(frozen=True)
class Card:
    """A verb's result, as HTML in which every value is escaped."""

    html: str
    ok: bool

    @classmethod
    def of(cls, result: Result, template: str | None = None) -> "Card":
        """Draw a result, by its own template or by one of `skill_page/` that builds on it."""
        return cls(result.whole_html(template and f"skill_page/{template}"), result.ok)


def parse_verb(*words: str) -> Namespace:
    """The arguments of a command. No word is split or expanded."""
    return VerbParser("%skills", verbs).parse_verb(list(words))


def run_verb(workspace: Workspace, *words: str) -> Result:
    args = parse_verb(*words)
    result: Result = args.run(workspace, args)
    return result
