"""Changing and listing folders in which a script may have left links and odd modes."""

from __future__ import annotations

import os
import stat
from base64 import b64decode
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from .protocol import FileChanges


def apply(folder: Path, changes: FileChanges) -> None:
    """Make the changes. No link is followed, so nothing outside the folder is touched."""
    if changes["clear"]:
        clear(folder)
    for name, content in sorted(changes["files"].items(), key=lambda item: item[1] is not None):
        parts = name.split("/")
        parents = [folder.joinpath(*parts[:depth]) for depth in range(1, len(parts))]
        for parent in parents:
            if not _is_folder(parent):
                _remove(parent)
                parent.mkdir()
        file = folder / name
        _remove(file)
        if content is not None:
            file.write_bytes(b64decode(content["data"]))
            file.chmod(0o755 if content["executable"] else 0o644)
            continue
        with suppress(OSError):  # stops at the first folder that is not empty
            for parent in reversed(parents):
                parent.rmdir()


def clear(folder: Path, keep: Collection[str] = ()) -> None:
    """Empty a folder."""
    for entry in _entries(folder):
        if entry.name not in keep:
            _remove(Path(entry))


def survey(folder: Path, prefix: str = "") -> dict[str, tuple[int, int, int]]:
    """Give each regular file's size, inode and time of last change."""
    found = {}
    for entry in _entries(folder):
        if entry.is_dir(follow_symlinks=False):
            found.update(survey(Path(entry), f"{prefix}{entry.name}/"))
        elif entry.is_file(follow_symlinks=False):
            info = entry.stat(follow_symlinks=False)
            found[prefix + entry.name] = (info.st_size, info.st_ino, info.st_ctime_ns)
    return found


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    if not os.access(folder, os.R_OK | os.W_OK | os.X_OK):
        folder.chmod(0o700)
    with os.scandir(folder) as entries:
        return sorted(entries, key=lambda entry: entry.name)


def _is_folder(path: Path) -> bool:
    return os.path.lexists(path) and stat.S_ISDIR(path.lstat().st_mode)


def _remove(path: Path) -> None:
    if _is_folder(path):
        clear(path)
        path.rmdir()
    else:
        path.unlink(missing_ok=True)
