"""Works out the sources of a workspace that names none, and keeps that answer fresh."""

import os
import posixpath
import re
from collections.abc import Iterable, Iterator
from itertools import chain, count
from pathlib import Path

from jupyter_skills.errors import Problem
from jupyter_skills.layout.plugins import MARKETPLACES, PLUGIN_MANIFESTS, DiskTree, Manifests
from jupyter_skills.layout.search import Search, search
from jupyter_skills.skill.files import Fingerprint, is_manifest
from jupyter_skills.sources import disk
from jupyter_skills.sources.paths import fold, join, parents, within
from jupyter_skills.sources.spec import SourceSpec
from jupyter_skills.sources.walk import holds_manifest

DEFAULT_SOURCES = {
    "claude": ".claude/skills",
    "deepagents": ".deepagents/skills",
    "agents": ".agents/skills",
    "project": "skills",
}
"""These mark a workspace's root, and win a name against every source that is found."""
AGENT_FOLDERS = {
    name: f".{name}/skills"
    for name in ("windsurf", "opencode", "gemini", "cursor", "github", "codex")
}
MAX_ENTRIES = 1_000_000
"""How many files and folders are looked at."""

_GLANCE = 5_000
"""How many are looked at where a default source has skills, to see if most lie elsewhere."""
_MAX_WATCHED = 2_000
_MAX_GROUPS = 32
_RESERVED = (*DEFAULT_SOURCES, *AGENT_FOLDERS, "shared", "personal")
_NOT_FOR_USE = re.compile(
    r"\..*|_*(tests?|testdata|fixtures?|examples?|samples?|templates?|docs?|drafts?|archived?|old"
    r"|backups?|deprecated|vendor|third[-_]party|build|dist|site-packages)_*",
    re.IGNORECASE,
)
"""Folders whose skills are seldom meant for an agent."""


