"""Earlier entries of `skills.lock`. The history keeps them, so the file can follow a `restore`."""

import hashlib
import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any, NamedTuple

from jupyter_skills.changes.change import Change
from jupyter_skills.changes.ledger import Ledger
from jupyter_skills.changes.lock.file import LOCK, LockEntry, check_key, read_lock, write_lock
from jupyter_skills.errors import SkillError
from jupyter_skills.skill.files import File
from jupyter_skills.sources.journal import Journal
from jupyter_skills.sources.paths import parents
from jupyter_skills.sources.source import Edit, Source

_log = logging.getLogger(__name__)


class LockState(NamedTuple):
    """While the files that a change touched in `folder` have `signature`, the lock has `entry`."""

    key: str
    folder: str
    signature: str
    entry: LockEntry | None


def states_around(
    key: str, folder: str, edits: Sequence[Edit], before: LockEntry | None, after: LockEntry | None
) -> list[LockState]:
    """The states before and after the edits of one skill."""
    return [
        LockState(key, folder, _signature((edit.name, edit.before) for edit in edits), before),
        LockState(key, folder, _signature((edit.name, edit.after) for edit in edits), after),
    ]


def as_origin(states: Iterable[LockState]) -> dict[str, Any]:
    """The states, as the `origin` of a change."""
    return {"lock": [[*state[:3], state.entry and asdict(state.entry)] for state in states]}


def earlier_states(source: Source) -> Iterator[LockState]:
    """The states in the history of a source, oldest first."""
    for change in reversed(Ledger(source).history()):
        try:
            for key, folder, signature, table in (change.origin or {}).get("lock", ()):
                entry = None if table is None else LockEntry.read(key, table)
                yield LockState(check_key(key), str(folder), str(signature), entry)
        except (SkillError, ValueError, TypeError, AttributeError) as error:
            _log.warning(
                "The change %s has a damaged origin, which is ignored: %s", change.id, error
            )


class LockKeeper:
    """Changes the lock file of the workspace whose folders share `journal`."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal

    def update(self, entries: Mapping[str, LockEntry | None]) -> None:
        """Set some entries, or with None remove them, while no other process does."""
        with self._journal.transaction():
            before = read_lock(self._journal.root)
            after = {key: entry for key, entry in {**before, **entries}.items() if entry}
            if after != before:
                write_lock(self._journal.root, after)

    def follow(self, source: Source, restore: Change) -> None:
        """Put back the entry of each skill that a restore has returned to an earlier state."""
        if not (self._journal.root / LOCK).exists():
            return
        states = list(earlier_states(source))
        files: dict[str, list[tuple[str, File | None]]] = {state.folder: [] for state in states}
        for edit in restore.edits():
            folder = next(
                (f for f in [edit.name, *reversed(parents(edit.name))] if f in files), None
            )
            if folder is not None:
                files[folder].append((edit.name, edit.after))
        signatures = {folder: _signature(files[folder]) for folder in files}
        if entries := {s.key: s.entry for s in states if signatures[s.folder] == s.signature}:
            try:
                self.update(entries)
            except SkillError as error:
                _log.warning("The files are restored, but their lock entries are not. %s", error)


def _signature(files: Iterable[tuple[str, File | None]]) -> str:
    listing = sorted((name, file.version if file else "") for name, file in files)
    return hashlib.sha256(repr(listing).encode()).hexdigest()[:16]
