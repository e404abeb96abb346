"""Say which rule decides reading or writing a path; with no path, list the rules."""

from argparse import ArgumentParser, Namespace
from dataclasses import dataclass

from jupyter_skills.changes.rules import Mode, Operation, Rule
from jupyter_skills.commands.facts import Facts, SourceFacts
from jupyter_skills.commands.parser import UsageError
from jupyter_skills.commands.result import Result
from jupyter_skills.workspace import Workspace


@dataclass(repr=False)
class Answer(Result):
    template = "message.html"
    operation: Operation
    path: str
    mode: Mode
    rule: Rule | None
    message: str

    @property
    def ok(self) -> bool:
        return self.mode != "deny"

    def text(self) -> str:
        return self.message


@dataclass(repr=False)
class Permissions(Result):
    template = "permissions.html"
    sources: list[SourceFacts]
    rules: list[Rule]

    def text(self) -> str:
        modes = [f"{s.path}/  read: {s.read}  write: {s.write}" for s in self.sources]
        return "\n".join([*modes, "", *map(str, self.rules), "What no rule matches is allowed."])


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("operation", nargs="?", choices=["read", "write"])
    parser.add_argument("path", nargs="?", help="a virtual path, such as /skills/shared/x/SKILL.md")


def run(workspace: Workspace, args: Namespace) -> Answer | Permissions:
    if not args.operation:
        return permissions(workspace)
    if args.path is None:
        raise UsageError(f"Give a path, as in `can {args.operation} /skills/shared/x/SKILL.md`.")
    decision = workspace.can(args.operation, args.path)
    return Answer(args.operation, decision.path, decision.mode, decision.rule, decision.explain())


def permissions(workspace: Workspace) -> Permissions:
    return Permissions(Facts(workspace).sources(), list(workspace.rules))
