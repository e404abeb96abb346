"""Which files a sandbox holds of some skills, and what it takes to bring it up to date."""

import logging
from base64 import b64encode
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from jupyter_skills.catalog.listed import list_files
from jupyter_skills.errors import NotFoundError, SkillError
from jupyter_skills.sandbox.guest.protocol import SKILLS, FileChanges, Link, PackedFile
from jupyter_skills.skill.files import File, Fingerprint, SkillFiles
from jupyter_skills.skill.model import Skill

_MANY = 16
"""From this many skills, one look at a whole source is quicker than a look at each."""

_log = logging.getLogger(__name__)


class _MirroredFile(NamedTuple):
    fingerprint: Fingerprint
    version: str
    executable: bool


def copy_path(path: str) -> str:
    """Where below a sandbox's base the copy of a virtual path is."""
    return path if f"{path}/".startswith(f"{SKILLS}/") else SKILLS + path


def pack(file: File) -> PackedFile:
    return {"data": b64encode(file.data).decode(), "executable": file.executable}


class Mirror:
    """Counts changes as made once it has given them out. If they fail, start a new mirror."""

    def __init__(self) -> None:
        self._copies: dict[str, _MirroredFile] | None = None
        self._links: dict[str, str] = {}
        self.skipped: dict[str, str] = {}
        """The files that could not be copied last time, by virtual path, each with the reason."""

    def changes(
        self, skills: Sequence[Skill], links: Mapping[str, str] | None = None
    ) -> FileChanges:
        """Say what to write and remove for the sandbox to hold only these skills and links."""
        old = self._copies or {}
        new: dict[str, _MirroredFile] = {}
        files: dict[str, PackedFile | Link | None] = {}
        self.skipped = {}
        listed = list_files(skill.home for skill in skills) if len(skills) >= _MANY else {}
        for skill in skills:
            folder = copy_path(skill.path).removeprefix(SKILLS)
            for name, fingerprint in _fingerprints(listed.get(skill.path, skill.files)).items():
                key = f"{folder}/{name}".lstrip("/")
                known = old.get(key)
                if known and known.fingerprint == fingerprint:
                    new[key] = known
                elif file := self._read(skill, name):
                    new[key] = _MirroredFile(fingerprint, file.version, file.executable)
                    if not known or known._replace(fingerprint=fingerprint) != new[key]:
                        files[key] = pack(file)
        files.update(dict.fromkeys(old.keys() - new.keys()))
        wanted = {path.removeprefix(f"{SKILLS}/"): target for path, target in (links or {}).items()}
        files.update(dict.fromkeys(self._links.keys() - wanted.keys()))
        files.update({key: Link(target=to) for key, to in wanted.items() - self._links.items()})
        self._links = wanted
        first, self._copies = self._copies is None, new
        return {"clear": first, "files": files}

    def _read(self, skill: Skill, name: str) -> File | None:
        try:
            file = skill.files.read(name)
        except SkillError as error:
            _log.debug("A file is not copied into the sandbox: %s", error)
            self.skipped[f"{skill.path}/{name}"] = error.message
            return None
        # Most published scripts have a shebang and no run bit.
        return File(file.data, file.executable or file.data.startswith(b"#!"))


def _fingerprints(files: SkillFiles) -> dict[str, Fingerprint]:
    try:
        return files.fingerprints()
    except NotFoundError as error:
        _log.debug("A skill was deleted after the catalog was read: %s", error)
        return {}
