"""Which files a sandbox holds of some skills, and what it takes to bring it up to date."""

from base64 import b64encode
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from jupyter_skills.errors import NotFoundError, SkillError
from jupyter_skills.sandbox.guest.protocol import SKILLS, Changes, Content
from jupyter_skills.skill.files import File, Stamp
from jupyter_skills.skill.model import Skill


class _Copy(NamedTuple):
    stamp: Stamp
    version: str
    executable: bool


def copy_path(path: str) -> str:
    """Where below a sandbox's base the copy of a virtual path is."""
    return path if f"{path}/".startswith(f"{SKILLS}/") else SKILLS + path


def pack(file: File) -> Content:
    return {"data": b64encode(file.data).decode(), "executable": file.executable}


class Mirror:
    """Counts changes as made once it has given them out. If they fail, start a new mirror."""

    def __init__(self) -> None:
        self._copies: dict[str, _Copy] | None = None
        self.skipped: dict[str, str] = {}
        """The files that could not be copied last time, by virtual path, each with the reason."""

    def changes(self, skills: Iterable[Skill]) -> Changes:
        """Say what to write and remove for the sandbox to hold these skills and nothing else."""
        old = self._copies or {}
        new: dict[str, _Copy] = {}
        files: dict[str, Content | None] = {}
        self.skipped = {}
        for skill in skills:
            folder = copy_path(skill.path).removeprefix(SKILLS)
            for name, stamp in _stamps(skill).items():
                key = f"{folder}/{name}".lstrip("/")
                known = old.get(key)
                if known and known.stamp == stamp:
                    new[key] = known
                elif file := self._read(skill, name):
                    new[key] = _Copy(stamp, file.version, file.executable)
                    if not known or known._replace(stamp=stamp) != new[key]:
                        files[key] = pack(file)
        files.update(dict.fromkeys(old.keys() - new.keys()))
        first, self._copies = self._copies is None, new
        return {"clear": first, "files": files}

    def _read(self, skill: Skill, name: str) -> File | None:
        try:
            file = skill.files.read(name)
        except SkillError as error:
            self.skipped[f"{skill.path}/{name}"] = error.message
            return None
        # Most published scripts have a shebang and no run bit.
        return File(file.data, file.executable or file.data.startswith(b"#!"))


def _stamps(skill: Skill) -> dict[str, Stamp]:
    with suppress(NotFoundError):  # deleted since the catalog was read
        return skill.files.stamps()
    return {}
