"""Folds problems that have one cause into one line, for a person to read."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from jupyter_skills.errors import Problem, place

MANY_FILES = 10
"""A warning or a note that more files than this have is shown by its commonest messages alone."""

_SHOWN = 3
_ORDER = ("error", "warning", "note")


def fold(problems: Iterable[Problem]) -> list[Problem]:
    """Return fewer problems, errors first, whose messages count those that they stand for."""
    kinds: dict[tuple[str, str], dict[str, list[Problem]]] = {}
    for problem in problems:
        causes = kinds.setdefault((problem.severity, problem.code), {})
        causes.setdefault(problem.message, []).append(problem)
    folded = []
    for (severity, _), causes in sorted(kinds.items(), key=lambda kind: _ORDER.index(kind[0][0])):
        shown, rest = list(causes.values()), []
        files = {problem.path for alike in shown for problem in alike}
        if severity != "error" and len(files) > MANY_FILES and len(shown) > _SHOWN + 1:
            shown.sort(key=len, reverse=True)
            shown, rest = shown[:_SHOWN], [each for alike in shown[_SHOWN:] for each in alike]
        folded += [_standing_for(alike, "Also at") for alike in shown]
        if rest:
            folded.append(_standing_for(rest, "Others of this kind are at"))
    return folded


def listing(names: Sequence[str]) -> str:
    """Name the first few, and count the rest."""
    if len(names) > _SHOWN:
        return f"{', '.join(names[: _SHOWN - 1])} and {len(names) - _SHOWN + 1:,} more"
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def _standing_for(problems: list[Problem], lead: str) -> Problem:
    first, *others = problems
    if not others:
        return first
    places = listing([place(problem.path, problem.line) for problem in others])
    return replace(first, message=f"{first.message} {lead} {places}.")
