"""Checks what an agent reads: its length, and whether the files that it names are there."""

import os
import posixpath
import re
from codecs import BOM_UTF8
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import islice
from pathlib import Path

from jupyter_skills.agent.reporting.estimate import estimate_tokens
from jupyter_skills.authoring.check.bundle import Bundle, line_at
from jupyter_skills.authoring.check.mentions import Certainty, Mention, Page
from jupyter_skills.errors import Problem, Severity, did_you_mean
from jupyter_skills.skill.model import Skill

MAX_BODY_LINES = 500
MAX_BODY_TOKENS = 5_000
MAX_REPORTS = 20
"""For each file and kind: past this, more of the same tells the author nothing."""

_STANDARD_FOLDERS = ("assets", "references")
_OTHER_FOLDERS = ("reference", "resources", "scripts", "templates", "workflows")
"""A project has these too, so a path in one means the skill's only if the skill has the folder."""


def check_length(skill: Skill) -> Iterator[Problem]:
    lines, tokens = skill.body.strip().count("\n") + 1, estimate_tokens(skill.body)
    if lines > MAX_BODY_LINES or tokens > MAX_BODY_TOKENS:
        message = (
            f"The body has {lines:,} lines and about {tokens:,} tokens, past the recommended"
            f" {MAX_BODY_LINES} lines or {MAX_BODY_TOKENS:,} tokens. Move detail to references/."
        )
        yield Problem(skill.locate(), skill.body_line, "long-body", "warning", message)


def lacking_files(skill: Skill, names: Collection[str]) -> list[Problem]:
    """Warn of each file that SKILL.md names and finds here, but would not find in a copy.

    Args:
        skill: The skill that is copied.
        names: The files that the copy has, from the skill's folder.
    """
    page = _instructions(skill)
    lines: dict[str, int] = {}

    def is_left(path: str, is_direct: bool = False) -> bool:
        is_copied = path == "." or any(f"{name}/".startswith(f"{path}/") for name in names)
        return not is_copied and (_exists(skill, path) or bool(skill.files.fingerprint(path)))

    for mention in (*page.links(is_left), *page.commands(is_left), *page.quoted(is_left)):
        lines.setdefault(mention.path, mention.line)
    for name in skill.files.fingerprints().keys() - set(names):
        if found := re.search(rf"(?<![\w.-]){re.escape(name)}(?![\w-]|\.\w)", skill.body):
            lines.setdefault(name, skill.body_line - 1 + line_at(skill.body, found.start()))
    if skill.entrypoint and is_left(entrypoint := posixpath.normpath(skill.entrypoint)):
        lines[entrypoint] = skill.lines.get(("metadata", "entrypoint"), 1)
    problems = []
    for path, line in sorted(lines.items(), key=lambda item: (item[1], item[0])):
        message = f"This needs {path!r}, which the archive lacks."
        problems.append(Problem(skill.locate(), line, "not-packed", "warning", message))
    return problems


