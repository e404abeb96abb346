"""Finds what should not be in any of a skill's files: invisible characters, keys and tokens."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import islice

from jupyter_skills.authoring.check.bundle import Bundle, line_at
from jupyter_skills.errors import Problem

MAX_REPORTS = 5

_READ_OR_RUN = (".md", ".txt", ".py", ".sh", ".bash", ".js", ".mjs", ".cjs", ".ts", ".mts")
_INVISIBLE = re.compile(
    "[\u00ad\u034f\u115f\u1160\u180e\u200b-\u200f\u202a-\u202e\u2060-\u2064\u2066-\u2069\u3164"
    "\ufe00-\ufe0f\ufeff\uffa0\U000e0000-\U000e007f\U000e0100-\U000e01ef]+"
)
# What emoji, Persian, Indic and right-to-left text need beside their own characters.
_NEEDED = re.compile("[\ufe00-\ufe0f\U000e0100-\U000e01ef]?[\u200c-\u200f]?")
_FLAG = re.compile("\U0001f3f4[\U000e0061-\U000e007a]{5}\U000e007f")

_KEYS = {
    "a private key": r"-----BEGIN [A-Z ]*PRIVATE KEY-----(?:\s|\\n)+[A-Za-z0-9+/]{32,}",
    "an API key": r"sk-(?:ant-|proj-)[\w-]{20,}|sk-[A-Za-z0-9]{32,}",
    "a Stripe key": r"[sr]k_live_[A-Za-z0-9]{20,}",
    "an AWS access key": r"A[KS]IA[A-Z0-9]{16}\b",
    "a Google API key": r"AIza[\w-]{35}",
    "a GitHub token": r"gh[pousr]_[A-Za-z0-9]{36,}|github_pat_\w{40,}",
    "a GitLab token": r"glpat-[\w-]{20,}",
    "a Slack token": r"xox[abprs]-\d[A-Za-z0-9-]{20,}",
    "a Hugging Face token": r"hf_[A-Za-z0-9]{34,}",
    "a package registry's token": r"npm_[A-Za-z0-9]{36}|pypi-AgE[\w-]{40,}",
    "a LangSmith key": r"lsv2_\w{30,}",
}
_KNOWN = re.compile(rf"(?<![A-Za-z0-9])(?:{'|'.join(f'({key})' for key in _KEYS.values())})")
_ASSIGNED = re.compile(
    r"(?:(?:api|access|secret)[_-]?key|token|secret|password)[\"']? *[:=] *[\"']?"
    r"(?=[\w+/-]*\d)([A-Za-z0-9][\w+/-]{23,}+)(?![.(])|Bearer (?=[\w.-]*\d)([\w.-]{32,})",
    re.IGNORECASE | re.ASCII,
)
_STAND_IN = re.compile(r"(?i)example|your|xxxx|placeholder|dummy|redacted|^0x|(?:[a-z]+[_-]){3}")
# Every key has a long run of these, and prose has none. Finding one is faster than any pattern.
_KEY_BYTES = bytes(
    ord("k") if chr(byte) in "_-+/" or bytes([byte]).isalnum() else ord(" ") for byte in range(256)
)
_SHORTEST_KEY = b"k" * 20


def check_text(bundle: Bundle) -> Iterator[Problem]:
    for name, data in bundle.data.items():
        if b"\0" in data:
            continue
        if name.lower().endswith(_READ_OR_RUN) and not data.isascii():
            yield from islice(_invisible(bundle, name), MAX_REPORTS)
        yield from islice(_secrets(bundle, name), MAX_REPORTS)


def _invisible(bundle: Bundle, name: str) -> Iterator[Problem]:
    text = bundle.text(name)
    for found in _INVISIBLE.finditer(text):
        start, run = found.start(), found[0]
        around = text[max(0, start - 1) : found.end() + 1].replace(run, "")
        if (_NEEDED.fullmatch(run) and not around.isascii()) or _FLAG.fullmatch(
            text, max(0, start - 1), found.end()
        ):
            continue
        what = f"U+{ord(run[0]):04X} ({unicodedata.name(run[0], 'unnamed').lower()})"
        what += f" and {len(run) - 1:,} more" if len(run) > 1 else ""
        column = start - text.rfind("\n", 0, start)
        message = f"Column {column} has {what}, which a model reads and a person cannot see."
        line = line_at(text, start)
        yield bundle.problem(name, line, "invisible-unicode", f"{message} Remove it.")


def _secrets(bundle: Bundle, name: str) -> Iterator[Problem]:
    data = bundle.data[name]
    runs = data.translate(_KEY_BYTES)
    end = 0
    while (run := runs.find(_SHORTEST_KEY, end)) >= 0:
        end = runs.find(b" ", run) % (len(runs) + 1)
        start = max(0, run - 60)  # room for the name that it is given, or a key's header
        near = data[start : min(end, run + 300) + 1].decode("latin-1")
        if kind := _kind_of_key(near, run - start):
            message = f"This looks like {kind}, and whoever gets the skill gets it too. Revoke it,"
            message += " and have scripts read the new one from the environment."
            yield bundle.problem(name, data.count(b"\n", 0, run) + 1, "secret", message)


def _kind_of_key(text: str, at: int) -> str | None:
    """Name the key that covers a position, unless it is plainly a stand-in for one."""
    for pattern in (_KNOWN, _ASSIGNED):
        for found in pattern.finditer(text):
            group = found.lastindex or 1
            if found.end() > at and len(set(found[group][-20:])) > 7:
                kind = list(_KEYS)[group - 1] if pattern is _KNOWN else "a key or a token"
                return None if _STAND_IN.search(found[group]) else kind
    return None
