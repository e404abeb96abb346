"""`/memory/`: the listed files, and nothing that lies beside them."""

import os
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from jupyter_skills.errors import DeniedError, NotFoundError, Problem, SkillError
from jupyter_skills.skill.files import MAX_FILE_BYTES, File, Fingerprint, is_unlisted
from jupyter_skills.sources import disk
from jupyter_skills.sources.folder import FolderSource
from jupyter_skills.sources.journal import Journal
from jupyter_skills.sources.memory.imports import (
    MAX_IMPORT_DEPTH,
    MAX_IMPORTS,
    imports_in,
    looks_like_file,
)
from jupyter_skills.sources.paths import MEMORY, UNSPELLABLE, fold, join, relative, within
from jupyter_skills.sources.source import Listing, Source


def memory_name(location: str) -> str:
    """The name under `/memory/`: the path from the root, or the last part if it lies outside."""
    path = disk.slashed(os.path.normpath(os.path.expanduser(location)))
    return os.path.basename(path) if os.path.isabs(path) or within(path, "..") else path


class MemoryFiles(Source):
    """A source that holds only the files that it names."""

    @property
    @abstractmethod
    def names(self) -> list[str]:
        """The names under `/memory/`, in the order in which an agent is sent the files."""

    @property
    @abstractmethod
    def importers(self) -> Mapping[str, str]:
        """For each file that is there only through an `@path` import, the file that imports it."""

    @property
    def problems(self) -> Sequence[Problem]:
        """The imports that are not followed."""
        return ()

    def require(self, name: str) -> None:
        """Raise unless a name is that of a memory file."""
        if name not in self.names:
            listed = ", ".join(join(MEMORY, name) for name in self.names) or "none"
            message = (
                f"This is not a memory file. Those under `memory` in skills.yaml are: {listed}."
            )
            raise NotFoundError(message, path=join(MEMORY, name))


@dataclass
class _Reading:
    """The memory files at one moment."""

    locations: dict[str, str]
    importers: dict[str, str] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)
    watched: dict[str, Fingerprint | None] = field(default_factory=dict)


class MemorySource(FolderSource, MemoryFiles):
    """The memory files at `locations`, from the workspace's root, and those that they import.

    An imported file can be read and not written. If it lies in one of the `sources`, where an agent
    may write, its own imports are not followed.
    """

    def __init__(
        self, locations: Sequence[str], root: Path, journal: Journal, sources: Iterable[Source] = ()
    ) -> None:
        super().__init__("memory", ".", root, journal, path=MEMORY)
        self._listed = {memory_name(location): location for location in locations}
        self._sources = [source for source in sources if isinstance(source, FolderSource)]
        self._reading: _Reading | None = None

    @property
    def names(self) -> list[str]:
        return list(self._locations)

    @property
    def importers(self) -> Mapping[str, str]:
        return self._read_imports().importers

    @property
    def problems(self) -> Sequence[Problem]:
        return self._read_imports().problems

    @property
    def files(self) -> dict[str, Path]:
        """Where each file is on disk, by its name and in the order listed."""
        return {name: self._root / os.path.expanduser(at) for name, at in self._locations.items()}

    def check_write(
        self, name: str, before: File | None, after: File | None, by_agent: bool
    ) -> None:
        if importer := self.importers.get(name):
            message = f"This is memory only because {importer} imports it. Edit it on disk."
            raise DeniedError(message, path=join(MEMORY, name))
        added = set(_imports(after)) - set(_imports(before)) if by_agent else ()
        folder = self.files[name].parent
        if files := [p for p in added if looks_like_file(p) or os.path.isfile(folder / p)]:
            message = f"An agent cannot add the import @{min(files)}, which would let it read that"
            raise DeniedError(
                f"{message} file. Put the name in backticks.", path=join(MEMORY, name)
            )

    def scan(self) -> Listing:
        return Listing()

    def fingerprints(self, folder: str) -> dict[str, Fingerprint]:
        fingerprints = {relative(name, folder): self.fingerprint(name) for name in self._locations}
        return {
            name: fingerprint for name, fingerprint in fingerprints.items() if name and fingerprint
        }

    def fingerprint(self, name: str) -> Fingerprint | None:
        return disk.fingerprint(str(self.files[name])) if name in self._locations else None

    def locate(self, name: str) -> str:
        return self._locations.get(name, name)

    def resolve(self, name: str, *, follow: bool = True) -> str:
        self.require(name)
        real = disk.real_path(self.files[name], follow=follow)
        if self._symlinks.is_private(real):
            message = "The workspace's own files cannot be memory. Remove this from `memory`."
            raise DeniedError(message, path=join(MEMORY, name))
        return real

    def names_of(self, real: str, links: dict[str, str]) -> Iterator[str]:
        return (name for name, at in self.files.items() if fold(disk.real_path(at)) == fold(real))

    def key(self, name: str) -> str:
        return disk.path_from(self._real_root, self.resolve(name))

    def folder_contents(self, name: str) -> dict[str, File]:
        return {}

    @property
    def _locations(self) -> dict[str, str]:
        return self._read_imports().locations

    def _read_imports(self) -> _Reading:
        reading = self._reading
        if reading is None or not disk.unchanged(reading.watched):
            reading = _Reading({})
            for name, location in self._listed.items():
                self._add(reading, name, location, depth=0)
            self._reading = reading
        return reading

    def _add(self, reading: _Reading, name: str, location: str, depth: int) -> None:
        reading.locations[name] = location
        path = os.path.join(self._root, os.path.expanduser(location))
        reading.watched[path] = disk.fingerprint(path)
        try:
            file = disk.read(path, MAX_FILE_BYTES, location)
        except (OSError, SkillError):  # reading it as memory fails too, and is reported then
            return
        data = file.data if file else b""
        is_writable = depth > 0 and any(s.holds(disk.real_path(path)) for s in self._sources)
        for word in _imports(file):
            target = os.path.normpath(os.path.join(os.path.dirname(path), os.path.expanduser(word)))
            reading.watched.setdefault(target, disk.fingerprint(target))
            imported = disk.path_from(str(self._root), target)
            if imported in reading.locations or imported in self._listed:
                continue
            if not os.path.isfile(target) and not looks_like_file(word):
                continue
            refusal = "A skill's file imports nothing." if is_writable else None
            if refusal := refusal or self._refusal(imported, depth, len(reading.importers)):
                line = data.partition(f"@{word}".encode())[0].count(b"\n") + 1
                message = f"The import @{word} is left out. {refusal}"
                reading.problems.append(Problem(location, line, "memory", "warning", message))
            else:
                reading.importers[imported] = name
                self._add(reading, imported, imported, depth + 1)

    def _refusal(self, name: str, depth: int, count: int) -> str | None:
        """Why the file of this name, from the root, cannot be imported."""
        real = disk.real_path(self._root / name)
        inside = relative(real, self._real_root)
        if inside is None or within(name, ".."):
            return "It leads out of the workspace. List the file under `memory` to use it."
        if self._symlinks.is_private(real) or any(map(is_unlisted, f"{name}/{inside}".split("/"))):
            return "The file is private to the workspace."
        if UNSPELLABLE.search(name) or not os.path.isfile(real):
            return "There is no such file."
        if depth >= MAX_IMPORT_DEPTH or count >= MAX_IMPORTS:
            return f"The limit is {MAX_IMPORTS} imports, nested {MAX_IMPORT_DEPTH} deep."
        return None


def _imports(file: File | None) -> list[str]:
    return imports_in(file.data.decode("utf-8-sig", "replace")) if file else []
