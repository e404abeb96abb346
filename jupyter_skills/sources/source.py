"""What every source of skills can do, whether it is a folder or a store."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Literal, NamedTuple

from jupyter_skills.errors import NotFoundError, Problem, SkillError
from jupyter_skills.skill.files import MAX_FILE_BYTES, File, Fingerprint, PluginFiles, is_manifest
from jupyter_skills.sources.databases.database import Database
from jupyter_skills.sources.paths import join, within

ABSENT = ""
"""The version of a file or a folder that does not exist."""


Bringer = Literal["agent", "install"]
"""What brought content that no person has seen."""


class Edit(NamedTuple):
    """What a change does to one file, named from the source's top. None means no file."""

    name: str
    before: File | None
    after: File | None
    was_unseen: Bringer | None = None
    """What had brought `before`, if no person had seen it."""


@dataclass
class Listing:
    """What a look through a source found."""

    manifests: dict[str, Fingerprint] = field(default_factory=dict)
    problems: dict[str, Problem] = field(default_factory=dict)
    """By the name that each is about."""
    links: dict[str, str] = field(default_factory=dict)
    """The real path to which each link leads."""


class Readable(ABC):
    """Files in which skills can be found. Names are relative to its top, which is ""."""

    name: str
    path: str
    """Where it is mounted: `/skills/<name>`."""
    folder: Path | None = None
    """Where it is on disk, if it is."""
    plugin: str | None = None
    plugin_files: PluginFiles | None = None

    @abstractmethod
    def scan(self) -> Listing:
        """Find every `SKILL.md`."""

    @abstractmethod
    def fingerprints(self, folder: str) -> dict[str, Fingerprint]:
        """Fingerprint every listed file below a folder, by its name from that folder."""

    @abstractmethod
    def fingerprint(self, name: str) -> Fingerprint | None:
        """Fingerprint one file, or return None if there is none."""

    @abstractmethod
    def read(self, name: str, limit: int = MAX_FILE_BYTES) -> File:
        """Read one file."""

    def inventory(self) -> tuple[dict[str, Fingerprint], dict[str, str]]:
        """Fingerprint the files as of the last `scan` or later, and say where each link leads."""
        return self.fingerprints(""), {}

    def read_found(self, names: Sequence[str], limit: int) -> Iterator[File | SkillError]:
        """Read files that the last scan found. A failure takes the place of its file."""
        for name in names:
            try:
                yield self.read(name, limit)
            except SkillError as error:
                yield error

    def locate(self, name: str) -> str:
        """Say where a person finds a file."""
        return join(self.path, name)

    def missing(self, name: str) -> NotFoundError:
        return NotFoundError("There is no such file.", path=join(self.path, name))


class Source(Readable):
    """A source that the gate can change."""

    kind: str
    """`folder`, `sqlite` or `postgres`."""
    scope: str | None = None
    """`user` if it is one user's own. Otherwise `org`, or for a folder None."""
    location: str
    """The folder or the database, as `skills.yaml` has it."""
    database: Database
    """Where its history is kept."""
    ledger_scope: str
    """What tells its rows there from those of other sources."""
    marks_scope: str
    base: "Source | None" = None
    """The source whose files it shows under changes of its own, if it is an overlay."""
    is_temporary = False
    """Whether its changes are thrown away, and so must be recorded nowhere else."""

    @abstractmethod
    def key(self, name: str) -> str:
        """What a file's mark is kept under. Two names of one file give one key."""

    @abstractmethod
    def modified(self, name: str) -> datetime:
        """When a file was last written. Raises `NotFoundError` if there is none."""

    @abstractmethod
    def contents(self, name: str) -> dict[str, File]:
        """Read all that deleting a file or a folder would remove. A link counts as itself."""

    @abstractmethod
    def folder_contents(self, name: str) -> dict[str, File]:
        """Likewise for what is in a folder, even if that is itself reached by a link."""

    def transaction(self) -> AbstractContextManager[None]:
        """While it lasts nobody else changes the source; files and ledger change as one."""
        return self.database.transaction(self.ledger_scope)

    @abstractmethod
    def apply(self, id: str, edits: Sequence[Edit]) -> None:
        """Make the edits of the change `id`, within a transaction."""

    def check_write(
        self, name: str, before: File | None, after: File | None, by_agent: bool
    ) -> None:
        """Raise if a write or a delete of one file is unsafe here, whatever the rules say."""
        return

    def guarded(self, name: str, file: File, *, with_top: bool) -> File:
        """A file whose mode also leaves out whoever the folders around it keep out.

        The source's own folder counts only `with_top`, as a skill is meant to be published from it.
        """
        return file

    def hide_history(self) -> None:
        """Keep the history from other users of the machine, as it will hold a private file."""
        return

    def check_access(self) -> None:
        """Raise if the source looks empty only because this user may not read it."""
        return

    def current(self, name: str) -> File | None:
        """Read a file, or return None if there is none."""
        try:
            return self.read(name)
        except NotFoundError:
            return None


@dataclass(frozen=True, slots=True)
class SourceFiles:
    """The files of the skill in one folder of a source."""

    source: Readable
    folder: str

    def fingerprints(self) -> dict[str, Fingerprint]:
        fingerprints = self.source.fingerprints(self.folder)
        return {name: fingerprints[name] for name in without_nested(fingerprints)}

    def fingerprint(self, name: str) -> Fingerprint | None:
        return self.source.fingerprint(join(self.folder, name)) if _is_plain(name) else None

    def read(self, name: str, limit: int = MAX_FILE_BYTES) -> File:
        if not _is_plain(name):
            raise self.source.missing(join(self.folder, name))
        return self.source.read(join(self.folder, name), limit)


def without_nested(names: Iterable[str]) -> list[str]:
    """Of the names in a skill's folder, sort those that are not in a skill nested inside it."""
    names = sorted(names)
    splits = (name.rpartition("/") for name in names)
    nested = [folder for folder, _, base in splits if folder and is_manifest(base)]
    return [name for name in names if not any(within(name, folder) for folder in nested)]


def version_of(files: Mapping[str, File]) -> str:
    """Name the content of a whole folder, as `File.version` names that of a file."""
    listing = repr(sorted((name, file.version, file.executable) for name, file in files.items()))
    return hashlib.sha256(listing.encode()).hexdigest()[:16] if files else ABSENT


def _is_plain(name: str) -> bool:
    return not {"", ".", ".."}.intersection(name.split("/"))