class Layout:
    """The sources that the repository at `root` had when this was made.

    A folder in `changed` has a history, so it stays a source though its last skill is deleted.
    """

    def __init__(self, root: Path, changed: Iterable[str] = ()) -> None:
        self._root = root
        self._entries: dict[str, tuple[Fingerprint | None, list[str]]] = {}
        known = {**AGENT_FOLDERS, **DEFAULT_SOURCES}
        files = [*known.values(), *MARKETPLACES, *PLUGIN_MANIFESTS]
        for folder in dict.fromkeys(posixpath.dirname(file) for file in files):
            if not folder or os.path.isdir(root / folder):
                self._entries[folder] = disk.fingerprint(str(root / folder)), self._list(folder)
        present = (file for file in (*MARKETPLACES, *PLUGIN_MANIFESTS) if (root / file).exists())
        self._manifests = self._fingerprints(present)
        self._deeper: dict[str, Fingerprint | None] = {}

        specs = {
            name: SourceSpec(path, optional=True)
            for name, path in known.items()
            if os.path.isdir(root / path)
        }
        manifests = Manifests(DiskTree(root))
        self.problems: list[Problem] = manifests.problems
        self._taken = [str(spec.path) for spec in specs.values()]
        defaults = {name: specs.pop(name) for name in DEFAULT_SOURCES if name in specs}
        declared = list(self._declared(manifests))
        found = [*self._undeclared(defaults.values(), declared), *declared]
        found[:0] = self._remembered(set(changed) - {spec.path for spec in found})
        # With none of the defaults there, `skills` is where the first skill will go.
        defaults = defaults or {"project": SourceSpec("skills", optional=True)}
        self.sources = specs | _named(found) | defaults

    def is_fresh(self, *, thorough: bool) -> bool:
        """Whether another look would find the same. Only a `thorough` check sees below the top."""
        for folder, (fingerprint, entries) in self._entries.items():
            if (now := disk.fingerprint(os.path.join(self._root, folder))) != fingerprint:
                if self._list(folder) != entries:  # and not merely a notebook that was saved
                    return False
                self._entries[folder] = now, entries
        return disk.unchanged(self._manifests) and (not thorough or disk.unchanged(self._deeper))

    def _declared(self, manifests: Manifests) -> Iterator[SourceSpec]:
        """The plugins' folders. A list of skills may be out of date, so their folder is taken."""
        owners: dict[tuple[str, bool], set[str]] = {}
        for plugin in manifests.plugins:
            self._deeper |= self._fingerprints(posixpath.dirname(path) for path in plugin.folders)
            for path in plugin.folders:
                is_skill = holds_manifest(str(self._root / path))
                if is_skill and path:
                    owners.setdefault((posixpath.dirname(path), True), set()).add(plugin.name)
                elif is_skill or os.path.isdir(self._root / path):
                    owners.setdefault((path, not is_skill and not path), set()).add(plugin.name)
        for (path, shallow), names in sorted(owners.items()):
            if not self._is_taken(path):
                self._taken += [path] * (not shallow)
                name = names.pop() if len(names) == 1 else None
                yield SourceSpec(path or ".", shallow=shallow, plugin=name, optional=True)

    def _undeclared(
        self, defaults: Iterable[SourceSpec], declared: list[SourceSpec]
    ) -> Iterator[SourceSpec]:
        """The folders of the skills that lie elsewhere, if they outnumber those in the defaults."""
        if self._root in (Path.home().resolve(), Path(self._root.anchor)):
            return
        paths = [str(spec.path) for spec in defaults]
        has_skills = any(search(self._root, path, _GLANCE, first=True).skills for path in paths)
        skills = self._strays(search(self._root, "", _GLANCE, self._taken)) if has_skills else []
        if has_skills and (not skills or len(skills) <= self._count(paths)):
            return
        found = search(self._root, "", MAX_ENTRIES, self._taken)
        self._deeper |= self._fingerprints([*paths, *found.folders[1:_MAX_WATCHED]])
        known = {spec.path for spec in declared}
        yield from (spec for spec in _group(self._strays(found)) if spec.path not in known)

    def _remembered(self, folders: set[str]) -> Iterator[SourceSpec]:
        for folder in sorted(folders):
            path, name = self._root / folder, "" if folder == "." else folder
            is_inside = disk.path_from(str(self._root), disk.real_path(path)) == folder
            is_free = not (self._is_taken(name) or holds_manifest(str(path)))
            if is_inside and is_free and not name.startswith(".") and os.path.isdir(path):
                yield from _group([join(name, "a-skill")])

    def _strays(self, found: Search) -> list[str]:
        """Of the skills in no source, those that are meant for use and lie in no other skill."""
        skills, projects = set(found.skills) - {""}, set(found.projects)
        return [
            skill
            for skill in found.skills
            if not any(map(_NOT_FOR_USE.fullmatch, skill.split("/")[: -1 if "/" in skill else 1]))
            and skills.isdisjoint(parents(skill))
            and projects.isdisjoint(parents(skill))
            and not (skill in projects and "/" in skill)
        ]

    def _count(self, paths: list[str]) -> int:
        return sum(len(search(self._root, path, MAX_ENTRIES).skills) for path in paths)

    def _is_taken(self, path: str) -> bool:
        return any(within(path, taken) for taken in self._taken if taken)

    def _list(self, folder: str) -> list[str]:
        """The entries of a folder that bear on the layout."""
        try:
            with os.scandir(self._root / folder) as entries:
                return sorted(
                    e.name for e in entries if folder or e.is_dir() or is_manifest(e.name)
                )
        except OSError:
            return []

    def _fingerprints(self, names: Iterable[str]) -> dict[str, Fingerprint | None]:
        paths = (os.path.join(self._root, name) for name in names if name)
        return {path: disk.fingerprint(path) for path in paths}


def _group(skills: list[str]) -> Iterator[SourceSpec]:
    """Sources for the skills. Each holds little else, as an agent can read and write a source."""
    if "" in skills:  # the repository is a skill, and any others lie inside it
        yield SourceSpec(".", optional=True)
        return
    groups: dict[str, dict[SourceSpec, None]] = {}
    for skill in sorted(skills):
        above = skill.split("/")[:-1]
        if "skills" in above[1:]:
            end = above.index("skills", 1)
            spec = SourceSpec("/".join(above[: end + 1]), plugin=above[end - 1], optional=True)
        else:
            spec = SourceSpec("/".join(above) or ".", shallow=True, optional=True)
        groups.setdefault(above[0] if above and spec.shallow else "", {})[spec] = None
    for top, specs in groups.items():
        yield from [SourceSpec(top, optional=True)] if top and len(specs) > _MAX_GROUPS else specs


def source_name(spec: SourceSpec, others: Iterable[str]) -> str:
    """Name a source for its plugin or its folder, and unlike the `others`."""
    taken = {fold(name) for name in (*_RESERVED, *others)}
    stem = re.sub(r"[^\w-]+", "-", spec.plugin or str(spec.path)).strip("-") or "top"
    names = chain([stem], (f"{stem}-{number}" for number in count(2)))
    return next(name for name in names if fold(name) not in taken)


def _named(specs: list[SourceSpec]) -> dict[str, SourceSpec]:
    named: dict[str, SourceSpec] = {}
    for spec in specs:
        named[source_name(spec, named)] = spec
    return named
