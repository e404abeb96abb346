"""Finds a workspace's root, and keeps its configuration fresh."""

import os
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

from jupyter_skills.config.model import DEFAULT_MEMORY, Config
from jupyter_skills.errors import ConfigError, NotFoundError, Problem
from jupyter_skills.layout.finder import AGENT_FOLDERS, DEFAULT_SOURCES, Layout
from jupyter_skills.layout.plugins import MARKETPLACES, PLUGIN_MANIFESTS
from jupyter_skills.skill.files import Fingerprint
from jupyter_skills.sources import disk
from jupyter_skills.sources.state import CONFIG, STATE
from jupyter_skills.sources.walk import holds_manifest

MAX_CONFIG_BYTES = 2**20

_TOOL_FOLDERS = {os.path.dirname(path) for path in DEFAULT_SOURCES.values()} - {""}


def find_root(start: Path) -> Path:
    """The nearest marked folder from `start` upwards, or else `start` itself."""
    start = start.expanduser().resolve()
    if not start.exists():
        raise NotFoundError("There is no such folder.", path=str(start))
    start = start if start.is_dir() else start.parent
    home, above = Path.home().resolve(), []
    for folder in (start, *start.parents):
        if folder == home and folder != start:
            break
        # The `skills` in `.claude` marks the folder above, unless that is the home folder.
        if is_root(folder) and (folder.name not in _TOOL_FOLDERS or folder.parent == home):
            return folder
        above.append(folder)
        if folder == home or os.path.exists(folder / ".git"):
            break
    if os.path.isdir(start / STATE):
        return start
    if marked := next(filter(_is_repository_of_skills, above), None):
        return marked
    is_in_skill = any(holds_manifest(str(folder)) for folder in above)
    return above[-1] if is_in_skill and os.path.exists(above[-1] / ".git") else start


def _is_repository_of_skills(folder: Path) -> bool:
    marks = (*AGENT_FOLDERS.values(), *MARKETPLACES, *PLUGIN_MANIFESTS)
    return any(os.path.exists(os.path.join(folder, mark)) for mark in marks)


def is_root(folder: Path) -> bool:
    """Whether the folder holds `skills.yaml` or one of the default sources."""
    sources = (folder / path for path in DEFAULT_SOURCES.values())
    return os.path.lexists(folder / CONFIG) or any(map(os.path.isdir, sources))


class ConfigFile:
    """The `skills.yaml` of a root, which need not exist. It is not safe across threads.

    `changed` gives the folders that have a history, for when the file names no sources.
    """

    def __init__(self, root: Path, changed: Callable[[], Iterable[str]] = tuple) -> None:
        self._root = root
        self._changed = changed
        self._path = str(root / CONFIG)
        self._layout: Layout | None = None
        self._memory = str(root / DEFAULT_MEMORY)
        self._fingerprint: Fingerprint | None = None
        self._written = Config()
        self._keys: frozenset[str] = frozenset()
        self._last: tuple[tuple[object, ...], Config] = (), self._written

    @property
    def problems(self) -> list[Problem]:
        """What is wrong with the manifests by which the sources were found."""
        return self._layout.problems if self._layout else []

    def load(self, *, thorough: bool = False) -> Config:
        """Return the settings as they are now: the same object, while nothing has changed.

        A source that appears below the top of the repository is seen only by a `thorough` load.
        """
        fingerprint = disk.fingerprint(self._path)
        if fingerprint != self._fingerprint:
            self._written, self._keys = self._read()
            self._fingerprint = fingerprint
        if "sources" in self._keys:
            self._layout = None
        elif not (self._layout and self._layout.is_fresh(thorough=thorough)):
            self._layout = Layout(self._root, self._changed())
        has_memory = "memory" not in self._keys and os.path.isfile(self._memory)
        key = fingerprint, self._layout, has_memory
        if key != self._last[0]:
            memory = (DEFAULT_MEMORY,) if has_memory else self._written.memory
            sources = self._layout.sources if self._layout else self._written.sources
            config = replace(self._written, memory=memory, sources=sources)
            is_same = self._last[0] and fingerprint == self._last[0][0] and config == self._last[1]
            self._last = key, self._last[1] if is_same else config
        return self._last[1]

    def _read(self) -> tuple[Config, frozenset[str]]:
        from jupyter_skills.config.reader import read_config  # pydantic is slow to import

        try:
            file = disk.read(self._path, MAX_CONFIG_BYTES, CONFIG)
        except OSError as error:
            raise ConfigError(f"This cannot be read: {error.strerror}.", path=CONFIG) from None
        return read_config(file.data if file else b"", self._root)
