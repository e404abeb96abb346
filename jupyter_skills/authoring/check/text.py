"""Finds what should not be in any of a skill's files, such as invisible characters and keys."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import islice

from jupyter_skills.authoring.check.bundle import Bundle, line_at
from jupyter_skills.errors import Problem, SkillError
from jupyter_skills.skill.files import decode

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
_STAND_IN = re.compile(
    r"(?i)example|your|xxxx|placeholder|dummy|redacted|^0x|(?:[a-z]+[_-]){3}|12345678|a1b2c3|\.\.\.$"
)
_URL_PASSWORD = re.compile(rb"://[\w.%+-]{0,64}:([^\s/@\"'`<>{}\[\]]{8,200})@\w")
_SAMPLE_PASSWORD = re.compile(r"(?i)^\$|p[a@4]ss|secret|token|change|test|admin|123")
# Every key has a long run of these, and prose has none. Finding one is faster than any pattern.
_KEY_BYTES = bytes(
    ord("k") if chr(byte) in "_-+/" or bytes([byte]).isalnum() else ord(" ") for byte in range(256)
)
_SHORTEST_KEY = b"k" * 20

_HOME = re.compile(rb"(?:/Users|/home|[A-Z]:\\+Users)[/\\]+([\w.-]+)[/\\]")
# Stand-ins for a name, and the accounts of containers and CI, which are alike on every machine.
_NOBODY = re.compile(
    rb"(?i)(?:.*(?:user|name|your|example)|\.\.\.).*|me|you|foo|x+|shared|public|default|agent|app"
    rb"|claude|codespace|dev|jovyan|linuxbrew|node|oai|runner|sandbox|ubuntu|vscode"
)
_CONFLICT = re.compile(rb"^<{7} .*\n(?:.*\n)*?={7}\r?\n", re.MULTILINE)


def check_text(bundle: Bundle) -> Iterator[Problem]:
    for name, data in bundle.data.items():
        if name.lower().endswith(".md") and name != bundle.home.manifest:
            yield from _encoding(bundle, name)
        if b"\0" in data:
            continue
        if data.startswith(b"version https://git-lfs."):
            message = "This is Git LFS's pointer to a file, and not the file. Run `git lfs pull`."
            yield bundle.problem(name, 1, "lfs-pointer", message)
        if name.lower().endswith(_READ_OR_RUN):
            if not data.isascii():
                yield from islice(_invisible(bundle, name), MAX_REPORTS)
            if name == bundle.home.manifest or name.startswith("scripts/"):
                yield from islice(_home_paths(bundle, name), 1)
            yield from _conflict(bundle, name)
        yield from islice(_secrets(bundle, name), MAX_REPORTS)
        yield from islice(_passwords(bundle, name), MAX_REPORTS)


def _encoding(bundle: Bundle, name: str) -> Iterator[Problem]:
    try:
        decode(bundle.data[name], name)
    except SkillError as error:
        message = "The file's encoding is not UTF-8, so an agent cannot read it. Save it as UTF-8."
        yield bundle.problem(name, error.line or 1, "encoding", message)


def _home_paths(bundle: Bundle, name: str) -> Iterator[Problem]:
    data = bundle.data[name]
    for found in _HOME.finditer(data) if b"Users" in data or b"/home/" in data else ():
        before = data[max(0, found.start() - 1) : found.start()]
        if not before.isalnum() and not _NOBODY.fullmatch(found[1]):  # as in a URL
            message = f"`{found[0].decode()}` is a folder of one person's machine. Use a path from"
            message += " the skill's folder, or take it as an argument."
            line = data.count(b"\n", 0, found.start()) + 1
            yield bundle.problem(name, line, "local-path", message)


def _conflict(bundle: Bundle, name: str) -> Iterator[Problem]:
    data = bundle.data[name]
    start = data.find(b"\n<<<<<<< ") + 1
    # In a block of code, the marks are a sample of a conflict.
    if start and _CONFLICT.match(data, start) and data.count(b"\n```", 0, start) % 2 == 0:
        message = "A merge conflict is still marked here. Resolve it."
        yield bundle.problem(name, data.count(b"\n", 0, start) + 1, "merge-conflict", message)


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
        near = data[start : min(end, run + 300) + 3].decode("latin-1")
        if kind := kind_of_key(near, run - start):
            message = f"This looks like {kind}, and whoever gets the skill gets it too. Revoke it,"
            message += " and have scripts read the new one from the environment."
            yield bundle.problem(name, data.count(b"\n", 0, run) + 1, "secret", message)


def _passwords(bundle: Bundle, name: str) -> Iterator[Problem]:
    data = bundle.data[name]
    for found in _URL_PASSWORD.finditer(data):
        password = found[1].decode("latin-1")
        is_random = re.search(r"\d", password) and re.search("[A-Za-z]", password)
        if is_random and not _STAND_IN.search(password) and not _SAMPLE_PASSWORD.search(password):
            message = "This URL holds a password, and whoever gets the skill gets it too. Change"
            message += " it, and have scripts read the new one from the environment."
            yield bundle.problem(name, data.count(b"\n", 0, found.start()) + 1, "secret", message)


def kind_of_key(text: str, at: int = 0) -> str | None:
    """Name the first key that ends after `at`, unless it is plainly a stand-in for one."""
    for pattern in (_KNOWN, _ASSIGNED):
        for found in pattern.finditer(text):
            group = found.lastindex or 1
            if found.end() > at and len(set(found[group][-20:])) > 7:
                kind = list(_KEYS)[group - 1] if pattern is _KNOWN else "a key or a token"
                return None if _STAND_IN.search(found[group]) else kind
    return None
