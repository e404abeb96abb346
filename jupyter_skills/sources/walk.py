"""Goes through a folder source, and decides which of its links may be followed."""

import copy
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TypeVar

from jupyter_skills.errors import Problem
from jupyter_skills.skill.files import MANIFEST, Fingerprint, is_manifest, is_unlisted
from jupyter_skills.sources import disk
from jupyter_skills.sources.paths import UNSPELLABLE, fold, join, parents, relative, within
from jupyter_skills.sources.source import Listing
from jupyter_skills.sources.state import CONFIG, STATE

MAX_FOLDER_DEPTH = 32
MAX_FOLDERS = 100_000
MAX_PATHS_TO_FOLDER = 32
MAX_REVISITS = 16

Value = TypeVar("Value")

_MISNAMED = re.compile(r"skills?\.(md\.txt|md\.md|markdown|mdx|txt)|skills\.md", re.IGNORECASE)


class SymlinkPolicy:
    """Keeps paths inside a source. A link may bring in a whole skill, but may not leave one.

    `private` are more folders, from the root, that it keeps out of unless it lies in them.
    """

    def __init__(self, root: Path, top: str, private: Iterable[str] = ()) -> None:
        self.top = top
        self.real_top = disk.real_path(top)
        real_root = self._real_root = disk.real_path(root)
        self.config = fold(disk.real_path(root / CONFIG))
        self._private = [fold(f"{real_root}/{name}") for name in (STATE, ".git")]
        others = (fold(disk.real_path(root / os.path.expanduser(path))) for path in private)
        self.private_folders = [path for path in others if not within(fold(self.real_top), path)]
        self._private += self.private_folders

    def bounds(self, name: str) -> list[str]:
        """The real folders of the skills that `name` lies in."""
        folders = (join(self.top, parent) for parent in parents(name))
        return [disk.real_path(folder) for folder in folders if holds_manifest(folder)]

    def admits(self, real: str, bounds: list[str]) -> bool:
        """Whether a real path, reached through those skills, may be used."""
        rests = [relative(real, bound) for bound in bounds or [self.real_top]]
        return not self.is_private(real) and all(
            rest is not None and not any(map(is_unlisted, rest.split("/"))) for rest in rests
        )

    def is_pointer(self, link: str, target: str, bounds: list[str]) -> bool:
        """Whether a link only stands for another skill of the workspace, which is found there."""
        is_skill = is_manifest(os.path.basename(link)) and is_manifest(os.path.basename(target))
        return is_skill and within(target, self._real_root) and not self.admits(target, bounds)

    def is_private(self, real: str) -> bool:
        """Whether this is the workspace's configuration, state or repository, or a user's own."""
        folded = fold(real)
        return folded == self.config or any(within(folded, folder) for folder in self._private)


