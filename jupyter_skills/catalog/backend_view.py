"""The skills in any Deep Agents backend, for agents that are built without a workspace."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from jupyter_skills.catalog.discovery import Discovery
from jupyter_skills.catalog.index import Index
from jupyter_skills.skill.files import (
    MANIFEST,
    MAX_FILE_BYTES,
    File,
    Fingerprint,
    check_size,
    is_unlisted,
)
from jupyter_skills.skill.model import Skill
from jupyter_skills.sources.paths import join
from jupyter_skills.sources.source import Listing, Readable
from jupyter_skills.sources.walk import MAX_FOLDER_DEPTH

if TYPE_CHECKING:
    from deepagents.backends.protocol import BackendProtocol


class BackendView(Index):
    """A `SkillView` of the folders `sources` in `backend`, each scanned one level deep.

    It remembers nothing by time, as a backend may give each user or conversation other files.
    """

    def __init__(self, backend: "BackendProtocol", sources: Sequence[str]) -> None:
        super().__init__([Discovery(_BackendSource(backend, source)) for source in sources])

    def find(self, name: str) -> Skill:
        return self.catalog()[name]


class _BackendSource(Readable):
    """Backends give no reliable times, so a fingerprint is made of the content."""

    def __init__(self, backend: "BackendProtocol", path: str) -> None:
        self._backend = backend
        self.name = self.path = path.rstrip("/") or "/"

    def scan(self) -> Listing:
        folders = [name for name, is_folder in self._list("") if is_folder]
        return Listing(self._fingerprint_all([f"{folder}/{MANIFEST}" for folder in folders]))

    def fingerprints(self, folder: str) -> dict[str, Fingerprint]:
        fingerprints = self._fingerprint_all(list(self._walk(folder)))
        return {
            name.removeprefix(f"{folder}/"): fingerprint
            for name, fingerprint in fingerprints.items()
        }

    def fingerprint(self, name: str) -> Fingerprint | None:
        return self._fingerprint_all([name]).get(name)

    def read(self, name: str, limit: int = MAX_FILE_BYTES) -> File:
        listed = not any(map(is_unlisted, name.split("/")))
        data = self._download([name]).get(name) if listed else None
        if data is None:
            raise self.missing(name)
        check_size(len(data), limit, self.locate(name))
        return File(data)

    def _fingerprint_all(self, names: list[str]) -> dict[str, Fingerprint]:
        return {name: hash(data) for name, data in self._download(names).items()}

    def _download(self, names: list[str]) -> dict[str, bytes]:
        replies = self._backend.download_files([self.locate(name) for name in names])
        pairs = zip(names, replies, strict=True)
        return {name: reply.content for name, reply in pairs if reply.content is not None}

    def _list(self, folder: str) -> Iterator[tuple[str, bool]]:
        for entry in self._backend.ls(self.locate(folder).rstrip("/") + "/").entries or ():
            base = entry["path"].rstrip("/").rpartition("/")[2]
            if not is_unlisted(base):
                yield join(folder, base), bool(entry.get("is_dir"))

    def _walk(self, folder: str) -> Iterator[str]:
        for name, is_folder in self._list(folder):
            if not is_folder:
                yield name
            elif name.count("/") < MAX_FOLDER_DEPTH:
                yield from self._walk(name)
