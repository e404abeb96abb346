"""Reads frontmatter, repairing the one mistake that is not ambiguous: prose left without quotes."""

import re

from jupyter_skills.skill.yaml_text import Document, YamlError, load

_MAX_REPAIRS = 20
_ENTRY = re.compile(r"( *)([\w.-]+):(?:[ \t]+|(?=\r?$))(.*)", re.DOTALL)
_CLOSERS = {"[": "]", "{": "}", '"': '"', "'": "'"}


def read(text: str, first_line: int) -> tuple[Document, dict[int, bool]]:
    """Return the document, and for each line that needed quotes whether YAML refused it."""
    repaired: dict[int, bool] = {}
    while True:
        try:
            document = load(text, first_line)
        except YamlError as error:
            quoted = None if error.limit else quote_value(text, error.line - first_line)
            if not quoted or quoted[1] + first_line in repaired or len(repaired) > _MAX_REPAIRS:
                raise
            refused = True
        else:
            line = _misread_description(document)
            quoted = quote_value(text, line - first_line) if line else None
            if not quoted or quoted[1] + first_line in repaired:
                return document, repaired
            refused = False
        text = quoted[0]
        repaired[quoted[1] + first_line] = refused


def quote_value(text: str, index: int) -> tuple[str, int] | None:
    """Put quotes round the value that covers line `index` (from 0), and leave every other byte.

    Returns the new text and the index of the key's line, or None if the meaning is in doubt.
    """
    lines = text.split("\n")
    start = _entry_at(lines, min(index, len(lines) - 1))
    if start is None or not (entry := _ENTRY.match(lines[start])):
        return None
    end = start + 1
    while end < len(lines) and (not lines[end].strip() or _indent(lines[end]) > len(entry[1])):
        end += 1
    rest = "\n".join([entry[3], *lines[start + 1 : end]])
    value = rest.strip()
    is_unclosed = value[:1] in _CLOSERS and _CLOSERS[value[0]] not in value[1:]
    is_block = re.match(r"[|>][-+\d]*\s*\n|- ", value)
    if not value or is_unclosed or is_block or entry[2] in ("name", "metadata"):
        return None
    quoted = "'" + value.replace("'", "''") + "'"
    lines[start:end] = [lines[start][: entry.start(3)] + rest.replace(value, quoted, 1)]
    return "\n".join(lines), start


def _entry_at(lines: list[str], index: int) -> int | None:
    """Find the outermost key above or on this line whose value is meant as text."""
    found = None
    depth = float("inf")
    for number in range(index, -1, -1):
        if lines[number].strip() and _indent(lines[number]) < depth:
            depth = _indent(lines[number])
            entry = _ENTRY.match(lines[number])
            if entry and (entry[3].strip() or (depth == 0 and entry[2] == "description")):
                found = number
    return found


def _misread_description(document: Document) -> int | None:
    """The line of a description that YAML took for a mapping or a list."""
    if isinstance(document.value, dict) and not isinstance(document.value.get("description"), str):
        return document.lines.get(("description",))
    return None


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip(" "))
