"""Finds a workspace's root, and keeps its configuration fresh."""

import os
from dataclasses import replace
from pathlib import Path

from jupyter_skills.config.model import DEFAULT_MEMORY, DEFAULT_SOURCES, Config, SourceSpec
from jupyter_skills.errors import ConfigError, NotFoundError
from jupyter_skills.skill.files import Fingerprint
from jupyter_skills.sources import disk
from jupyter_skills.sources.state import CONFIG

MAX_CONFIG_BYTES = 2**20

_TOOL_FOLDERS = {os.path.dirname(path) for path in DEFAULT_SOURCES.values()} - {""}


def find_root(start: Path) -> Path:
    """The nearest marked folder from `start` upwards, or else `start` itself."""
    start = start.expanduser().resolve()
    if not start.exists():
        raise NotFoundError("There is no such folder.", path=str(start))
    start = start if start.is_dir() else start.parent
    home = Path.home().resolve()
    for folder in (start, *start.parents):
        if folder == home and folder != start:
            break
        # The `skills` in `.claude` marks the folder above, unless that is the home folder.
        if is_root(folder) and (folder.name not in _TOOL_FOLDERS or folder.parent == home):
            return folder
        if folder == home or os.path.exists(folder / ".git"):
            break
    return start


def is_root(folder: Path) -> bool:
    """Whether the folder holds `skills.yaml` or one of the default sources."""
    sources = (folder / path for path in DEFAULT_SOURCES.values())
    return os.path.lexists(folder / CONFIG) or any(map(os.path.isdir, sources))


class ConfigFile:
    """The `skills.yaml` of a root, which need not exist. It is not safe across threads."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._path = str(root / CONFIG)
        self._defaults = {name: str(root / path) for name, path in DEFAULT_SOURCES.items()}
        self._memory = str(root / DEFAULT_MEMORY)
        self._fingerprint: Fingerprint | None = None
        self._written = Config()
        self._keys: frozenset[str] = frozenset()
        self._last: tuple[object, Config] = None, self._written

    def load(self) -> Config:
        """Return the settings as they are now: the same object, while nothing has changed."""
        fingerprint = disk.fingerprint(self._path)
        if fingerprint != self._fingerprint:
            self._written, self._keys = self._read()
            self._fingerprint = fingerprint
        names = None
        if "sources" not in self._keys:
            names = [name for name, path in self._defaults.items() if os.path.isdir(path)]
        has_memory = "memory" not in self._keys and os.path.isfile(self._memory)
        key = fingerprint, names, has_memory
        if key != self._last[0]:
            self._last = key, self._with_defaults(names, has_memory)
        return self._last[1]

    def _read(self) -> tuple[Config, frozenset[str]]:
        from jupyter_skills.config.reader import read_config  # pydantic is slow to import

        try:
            file = disk.read(self._path, MAX_CONFIG_BYTES, CONFIG)
        except OSError as error:
            raise ConfigError(f"This cannot be read: {error.strerror}.", path=CONFIG) from None
        return read_config(file.data if file else b"", self._root)

    def _with_defaults(self, names: list[str] | None, has_memory: bool) -> Config:
        config = replace(self._written, memory=(DEFAULT_MEMORY,)) if has_memory else self._written
        if names is None:
            return config
        # With none of the defaults there, `skills` is where the first skill will go.
        specs = {n: SourceSpec(DEFAULT_SOURCES[n], optional=True) for n in names or ["project"]}
        return replace(config, sources=specs)
