"""A source under changes that stay in memory, for runs that must leave no trace."""

import sqlite3
import threading
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import datetime
from functools import cached_property

from jupyter_skills.errors import NotFoundError, UnavailableError
from jupyter_skills.skill.files import (
    MAX_FILE_BYTES,
    File,
    Fingerprint,
    check_size,
    is_manifest,
)
from jupyter_skills.sources.databases.database import Database, Row
from jupyter_skills.sources.databases.schema import migration
from jupyter_skills.sources.memory.source import MemoryFiles
from jupyter_skills.sources.paths import join, parents, relative, within
from jupyter_skills.sources.source import Edit, Listing, Source


class OverlaySource(Source):
    """The skills that `base` has now. It copies no file, and never writes to `base`.

    It lacks the skills in the folders `hidden`, and the folders `hidden_parts` of every skill.
    """

    base: Source
    is_temporary = True

    def __init__(
        self, base: Source, hidden: Collection[str] = (), hidden_parts: Collection[str] = ()
    ) -> None:
        self.name, self.path, self.location = base.name, base.path, base.location
        self.kind, self.scope = base.kind, base.scope
        self.plugin, self.plugin_files = base.plugin, base.plugin_files
        self.database = _TemporaryDatabase()
        self.ledger_scope = self.marks_scope = ""
        self.base = base
        self._hidden = set(hidden)
        self._hidden_parts = hidden_parts
        self._written: dict[str, File | None] = {}
        self._failure: UnavailableError | None = None
        try:
            self._listing = base.scan()
        except UnavailableError as error:
            self._listing, self._failure = Listing(), error
        self._skills: set[str] = set()
        if hidden or hidden_parts or not base.is_temporary:
            manifests = self._listing.manifests
            self._skills = {name.rpartition("/")[0] for name in manifests}
            # New fingerprints make a discovery bind each skill to this source.
            shown = {name: object() for name in manifests if self._shows(name)}
            self._listing = replace(self._listing, manifests=dict(shown))

    def put(self, files: Mapping[str, File | None]) -> None:
        """Write files, or with None remove them."""
        self._written = {**self._written, **files}
        manifests = dict(self._listing.manifests)
        for name, file in files.items():
            if is_manifest(name.rpartition("/")[2]):
                manifests[name] = None
                if file is None:
                    del manifests[name]
        touched = {parent for name in files for parent in parents(name)}
        manifests |= {name: object() for name in manifests if name.rpartition("/")[0] in touched}
        self._listing = replace(self._listing, manifests=manifests)

    def scan(self) -> Listing:
        if self._failure:
            raise self._failure
        return self._listing

    def fingerprints(self, folder: str) -> dict[str, Fingerprint]:
        return self._over(folder, self.base.fingerprints(folder))

    def inventory(self) -> tuple[dict[str, Fingerprint], dict[str, str]]:
        self.base.scan()  # ours keeps to the skills that there were, and does not look again
        files, links = self.base.inventory()
        return self._over("", files), links

    def _over(self, folder: str, below: Mapping[str, Fingerprint]) -> dict[str, Fingerprint]:
        found = {name: below[name] for name in below if self._shows(join(folder, name))}
        for name, file in self._written.items():
            if rest := relative(name, folder):
                found.pop(rest, None)
                found |= {rest: file} if file else {}
        return found

    def fingerprint(self, name: str) -> Fingerprint | None:
        if name in self._written:
            return self._written[name]
        return self.base.fingerprint(name) if self._shows(name) else None

    def read(self, name: str, limit: int = MAX_FILE_BYTES) -> File:
        if name not in self._written and self._shows(name):
            return self.base.read(name, limit)
        if (file := self._written.get(name)) is None:
            raise self.missing(name)
        check_size(len(file.data), limit, self.locate(name))
        return file

    def locate(self, name: str) -> str:
        return self.base.locate(name)

    def key(self, name: str) -> str:
        return name

    def modified(self, name: str) -> datetime:
        return self.base.modified(name)  # a write that stays in memory has no time

    def contents(self, name: str) -> dict[str, File]:
        file = self.current(name) if name else None
        return {name: file} if file else self.folder_contents(name)

    def folder_contents(self, name: str) -> dict[str, File]:
        return {join(name, rest): self.read(join(name, rest)) for rest in self.fingerprints(name)}

    def check_write(
        self, name: str, before: File | None, after: File | None, by_agent: bool
    ) -> None:
        with suppress(NotFoundError, KeyError):  # a memory file that only the overlay has
            self.base.check_write(name, before, after, by_agent)

    def apply(self, id: str, edits: Sequence[Edit]) -> None:
        self.put({edit.name: edit.after for edit in edits})

    def _shows(self, name: str) -> bool:
        if not self._hidden and not self._hidden_parts:
            return True
        skill = next((top for top in reversed([*parents(name), name]) if top in self._skills), None)
        if skill is None:
            return True
        parts = (join(skill, part) for part in self._hidden_parts)
        return skill not in self._hidden and not any(within(name, part) for part in parts)


class OverlayMemory(OverlaySource, MemoryFiles):
    """The memory files of `base`, and after them the files `more`."""

    def __init__(self, base: MemoryFiles, more: Mapping[str, File | None]) -> None:
        super().__init__(base)
        self._names = [*dict.fromkeys([*base.names, *more])]
        self._importers = dict(base.importers)
        self.put(more)

    @property
    def importers(self) -> Mapping[str, str]:
        return self._importers

    def key(self, name: str) -> str:
        return name if name in self._written else self.base.key(name)

    @property
    def names(self) -> list[str]:
        return self._names

    def folder_contents(self, name: str) -> dict[str, File]:
        return {}


class _TemporaryDatabase(Database):
    """Holds the ledger of an overlay. It is made by the first write."""

    kind = "sqlite"
    location = "memory"

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._is_made = False

    def execute(self, sql: str, *parameters: object) -> list[Row]:
        with self._lock:
            return self._connection.execute(sql, parameters).fetchall() if self._is_made else []

    @contextmanager
    def transaction(self, scope: str) -> Iterator[None]:
        with self._lock, self._connection:
            self._is_made = True
            yield

    def is_writing(self) -> bool:
        with self._lock:
            return self._is_made and self._connection.in_transaction

    def revision(self, scope: str) -> Hashable:
        return self._is_made and self._connection.total_changes

    def close(self) -> None:
        pass

    @cached_property
    def _connection(self) -> sqlite3.Connection:
        connection = sqlite3.connect(":memory:", check_same_thread=False)
        connection.executescript("; ".join(migration(0)))
        return connection
