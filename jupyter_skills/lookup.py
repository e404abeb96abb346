"""Finds a skill by whatever a person calls it."""

import os
from pathlib import Path

from jupyter_skills.catalog.catalog import cannot_load
from jupyter_skills.errors import UnknownSkillError
from jupyter_skills.library import Library
from jupyter_skills.skill.files import is_manifest
from jupyter_skills.skill.model import IMPORT_PREFIX, BrokenSkill, Skill
from jupyter_skills.sources.paths import normalise


def find(library: Library, name: str) -> Skill:
    """By name or `@/skills/NAME`, the winning skill; by path or folder, that very one."""
    try:
        return library.find(name.removeprefix(IMPORT_PREFIX))
    except UnknownSkillError:
        skill = _at(library, name)
        if isinstance(skill, Skill):
            return skill
        if skill:
            raise cannot_load(skill) from None
        if outside_folder(library, name):
            message = "This folder is in no source. Use `%load_skill` or `%skills install` on it,"
            raise UnknownSkillError(f"{message} or add it to skills.yaml.", path=name) from None
        raise


def outside_folder(library: Library, name: str) -> Path | None:
    """The folder that `name` means, if that holds a skill which is in no source."""
    folder = _folder(name)
    if not os.path.isdir(folder) or name in library.catalog() or _at(library, name):
        return None
    return Path(folder) if any(map(is_manifest, os.listdir(folder))) else None


def _at(library: Library, path: str) -> Skill | BrokenSkill | None:
    catalog = library.catalog()
    skills: list[Skill | BrokenSkill] = [*reversed(catalog.all), *catalog.broken]
    if path.startswith("/"):
        virtual = normalise(path)
        for skill in skills:
            if virtual in (skill.home.path, f"{skill.home.path}/{skill.home.manifest}"):
                return skill
    if os.path.isdir(folder := _folder(path)):
        on_disk = (skill for skill in skills if skill.home.disk_path)
        return next((s for s in on_disk if os.path.samefile(str(s.home.disk_path), folder)), None)
    return None


def _folder(path: str) -> str:
    path = os.path.abspath(os.path.expanduser(path))
    return os.path.dirname(path) if is_manifest(os.path.basename(path)) else path
