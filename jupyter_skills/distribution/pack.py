"""Writes skills as `.skill` archives: zips with one top folder, which is named after the skill."""

import hashlib
import io
import os
import stat
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from jupyter_skills.authoring.placing import folder_for
from jupyter_skills.distribution.contents import EVALS, Contents, read_contents
from jupyter_skills.distribution.ignore import IgnoreRules
from jupyter_skills.errors import ConflictError, SkillError
from jupyter_skills.skill.files import File
from jupyter_skills.skill.model import Skill
from jupyter_skills.sources import disk

SUFFIX = ".skill"

_UNIX = 3


class Packed(NamedTuple):
    """An archive that has been written."""

    path: Path
    size: int
    sha256: str
    names: list[str]
    ignored: list[str]
    """The files and folders that were left out because git ignores them."""


def pack(skills: Sequence[Skill], output: str | None = None) -> list[Packed]:
    """Write an archive for each skill. If one skill is refused, no archive is written.

    `output` is a folder, by default the working folder. For one skill it may be a file.
    """
    paths = _paths(skills, output)
    rules = IgnoreRules()
    if len(skills) > 1:  # they are read twice, so that only one at a time is in memory
        for skill, path in zip(skills, paths, strict=True):
            _read(skill, path, rules)
    return [_write(skill, path, rules) for skill, path in zip(skills, paths, strict=True)]


def _paths(skills: Sequence[Skill], output: str | None) -> list[Path]:
    given = Path(os.path.expanduser(output or "."))
    is_folder = os.path.isdir(given) or (output or "").endswith("/")
    if len(skills) > 1 and not is_folder and (given.suffix in (SUFFIX, ".zip") or given.exists()):
        raise SkillError("Each skill gets an archive of its own. Give `-o` a folder.", path=output)
    is_folder = is_folder or len(skills) > 1
    paths = [given / (folder_for(skill) + SUFFIX) if is_folder else given for skill in skills]
    for path in paths:
        if paths.count(path) > 1:
            message = "Two of the skills have this name. Pack them one at a time, with `-o`."
            raise ConflictError(message, path=str(path))
        if os.path.exists(path) and os.path.getsize(path) and not zipfile.is_zipfile(path):
            message = "This exists and is no archive, so it is left as it is. Name another file."
            raise ConflictError(message, path=str(path))
    return paths


def _read(skill: Skill, path: Path, rules: IgnoreRules) -> Contents:
    folder = skill.home.disk_path
    itself = folder and os.path.relpath(os.path.realpath(path), os.path.realpath(folder))

    def belongs(name: str) -> bool:
        """Evals are the author's, as other tools have it, and an earlier pack is no part."""
        is_pack = name == itself or ("/" not in name and name.endswith(SUFFIX))
        return not is_pack and not name.startswith(EVALS)

    return read_contents(skill, rules, whole=False, wanted=belongs)


def _write(skill: Skill, path: Path, rules: IgnoreRules) -> Packed:
    files, ignored = _read(skill, path, rules)
    data = _zip(folder_for(skill), files)
    try:
        disk.write_whole(os.path.realpath(path), data)
    except OSError as error:
        message = f"This cannot be written: {error.strerror}. Name another file."
        raise SkillError(message, path=str(path)) from None
    return Packed(path, len(data), hashlib.sha256(data).hexdigest(), sorted(files), ignored)


def _zip(top: str, files: Mapping[str, File]) -> bytes:
    """The same files give the same bytes, whenever and wherever this runs."""
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:  # not compressed, as builds of zlib differ
        for name, file in sorted(files.items()):
            entry = zipfile.ZipInfo(f"{top}/{name}")
            entry.create_system = _UNIX
            entry.external_attr = (stat.S_IFREG | (0o755 if file.executable else 0o644)) << 16
            archive.writestr(entry, file.data)
    return stream.getvalue()
