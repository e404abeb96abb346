"""The skills that lie in no source: in the rest of the repository, and in the home folder."""

import os
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path

from jupyter_skills.catalog.catalog import Catalog
from jupyter_skills.catalog.discovery import Discovery
from jupyter_skills.catalog.index import Index
from jupyter_skills.layout.finder import AGENT_FOLDERS, DEFAULT_SOURCES, MAX_ENTRIES
from jupyter_skills.layout.search import search
from jupyter_skills.skill.model import Skill
from jupyter_skills.sources import disk
from jupyter_skills.sources.folder import FolderSource
from jupyter_skills.sources.journal import Journal

_NAMED_FOLDERS = 5


@dataclass(frozen=True)
class LeftOver:
    """The skills below a workspace's root that no source holds."""

    skills: list[str]
    """Their folders, from the root."""
    is_whole: bool = True
    """False if the workspace has too many files to look at them all."""

    def __str__(self) -> str:
        if not self.skills:
            return "" if self.is_whole else f"Only {MAX_ENTRIES:,} files were looked at for skills."
        tops = Counter(skill.partition("/")[0] or "." for skill in self.skills).most_common()
        places = [f"{top}/ ({number:,})" for top, number in tops[:_NAMED_FOLDERS]]
        places += ["…"] * (len(tops) > _NAMED_FOLDERS)
        number = f"{'' if self.is_whole else 'At least '}{len(self.skills):,}"
        subject = f"{number} more skill{' is' if number == '1' else 's are'} in no source"
        way = "Add a folder to `sources` in skills.yaml (`init` writes that file)"
        way += ", or load one skill with `%load_skill FOLDER`."
        return f"{subject}: {', '.join(places)}. {way}"


def left_over(root: Path, catalog: Catalog, sources: Collection[str] = ()) -> LeftOver:
    """Look through the whole workspace for the skills that the catalog lacks.

    `sources` are folders, from the root, whose every skill it has.
    """
    if root in (Path.home().resolve(), Path(root.anchor)):
        return LeftOver([])
    found = search(root, "", MAX_ENTRIES, sources)
    listed = {skill.home.disk_path for skill in catalog.everything}
    others = [name for name in found.skills if disk.slashed(str(root / name)) not in listed]
    real = _real_folders(catalog) if others else set()
    return LeftOver([n for n in others if disk.real_path(root / n) not in real], found.is_whole)


class HomeFolder:
    """The skills that agents keep in the home folder."""

    def __init__(self, journal: Journal) -> None:
        paths = [*AGENT_FOLDERS.values(), ".copilot/skills", *DEFAULT_SOURCES.values()]
        sources = (
            FolderSource("home", f"~/{path}", Path.home(), journal, optional=True, path=f"~/{path}")
            for path in paths
            if path.startswith(".")
        )
        self._index = Index([Discovery(source) for source in sources])

    def skills(self, besides: Catalog) -> Iterable[Skill]:
        """Those that are not in the catalog already, as a source or a link would put them."""
        found = self._index.catalog().values()
        real = _real_folders(besides) if found else set()
        return (skill for skill in found if disk.real_path(str(skill.home.disk_path)) not in real)


def _real_folders(catalog: Catalog) -> set[str]:
    paths = (skill.home.disk_path for skill in catalog.everything)
    return {disk.real_path(path) for path in paths if path and os.path.isdir(path)}
