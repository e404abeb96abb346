"""Whether claude.ai would take a skill's pack, by the rules that it publishes and its errors."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from jupyter_skills.authoring.check.bundle import Bundle
from jupyter_skills.errors import Problem
from jupyter_skills.skill.model import BrokenSkill, Skill

MAX_FILES = 200
MAX_BYTES = 30 * 10**6

Verdict = Literal["accepts", "refuses", "unknown"]

_REFUSED = {
    "byte-order-mark": "the file does not begin with `---`",
    "leading-blank": "the file does not begin with `---`",
    "unquoted-value": "a value lacks its quotes",
    "missing-name": "it has no name",
    "name-format": "its name is not valid",
    "too-long": "a field is too long",
    "unknown-key": "a key is not in the specification",
}
_IN_DOUBT = {
    "invalid-value": "a value lacks its quotes",
    "manifest-name": "its file is not named SKILL.md",
    "wrong-type": "a field has the wrong type",
}
_TAG = re.compile(r"</?[A-Za-z][^<>]*>")
_ODD_NAME = re.compile(r"[^\w ./-]", re.ASCII)


class Upload(NamedTuple):
    """A verdict, and its reason as the end of a sentence that begins "claude.ai"."""

    verdict: Verdict
    reason: str = ""
    problems: tuple[Problem, ...] = ()
    """The causes of a refusal that no other problem speaks of."""


def judge(skill: Skill | BrokenSkill, bundle: Bundle) -> Upload:
    if isinstance(skill, BrokenSkill):
        return Upload("refuses", "refuses it, as it cannot be loaded")
    sizes = {n: bundle.sizes.get(n, MAX_BYTES) for n in bundle.names if not n.startswith("evals/")}
    causes, problems = [_REFUSED[p.code] for p in skill.problems if p.code in _REFUSED], []
    for key, cause, remedy in _refusals(skill, sizes):
        causes.append(cause)
        message = f"claude.ai refuses to upload this skill, as {cause}. {remedy}"
        line = skill.lines.get((key,), 1)
        problems.append(Problem(skill.locate(), line, "upload-refused", "note", message))
    if causes:
        return Upload("refuses", f"refuses it, as {causes[0]}", tuple(problems))
    doubts = [_IN_DOUBT[p.code] for p in skill.problems if p.code in _IN_DOUBT]
    if "<" in skill.description or ">" in skill.description:
        doubts.append("its description has `<` or `>`")
    if any(map(_ODD_NAME.search, sizes)):
        doubts.append("a file's name has an unusual character")
    return Upload("unknown", f"may refuse it, as {doubts[0]}") if doubts else Upload("accepts")


def _refusals(skill: Skill, sizes: dict[str, int]) -> Iterator[tuple[str, str, str]]:
    """The key, the cause and the remedy of each."""
    if not skill.own_name.isascii():
        yield "name", "its name is not ASCII", "Use only a to z, digits and hyphens."
    for word in ("anthropic", "claude"):
        if word in skill.own_name:
            yield "name", f"its name has the reserved word {word!r}", "Rename it."
    if tag := _TAG.search(skill.description):
        yield "description", "its description has a tag", f"Write {tag[0]!r} with no brackets."
    if len(sizes) > MAX_FILES:
        yield "", f"it has more than {MAX_FILES} files", "Join or remove some."
    if sum(sizes.values()) >= MAX_BYTES:
        yield "", f"it is past {MAX_BYTES // 10**6} MB", "Move the large files out."
