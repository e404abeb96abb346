"""The skills in a folder that is no source, such as a cloned collection."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from jupyter_skills.catalog.catalog import Catalog
from jupyter_skills.catalog.discovery import Discovery
from jupyter_skills.skill.model import BrokenSkill, Skill
from jupyter_skills.sources.folder import FolderSource
from jupyter_skills.sources.journal import Journal
from jupyter_skills.sources.paths import within
from jupyter_skills.sources.source import Listing

Found = TypeVar("Found", Skill, BrokenSkill)


def read_collection(folder: Path, location: str, without: Sequence[Path] = ()) -> Catalog:
    """Find the skills below `folder`, which people know as `location`, less those `without`."""
    found = Discovery(_Collection(folder, location, without)).refresh()
    return Catalog(map(_settled, found.skills), map(_settled, found.broken), found.problems)


class _Collection(FolderSource):
    def __init__(self, folder: Path, location: str, without: Sequence[Path]) -> None:
        super().__init__("collection", str(folder), folder, Journal(folder))
        self.location = self.path = os.path.normpath(location)
        self._without = [os.path.relpath(each, folder) for each in without]

    def scan(self) -> Listing:
        listing = super().scan()
        for found in (listing.manifests, listing.problems):
            for name in [n for n in found if any(within(n, each) for each in self._without)]:
                del found[name]
        return listing


def _settled(skill: Found) -> Found:
    """Count each folder named `skills` as a source, as whoever uses the collection would."""
    parent = os.path.dirname(skill.home.disk_path or "")
    if os.path.basename(parent) != "skills":
        return skill
    problems = tuple(problem for problem in skill.problems if problem.code != "grouping-folder")
    return replace(skill, home=replace(skill.home, source=parent), problems=problems)
