"""Unified diffs, in little time and memory however large the files are."""

import difflib
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from jupyter_skills.skill.files import File
from jupyter_skills.sources.paths import join
from jupyter_skills.sources.source import Edit
from jupyter_skills.text import visible

MAX_DIFF_CHARACTERS = 200_000
MAX_COMPARED_LINES = 5_000

_CONTEXT = 3
_BLOCK = 2**16
_MAX_STEPS = 100_000


class Diff(NamedTuple):
    text: str
    incomplete: list[str]
    """The names of the files that are binary, or whose part of the text was cut."""


def diff(edits: Iterable[Edit], top: str, limit: int | None = MAX_DIFF_CHARACTERS) -> str:
    """Show edits of files below the virtual path `top`. See `compare`."""
    return compare(edits, top, limit).text


def compare(edits: Iterable[Edit], top: str, limit: int | None = MAX_DIFF_CHARACTERS) -> Diff:
    """Name every file, and show about `limit` characters of their lines.

    Small files get their share first, so a large one cannot hide another.
    """
    edits = list(edits)
    room = float("inf") if limit is None else limit
    parts: dict[str, list[str]] = {}
    incomplete = []
    for edit in sorted(edits, key=lambda edit: sum(map(len, _contents(edit)))):
        old, new = _contents(edit)
        part = parts[edit.name] = [visible(_head(join(top, edit.name), edit))]
        if old == new:
            continue
        sizes = f"from {_size(edit.before)} to {_size(edit.after)}"
        if b"\0" in new or (b"\0" in old and not new):
            part.append(f"Binary content: {sizes}.\n")
            incomplete.append(edit.name)
            continue
        if b"\0" in old:
            part.append(f"It replaces binary content of {_size(edit.before)}.\n")
            old = b""
        for piece in _hunks(old, new) if room > 0 else [" "]:
            text = visible(piece)
            room -= len(text)
            if room < 0:
                kept = text[: int(room)]
                part += [kept, "\n" * (not (kept or part[-1]).endswith("\n"))]
                part.append(f"@@ The rest is too long to show. The file goes {sizes}. @@\n")
                incomplete.append(edit.name)
                break
            part.append(text)
    return Diff("".join(text for edit in edits for text in parts[edit.name]), sorted(incomplete))


def _head(path: str, edit: Edit) -> str:
    before, after = edit.before, edit.after
    head = f"--- {path if before else '/dev/null'}\n+++ {path if after else '/dev/null'}\n"
    if after and after.executable != bool(before and before.executable):
        head += f"The file is {'now' if after.executable else 'no longer'} executable.\n"
    return head


def _contents(edit: Edit) -> tuple[bytes, bytes]:
    old, new = (
        b"" if file is None else b"A link to %b\n" % file.data if file.link else file.data
        for file in (edit.before, edit.after)
    )
    return old, new


def _size(file: File | None) -> str:
    return f"{len(file.data):,} bytes" if file else "nothing"


def _hunks(old: bytes, new: bytes) -> Iterator[str]:
    """The diff's text, in pieces of bounded size."""
    start, tail = _differing_part(old, new)
    first = old.count(b"\n", 0, start)
    spans = [(data, start, len(data) - tail) for data in (old, new)]
    counts = [_count_lines(*span) for span in spans]
    if max(counts) > MAX_COMPARED_LINES or not (old and new):
        yield _hunk_head(first, counts[0], first, counts[1])
        yield from _signed("-", *spans[0])
        yield from _signed("+", *spans[1])
        return
    old_at, new_at = (_line_starts(*span) for span in spans)
    old_lines, new_lines = (
        [memoryview(data)[at[line] : at[line + 1]] for line in range(len(at) - 1)]
        for data, at in ((old, old_at), (new, new_at))
    )
    for group in _Matcher(None, old_lines, new_lines).get_grouped_opcodes(_CONTEXT):
        (_, i, _, j, _), (_, _, end_i, _, end_j) = group[0], group[-1]
        yield _hunk_head(first + i, end_i - i, first + j, end_j - j)
        for tag, i, end_i, j, end_j in group:
            yield from _signed(" " if tag == "equal" else "-", old, old_at[i], old_at[end_i])
            if tag != "equal":
                yield from _signed("+", new, new_at[j], new_at[end_j])


class _Matcher(difflib.SequenceMatcher[memoryview]):
    """Stops looking for common lines before that takes long. The diff is then only longer."""

    _steps = 0

    def find_longest_match(
        self, alo: int = 0, ahi: int | None = None, blo: int = 0, bhi: int | None = None
    ) -> difflib.Match:
        self._steps += (ahi or 0) - alo
        if self._steps > _MAX_STEPS:
            return difflib.Match(alo, blo, 0)
        return super().find_longest_match(alo, ahi, blo, bhi)


def _differing_part(old: bytes, new: bytes) -> tuple[int, int]:
    """How many bytes of whole lines to leave out at the start and at the end of both."""
    most = min(len(old), len(new))
    same = tail = 0
    for step in (_BLOCK, 256, 1):
        while same + step <= most and old[same : same + step] == new[same : same + step]:
            same += step
    start = old.rfind(b"\n", 0, same) + 1
    for step in (_BLOCK, 256, 1):
        while (more := tail + step) <= most - start and (
            old[-more : len(old) - tail] == new[-more : len(new) - tail]
        ):
            tail = more
    end = len(old) - tail
    for _ in range(_CONTEXT + 1):
        end = old.find(b"\n", end) + 1 or len(old)
    for _ in range(_CONTEXT):
        start = old.rfind(b"\n", 0, max(start - 1, 0)) + 1
    return start, len(old) - end


def _count_lines(data: bytes, start: int, end: int) -> int:
    return data.count(b"\n", start, end - 1) + 1 if start < end else 0


def _line_starts(data: bytes, start: int, end: int) -> list[int]:
    """Where each line begins, and last where they end."""
    starts = [start]
    while starts[-1] < end:
        starts.append(data.find(b"\n", starts[-1], end) + 1 or end)
    return starts


def _hunk_head(old_start: int, old_count: int, new_start: int, new_count: int) -> str:
    old, new = (
        f"{start + 1}" if count == 1 else f"{start + bool(count)},{count}"
        for start, count in ((old_start, old_count), (new_start, new_count))
    )
    return f"@@ -{old} +{new} @@\n"


def _signed(sign: str, data: bytes, start: int, end: int) -> Iterator[str]:
    """Lines with a sign before each. Code in any encoding stays readable."""
    lead = sign
    while start < end:
        stop = min(start + _BLOCK, end)
        for _ in range(3):  # a piece splits neither a character nor a CRLF
            stop += stop < end and (data[stop] & 0xC0 == 0x80 or data[stop] == 0x0A)
        text = data[start:stop].decode(errors="backslashreplace")
        ends_line = text.endswith("\n") or stop == end
        yield lead + text.removesuffix("\n").replace("\n", f"\n{sign}") + "\n" * ends_line
        start, lead = stop, sign * ends_line
