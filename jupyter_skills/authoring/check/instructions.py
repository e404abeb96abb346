"""Checks what an agent reads: its length, and whether the files that it names are there."""

import os
import posixpath
import re
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING
from urllib.parse import unquote

from jupyter_skills.agent.reporting.estimate import estimate_tokens
from jupyter_skills.authoring.check.bundle import Bundle, line_at
from jupyter_skills.errors import Problem, Severity, did_you_mean
from jupyter_skills.skill.model import Skill

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

MAX_BODY_LINES = 500
MAX_BODY_TOKENS = 5_000
MAX_REPORTS = 20
"""For each file and kind: past this, more of the same tells the author nothing."""

_LINK = re.compile(r"\](?:\(\s*|:[ \t]*)(<[^>\n]+>|(?:[^\s()]|\([^\s()]*\))+)")
_NOT_A_FILE = re.compile(r"^(?:[a-zA-Z][\w+.-]*:|[/~]|www\.)|[{}<>$*]|\.\.\.")
_SCRIPT = re.compile(r"\.(?:py|sh|bash|[cm]?js|m?ts|rb|pl|ps1|R)(?![\w/-]|\.\w)")
_PATH_BEFORE = re.compile(r"(?:[^\s`'\"(\[=|;&,]|(?<=\})\"|(?<=_DIR)\")*\Z")
_PLACEHOLDER = re.compile(r"(?:\$?\{+|<|\$)[\w-]*(?:skill|base)[\w-]*(?:\}+|>)?\"?/", re.IGNORECASE)
_RUNNER = re.compile(
    r"\b(?:python[\d.]*|bash|sh|zsh|source|node|tsx|ts-node|bun|ruby|perl|pwsh|Rscript|run|execute)"
    r":?(?: +--?[\w=-]+)* +[`'\"]?\Z",
    re.IGNORECASE,
)


def check_instructions(skill: Skill, bundle: Bundle) -> Iterator[Problem]:
    manifest = skill.home.manifest
    lines, tokens = skill.body.strip().count("\n") + 1, estimate_tokens(skill.body)
    if lines > MAX_BODY_LINES or tokens > MAX_BODY_TOKENS:
        message = (
            f"The body has {lines:,} lines and about {tokens:,} tokens, past the recommended"
            f" {MAX_BODY_LINES} lines or {MAX_BODY_TOKENS:,} tokens. Move detail to references/."
        )
        yield bundle.problem(manifest, skill.body_line, "long-body", message)
    yield from _links(bundle, manifest, skill.body, skill.body_line, "warning")
    yield from _commands(skill, bundle)
    for name in bundle.data:
        if name.startswith("references/") and name.endswith(".md"):
            yield from _links(bundle, name, bundle.text(name), 1, "note")  # often copied pages


def _links(
    bundle: Bundle, name: str, text: str, first_line: int, severity: Severity
) -> Iterator[Problem]:
    # Parsing Markdown is slow, so it is done only to confirm what a pattern suspects.
    suspects = {found.strip("<>") for found in _LINK.findall(text)}
    if not any(_lost(bundle, name, target) for target in suspects):
        return
    lost = [(line, path) for line, url in _targets(text) if (path := _lost(bundle, name, url))]
    for line, path in lost[:MAX_REPORTS]:
        hint = did_you_mean(path, bundle.names, 0.8) or " Add the file, or correct the link."
        message = f"This links to {path!r}, which is not in the skill.{hint}"
        yield bundle.problem(name, first_line + line, "broken-link", message, severity)


def _lost(bundle: Bundle, name: str, url: str) -> str | None:
    """The path, from the skill's folder, of a link's target that should be there and is not."""
    target = unquote(re.split("[#?]", url)[0])
    if _NOT_A_FILE.search(target) or not ("." in target or "/" in target):
        return None
    path = posixpath.normpath(posixpath.join(posixpath.dirname(name), target))
    if path == "." or bundle.has(path) or bundle.has(posixpath.normpath(target)):
        return None
    folder = bundle.home.disk_path
    if path.partition("/")[0] == "..":  # a neighbour, which only a folder on disk shows
        return path if folder and not os.path.exists(f"{folder}/{path}") else None
    is_miscased = path.casefold() in map(str.casefold, bundle.names)
    return path if is_miscased or "\0" in path or not bundle.home.files.fingerprint(path) else None


def _targets(text: str) -> Iterator[tuple[int, str]]:
    """The line (from 0) and the target of each link and image, less those in code."""
    for block in _markdown().parse(text):
        line = block.map[0] if block.map else 0
        for token in block.children or ():
            line += token.type in ("softbreak", "hardbreak")
            if url := token.attrs.get("href") or token.attrs.get("src"):
                yield line, str(url)


@cache
def _markdown() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt()


def _commands(skill: Skill, bundle: Bundle) -> Iterator[Problem]:
    body = skill.body
    reported: set[str] = set()
    for found in _SCRIPT.finditer(body):
        if len(reported) >= MAX_REPORTS:
            return
        before = body[max(0, found.start() - 200) : found.end()].rpartition("\n")[2]
        word = next(_PATH_BEFORE.finditer(before))[0]
        name, is_certain = _bundled(word, skill.home.folder_name)
        if not name or name in reported or name in bundle.names:
            continue
        lead = before.removesuffix(word)
        has_arguments = lead.strip(" $")[-1:] in ("", "`") and body.startswith(" -", found.end())
        if not (_RUNNER.search(lead) or has_arguments or is_certain or word.startswith("./")):
            continue  # a mention, which may be an example
        reported.add(name)
        # With no scripts of its own, the skill may mean one in the project that it works on.
        severity: Severity = "error" if is_certain or bundle.has("scripts") else "warning"
        hint = did_you_mean(name, bundle.names, 0.7) or " Add it, or correct the command."
        message = f"This command runs {name!r}, which is not in the skill.{hint}"
        line = skill.body_line - 1 + line_at(body, found.start())
        yield bundle.problem(skill.home.manifest, line, "missing-script", message, severity)


def _bundled(word: str, folder: str) -> tuple[str | None, bool]:
    """The file of the skill that a path means, if any, and whether it can mean nothing else."""
    if placeholder := _PLACEHOLDER.match(word):
        name, is_certain = word[placeholder.end() :], True
    elif own := re.match(rf"(?!\w+://)(?:.*/)?skills/(?:[^/]+/)?{re.escape(folder)}/", word):
        name, is_certain = word[own.end() :], True
    else:
        name, is_certain = word.removeprefix("./"), False
        name = name if name.startswith("scripts/") else ""
    if not name or name.startswith("../") or _NOT_A_FILE.search(name):
        return None, False
    return posixpath.normpath(name), is_certain
