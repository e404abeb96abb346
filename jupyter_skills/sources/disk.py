"""Naming, fingerprinting, reading and replacing one file on disk."""

import os
import stat
import struct
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress

from jupyter_skills.skill.files import File, Fingerprint, check_size

_DRAFT = ".jupyter-skills-draft"
_SECOND = 10**9
_AT_FDCWD, _STATX_BTIME = -100, 0x800


def slashed(path: str) -> str:
    """Spell a path on disk with `/`, which Windows takes too, so that paths compare everywhere."""
    return path.replace(os.path.sep, "/")


def real_path(path: str | os.PathLike[str], *, follow: bool = True) -> str:
    """Resolve the links in a path, but for its last part unless `follow`. It is `slashed`."""
    folder, base = os.path.split(path)
    if follow or base in ("", ".", ".."):
        return slashed(os.path.realpath(path))
    return slashed(os.path.join(os.path.realpath(folder), base))


def path_from(folder: str, path: str) -> str:
    """The `slashed` way from a folder to a path. To another drive, that is the path itself."""
    try:
        return slashed(os.path.relpath(path, folder))
    except ValueError:
        return slashed(path)


def fingerprint(path: str) -> Fingerprint | None:
    """Fingerprint a file or a folder, or return None if there is none."""
    try:
        info = os.stat(path)
    except OSError:
        return None
    # A second write within one tick of the disk's clock would leave the same times behind.
    tick = _SECOND // 25 if info.st_ctime_ns % _SECOND else 2 * _SECOND
    if abs(time.time_ns() - info.st_ctime_ns) < tick:
        return object()
    return info.st_ctime_ns, info.st_mtime_ns, info.st_size, info.st_ino


def changed(fingerprints: dict[str, Fingerprint | None]) -> Iterator[str]:
    """The paths that have lost their fingerprints. Every look at the catalog runs this loop."""
    for path, known in fingerprints.items():
        try:
            info = os.stat(path)
        except OSError:
            if known is not None:
                yield path
        else:
            if known != (info.st_ctime_ns, info.st_mtime_ns, info.st_size, info.st_ino):
                yield path


def unchanged(fingerprints: dict[str, Fingerprint | None]) -> bool:
    return not any(changed(fingerprints))


def read(path: str, limit: int, shown: str) -> File | None:
    """Read a regular file, or return None if there is none."""
    try:
        info = os.stat(path)
        if not stat.S_ISREG(info.st_mode):
            return None
        check_size(info.st_size, limit, shown)
        with open(path, "rb", buffering=0) as file:
            return File(file.read(), bool(info.st_mode & stat.S_IXUSR), False, info.st_mode & 0o777)
    except (FileNotFoundError, NotADirectoryError):
        return None


def behind(file: File, folders: Iterable[str]) -> File:
    """A file with no permission for a group, or for others, that cannot enter all the folders."""
    mode = own = 0o777 if file.mode is None else file.mode
    for folder in filter(os.path.isdir, folders):
        entry = os.stat(folder).st_mode
        mode &= stat.S_IRWXU | (entry & stat.S_IXGRP and 0o070) | (entry & stat.S_IXOTH and 0o007)
    return file if mode == own else file._replace(mode=mode)


def folder_mode(files: Iterable[File]) -> int:
    """The mode of a new folder that keeps out whoever may read none of these files."""
    modes = [0o777 if file.mode is None else file.mode for file in files]
    return 0o700 | sum(users for users in (0o070, 0o007) if any(mode & users for mode in modes))


def read_link(path: str) -> File:
    return File(os.fsencode(os.readlink(path)), link=True)


def write_whole(path: str | os.PathLike[str], data: bytes) -> None:
    """Write a file and make its folders. A reader, or a kill, meets the old content or the new.

    Several writers may do so at once. A link at `path` is replaced, and not followed.
    """
    path = os.path.abspath(path)
    _replace(path, File(data), f"{_draft_of(path)}-{os.urandom(4).hex()}")


def put(path: str, file: File | None) -> None:
    """Replace, create or remove a file in one step, for the one writer who holds the journal."""
    discard_draft(path)
    if file is None:
        os.unlink(path)
    else:
        _replace(path, file, _draft_of(path))


def discard_draft(path: str) -> None:
    """Remove what an interrupted `put` left beside the file."""
    with suppress(OSError):
        os.unlink(_draft_of(path))


def _replace(path: str, file: File, draft: str) -> None:
    """Write `draft` and rename it to `path`."""
    os.makedirs(os.path.dirname(path), exist_ok=True)
    try:
        if file.link:
            os.symlink(os.fsdecode(file.data), draft)
        else:
            with open(draft, "xb") as stream:
                os.chmod(draft, _mode(path, file, draft))
                stream.write(file.data)
                stream.flush()
                os.fsync(stream.fileno())
        os.replace(draft, path)
    except BaseException:
        with suppress(OSError):
            os.unlink(draft)
        raise


def _mode(path: str, file: File, draft: str) -> int:
    """A file that is replaced keeps its mode, but lets nobody read what `file` kept from them."""
    exists = os.path.isfile(path)
    mode = stat.S_IMODE(os.stat(path if exists else draft).st_mode)
    if file.executable != bool(mode & stat.S_IXUSR):
        mode = mode | (mode & 0o444) >> 2 if file.executable else mode & ~0o111
    if file.mode is None:
        return mode
    return mode & (file.mode | 0o7700) if exists else file.mode & 0o777


def _draft_of(path: str) -> str:
    return os.path.join(os.path.dirname(path), _DRAFT)


def birth_time(path: str | os.PathLike[str]) -> float:
    """When a file was made, in seconds. It is 0 where the file system does not say."""
    if sys.platform != "linux":
        return float(getattr(os.stat(path), "st_birthtime", 0))
    import ctypes  # Python does not offer statx(2)

    statx, status = getattr(ctypes.CDLL(None), "statx", None), ctypes.create_string_buffer(256)
    if not statx or statx(_AT_FDCWD, os.fsencode(path), 0, _STATX_BTIME, status):
        return 0
    given, seconds, nanoseconds = struct.unpack_from("I76xqI", status)
    return float(seconds + nanoseconds / _SECOND) if given & _STATX_BTIME else 0
