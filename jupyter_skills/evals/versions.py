"""A skill's files at one moment: now, in an earlier iteration, before a change, or in git."""

import logging
import os
import subprocess
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from jupyter_skills.errors import LimitError, NotFoundError, SkillError, UnavailableError
from jupyter_skills.evals.records import Iterations
from jupyter_skills.evals.suite import EVALS
from jupyter_skills.skill.files import MAX_FILE_BYTES, File, is_manifest, is_unlisted
from jupyter_skills.skill.model import Skill
from jupyter_skills.sources.paths import relative, within
from jupyter_skills.workspace import Workspace

GIT_SECONDS = 60

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Version:
    """A skill's files, less `evals/`, and words for when it had them."""

    label: str
    files: Mapping[str, File]

    @property
    def versions(self) -> dict[str, str]:
        return {name: file.version for name, file in sorted(self.files.items())}


def current(skill: Skill) -> Version:
    """The skill as it is. A file that is too large for an agent to read is left out."""
    files = {}
    for name in skill.files.fingerprints():
        try:
            if not within(name, EVALS):
                files[name] = skill.files.read(name)
        except LimitError as error:
            _log.info("Not kept with the iteration: %s", error)
    return Version("now", files)


def previous(workspace: Workspace, skill: Skill, now: Version, iterations: Iterations) -> Version:
    """The last version that differs: of an iteration, else of the history, else of git's HEAD."""
    for iteration in reversed(iterations.all()):
        try:
            if iteration.results.files not in ({}, now.versions):
                return Version(f"iteration {iteration.number}", iteration.skill())
        except NotFoundError as error:  # it was killed as it began
            _log.info("Not a version: %s", error)
    for version in _unmeasured(workspace, skill, now):
        if version.versions != now.versions and any(map(is_manifest, version.files)):
            return version
    message = "No earlier version of this skill is known. Run `eval`, edit the skill, and then use"
    raise NotFoundError(f"{message} `--baseline previous`.", path=skill.locate())


def at_ref(skill: Skill, ref: str) -> Version:
    """The skill as a git commit has it."""
    if not (folder := skill.home.folder):
        raise SkillError("A skill in a store has no git history. Use `--baseline previous`.")
    if ref.startswith("-") or not (listing := _git(folder, "ls-tree", "-rlz", ref, "--", ".")):
        message = f"git has no {ref!r} with this skill's folder in it. A baseline is none,"
        raise NotFoundError(f"{message} memory, previous or a git ref.", path=skill.home.location)
    rows = (os.fsdecode(row).split("\t", 1) for row in listing.split(b"\0") if row)
    entries = {name: about.split() for about, name in rows}
    nested = [str(Path(name).parent) for name in entries if is_manifest(Path(name).name)]
    files = {}
    for name, (mode, _, blob, size) in entries.items():
        is_left_out = any(within(name, top) for top in (EVALS, *nested) if top != ".")
        is_plain = mode.startswith("100") and int(size) <= MAX_FILE_BYTES
        if is_plain and not is_left_out and not any(map(is_unlisted, name.split("/"))):
            if (data := _git(folder, "cat-file", "blob", blob)) is None:
                raise UnavailableError(f"git cannot read this at {ref}.", path=skill.locate(name))
            files[name] = File(data, mode == "100755")
    return Version(f"git {ref}", files)


def _unmeasured(workspace: Workspace, skill: Skill, now: Version) -> Iterator[Version]:
    """The skill before each of the last acts in its history, and then as it was committed."""
    files = dict(now.files)
    changes = (change for change in workspace.history(skill.path) if change.status == "applied")
    for _, act in groupby(changes, lambda change: change.act or change.id):
        for change in act:
            for edit in change.edits():
                name = relative(f"{change.top}/{edit.name}", skill.path)
                if name and not within(name, EVALS):
                    files.pop(name, None)
                    files |= {name: edit.before} if edit.before and not edit.before.link else {}
        yield Version(f"before change {change.id}", dict(files))
    try:
        yield at_ref(skill, "HEAD")
    except SkillError as error:
        _log.info("Not a version: %s", error)


def _git(folder: Path, *words: str) -> bytes | None:
    try:
        done = subprocess.run(
            ["git", *words], cwd=folder, capture_output=True, timeout=GIT_SECONDS, input=b""
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise UnavailableError(f"git could not be run: {error}.") from None
    return None if done.returncode else done.stdout
