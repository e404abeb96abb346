"""The safe repairs of a `SKILL.md`. Each changes one thing, and leaves every other byte."""

import logging
import re
from collections.abc import Callable, Container
from contextlib import suppress
from typing import Any

import yaml

from jupyter_skills.errors import Problem
from jupyter_skills.skill import frontmatter
from jupyter_skills.skill.fields import PROSE, is_valid_name, stock_reading
from jupyter_skills.skill.model import Skill, SkillLocation
from jupyter_skills.skill.parser import parse
from jupyter_skills.skill.yaml_text import YamlError, load

_MAX_ROUNDS = 100
_log = logging.getLogger(__name__)


def repair(
    data: bytes, home: SkillLocation, wanted: Container[str], may_name: Callable[[Skill], bool]
) -> tuple[bytes, list[str]]:
    """Return the repaired file, and the code of each problem that is gone from it.

    Only problems whose code is `wanted` are repaired. `may_name` says whether the skill may be
    given the name of its folder.
    """
    codes: list[str] = []
    skill = parse(data, home)
    while isinstance(skill, Skill) and len(codes) < _MAX_ROUNDS:
        for problem in skill.problems:
            change = _REPAIRS.get(problem.code) if problem.code in wanted else None
            if change is _name and not (is_valid_name(home.folder_name) and may_name(skill)):
                continue
            try:
                text = change and change(_Text(data.decode(), skill), problem)
            except YamlError as error:
                _log.debug("%s waits for another repair of %s: %s", problem.code, home.path, error)
                continue
            changed = parse(text.encode(), home) if text else None
            if text and isinstance(changed, Skill) and _is_better(changed, skill, problem.code):
                data, skill = text.encode(), changed
                codes.append(problem.code)
                break
        else:
            break
    return data, codes


def _is_better(new: Skill, old: Skill, code: str) -> bool:
    """Whether the problem has gone, and the skill means what it did."""
    fields = ["body", "metadata", "license", "compatibility", "allowed_tools", "extra"]
    if code == "comment-in-value":  # which gives prose its end back
        fields.remove("extra")
    else:
        fields.append("description")
    counts = [sum(problem.code == code for problem in skill.problems) for skill in (new, old)]
    return counts[0] < counts[1] and all(getattr(new, f) == getattr(old, f) for f in fields)


class _Text:
    """A `SKILL.md` exactly as it is, in three parts round its frontmatter."""

    def __init__(self, text: str, skill: Skill) -> None:
        self.whole = text
        self.skill = skill
        lines = re.findall(r".*\n|.+", text)
        opening = next(number for number, line in enumerate(lines) if "---" in line)
        self.first_line = opening + 2
        self.newline = "\r\n" if lines[opening].endswith("\r\n") else "\n"
        self.before = "".join(lines[: opening + 1])
        self.header = "".join(lines[opening + 1 : skill.body_line - 2])
        self.after = "".join(lines[skill.body_line - 2 :])

    def replaced(self, start: int, end: int, new: str) -> str:
        """The whole text, with a span of the frontmatter replaced."""
        return self.before + self.header[:start] + new + self.header[end:] + self.after

    def field(self, name: str) -> tuple[Any, Any] | None:
        """The YAML nodes of a top key and its value."""
        load(self.header)  # raises while a value is still in need of quotes
        mapping: Any = yaml.compose(self.header, yaml.CBaseLoader)
        return next((pair for pair in reversed(mapping.value) if pair[0].value == name), None)


def _quoted(value: str) -> str:
    return "'" + value.replace("'", "''") + "'"


def _scalar(value: str) -> str:
    """Spell text for YAML, with quotes only if it needs them."""
    with suppress(yaml.YAMLError, ValueError):
        if yaml.safe_load(f"- {value}") == [value]:
            return value
    return _quoted(value)


def _quote_prose(text: _Text, problem: Problem) -> str | None:
    quoted = frontmatter.quote_value(text.header, (problem.line or 0) - text.first_line)
    return quoted and text.replaced(0, len(text.header), quoted[0])


def _keep_hash(text: _Text, problem: Problem) -> str | None:
    """`#4` is part of the sentence. `# note` may be a real comment, so that is left to a person."""
    name = next((key for key in PROSE if text.skill.lines.get((key,)) == problem.line), "")
    if not (field := text.field(name)):
        return None
    rest = re.match(
        r"[ \t]+#[^\s#].*?(?=\s*$|[ \t]+# )", text.header[field[1].end_mark.index :], re.M
    )
    start, end = field[1].start_mark.index, field[1].end_mark.index + (rest.end() if rest else 0)
    return rest and text.replaced(start, end, _quoted(text.header[start:end]))


def _quote_invalid(text: _Text, problem: Problem) -> str | None:
    document = load(text.header, text.first_line)
    for key, event in document.plain.items():
        if document.lines.get(key) == problem.line and stock_reading(event.value) is None:
            return text.replaced(event.start_mark.index, event.end_mark.index, _quoted(event.value))
    return None


def _join_tools(text: _Text, problem: Problem) -> str | None:
    if not (field := text.field("allowed-tools")):
        return None
    start, end = field[1].start_mark.index, field[1].end_mark.index
    if re.search(r"\s#", text.header[start:end]):  # a comment between the brackets would be lost
        return None
    if any(re.search(r"[\s,]", tool) for tool in text.skill.allowed_tools):  # it would be split
        return None
    return text.replaced(start, end, _scalar(" ".join(text.skill.allowed_tools)))


def _name(text: _Text, problem: Problem) -> str | None:
    name = _scalar(text.skill.home.folder_name)
    if not (field := text.field("name")):
        return text.replaced(0, 0, f"name: {name}{text.newline}")
    start, end = field[1].start_mark.index, field[1].end_mark.index
    if (quote := text.header[start:end][:1]) in ("'", '"'):
        name = quote + text.skill.home.folder_name + quote
    return text.replaced(start, end, name if end > start else f" {name}")


_REPAIRS: dict[str, Callable[[_Text, Problem], str | None]] = {
    "byte-order-mark": lambda text, _: text.whole.removeprefix("\ufeff"),
    "leading-blank": lambda text, _: text.whole.lstrip(),
    "no-final-newline": lambda text, _: text.whole + text.newline,
    "unquoted-value": _quote_prose,
    "comment-in-value": _keep_hash,
    "invalid-value": _quote_invalid,
    "tools-list": _join_tools,
    "missing-name": _name,
    "name-format": _name,
    "name-mismatch": _name,
}
