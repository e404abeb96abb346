"""Finds the workspace's files that a cell's output names, so that the page can link them."""

import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import islice
from pathlib import Path

from jupyter_skills.errors import SkillError
from jupyter_skills.notebook.sidebar.protocol import Place
from jupyter_skills.notebook.sidebar.registry import query
from jupyter_skills.notebook.sidebar.view import WorkspaceView
from jupyter_skills.skill.files import is_unlisted
from jupyter_skills.sources.paths import MAX_PATH_BYTES, MEMORY, SKILLS, relative
from jupyter_skills.sources.state import CONFIG

MAX_LINKS = 100
"""How many links one text may have."""
MAX_WORDS = 4
"""How many words a path with spaces may have, where other text stands round it."""

_END = re.compile(r"\.\w{1,10}(?![\w/-]|\.\w)(?P<at>(?::|\", line |: line )(?P<line>\d{1,9}))?")
_START = re.compile(r"(?<![^\s\"'`(\[])(?:file://)?(?=[^\s\"'`(\[])")


@dataclass(frozen=True)
class FileLink:
    """The span of a text that names a file, in UTF-16 units as JavaScript counts."""

    start: int
    end: int
    place: Place
    line: int | None


@query
def file_links(
    view: WorkspaceView, texts: list[str], skill: str | None = None
) -> list[list[FileLink]]:
    """Find the files that each text names, first in the skill at the virtual path `skill`."""

    @cache
    def find(name: str) -> Place | None:
        return (_find(view, f"{skill}/{name}") if skill else None) or _find(view, name)

    return [list(islice(_links(text, find), MAX_LINKS)) for text in texts]


def _links(text: str, find: Callable[[str], Place | None]) -> Iterator[FileLink]:
    if "\n" not in text and (place := find(text)):
        yield FileLink(0, _units(text), place, None)
        return
    done = 0
    for end in _END.finditer(text):
        stop = end.start("at") if end["at"] else end.end()
        first = max(done, stop - MAX_PATH_BYTES, text.rfind("\n", 0, stop) + 1)
        starts = [each.end() for each in _START.finditer(text, first, stop)]
        for start in starts[-MAX_WORDS:]:
            if place := find(text[start:stop]):
                line = int(end["line"]) if end["line"] else None
                done = end.end()
                yield FileLink(_units(text[:start]), _units(text[:done]), place, line)
                break


def _find(view: WorkspaceView, name: str) -> Place | None:
    """The file that is so named from the root, from the kernel's folder or by its virtual path."""
    root = view.workspace.root
    if name == CONFIG:  # while this is wrong, nothing else can be looked up
        served = view.places.served(root / name) if (root / name).is_file() else None
        return Place(path=None, served=served) if served else None
    try:
        mounts = view.workspace.gate.mounts
        if name.startswith((f"{SKILLS}/", f"{MEMORY}/")):
            source, rest = mounts.resolve(name)
            if source.fingerprint(rest) is None:
                return None
            if source.folder is None:
                return Place(path=name, served=None)
            name = source.locate(rest)
        names = (os.path.join(top, os.path.expanduser(name)) for top in (root, os.getcwd()))
        if not (file := next(filter(os.path.isfile, names), None)):
            return None
        place = view.places.of(Path(file), mounts)
    except (SkillError, OSError, ValueError):  # most words are no path
        return None
    inside = relative(Path(file).resolve().as_posix(), root.as_posix())
    is_own = inside and not any(map(is_unlisted, inside.split("/")))
    return place if place["path"] or (is_own and place["served"]) else None


def _units(text: str) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")) // 2
