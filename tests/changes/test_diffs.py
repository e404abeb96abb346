"""Diffs are right, bounded, and hide nothing."""

import random
import re
import tracemalloc

import pytest

from jupyter_skills.changes import diffs
from jupyter_skills.changes.diffs import compare, diff
from jupyter_skills.skill.files import File
from jupyter_skills.sources.source import Edit


def edit(old, new, name="a"):
    return Edit(name, *(None if data is None else File(data) for data in (old, new)))


def patched(old, text):
    """Apply a unified diff, checking every line and number that it states."""
    lines, done, new = old.split("\n")[:-1], 0, []
    for hunk in re.split(r"(?m)^@@ ", text)[1:]:
        head, *body = hunk.split("\n")[:-1]
        start, count, new_count = re.match(r"-(\d+),?(\d*) \+\d+,?(\d*)", head).groups()
        start = int(start) - (count != "0")
        before, after = ([line[1:] for line in body if line[0] in signs] for signs in (" -", " +"))
        assert (lines[start : start + int(count or 1)], len(after)) == (before, int(new_count or 1))
        new, done = [*new, *lines[done:start], *after], start + len(before)
    return "".join(f"{line}\n" for line in [*new, *lines[done:]])


@pytest.mark.parametrize("limits", [{}, {"MAX_COMPARED_LINES": 3, "_BLOCK": 2}, {"_MAX_STEPS": 9}])
def test_a_diff_turns_the_old_text_into_the_new(monkeypatch, limits):
    for name, value in limits.items():
        monkeypatch.setattr(diffs, name, value)
    chance, words = random.Random(0), ["a\n", "ab\n", "\n", "潮汐\n", "b\r\n"]
    for _ in range(300):
        old = chance.choices(words, k=chance.randrange(25))
        new = list(old)
        for _ in range(chance.randrange(4)):
            at = chance.randrange(len(new) + 1)
            new[at : at + chance.randrange(3)] = chance.choices(words, k=chance.randrange(3))
        old, new = "".join(old), "".join(new)
        assert patched(old, diff([edit(old.encode(), new.encode())], "")) == new


@pytest.mark.parametrize("line", [b"1,2\n", b"\x1b", b"\xff", b"\n"])
def test_a_large_file_takes_less_memory_than_its_size(line):
    data = line * (2**23 // len(line))
    tracemalloc.start()
    try:
        shown = compare([edit(b"old\n", data)], "")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < len(data)
    assert (shown.incomplete, len(shown.text) < 201_000) == (["a"], True)


def test_one_changed_line_of_a_large_file_is_all_that_is_shown():
    rows = b"1,2\n" * 10**6
    text = diff([edit(rows + b"old\n" + rows, rows + b"new\n" + rows)], "")
    context = " 1,2\n" * 3
    assert text == f"--- a\n+++ a\n@@ -999998,7 +999998,7 @@\n{context}-old\n+new\n{context}"


def test_a_large_file_hides_no_other():
    large = [edit(None, b"x\n" * 200_000, name) for name in "ab"]
    shown = compare([*large, edit(None, b"run()\n", "z.py")], "")
    assert shown.incomplete == ["a", "b"]
    assert "+++ b\n" in shown.text
    assert shown.text.endswith("+run()\n")


def test_characters_that_could_hide_code_are_spelled_out():
    code = "# a\rrun() \x1b[2K \u202e \u2066 \x0c \U000e0041\r\n"
    text = diff([edit(None, code.encode(), "\u202ea.py")], "")
    assert "+++ \\u202ea.py\n" in text
    assert text.endswith("+# a\\rrun() \\x1b[2K \\u202e \\u2066 \\x0c \\U000e0041\r\n")