class Walk:
    """One pass over the folder `start` of a source, which may be `shallow`."""

    def __init__(
        self, symlinks: SymlinkPolicy, start: str, locate: Callable[[str], str], shallow: bool
    ) -> None:
        self.listing = Listing()
        self.files: list[str] = []
        self.watched: dict[str, Fingerprint | None] = {}
        """While these paths keep their fingerprints, another pass would find the same."""
        self._symlinks = symlinks
        self._locate = locate
        self._shallow = shallow
        self._folders = 0
        self._linked_visits: Counter[str] = Counter()
        real = disk.real_path(join(symlinks.top, start))
        bounds = symlinks.bounds(start) if real != join(symlinks.real_top, start) else []
        if not symlinks.is_private(real) and (not bounds or symlinks.admits(real, bounds)):
            self._visit(start, real, bounds, (), linked=real != join(symlinks.real_top, start))

    def revisited(self, changed: Iterable[str]) -> "Walk | None":
        """What a new pass over the whole source would find, now that those paths have `changed`.

        It looks only in their folders at the source's top. None means that this will not do.
        """
        top, real_top, old = self._symlinks.top, self._symlinks.real_top, self.listing
        names = {(relative(path, top) or "").partition("/")[0] for path in changed}
        paths = [join(top, name) for name in names]
        if "" in names or len(names) > MAX_REVISITS or self._is_tangled():
            return None
        if holds_manifest(top) or disk.real_path(top) != real_top:
            return None
        if any(os.path.islink(path) or not holds_manifest(path) for path in paths):
            return None
        starts = tuple(f"{name}/" for name in names)
        walk = copy.copy(self)
        walk.listing = Listing(_without(old.manifests, starts), _without(old.problems, starts))
        walk.files = [name for name in self.files if not name.startswith(starts)]
        walk.watched = _without(self.watched, tuple(f"{path}/" for path in paths))
        walk._linked_visits = Counter()
        for name in names:
            walk.listing.problems.pop(name, None)
            walk._visit(name, f"{real_top}/{name}", [], (real_top,), linked=False)
        return None if walk._is_tangled() else walk

    def _is_tangled(self) -> bool:
        """Whether what was found in one folder may depend on another, by a link or a limit."""
        return bool(self.listing.links) or self._folders > MAX_FOLDERS

    def _visit(
        self, name: str, real: str, bounds: list[str], above: tuple[str, ...], linked: bool
    ) -> None:
        if self._symlinks.private_folders and self._symlinks.is_private(real):
            return
        if linked:  # folders that each link twice to the next would double the work at each step
            self._linked_visits[real] += 1
            if self._linked_visits[real] > MAX_PATHS_TO_FOLDER:
                if self._linked_visits[real] == MAX_PATHS_TO_FOLDER + 1:
                    message = f"Links lead to this folder past the limit of {MAX_PATHS_TO_FOLDER}"
                    self._warn(name, "limit", f"{message} ways, so it is left out. Remove some.")
                return
        entries = self._entries(name, len(above))
        if self._shallow and not name:
            entries = list(filter(self._is_skill, entries))
        elif any(is_manifest(entry.name) for entry in entries):
            bounds = [*bounds, real]
        above = (*above, real)
        for entry in entries:
            if is_unlisted(entry.name):
                continue
            child, target = join(name, entry.name), f"{real}/{entry.name}"
            if UNSPELLABLE.search(entry.name):
                message = f"The name {entry.name!r} cannot be part of a path, so it is left out."
                self._warn(child, "file-name", f"{message} Rename it.", at=name)
                continue
            is_link = entry.is_symlink()
            if is_link:
                target = disk.real_path(entry.path)
                if not self._follows(child, target, bounds, above):
                    continue
            if entry.is_dir():
                self._visit(child, target, bounds, above, linked or is_link)
            elif entry.is_file() and self._lists(entry.name, target, bounds, linked or is_link):
                self._add_file(child, entry, in_skill=bool(bounds))

    def _entries(self, name: str, depth: int) -> list[os.DirEntry[str]]:
        path = join(self._symlinks.top, name)
        self._folders += 1
        if depth > MAX_FOLDER_DEPTH:
            message = f"Folders nest past the limit of {MAX_FOLDER_DEPTH}, so this is left out."
            self._warn(name, "limit", f"{message} Move it up.")
            return []
        if self._folders > MAX_FOLDERS:
            message = f"The source is past the limit of {MAX_FOLDERS:,} folders, so some are left"
            self._warn("", "limit", f"{message} out. Point it at the folder that holds the skills.")
            return []
        self.watched[path] = disk.fingerprint(path)
        try:
            return list(os.scandir(path))
        except FileNotFoundError:
            return []
        except OSError as error:
            self._warn(name, "unreadable", f"The folder cannot be read: {error.strerror}.")
            return []

    def _is_skill(self, entry: os.DirEntry[str]) -> bool:
        if not entry.is_dir() or entry.name.startswith(".") or is_unlisted(entry.name):
            return False
        self.watched[disk.slashed(entry.path)] = disk.fingerprint(entry.path)
        return holds_manifest(entry.path)

    def _follows(self, name: str, target: str, bounds: list[str], above: tuple[str, ...]) -> bool:
        path = join(self._symlinks.top, name)
        self.watched[path] = disk.fingerprint(path)
        if not os.path.exists(path):
            self._warn(name, "broken-link", "This link leads nowhere. Fix or remove it.")
        elif self._symlinks.is_pointer(path, target, bounds):
            pass
        elif (bounds or not os.path.isdir(path)) and not self._symlinks.admits(target, bounds):
            message = "This link leads out of its skill, so agents, packs and sandboxes ignore it."
            message += " Replace it with a copy of its target, or link the whole skill."
            self._warn(name, "outside-link", message)
        elif not self._symlinks.is_private(target) and not any(within(a, target) for a in above):
            self.listing.links[name] = target
            return True
        return False

    def _lists(self, base: str, real: str, bounds: list[str], linked: bool) -> bool:
        if linked or base.lower().endswith(".yaml"):
            return self._symlinks.admits(real, bounds)
        return True

    def _add_file(self, name: str, entry: os.DirEntry[str], in_skill: bool) -> None:
        self.files.append(name)
        if is_manifest(entry.name):
            path = f"{self._symlinks.top}/{name}"
            self.listing.manifests[name] = self.watched[path] = disk.fingerprint(path)
        elif not in_skill and "/" in name and _MISNAMED.fullmatch(entry.name):
            message = f"Only a file named {MANIFEST} makes its folder a skill. Rename this one."
            self._warn(name, "manifest-name", message)

    def _warn(self, name: str, code: str, message: str, at: str | None = None) -> None:
        where = self._locate(name if at is None else at)
        self.listing.problems[name] = Problem(where, None, code, "warning", message)


def _without(entries: dict[str, Value], starts: tuple[str, ...]) -> dict[str, Value]:
    return {name: value for name, value in entries.items() if not name.startswith(starts)}


def holds_manifest(folder: str) -> bool:
    try:
        return os.path.lexists(f"{folder}/{MANIFEST}") or any(map(is_manifest, os.listdir(folder)))
    except OSError:
        return False
