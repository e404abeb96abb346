"""`/memory/`: the listed files, and nothing that lies beside them."""

import os
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from pathlib import Path

from jupyter_skills.errors import DeniedError, NotFoundError
from jupyter_skills.skill.files import File, Fingerprint
from jupyter_skills.sources import disk
from jupyter_skills.sources.folder import FolderSource
from jupyter_skills.sources.journal import Journal
from jupyter_skills.sources.paths import MEMORY, fold, join, relative, within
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

    def require(self, name: str) -> None:
        """Raise unless a name is that of a memory file."""
        if name not in self.names:
            listed = ", ".join(join(MEMORY, name) for name in self.names) or "none"
            message = (
                f"This is not a memory file. Those under `memory` in skills.yaml are: {listed}."
            )
            raise NotFoundError(message, path=join(MEMORY, name))


class MemorySource(FolderSource, MemoryFiles):
    """The memory files at `locations`, from the workspace's root."""

    def __init__(self, locations: Sequence[str], root: Path, journal: Journal) -> None:
        super().__init__("memory", ".", root, journal, path=MEMORY)
        self._locations = {memory_name(location): location for location in locations}

    @property
    def names(self) -> list[str]:
        return list(self._locations)

    @property
    def files(self) -> dict[str, Path]:
        """Where each file is on disk, by its name and in the order listed."""
        return {name: self._root / os.path.expanduser(at) for name, at in self._locations.items()}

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
