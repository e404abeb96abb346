"""A source that is a namespace of a LangGraph store.

The rows are those of Deep Agents' `StoreBackend`, so an agent that is deployed without this package
reads them. They are read and written with SQL, as the store's own calls fetch every file to list
one, and cannot compare and swap or change several rows as one.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import partial

from jupyter_skills.errors import DeniedError, SkillError
from jupyter_skills.skill.files import MAX_FILE_BYTES, File, Fingerprint, check_size, is_unlisted
from jupyter_skills.sources.databases import file_rows
from jupyter_skills.sources.databases.blobs import PIECE_BYTES, Blob
from jupyter_skills.sources.databases.database import Database
from jupyter_skills.sources.databases.namespaces import Namespace
from jupyter_skills.sources.databases.roles import access_to
from jupyter_skills.sources.paths import SKILLS, UNSPELLABLE, join, parents
from jupyter_skills.sources.source import Edit, Listing, Source

_BATCH = 500
_DIALECTS = {
    "sqlite": {
        # Times have whole seconds, so a row that is newer than that may yet change unseen.
        "fingerprint": "rowid || ' ' || updated_at"
        " || CASE WHEN updated_at > datetime('now', '-2 seconds') THEN random() ELSE '' END",
        "below": "key > ?2 AND key < ?2 || char(1114111)",
        "read": "CAST(value AS BLOB)",
        "write": "?",
        "now": "CURRENT_TIMESTAMP",
        "seconds": "strftime('%s', updated_at)",
    },
    "postgres": {
        "fingerprint": "xmin::text",
        "below": "starts_with(key, ?)",
        "read": "convert_to(value::text, 'UTF8')",
        "write": "convert_from(?, 'UTF8')::jsonb",
        # Not the transaction's time: a stock store pages by this, and misses rows that share it.
        "now": "clock_timestamp()",
        "seconds": "extract(epoch FROM updated_at)",
    },
}


class StoreSource(Source):
    """The files of one organisation, or of one `user` in it."""

    def __init__(self, name: str, database: Database, org: str, user: str | None) -> None:
        self.name = name
        self.path = f"{SKILLS}/{name}"
        self.kind = database.kind
        self.address = Namespace(org, user, name)
        self.scope = self.address.scope
        self.location = database.location
        self._prefix = self.address.prefix
        self.namespace = tuple(self._prefix.split("."))
        """The namespace as LangGraph takes it."""
        self._has_access = self.kind != "postgres"
        self._execute = database.execute
        self._sql = _DIALECTS[database.kind]
        self.database = database
        self.ledger_scope = self.marks_scope = self._prefix

    def scan(self) -> Listing:
        manifests = self._fingerprints("lower(key) LIKE ?", "%/skill.md")
        if not manifests:
            self.check_access()
        return Listing(manifests)

    def check_access(self) -> None:
        self._has_access = self._has_access or bool(access_to(self.database, self.address))

    def fingerprints(self, folder: str) -> dict[str, Fingerprint]:
        start = join(folder, " ")[:-1]
        fingerprints = self._fingerprints(self._sql["below"], f"/{start}")
        return {name[len(start) :]: fingerprint for name, fingerprint in fingerprints.items()}

    def fingerprint(self, name: str) -> Fingerprint | None:
        return self._fingerprints("key = ?", f"/{name}").get(name)

    def read(self, name: str, limit: int = MAX_FILE_BYTES) -> File:
        if not _is_listed(name):
            message = "Files of this name are never listed or stored. Choose another name."
            raise DeniedError(message, path=self.locate(name))
        return self._file(name, self._values([name]).get(name), limit)

    def read_found(self, names: Sequence[str], limit: int) -> Iterator[File | SkillError]:
        for start in range(0, len(names), _BATCH):
            batch = names[start : start + _BATCH]
            values = self._values(batch)
            for name in batch:
                try:
                    yield self._file(name, values.get(name), limit)
                except SkillError as error:
                    yield error

    def key(self, name: str) -> str:
        return name

    def modified(self, name: str) -> datetime:
        sql = f"SELECT {self._sql['seconds']} FROM store WHERE prefix = ? AND key = ?"
        if not (rows := self._execute(sql, self._prefix, f"/{name}")):
            raise self.missing(name)
        return datetime.fromtimestamp(float(rows[0][0]), UTC)

    def contents(self, name: str) -> dict[str, File]:
        file = self.current(name) if name else None
        return {name: file} if file else self.folder_contents(name)

    def folder_contents(self, name: str) -> dict[str, File]:
        return {join(name, rest): self.read(join(name, rest)) for rest in self.fingerprints(name)}

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with super().transaction():
            if self.kind == "postgres" and access_to(self.database, self.address) == "read-only":
                self._execute("SET TRANSACTION READ ONLY")  # a policy skips rows in silence
            yield

    def apply(self, id: str, edits: Sequence[Edit]) -> None:
        for name, before, after, _ in sorted(edits, key=lambda edit: edit.after is not None):
            if after and not before:
                self._check_room(name)
            value = after and self._value(name, after)
            if not isinstance(value, bytes):  # a blob needs a row that is new
                sql = "DELETE FROM store WHERE prefix = ? AND key = ?"
                self._execute(sql, self._prefix, f"/{name}")
            if value is None:
                continue
            self._execute(
                "INSERT INTO store (prefix, key, value, created_at, updated_at)"
                f" VALUES (?, ?, {self._sql['write']}, CURRENT_TIMESTAMP, {self._sql['now']})"
                " ON CONFLICT (prefix, key)"
                " DO UPDATE SET value = excluded.value, updated_at = excluded.updated_at",
                *(self._prefix, f"/{name}", value),
            )

    def _check_room(self, name: str) -> None:
        """Refuse what no folder could hold, as skills are copied to disk for packs and runs."""
        if self.fingerprints(name) or any(self.fingerprint(parent) for parent in parents(name)[1:]):
            message = "A file and a folder cannot have one name. Choose another path."
            raise SkillError(message, path=self.locate(name))

    def _fingerprints(self, condition: str, value: str) -> dict[str, Fingerprint]:
        sql = f"SELECT key, {self._sql['fingerprint']} FROM store WHERE prefix = ? AND {condition}"
        rows = self._execute(sql, self._prefix, value)
        return {
            key[1:]: fingerprint
            for key, fingerprint in rows
            if key.startswith("/") and _is_listed(key[1:])
        }

    def _values(self, names: Sequence[str]) -> dict[str, bytes]:
        rows = self._execute(
            f"SELECT key, {self._sql['read']} FROM store"
            f" WHERE prefix = ? AND key IN ({', '.join('?' * len(names))})",
            *(self._prefix, *(f"/{name}" for name in names)),
        )
        return {key[1:]: value for key, value in rows}

    def _file(self, name: str, row: bytes | None, limit: int) -> File:
        if row is None:
            raise self.missing(name)
        try:
            file = file_rows.decode(row)
        except (KeyError, TypeError, ValueError):
            message = "The store's row of this name does not hold a file. Remove the row."
            raise SkillError(message, path=self.locate(name)) from None
        check_size(len(file.data), limit, self.locate(name))
        return file

    def _value(self, name: str, file: File) -> Blob | bytes:
        now = datetime.now(UTC).isoformat()
        created_at = file_rows.created_at(self._values([name]).get(name) or b"")
        pieces = partial(file_rows.encode, file, created_at or now, now)
        is_large = len(file.data) > PIECE_BYTES
        return Blob("store", "value", pieces) if is_large else b"".join(pieces())


def _is_listed(name: str) -> bool:
    parts = name.split("/")
    return not UNSPELLABLE.search(name) and not any(
        part in ("", ".", "..") or is_unlisted(part) for part in parts
    )
