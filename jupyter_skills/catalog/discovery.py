"""Keeps the skills of one source up to date, and parses only what has changed."""

import threading
from collections.abc import Container, Iterator
from dataclasses import replace
from typing import NamedTuple

from jupyter_skills.errors import LimitError, NotFoundError, Problem, SkillError, UnavailableError
from jupyter_skills.skill.files import MANIFEST, File, Fingerprint, SkillFiles
from jupyter_skills.skill.model import BrokenSkill, Skill, SkillLocation
from jupyter_skills.skill.parser import MAX_MANIFEST_BYTES, parse
from jupyter_skills.sources.paths import join, parents
from jupyter_skills.sources.source import Listing, Readable, SourceFiles

_MISSES = "Stock Deep Agents misses the skill."


class Found(NamedTuple):
    """What a source holds. Its problems are those that belong to no skill."""

    skills: tuple[Skill, ...] = ()
    broken: tuple[BrokenSkill, ...] = ()
    problems: tuple[Problem, ...] = ()


class _Parsed(NamedTuple):
    fingerprint: Fingerprint
    digest: int | None
    skill: Skill | BrokenSkill


class Discovery:
    """The skills of `source`, for any number of threads."""

    def __init__(self, source: Readable) -> None:
        self.source = source
        self._listing: Listing | None = None
        self._parsed: dict[str, _Parsed] = {}
        self._found = Found()
        self._lock = threading.Lock()

    def fork(self, source: Readable) -> "Discovery":
        """The discovery of an overlay on this source, which parses only what differs there."""
        fork = Discovery(source)
        with self._lock:
            fork._listing, fork._parsed, fork._found = self._listing, self._parsed, self._found
        return fork

    def refresh(self) -> Found:
        """Look again. While the content is unchanged, this returns the same object."""
        try:
            listing = self.source.scan()  # outside the lock, so users do not queue for a database
            with self._lock:
                if listing is not self._listing and listing != self._listing:
                    self._parse_changes(listing)
                    self._keep(self._collect(listing), listing)
                return self._found
        except UnavailableError as error:
            message = f"The source {self.source.name!r} is unavailable. {error}"
            problem = Problem(self.source.path, None, "source-unavailable", "error", message)
            with self._lock:
                self._keep(Found(problems=(problem,)), None)
                return self._found

    def _keep(self, found: Found, listing: Listing | None) -> None:
        self._listing = listing
        if found != self._found or _readers(found) != _readers(self._found):
            self._found = found

    def _parse_changes(self, listing: Listing) -> None:
        fingerprints, known = listing.manifests, self._parsed
        stale = [
            name
            for name in fingerprints
            if name not in known or known[name].fingerprint != fingerprints[name]
        ]
        parsed = {name: known[name] for name in fingerprints if name in known}
        files = self.source.read_found(stale, MAX_MANIFEST_BYTES)
        for name, file in zip(stale, files, strict=True):
            if isinstance(file, NotFoundError):
                parsed.pop(name, None)
            elif isinstance(file, SkillError):
                home = self._home(name)
                code = "limit" if isinstance(file, LimitError) else "unreadable"
                problem = Problem(home.locate(), None, code, "error", file.message)
                parsed[name] = _Parsed(fingerprints[name], None, BrokenSkill(home, (problem,)))
            else:
                parsed[name] = self._parse(name, fingerprints[name], file)
        self._parsed = parsed

    def _parse(self, name: str, fingerprint: Fingerprint, file: File) -> _Parsed:
        digest, old, home = hash(file.data), self._parsed.get(name), self._home(name)
        if old is None or old.digest != digest:
            skill = parse(file.data, home)
        else:
            skill = old.skill if old.skill.home.files == home.files else _rebound(old.skill, home)
        return _Parsed(fingerprint, digest, skill)

    def _home(self, manifest: str) -> SkillLocation:
        source = self.source
        folder, _, base = manifest.rpartition("/")
        top = source.folder
        return SkillLocation(
            source=source.name,
            path=join(source.path, folder),
            location=source.locate(folder),
            folder_name=folder.rpartition("/")[2] or (top.name if top else source.name),
            manifest=base,
            files=SourceFiles(source, folder),
            disk_path=join(str(top), folder) if top else None,
            plugin=source.plugin,
            plugin_files=source.plugin_files,
        )

    def _collect(self, listing: Listing) -> Found:
        homes: dict[str, Skill | BrokenSkill] = {}
        for name in sorted(self._parsed):  # SKILL.md sorts before its other spellings
            homes.setdefault(name.rpartition("/")[0], self._parsed[name].skill)
        owned: dict[str | None, list[Problem]] = {}
        for name, problem in sorted(listing.problems.items()):
            owner = next((folder for folder in reversed(parents(name)) if folder in homes), None)
            owned.setdefault(owner, []).append(problem)
        skills = []
        for folder, skill in homes.items():
            if "/" in folder or folder in owned or skill.home.manifest != MANIFEST:
                more = (*_misplacements(folder, skill.home, homes), *owned.get(folder, ()))
                skill = replace(skill, problems=skill.problems + more) if more else skill
            skills.append(skill)
        return Found(
            tuple(skill for skill in skills if isinstance(skill, Skill)),
            tuple(skill for skill in skills if isinstance(skill, BrokenSkill)),
            tuple(owned.get(None, ())),
        )


def _readers(found: Found) -> list[SkillFiles]:
    return [skill.files for skill in found.skills]


def _rebound(skill: Skill | BrokenSkill, home: SkillLocation) -> Skill | BrokenSkill:
    """The same skill, whose files are read through an overlay."""
    return replace(skill, home=replace(skill.home, files=home.files, disk_path=home.disk_path))


def _misplacements(folder: str, home: SkillLocation, homes: Container[str]) -> Iterator[Problem]:
    if home.manifest != MANIFEST:
        message = f"The file is named {home.manifest}. {_MISSES} Rename it {MANIFEST}."
        yield Problem(home.locate(), 1, "manifest-name", "warning", message)
    if "/" not in folder:
        return
    if any(parent in homes for parent in parents(folder)[1:]):
        message = f"This skill lies inside another, whose pack leaves it out. {_MISSES}"
        yield Problem(home.locate(), 1, "nested-skill", "warning", f"{message} Move it up.")
    elif not home.plugin:  # whose manifest may lay it out so
        message = f"This skill lies in a grouping folder. {_MISSES} Move it up, or make"
        message += f" {home.location.rpartition('/')[0]} a source."
        yield Problem(home.locate(), 1, "grouping-folder", "warning", message)
