"""A quick look through a whole repository for its SKILL.md files."""

import logging
import os
from collections import deque
from collections.abc import Collection
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from jupyter_skills.skill.files import is_manifest, is_unlisted
from jupyter_skills.sources.paths import UNSPELLABLE, join
from jupyter_skills.sources.state import CONFIG

_ENVIRONMENTS = {"pyvenv.cfg", "conda-meta"}
_OTHER_PROJECTS = {".git", CONFIG}

_log = logging.getLogger(__name__)


@dataclass
class Search:
    """What a look below a root found. All paths are from that root."""

    skills: list[str] = field(default_factory=list)
    """The folders that hold a SKILL.md, the shallowest first."""
    folders: list[str] = field(default_factory=list)
    """The other folders that lie in no skill, likewise."""
    projects: list[str] = field(default_factory=list)
    """The folders that are repositories or workspaces of their own."""
    is_whole: bool = True


def search(
    root: Path, start: str, budget: int, skip: Collection[str] = (), *, first: bool = False
) -> Search:
    """Look below the folder `start`, but not in `skip`, until `budget` entries have been seen.

    It follows no link, reads no file, and stays out of Python environments. With `first`, it ends
    at the first skill.
    """
    found, queue = Search(), deque([(start, False)])
    while queue and not (first and found.skills):
        folder, in_skill = queue.popleft()
        try:
            with os.scandir(f"{root}/{folder}") as listing:
                entries = list(islice(listing, budget + 1))
        except OSError as error:
            _log.debug("No skills are looked for in %s: %s", folder, error)
            continue
        if (budget := budget - len(entries)) < 0:
            found.is_whole = False
            break
        names = {entry.name for entry in entries}
        if names & _ENVIRONMENTS:
            continue
        if folder != start and names & _OTHER_PROJECTS:
            found.projects.append(folder)
        # Most folders are ruled out in one step, as this runs for every file of the repository.
        if "skill.md" in "/".join(names).lower() and any(map(_is_own_manifest, entries)):
            found.skills.append(folder)
            in_skill = True
        elif not in_skill:
            found.folders.append(folder)
        below = [entry.name for entry in entries if entry.is_dir(follow_symlinks=False)]
        for name in sorted(n for n in below if not is_unlisted(n) and not UNSPELLABLE.search(n)):
            if (child := join(folder, name)) not in skip:
                queue.append((child, in_skill))
    return found


def _is_own_manifest(entry: os.DirEntry[str]) -> bool:
    return is_manifest(entry.name) and not entry.is_symlink()