class ReferenceChecker:
    """Checks the files that one skill names. `owner` names another skill that has a given file."""

    def __init__(self, skill: Skill, bundle: Bundle, owner: Callable[[str], str | None]) -> None:
        self._skill = skill
        self._bundle = bundle
        self._owner = owner
        self._seen: set[str] = set()

    def problems(self) -> Iterator[Problem]:
        page, bundle = _instructions(self._skill), self._bundle
        yield from self._links(page, "warning")
        yield from self._each(page.commands(self._cannot_run), self._command)
        yield from self._each(page.quoted(self._is_lost_part), self._quoted)
        for name in bundle.data:
            if name.startswith("references/") and name.endswith(".md"):  # often copied pages
                yield from self._links(Page(name, bundle.text(name), 1, bundle.home), "note")

    def _each(
        self, mentions: Iterable[Mention], judge: Callable[[Mention], Problem]
    ) -> Iterator[Problem]:
        """Report each path once."""
        for mention in islice((m for m in mentions if m.path not in self._seen), MAX_REPORTS):
            self._seen.add(mention.path)
            yield judge(mention)

    def _links(self, page: Page, severity: Severity) -> Iterator[Problem]:
        is_manifest = page.name == self._skill.home.manifest

        def is_wanted(path: str) -> bool:
            return self._is_lost(path) or (is_manifest and path.startswith("../../"))

        for path, line, _ in islice(page.links(is_wanted), MAX_REPORTS):
            self._seen.add(path)
            if self._is_lost(path):
                hint = self._near(path) or " Add the file, or correct the link."
                message = f"This links to {path!r}, which is not in the skill.{hint}"
                yield self._bundle.problem(page.name, line, "broken-link", message, severity)
            else:
                yield self._outside(path, line)

    def _command(self, mention: Mention) -> Problem:
        path, line, certainty = mention
        bundle, manifest = self._bundle, self._skill.home.manifest
        if path in bundle.names:
            message = f"This runs {path!r} with no interpreter, so its first line must be a `#!`"
            message += " line that ends in LF. Correct that line, or name the interpreter."
            return bundle.problem(manifest, line, "not-runnable", message)
        above, owner = self._above(path), self._owner(path)
        if above and certainty < Certainty.FILLED:
            return self._outside(above, line)
        # With no scripts of its own, the skill may mean one in the project that it works on.
        least = Certainty.RELATIVE if bundle.has("scripts") else Certainty.NAMED
        is_certain = certainty >= (Certainty.FILLED if owner else least)
        if above and bundle.home.plugin_files:  # the sandbox also looks at the plugin's top
            is_certain = False
        message = f"This command runs {path!r}, which is not in the skill."
        if above or owner:
            message += f" It is at {above}." if above else f" The skill {owner!r} has it."
        else:
            message += self._near(path) or " Add it, or correct the command."
        severity: Severity = "error" if is_certain else "warning"
        return bundle.problem(manifest, line, "missing-script", message, severity)

    def _quoted(self, mention: Mention) -> Problem:
        path, line, certainty = mention
        if above := self._above(path):
            return self._outside(above, line)
        hint = self._near(path) or " Add the file, or correct the path."
        message = f"This names {path!r}, which is not in the skill.{hint}"
        is_own = certainty > Certainty.RELATIVE or self._bundle.has(path.partition("/")[0])
        severity: Severity = "warning" if is_own else "note"
        manifest = self._skill.home.manifest
        return self._bundle.problem(manifest, line, "missing-file", message, severity)

    def _outside(self, path: str, line: int) -> Problem:
        message = f"{path!r} lies outside the skill, so an agent may not reach it, and a pack or"
        message += " an install leaves it behind. If the skill needs it, move it in."
        manifest = self._skill.home.manifest
        return self._bundle.problem(manifest, line, "outside-file", message, "note")

    def _cannot_run(self, path: str, is_direct: bool) -> bool:
        if (data := self._bundle.data.get(path)) is None:
            return self._is_lost(path)
        if not is_direct or path.endswith((".sh", ".bash")):  # a shell runs those as they are
            return False
        first_line = data.partition(b"\n")[0]
        return data.startswith(BOM_UTF8) or first_line[:2] != b"#!" or first_line.endswith(b"\r")

    def _is_lost_part(self, path: str) -> bool:
        top = path.partition("/")[0]
        is_part = top in _STANDARD_FOLDERS or (top in _OTHER_FOLDERS and self._bundle.has(top))
        return is_part and self._is_lost(path)

    def _is_lost(self, path: str) -> bool:
        bundle = self._bundle
        if path == "." or bundle.has(path):
            return False
        bundle.look_outside()
        if path.partition("/")[0] == "..":  # a neighbour, which only a folder on disk shows
            return bool(bundle.home.disk_path) and not _exists(self._skill, path)
        is_miscased = path.casefold() in map(str.casefold, bundle.names)
        return is_miscased or not bundle.home.files.fingerprint(path)

    def _near(self, path: str) -> str:
        return did_you_mean(path, self._bundle.names, 0.8)

    def _above(self, path: str) -> str | None:
        """The way to a file of that path in a folder above the skill, within its repository."""
        folder = None if path.startswith("../") else self._skill.home.disk_path
        for depth, parent in enumerate(Path(folder).resolve().parents[:5] if folder else (), 1):
            if os.path.isfile(parent / path):
                return "../" * depth + path
            if os.path.exists(parent / ".git"):
                break
        return None


def _instructions(skill: Skill) -> Page:
    return Page(skill.home.manifest, skill.body, skill.body_line, skill.home)


def _exists(skill: Skill, path: str) -> bool:
    folder = skill.home.disk_path
    return bool(folder) and os.path.exists(f"{folder}/{path}")
