"""Reads zip and tar archives, as `pack`, Finder, Explorer and GitHub make them."""

import gzip
import io
import re
import stat
import tarfile
import tempfile
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import IO

from jupyter_skills.distribution import limits
from jupyter_skills.distribution.origins.snapshot import Member, Snapshot
from jupyter_skills.errors import DeniedError, SkillError
from jupyter_skills.skill.files import is_unlisted
from jupyter_skills.sources.paths import within

MAX_INDEX_BYTES = 8 * 2**20

_DAMAGE = (zipfile.BadZipFile, tarfile.TarError, zlib.error, EOFError, RuntimeError, ValueError)
_DESKTOP_LITTER = {"__macosx", "thumbs.db", "desktop.ini"}
_UTF8_NAME = 0x800


@contextmanager
def open_archive(file: IO[bytes], name: str, shown: str) -> Iterator[Snapshot]:
    """Open an archive. If all of it lies in one folder, that folder is the snapshot's top."""
    with ExitStack() as stack:
        with _reporting(shown):
            start = file.read(262)
            file.seek(0)
            if start.startswith(b"\x1f\x8b"):
                plain = stack.enter_context(tempfile.TemporaryFile())
                copy_limited(
                    iter(partial(gzip.GzipFile(fileobj=file).read, 2**20), b""), plain, shown
                )
                listed = _tar_members(plain, shown)
            elif start[257:] == b"ustar":
                listed = _tar_members(file, shown)
            else:
                listed = _zip_members(file, shown)
            members = _tidy(listed, shown)
        tops = {path.partition("/")[0] for path in members}
        if len(tops) == 1 and not tops.intersection(members):
            name = tops.pop()
            members = {path.partition("/")[2]: member for path, member in members.items()}
        yield Snapshot(members | _submodules(members), name, shown)


def copy_limited(chunks: Iterable[bytes], file: IO[bytes], shown: str) -> None:
    """Fill a temporary file with an archive's bytes, up to the limit, and rewind it."""
    for chunk in chunks:
        limits.ARCHIVE.check(shown, size=file.tell() + len(chunk))
        file.write(chunk)
    file.seek(0)


class _IndexGuard(io.RawIOBase):
    """The standard readers take an index or a header into memory whole, whatever its size."""

    def __init__(self, file: IO[bytes], shown: str) -> None:
        self._file, self._shown = file, shown
        self.is_indexing = True

    def read(self, size: int = -1) -> bytes:
        if self.is_indexing and size > MAX_INDEX_BYTES:
            limits.ARCHIVE.check(self._shown, files=limits.ARCHIVE.files + 1)
        return self._file.read(size)

    def seek(self, offset: int, whence: int = 0) -> int:
        return self._file.seek(offset, whence)

    def seekable(self) -> bool:
        return True


def _zip_members(file: IO[bytes], shown: str) -> Iterator[tuple[str, Member]]:
    guard = _IndexGuard(file, shown)
    archive = zipfile.ZipFile(guard)
    guard.is_indexing = False

    def read(entry: zipfile.ZipInfo) -> bytes:
        if entry.flag_bits & 1:
            raise SkillError(
                "The archive has a password. Unpack it, and give the folder.", path=shown
            )
        with _reporting(shown), archive.open(entry) as stream:
            return _drain(stream.read)

    for entry in archive.infolist():
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            message = "Only stored and deflated entries can be unpacked within the size limit."
            raise SkillError(f"{message} Zip it again with the usual method.", path=shown)
        mode = entry.external_attr >> 16
        yield (
            _zip_name(entry),
            _member(stat.S_ISLNK(mode), mode, entry.file_size, partial(read, entry)),
        )


def _zip_name(entry: zipfile.ZipInfo) -> str:
    """Finder writes UTF-8 without the flag that says so. Explorer writes the DOS code page."""
    if entry.flag_bits & _UTF8_NAME:
        return entry.filename
    try:
        return entry.filename.encode("cp437").decode()
    except UnicodeError:
        return entry.filename


def _tar_members(file: IO[bytes], shown: str) -> Iterator[tuple[str, Member]]:
    guard = _IndexGuard(file, shown)
    archive = tarfile.TarFile(fileobj=guard)

    def read(entry: tarfile.TarInfo) -> bytes:
        if entry.issym():
            return entry.linkname.encode(errors="replace")
        with _reporting(shown):
            return _drain((archive.extractfile(entry) or io.BytesIO()).read)

    files: dict[str, Member] = {}
    for entry in archive:
        limits.ARCHIVE.check(shown, size=entry.offset_data)
        if entry.islnk() and entry.linkname in files:
            yield entry.name, files[entry.linkname]
        elif entry.isfile() or entry.issym():
            files[entry.name] = _member(entry.issym(), entry.mode, entry.size, partial(read, entry))
            yield entry.name, files[entry.name]
        elif entry.isdir():
            yield f"{entry.name}/", Member("file", 0, bytes)
        else:
            raise SkillError(
                f"{entry.name!r} is no file, folder or link. Pack it again.", path=shown
            )
    guard.is_indexing = False


def _drain(read: Callable[[int], bytes]) -> bytes:
    """Read in pieces, so that the packed bytes are never in memory beside the unpacked ones."""
    content = io.BytesIO()
    content.writelines(iter(partial(read, 2**20), b""))
    return content.getvalue()


def _member(is_link: bool, mode: int, size: int, read: Callable[[], bytes]) -> Member:
    return Member("link" if is_link else "program" if mode & stat.S_IXUSR else "file", size, read)


def _tidy(listed: Iterable[tuple[str, Member]], shown: str) -> dict[str, Member]:
    members: dict[str, Member] = {}
    size = 0
    for count, (written, member) in enumerate(listed, 1):
        size += member.size
        limits.ARCHIVE.check(shown, files=count, size=size)
        # Some Windows tools write backslashes, and macOS writes an accent apart from its letter.
        name = unicodedata.normalize("NFC", written.replace("\\", "/"))
        parts = [part for part in name.split("/") if part not in ("", ".")]
        if ".." in parts or re.match(r"/|[A-Za-z]:", name):
            message = (
                f"The archive is refused, as {name!r} leads out of it. Ask for one without that."
            )
            raise DeniedError(message, path=shown)
        if not parts or name.endswith("/") or any(map(_is_litter, parts)):
            continue
        if members.setdefault("/".join(parts), member) is not member:
            raise SkillError(f"The archive holds {name!r} twice. Pack it again.", path=shown)
    return members


def _is_litter(name: str) -> bool:
    return is_unlisted(name) or name.lower() in _DESKTOP_LITTER


def _submodules(members: dict[str, Member]) -> dict[str, Member]:
    """An archive of a repository has an empty folder in the place of each submodule."""
    listing = members.get(".gitmodules")
    paths = submodule_paths(listing.read()) if listing and listing.size < 2**16 else []
    empty = (p for p in paths if not any(within(name, p) for name in members))
    return dict.fromkeys(empty, Member("submodule", 0, bytes))


def submodule_paths(gitmodules: bytes) -> list[str]:
    """The folders that a `.gitmodules` file names."""
    return re.findall(r'(?m)^[ \t]*path *= *"?([^"\r\n]+)', gitmodules.decode(errors="replace"))


@contextmanager
def _reporting(shown: str) -> Iterator[None]:
    try:
        yield
    except SkillError:
        raise
    except (*_DAMAGE, OSError) as error:
        cause = getattr(error, "strerror", None) or error
        message = f"This cannot be unpacked as a zip or tar archive: {cause}. Get or pack it again."
        raise SkillError(message, path=shown) from None
