"""The repairs of stored state that are made only when a person asks."""

import logging
import os
import posixpath
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from jupyter_skills.errors import SkillError
from jupyter_skills.sources import disk
from jupyter_skills.sources.databases.sqlite import Sqlite
from jupyter_skills.sources.folder import FOLDER_SCOPE, USER_FOLDER_SCOPE, FolderSource
from jupyter_skills.sources.journal import Journal, UndoStep
from jupyter_skills.sources.paths import SKILLS, join, within
from jupyter_skills.sources.source import Edit, Source

logger = logging.getLogger(__name__)


class FolderMove(NamedTuple):
    """A folder with a history, which seems to have been renamed to that of `source`."""

    scope: str
    source: FolderSource

    @property
    def old(self) -> str:
        """The path that the folder had, from the root."""
        return self.scope.partition(":")[2]


class Recovery(NamedTuple):
    """What `recover` did, or would do."""

    stores: list[str]
    """The databases that are put back from their backups."""
    journals: list[str]
    """The journals that are undone and removed."""
    edits: list[Edit]
    """What undoing them does to files, by virtual path."""
    moves: list[FolderMove]
    """The histories that follow their renamed folders."""


def recover(sources: Sequence[Source], journal: Journal, *, dry_run: bool) -> Recovery:
    """Put back missing databases and moved histories, and undo what `journal` leaves alone.

    Args:
        sources: The workspace's sources and its memory. No file outside them is touched.
        journal: The workspace's journal.
        dry_run: Only say what would be done.
    """
    folders = [source for source in sources if isinstance(source, FolderSource)]
    plans = {name: journal.read_foreign(name) for name in journal.foreign()}
    edits = []
    for name, steps in plans.items():
        for step in steps:
            path = _virtual_path(step, folders)
            if path is None or not within(step.path, disk.real_path(journal.root)):
                message = f"This would write {step.path!r}, which is not a skill's or memory file"
                raise SkillError(
                    f"{message} in this workspace. Delete it.", path=journal.locate(name)
                )
            if step.is_due():
                edits.append(Edit(path, step.current(), step.old))
    missing = [
        database
        for database in dict.fromkeys(source.database for source in sources)
        if isinstance(database, Sqlite) and database.is_read_from_backup()
    ]
    moves = list(moved_folders([f for f in folders if within(f.path, SKILLS)], journal))
    if not dry_run:
        for database in missing:
            with database.transaction(""):
                logger.info("Restored %s", database.location)
        for name, steps in plans.items():
            journal.undo_foreign(name, steps)
        for move in moves:
            _move_history(move, journal)
    stores = [each.location for each in missing]
    return Recovery(stores, list(map(journal.locate, plans)), edits, moves)


def moved_folders(folders: Sequence[FolderSource], journal: Journal) -> Iterator[FolderMove]:
    """Find each folder that is gone, if one with no history now holds files that it had."""
    execute = journal.database.execute
    scopes = {scope for (scope,) in execute("SELECT DISTINCT scope FROM jupyter_skills_changes")}
    new = [folder for folder in folders if folder.ledger_scope not in scopes]
    for scope in sorted(scopes - {folder.ledger_scope for folder in folders}):
        old = scope.partition(":")[2]
        heirs = [folder for folder in new if _may_inherit(folder, scope)]
        if not heirs or os.path.exists(journal.root / old):
            continue
        names = execute("SELECT DISTINCT name FROM jupyter_skills_edits WHERE scope = ?", scope)
        tops = {name.partition("/")[0] for (name,) in names} - {"", ".", ".."}
        holders = [f for f in heirs if any(os.path.lexists(f.folder / top) for top in tops)]
        sql = "SELECT 1 FROM jupyter_skills_changes WHERE scope = ? AND status = 'pending'"
        for folder in (holders or (heirs if execute(sql, scope) else []))[:1]:
            new.remove(folder)
            yield FolderMove(scope, folder)


def _may_inherit(folder: FolderSource, scope: str) -> bool:
    """The history of a user's own folder goes only to another folder of that user."""
    if scope.startswith(USER_FOLDER_SCOPE):
        return folder.scope == "user" and folder.folder.name == posixpath.basename(scope)
    return scope.startswith(FOLDER_SCOPE)


def _move_history(move: FolderMove, journal: Journal) -> None:
    execute, source, old = journal.database.execute, move.source, f"{move.old}/"
    with journal.transaction():
        for table in ("changes", "edits", "forks"):
            sql = f"UPDATE OR IGNORE jupyter_skills_{table} SET scope = ? WHERE scope = ?"
            execute(sql, source.ledger_scope, move.scope)
        execute(
            "UPDATE OR IGNORE jupyter_skills_marks SET key = ? || substr(key, ?)"
            " WHERE scope = ? AND substr(key, 1, ?) = ?",
            *(f"{source.key('')}/".removeprefix("./"), len(old) + 1),
            *(source.marks_scope, len(old), old),
        )


def _virtual_path(step: UndoStep, folders: Sequence[FolderSource]) -> str | None:
    if (step.old and step.old.link) or os.path.isdir(step.path):
        return None
    for folder in folders:
        for name in folder.names_of(step.path, folder.scan().links):
            try:
                if folder.resolve(name, follow=False) == step.path:
                    return join(folder.path, name)
            except SkillError as error:
                logger.debug("%s is not a file of %s: %s", step.path, folder.name, error)
    return None
