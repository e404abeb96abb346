"""Reads a `SKILL.md` as authors really write it, and says where a stock loader would differ."""

import re

from jupyter_skills.errors import Problem, Severity, SkillError
from jupyter_skills.skill import frontmatter
from jupyter_skills.skill.fields import Fields
from jupyter_skills.skill.files import decode
from jupyter_skills.skill.model import BrokenSkill, Skill, SkillLocation
from jupyter_skills.skill.yaml_text import YamlError

MAX_MANIFEST_BYTES = 2 * 2**20
MAX_FRONTMATTER_CHARS = 2**17

_OPENING = re.compile(r"(\s*)---[ \t]*(?:\n|\Z)")
_CLOSING = re.compile(r"\n---[ \t]*(\n|\Z)")
_DROPS = "Stock Deep Agents drops the skill."


class _Unloadable(Exception):
    """Holds the line, the code and the message of the problem."""


def parse(data: bytes, home: SkillLocation) -> Skill | BrokenSkill:
    """Read the content of a `SKILL.md`. Whatever it holds, this raises nothing."""
    problems: list[Problem] = []

    def report(line: int, code: str, message: str, severity: Severity = "warning") -> None:
        problems.append(Problem(home.locate(), line, code, severity, message))

    try:
        text = decode(data, home.locate())
    except SkillError as error:
        report(error.line or 1, "encoding", error.message, "error")
        return BrokenSkill(home, tuple(problems))
    if data.startswith(b"\xef\xbb\xbf"):
        report(1, "byte-order-mark", f"A byte-order mark begins the file. {_DROPS} Remove it.")
    if "\r" in text:
        text = text.replace("\r\n", "\n")

    try:
        opening, closing = _find_fences(text)
        first_line = opening[1].count("\n") + 2
        header = text[opening.end() : closing.start() + 1]
        fields = _read_fields(header, first_line, home, problems)
    except _Unloadable as error:
        line, code, message = error.args
        report(line, code, message, "error")
        return BrokenSkill(home, tuple(problems))

    closing_line = first_line + header.count("\n")
    if opening[1]:
        report(1, "leading-blank", f"Blank space comes before the first `---`. {_DROPS} Remove it.")
    if not closing[1]:
        message = f"The file ends at the closing `---`. {_DROPS} Add a line break."
        report(closing_line, "no-final-newline", message)
    return fields.skill(text[closing.end() :], closing_line + 1)


def _find_fences(text: str) -> tuple[re.Match[str], re.Match[str]]:
    opening = _OPENING.match(text)
    if not opening:
        message = (
            "There is no frontmatter. Begin with `name` and `description` between `---` lines."
        )
        if "\0" in text:
            message = "The file's encoding is not UTF-8: it holds zero bytes. Save it as UTF-8."
            raise _Unloadable(1, "encoding", message)
        if text.startswith("---\r"):
            message = "The lines end in a carriage return alone. Save the file with LF or CRLF."
        raise _Unloadable(1, "no-frontmatter", message)
    line = opening[1].count("\n") + 1
    closing = _CLOSING.search(text, opening.end() - 1)
    if not closing:
        message = "The frontmatter is never closed. End it with a line of `---`."
        raise _Unloadable(line, "unclosed-frontmatter", message)
    if closing.start() - opening.end() > MAX_FRONTMATTER_CHARS:
        message = f"The frontmatter is past the limit of {MAX_FRONTMATTER_CHARS:,} characters."
        raise _Unloadable(line, "limit", f"{message} Move long text to the body.")
    return opening, closing


def _read_fields(
    header: str, first_line: int, home: SkillLocation, problems: list[Problem]
) -> Fields:
    try:
        document, repaired = frontmatter.read(header, first_line)
    except YamlError as error:
        if error.limit:
            message = f"The frontmatter is refused: {error}. Move such data to a file."
            raise _Unloadable(error.line, "limit", message) from None
        message = f"The frontmatter is not YAML: {error}. Check the line's quotes and indentation."
        raise _Unloadable(error.line, "yaml-syntax", message) from None
    if not isinstance(document.value, dict):
        message = "The frontmatter has no fields. Give `name: ...` and `description: ...`."
        raise _Unloadable(first_line, "yaml-syntax", message)
    for line, refused in repaired.items():
        stock = _DROPS if refused else "Stock Deep Agents takes it for a list or a mapping."
        message = f"This value has `: ` or other YAML syntax. {stock} Put it in quotes."
        problems.append(Problem(home.locate(), line, "unquoted-value", "warning", message))
    return Fields(document, header, home, problems)
