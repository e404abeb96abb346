"""Adds entries to the list in a JSON file, in that file's layout, and leaves the rest as it is."""

import json
import re
from collections.abc import Iterator, Sequence

_GAP = re.compile(r"[\s,:]*")


def with_entries(text: str, entries: Sequence[object]) -> str:
    """`text` is valid JSON: a list, an object with one under `evals`, or a single entry."""
    start = len(text) - len(text.lstrip("\ufeff \t\r\n"))
    if text[start] == "{":
        spans = list(_members(text, start))
        keys = [json.loads(text[slice(*span)]) for span in spans[::2]]
        if "evals" not in keys:
            return with_entries(f"[\n{text[start:].rstrip()}\n]\n", entries)
        start = spans[2 * keys.index("evals") + 1][0]
    found = re.search(r"\n([ \t]+)\S", text)
    unit: str | None = found[1] if found else "  "
    if items := list(_members(text, start)):
        first, end = items[-1]
        lead = text[len(text[:first].rstrip()) : first]
        if "\n" not in text[first:end]:
            unit = None
        margin, before, after = _margin(text, first), f"{text[:end]},", text[end:]
        lead = f"\n{margin}" if "\n" in lead else " "
    else:
        outer = _margin(text, start)
        margin, before = f"{outer}{unit}", text[: start + 1]
        lead, after = f"\n{margin}", f"\n{outer}{text[start + 1 :].lstrip()}"
    dumped = (json.dumps(entry, indent=unit, ensure_ascii=False) for entry in entries)
    added = ",".join(lead + each.replace("\n", f"\n{margin}") for each in dumped)
    return before + added.encode(errors="replace").decode() + after


def _members(text: str, start: int) -> Iterator[tuple[int, int]]:
    """The span of each item of the list at `start`, or of each key and value of the object."""
    decoder, end = json.JSONDecoder(), start + 1
    while (gap := _GAP.match(text, end)) and text[gap.end()] not in "]}":
        _, end = decoder.raw_decode(text, gap.end())
        yield gap.end(), end


def _margin(text: str, place: int) -> str:
    """The indentation of the line that holds `place`."""
    line = text[text.rfind("\n", 0, place) + 1 : place]
    return line[: len(line) - len(line.lstrip())]
