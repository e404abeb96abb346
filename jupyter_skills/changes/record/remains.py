"""How much of an unseen change is left in a file that has been edited since."""

import re
from difflib import SequenceMatcher, get_close_matches
from typing import NamedTuple

from jupyter_skills.skill.files import File

_MAX_LINES = 5_000
_MAX_BYTES = 2**20
_MAX_NEAR_PAIRS = 20_000
_NEAR_LENGTHS = range(24, 400)
"""The lengths of the lines that are still known after a small edit of their own."""


class _Difference(NamedTuple):
    added: list[str]
    removed: list[list[str]]
    """Each block of lines that is gone, or that fewer lines replaced."""
    gone: set[str]


def share_left(seen: File | None, brought: File | None, now: File) -> float | None:
    """The share of the change from `seen` to `brought` that `now` still holds, from 0 to 1.

    A line counts as left however a formatter has wrapped or quoted it. None means that the files
    cannot be compared by lines, or that the change altered none.
    """
    old, theirs, current = map(_lines, (seen, brought, now))
    if old is None or theirs is None or current is None:
        return None
    change, since = _difference(old, theirs), _difference(old, current)
    text = "".join(since.added)
    near = since.added if len(since.added) * len(change.added) <= _MAX_NEAR_PAIRS else []
    left = [
        line in text or (len(line) in _NEAR_LENGTHS and bool(get_close_matches(line, near, 1, 0.8)))
        for line in (each.partition("#")[0] or each for each in change.added)
    ]
    left += map(since.gone.issuperset, change.removed)
    return sum(left) / len(left) if left else None


def _lines(file: File | None) -> list[bytes] | None:
    data = file.data if file else b""
    if len(data) > _MAX_BYTES or b"\0" in data or data.count(b"\n") > _MAX_LINES:
        return None
    return [line.rstrip() for line in data.splitlines() if line.strip()]


def _difference(old: list[bytes], new: list[bytes]) -> _Difference:
    found = _Difference([], [], set())
    for kind, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        if kind != "equal":
            before, after = _bare(old[start:end]), _bare(new[new_start:new_end])
            found.added.extend(after)
            found.gone.update(before)
            if len(before) > len(after):
                found.removed.append(before)
    return found


def _bare(lines: list[bytes]) -> list[str]:
    """The lines without what a formatter may add or remove."""
    bare = (re.sub(rb"""[\s'"(),;\\]""", b"", line).decode("latin-1") for line in lines)
    return [line for line in bare if line]
