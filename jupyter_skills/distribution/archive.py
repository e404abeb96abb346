"""The `.skill` archive: a zip with one top folder, which is named after the skill."""

import io
import os
import re
import stat
import zipfile
import zlib
from collections.abc import Iterable, Mapping
from pathlib import Path

from jupyter_skills.errors import DeniedError, LimitError, SkillError
from jupyter_skills.skill.files import MANIFEST, File
from jupyter_skills.skill.model import Skill
from jupyter_skills.sources.paths import UNSPELLABLE, fold

SUFFIX = ".skill"
MAX_BYTES = 100 * 2**20
MAX_FILES = 5_000

_UNIX = 3
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError)


def read_files(skill: Skill, names: Iterable[str]) -> dict[str, File]:
    """Read some of a skill's files, within the limits, with its `SKILL.md` under that name."""
    files: dict[str, File] = {}
    size = 0
    for name in names:
        file = files[MANIFEST if name == skill.home.manifest else name] = skill.files.read(name)
        size += len(file.data)
        _check_limits(len(files), size, skill.home.location)
    return files


def build(top: str, files: Mapping[str, File]) -> bytes:
    """Zip the files. The same files give the same bytes, whenever and wherever this runs."""
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:  # not compressed, as builds of zlib differ
        for name, file in sorted(files.items()):
            entry = zipfile.ZipInfo(f"{top}/{name}")
            entry.create_system = _UNIX
            entry.external_attr = (stat.S_IFREG | (0o755 if file.executable else 0o644)) << 16
            archive.writestr(entry, file.data)
    return stream.getvalue()


def extract(path: Path, folder: Path, shown: str) -> None:
    """Unpack an archive into a new folder, or refuse it."""
    try:
        _check_limits(0, path.stat().st_size - 2**22, shown)  # before its index is read
        with zipfile.ZipFile(path) as archive:
            entries = _entries(archive, shown)
            links = [name for name, entry in entries.items() if _is_link(entry)]
            folder.mkdir()
            for name in sorted(entries, key=lambda name: _is_link(entries[name])):  # links last
                _check_inside((folder / name).parent, folder, name, shown)
                with archive.open(entries[name]) as stream:
                    _put(folder / name, entries[name], stream.read(entries[name].file_size))
    except SkillError:
        raise
    except (*_DAMAGE, OSError) as error:
        cause = getattr(error, "strerror", None) or error
        message = f"This cannot be unpacked as a zip archive: {cause}. Get or pack it again."
        raise SkillError(message, path=shown) from None
    for name in links:
        _check_inside(folder / name, folder, name, shown)


def _entries(archive: zipfile.ZipFile, shown: str) -> dict[str, zipfile.ZipInfo]:
    infos = archive.infolist()
    _check_limits(len(infos), sum(entry.file_size for entry in infos), shown)
    entries: dict[str, zipfile.ZipInfo] = {}
    folded = set()
    for entry in infos:
        name = entry.filename.replace("\\", "/")  # as some Windows tools write it
        parts = [part for part in name.split("/") if part not in ("", ".")]
        if ".." in parts or re.match(r"/|[A-Za-z]:", name) or UNSPELLABLE.search(name):
            raise _leads_out(name, shown)
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            message = "Only stored and deflated entries can be unpacked within the size limit."
            raise SkillError(f"{message} Zip it again with the usual method.", path=shown)
        if not parts or name.endswith("/"):
            continue
        name = "/".join(parts)
        if fold(name) in folded:
            raise SkillError(f"The archive holds {name!r} twice. Pack it again.", path=shown)
        folded.add(fold(name))
        entries[name] = entry
    return entries


def _is_link(entry: zipfile.ZipInfo) -> bool:
    return stat.S_ISLNK(entry.external_attr >> 16)


def _put(path: Path, entry: zipfile.ZipInfo, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    if _is_link(entry):
        path.symlink_to(os.fsdecode(data))
    else:
        path.write_bytes(data)
        path.chmod(0o755 if entry.external_attr >> 16 & stat.S_IXUSR else 0o644)


def _check_inside(path: Path, folder: Path, name: str, shown: str) -> None:
    if not Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder)):
        raise _leads_out(name, shown)


def _leads_out(name: str, shown: str) -> DeniedError:
    message = f"The archive is refused, as {name!r} leads out of it. Ask for one without that."
    return DeniedError(message, path=shown)


def _check_limits(count: int, size: int, shown: str) -> None:
    if count > MAX_FILES or size > MAX_BYTES:
        limit = f"{MAX_FILES:,} files" if count > MAX_FILES else f"{MAX_BYTES // 2**20} MiB"
        raise LimitError(f"This is past the limit of {limit}. Leave bulky data out.", path=shown)
