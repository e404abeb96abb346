"""Which of a skill's files git ignores. It holds in a store, and outside a repository, too."""

import os
import re
import shutil
from collections.abc import Collection, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from wcmatch import glob

from jupyter_skills.distribution.origins.git import run_git
from jupyter_skills.skill.model import Skill
from jupyter_skills.sources.paths import join, parents

MAX_IGNORE_BYTES = 2**20

_GLOB = glob.GLOBSTAR | glob.DOTGLOB | glob.FORCEUNIX


class _Pattern(NamedTuple):
    """One line of an ignore file."""

    regex: re.Pattern[str]
    ignores: bool
    is_for_folders: bool

    def matches(self, path: str) -> bool:
        """A folder's path ends in a slash."""
        fits = path.endswith("/") or not self.is_for_folders
        return fits and bool(self.regex.match(path.removesuffix("/")))


class _IgnoreFile(NamedTuple):
    prefix: str
    """The way from the file's folder down to the skill, if it lies above the skill."""
    folder: str
    """The file's folder, if it lies in the skill."""
    patterns: Sequence[_Pattern]


class IgnoreRules:
    """The rules of git for the skills of one command, which reads each shared file once."""

    def __init__(self) -> None:
        self._lines = lru_cache(maxsize=None)(_lines)
        self._excludes = lru_cache(maxsize=None)(_excludes)

    def ignored(self, skill: Skill, names: Collection[str]) -> dict[str, str]:
        """Map each ignored name to what is ignored: itself, or a folder above it with a slash."""
        folder = skill.home.folder and skill.home.folder.resolve()
        files = self._above(folder, skill.home.manifest) if folder else []
        for name in sorted(names, key=len):
            if name.rpartition("/")[2] == ".gitignore" and skill.files.fingerprint(name):
                lines = _split(skill.files.read(name, MAX_IGNORE_BYTES).data)
                files.append(_IgnoreFile("", name.rpartition("/")[0], _compile(lines)))
        is_ignored = lru_cache(maxsize=None)(lambda path: _is_ignored(path, files))
        ignored = {}
        for name in names if files else ():
            steps = [*(f"{parent}/" for parent in parents(name)[1:]), name]
            if name != skill.home.manifest and (step := next(filter(is_ignored, steps), None)):
                ignored[name] = step
        if ignored and folder and repository_of(folder) and shutil.which("git"):
            tracked = os.fsdecode(run_git(folder, "ls-files", "-z").output).split("\0")
            if kept := {ignored.pop(name) for name in tracked if name in ignored}:
                return {name: name if step in kept else step for name, step in ignored.items()}
        return ignored

    def _above(self, folder: Path, manifest: str) -> list[_IgnoreFile]:
        """The files above a skill, weakest first. A rule that hides the whole skill is dropped."""
        top = repository_of(folder)
        places = [(top or folder, file) for file in self._excludes(top)]
        above = [p for p in reversed(folder.parents) if top and p.is_relative_to(top)]
        files = []
        for base, file in places + [(parent, parent / ".gitignore") for parent in above]:
            prefix = "/".join(folder.relative_to(base).parts)
            patterns = _compile(self._lines(file))
            hits = [pattern for pattern in patterns if pattern.matches(join(prefix, manifest))]
            if hits and hits[-1].ignores:
                patterns = [pattern for pattern in patterns if pattern not in hits]
            if patterns:
                files.append(_IgnoreFile(prefix, "", patterns))
        return files


def repository_of(folder: Path) -> Path | None:
    """The top of the git repository that a real folder lies in."""
    return next((each for each in (folder, *folder.parents) if (each / ".git").exists()), None)


def _is_ignored(path: str, files: list[_IgnoreFile]) -> bool:
    for prefix, folder, patterns in reversed(files):
        start = folder and f"{folder}/"
        if path.startswith(start) and path != start:
            rest = join(prefix, path.removeprefix(start))
            if last := next((each for each in reversed(patterns) if each.matches(rest)), None):
                return last.ignores
    return False


def _excludes(top: Path | None) -> list[Path]:
    """The user's own ignore file, and that of the repository which is not committed."""
    settings = Path(os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config"))
    if not shutil.which("git"):
        return [settings / "git/ignore"]
    own = _ask(top, "config", "--path", "core.excludesFile") or settings / "git/ignore"
    private = top and _ask(top, "rev-parse", "--git-path", "info/exclude")
    return [own, private] if private else [own]


def _ask(top: Path | None, *words: str) -> Path | None:
    answer = os.fsdecode(run_git(top or "/", *words).output).strip()
    return Path(top or "/", answer) if answer else None


def _lines(file: Path) -> tuple[str, ...]:
    if not file.is_file():
        return ()
    with file.open("rb") as stream:
        return _split(stream.read(MAX_IGNORE_BYTES))


def _split(data: bytes) -> tuple[str, ...]:
    return tuple(data.decode("utf-8-sig", "surrogateescape").splitlines())


@lru_cache(maxsize=64)
def _compile(lines: tuple[str, ...]) -> list[_Pattern]:
    patterns = []
    for line in lines:
        text = re.sub(r"(?<!\\) +$", "", line).removeprefix("!")
        if text.strip("/") and not line.startswith("#"):
            body = text.removesuffix("/")
            body = body.removeprefix("/") if "/" in body else f"**/{body}"
            # To git, `a/**` is what lies in the folder, and not the folder itself.
            body += "/*" * body.endswith("/**")
            regex = re.compile(glob.translate(body, flags=_GLOB)[0][0])
            patterns.append(_Pattern(regex, not line.startswith("!"), text.endswith("/")))
    return patterns
