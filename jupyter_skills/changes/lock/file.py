"""Reads and writes `skills.lock`.

A clone brings the file, so every value in it is checked, and none is ever a path on disk to write.
"""

import json
import os
import re
import tomllib
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path

from jupyter_skills.errors import ConfigError, SkillError
from jupyter_skills.skill.files import File, decode, is_unlisted
from jupyter_skills.sources import disk
from jupyter_skills.sources.paths import UNSPELLABLE

LOCK = "skills.lock"
VERSION = 1
MAX_LOCK_BYTES = 16 * 2**20

_HEAD = "# Written by `jupyter skills install`. Commit it: `install` alone brings these skills.\n"
_REQUIRED = {"origin": r".+", "path": r".+", "hash": r"sha256:[0-9a-f]{64}"}
_OPTIONAL = {"ref": r".+", "commit": r"[0-9a-f]{40}|[0-9a-f]{64}"}


@dataclass(frozen=True, kw_only=True)
class LockEntry:
    """One skill as its origin had it, before any local edit."""

    origin: str
    ref: str | None = None
    """What `update` follows. Without one, it follows the default branch."""
    commit: str | None = None
    path: str
    """The skill's folder in the origin."""
    hash: str
    files: dict[str, str] | None = None
    """The hash of each file. With no commit to fetch again, only these show what was edited."""

    @classmethod
    def read(cls, key: str, table: object) -> "LockEntry":
        """Check one table of the file."""
        if not isinstance(table, dict):
            raise _damaged(f"{key!r} is no table")
        for name, pattern in (_REQUIRED | _OPTIONAL).items():
            value = table.get(name)
            is_right = isinstance(value, str) and re.fullmatch(pattern, value)
            if not is_right and (value is not None or name in _REQUIRED):
                raise _damaged(f"the `{name}` of {key!r} is missing or wrong")
        files = table.get("files") or {}
        if not isinstance(files, dict) or not all(isinstance(v, str) for v in files.values()):
            raise _damaged(f"the `files` of {key!r} are wrong")
        values = {name: table.get(name) for name in _REQUIRED | _OPTIONAL}
        return cls(**values, files=files or None)  # type: ignore[arg-type]

    @property
    def folder(self) -> str:
        return "" if self.path == "." else self.path


def read_lock(root: Path) -> dict[str, LockEntry]:
    """The entries by `SOURCE/FOLDER`. There are none if there is no file."""
    try:
        document = tomllib.loads(read_text(root, LOCK) or f"version = {VERSION}")
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise _damaged(str(error)) from None
    version, tables = document.get("version"), document.get("skills", {})
    if isinstance(version, int) and version > VERSION:
        message = f"This has version {version}, and this release reads version {VERSION}."
        raise ConfigError(f"{message} Upgrade jupyter-skills.", path=LOCK)
    if version != VERSION or not isinstance(tables, dict):
        raise _damaged("its `version` or its `skills` are missing or wrong")
    return {check_key(key): LockEntry.read(key, table) for key, table in tables.items()}


def check_key(key: str) -> str:
    """Return a key, if it is `SOURCE/FOLDER`."""
    parts = key.split("/")
    is_odd = UNSPELLABLE.search(key) or {"", ".", ".."}.intersection(parts)
    if len(parts) < 2 or is_odd or any(map(is_unlisted, parts)):
        raise _damaged(f"{key!r} is not a folder in a source")
    return key


def write_lock(root: Path, entries: Mapping[str, LockEntry]) -> None:
    """Write the entries sorted, with one value on each line, so that git can merge them."""
    lines = [f"{_HEAD}version = {VERSION}"]
    for key, entry in sorted(entries.items()):
        values = asdict(entry)
        files = values.pop("files") or {}
        lines += ["", f"[skills.{_quote(key)}]"]
        lines += (f"{name} = {_quote(value)}" for name, value in values.items() if value)
        lines += (f"files.{_quote(name)} = {_quote(files[name])}" for name in sorted(files))
    try:
        disk.put(str(root / LOCK), File("\n".join([*lines, ""]).encode(errors="replace")))
    except OSError as error:
        message = f"The skills were changed, but this cannot be written: {error.strerror}."
        raise SkillError(f"{message} Make it writable, and run this again.", path=LOCK) from None


def read_text(root: Path, name: str) -> str:
    """The text of a lock file, or "" if there is none."""
    path = str(root / name)
    if os.path.islink(path) or (os.path.exists(path) and not os.path.isfile(path)):
        raise ConfigError("This must be a plain file, not a link or a folder.", path=name)
    file = disk.read(path, MAX_LOCK_BYTES, name)
    text = decode(file.data, name) if file else ""
    if marker := re.search(r"(?m)^<{7} ", text):
        message = "This has a git merge conflict. Resolve it, and remove the conflict markers."
        raise ConfigError(message, path=name, line=text.count("\n", 0, marker.start()) + 1)
    return text


def _quote(text: str) -> str:
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")


def _damaged(cause: str) -> ConfigError:
    message = f"This cannot be read: {cause}. Correct it, or take an earlier one from git."
    return ConfigError(message, path=LOCK)
