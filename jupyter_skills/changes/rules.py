"""Permission rules, and which of them decides a path."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Literal

from jupyter_skills.sources.paths import fold

Operation = Literal["read", "write"]
Mode = Literal["allow", "deny", "interrupt"]

_STRICTNESS = {"allow": 0, "interrupt": 1, "deny": 2}
_VERDICTS = {"allow": "is allowed", "interrupt": "needs approval", "deny": "is denied"}


@dataclass(frozen=True)
class Rule:
    """One entry under `permissions` in `skills.yaml`."""

    operations: tuple[Operation, ...]
    paths: tuple[str, ...]
    mode: Mode = "allow"
    number: int = field(default=1, compare=False)
    line: int | None = field(default=None, compare=False)

    def covers(self, path: str, *, folded: bool = False) -> bool:
        """Whether a pattern matches the path, as a file or as a folder."""
        matcher = _compile(self.paths, folded)
        return bool(matcher.match(path) or matcher.match(path + "/"))

    def __str__(self) -> str:
        where = f", skills.yaml:{self.line}" if self.line else ""
        what = f"{self.mode} {' and '.join(self.operations)} on {', '.join(self.paths)}"
        return f"rule {self.number} ({what}{where})"


@dataclass(frozen=True)
class Decision:
    """The mode of a path, and the rule that gave it; None if no rule matches."""

    operation: Operation
    path: str
    mode: Mode
    rule: Rule | None = None
    alias: str | None = None
    """Another path of the same file, if the rule matched that one."""

    def explain(self) -> str:
        doing = "Reading" if self.operation == "read" else "Writing"
        reason = f" under {self.rule}" if self.rule else ": no rule matches"
        alias = f" It is the same file as {self.alias}." if self.alias else ""
        return f"{doing} {self.path} {_VERDICTS[self.mode]}{reason}.{alias}"


class Rules(tuple[Rule, ...]):
    """The rules in order. The first that matches decides, and no match allows."""

    def restrict(self, operation: Operation) -> bool:
        """Whether any rule could stand in the way of the operation."""
        return any(operation in rule.operations and rule.mode != "allow" for rule in self)

    def decide(self, operation: Operation, path: str, aliases: Sequence[str] = ()) -> Decision:
        """Decide a normalised path. Of its aliases and letter cases, the strictest wins."""
        rules = [rule for rule in self if operation in rule.operations]
        decisions = []
        for spelling in dict.fromkeys((path, *aliases)):
            for folded, text in ((False, spelling), (True, fold(spelling))):
                rule = next((r for r in rules if r.covers(text, folded=folded)), None)
                alias = None if spelling == path else spelling
                mode = rule.mode if rule else "allow"
                decisions.append(Decision(operation, path, mode, rule, alias))
        return strictest(decisions)


def strictest(decisions: Iterable[Decision]) -> Decision:
    """The first of the decisions that restrain the most."""
    return max(decisions, key=lambda decision: _STRICTNESS[decision.mode])


@cache
def _compile(patterns: tuple[str, ...], folded: bool) -> Any:
    from wcmatch import glob

    flags = glob.GLOBSTAR | glob.DOTGLOB | glob.BRACE | glob.FORCEUNIX
    return glob.compile([fold(p) for p in patterns] if folded else patterns, flags=flags)
