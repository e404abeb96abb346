"""Changing and listing folders in which a script may have left links and odd modes."""

from __future__ import annotations

import os
import shutil
import stat
from base64 import b64decode
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import cast

from .protocol import FileChanges, Link, Loan, PackedFile

_LONG_AGO = 10**9
_LAUNCHED = (
    "python",
    "python3",
    "pip",
    "pip3",
    "uv",
    "npm",
    "npx",
    "tsx",
    "ts-node",
    "bun",
    "chmod",
)


def furnish(kit: Path) -> None:
    """Lay out the programs and the Python folder that come first in every command."""
    (kit / "guest/kit/launcher.sh").chmod(0o755)
    links: dict[str, PackedFile | Link | None] = {
        f"bin/{name}": {"target": "../guest/kit/launcher.sh"} for name in _LAUNCHED
    }
    links["site/sitecustomize.py"] = {"target": "../guest/kit/sitecustomize.py"}
    apply(kit, {"clear": False, "files": links})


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
        if content is not None and "target" in content:
            file.symlink_to(cast(Link, content)["target"])
            continue
        if content is not None:
            file.write_bytes(b64decode(content["data"]))
            file.chmod(0o755 if content["executable"] else 0o644)
            continue
        with suppress(OSError):  # stops at the first folder that is not empty
            for parent in reversed(parents):
                parent.rmdir()


@contextmanager
def lending(folder: Path, loans: Mapping[str, Loan]) -> Iterator[None]:
    """Show more files in a folder during the block. Its own files and changed copies stay."""
    made: dict[Path, tuple[int, int]] = {}

    def lend(path: Path, source: Path | None, copy: bool) -> None:
        if not os.path.lexists(path):
            if source is None or (copy and source.is_dir()):
                path.mkdir()
            elif copy:
                shutil.copyfile(source, path)
                os.utime(path, (_LONG_AGO, _LONG_AGO))  # so that any write shows
            else:
                path.symlink_to(source)
            made[path] = _identity(path)
        if source and _is_folder(path) and source.is_dir():
            for child in source.iterdir():
                lend(path / child.name, child, copy and not child.is_symlink())

    def is_inside(path: Path) -> bool:
        return all(_is_folder(folder / parent) for parent in path.relative_to(folder).parents)

    for name, loan in sorted(loans.items()):
        with suppress(OSError):  # then the command says that the file is missing
            for part in [*reversed(Path(name).parents), Path(name)][1:]:
                if is_inside(folder / part):
                    is_last = part == Path(name)
                    lend(folder / part, Path(loan["source"]) if is_last else None, loan["copy"])
    yield
    for path, identity in reversed(made.items()):
        with suppress(OSError):  # it is gone, or it is a folder that the command wrote to
            if is_inside(path) and _is_folder(path):
                path.rmdir()
            elif is_inside(path) and _identity(path) == identity:
                path.unlink()


def _identity(path: Path) -> tuple[int, int]:
    info = path.lstat()
    return info.st_size, info.st_mtime_ns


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


def space_used(folder: str) -> int:
    """The bytes below a folder that a command is changing. Each entry counts as a block or more."""
    used, waiting = 0, [folder]
    while waiting:
        with suppress(OSError), os.scandir(waiting.pop()) as entries:
            for entry in entries:
                with suppress(OSError):  # it is gone
                    used += max(entry.stat(follow_symlinks=False).st_blocks * 512, 4096)
                    waiting += [entry.path] * entry.is_dir(follow_symlinks=False)
    return used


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
