"""Writes a skill as a `.skill` archive."""

import os
import zipfile
from pathlib import Path
from typing import NamedTuple

from jupyter_skills.authoring.placing import folder_for
from jupyter_skills.distribution import archive
from jupyter_skills.errors import ConflictError, SkillError
from jupyter_skills.skill.files import File
from jupyter_skills.skill.model import Skill
from jupyter_skills.sources import disk


class Packed(NamedTuple):
    path: Path
    data: bytes
    names: list[str]


def pack(skill: Skill, output: str | None = None) -> Packed:
    """Write the archive to a file, or into a folder; by default into the working folder."""
    top = folder_for(skill)
    path = Path(os.path.expanduser(output or "."))
    if os.path.isdir(path) or (output or "").endswith("/"):
        path /= top + archive.SUFFIX
    if os.path.exists(path) and os.path.getsize(path) and not zipfile.is_zipfile(path):
        message = "This exists and is no archive, so it is left as it is. Name another file."
        raise ConflictError(message, path=str(path))
    target = os.path.realpath(path)
    folder = skill.home.disk_path
    itself = folder and os.path.relpath(target, os.path.realpath(folder))
    names = (name for name in skill.files.fingerprints() if name != itself and _belongs(name))
    files = archive.read_files(skill, names)
    data = archive.build(top, files)
    try:
        disk.put(target, File(data))
    except OSError as error:
        message = f"This cannot be written: {error.strerror}. Name another file."
        raise SkillError(message, path=str(path)) from None
    return Packed(path, data, sorted(files))


def _belongs(name: str) -> bool:
    """Evals are the author's, as other tools have it, and an earlier pack is no part of this."""
    return not name.startswith("evals/") and ("/" in name or not name.endswith(archive.SUFFIX))
