"""The repairs of stored state that are made only when a person asks."""

import logging
import os
from collections.abc import Sequence
from typing import NamedTuple

from jupyter_skills.errors import SkillError
from jupyter_skills.sources import disk
from jupyter_skills.sources.databases.sqlite import Sqlite
from jupyter_skills.sources.folder import FolderSource
from jupyter_skills.sources.journal import Journal, UndoStep
from jupyter_skills.sources.paths import join, within
from jupyter_skills.sources.source import Edit, Source

logger = logging.getLogger(__name__)


class Recovery(NamedTuple):
    """What `recover` did, or would do."""

    stores: list[str]
    """The databases that are put back from their backups."""
    journals: list[str]
    """The journals that are undone and removed."""
    edits: list[Edit]
    """What undoing them does to files, by virtual path."""


def recover(sources: Sequence[Source], journal: Journal, *, dry_run: bool) -> Recovery:
    """Put back a missing store, and undo the cut-off changes that `journal` leaves alone.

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
    if not dry_run:
        for database in missing:
            with database.transaction(""):
                logger.info("Restored %s", database.location)
        for name, steps in plans.items():
            journal.undo_foreign(name, steps)
    return Recovery([each.location for each in missing], list(map(journal.locate, plans)), edits)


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
