"""Looking back over the changes to a skill, to a path or to everything."""

import logging
import posixpath
import re
from collections.abc import Callable, Iterable

from jupyter_skills.catalog.catalog import Catalog
from jupyter_skills.changes.change import Change, ChangeList
from jupyter_skills.changes.ledger import Ledger
from jupyter_skills.changes.mounts import Mounts
from jupyter_skills.errors import Problem, UnavailableError
from jupyter_skills.skill.files import is_manifest
from jupyter_skills.skill.model import IMPORT_PREFIX
from jupyter_skills.sources.paths import parents, relative, within
from jupyter_skills.sources.source import Source

_log = logging.getLogger(__name__)


class History:
    """The settled changes of all sources."""

    def __init__(self, mounts: Mounts, catalog: Callable[[], Catalog]) -> None:
        self._mounts = mounts
        self._catalog = catalog

    def changes(self, about: str | None = None, limit: int | None = None) -> ChangeList:
        """Newest first. `about` is a path, or the name of a skill, which may be deleted."""

        def read(source: Source) -> list[Change]:
            ledger = Ledger(source)
            if not about:
                return ledger.history(limit)
            places = self.places(about, source)
            ids = {t.id for t in ledger.touches() if any(within(t.name, p) for p in places)}
            return [change for change in ledger.history() if change.id in ids]

        sources = self.sources(about)
        found = gather(sources, read)
        if len(sources) > 1:
            found.sort(key=lambda change: change.at, reverse=True)
        return ChangeList(found[:limit], found.problems)

    def sources(self, about: str | None) -> list[Source]:
        """The sources in which a path or a skill's name may have a history."""
        return [self._mounts.locate(about)[0]] if about and is_path(about) else self._mounts.all

    def places(self, about: str, source: Source) -> set[str]:
        """The files or folders in a source that a path or a skill's name means."""
        if is_path(about):
            return {self._mounts.locate(about)[1]}
        name, ledger, catalog = about.removeprefix(IMPORT_PREFIX), Ledger(source), self._catalog()
        living = {
            folder: skill.name
            for skill in catalog.all
            if (folder := relative(skill.path, source.path)) is not None
        }
        folders = {*living, *(relative(skill.home.path, source.path) for skill in catalog.broken)}
        places = {folder for folder in living if living[folder] == name}
        declares = re.compile(rb"^name:[ \t'\"]*%b[\s'\"]*$" % re.escape(name.encode()), re.M)
        for id, edited, removes in ledger.touches():
            folder, base = posixpath.split(edited)
            folders.update([folder] if is_manifest(base) else parents(edited)[1:2])
            if removes and is_manifest(base) and folder not in living:
                [edit] = ledger.edits(id, edited)
                places.update([folder] if edit.before and declares.search(edit.before.data) else [])
        by_folder = {f for f in folders if f and posixpath.basename(f) == name}
        return places | (by_folder - living.keys() if name in catalog else by_folder)


def is_path(about: str) -> bool:
    return "/" in about.removeprefix(IMPORT_PREFIX)


def gather(sources: Iterable[Source], read: Callable[[Source], Iterable[Change]]) -> ChangeList:
    """The changes that `read` finds in each source, and a problem for each that it cannot read."""
    changes: dict[str, Change] = {}  # two sources may be one folder
    problems = []
    for source in sources:
        try:
            source.check_access()
            changes = {change.id: change for change in read(source)} | changes
        except UnavailableError as error:
            _log.info("The changes of %r cannot be read: %s", source.name, error)
            message = f"The history and requests of {source.name!r} are unavailable. {error}"
            problems.append(Problem(source.path, None, "source-unavailable", "error", message))
    return ChangeList(changes.values(), problems)
