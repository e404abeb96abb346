"""Finds a skill by whatever a person calls it."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Protocol

from jupyter_skills.catalog.catalog import Catalog, cannot_load
from jupyter_skills.errors import UnknownSkillError
from jupyter_skills.library import Library
from jupyter_skills.skill.files import is_manifest
from jupyter_skills.skill.model import IMPORT_PREFIX, BrokenSkill, Skill
from jupyter_skills.sources.paths import SKILLS, normalise, within
from jupyter_skills.sources.walk import holds_manifest


class SkillHolder(Protocol):
    """A workspace, as a lookup sees it."""

    @property
    def library(self) -> Library: ...

    @property
    def skills(self) -> Catalog: ...

    @property
    def home_skills(self) -> Mapping[str, Skill]: ...


def find(workspace: SkillHolder, name: str) -> Skill:
    """By name or `@/skills/NAME`, the winning skill; by path or folder, that very one."""
    bare = name.removeprefix(IMPORT_PREFIX)
    with suppress(UnknownSkillError):  # the quick way, which a helper's every call takes
        return workspace.library.find(bare)
    catalog = workspace.skills
    try:
        return catalog[bare]
    except UnknownSkillError:
        skill = _at(catalog, name)
        if isinstance(skill, Skill):
            return skill
        if skill:
            raise cannot_load(skill) from None
        if outside_folder(workspace, name):
            what = (
                "skill is in your home folder, and"
                if bare in workspace.home_skills
                else "folder is"
            )
            message = f"This {what} in no source. Use `%load_skill` or `%skills install` on it,"
            raise UnknownSkillError(f"{message} or add it to skills.yaml.", path=name) from None
        raise


def candidates(catalog: Catalog, name: str) -> list[Skill | BrokenSkill]:
    """Every skill of that name, shadowed or broken too, or below that virtual path."""
    if within(name, SKILLS):
        path = normalise(name)
        found = (s for s in catalog.everything if within(f"{s.home.path}/{s.home.manifest}", path))
        return _once(catalog, list(found))
    plugin, _, bare = name.removeprefix(IMPORT_PREFIX).rpartition(":")
    named = [
        skill
        for skill in catalog.everything
        if plugin in ("", skill.home.plugin)
        and bare in (skill.home.folder_name, isinstance(skill, Skill) and skill.own_name)
    ]
    return _once(catalog, named) or ([catalog[name]] if name in catalog else [])


def below(catalog: Catalog, folders: Sequence[str]) -> list[Skill | BrokenSkill]:
    """Every skill that lies in one of these folders on disk, shadowed or broken too."""
    paths = ((skill, skill.home.disk_path) for skill in catalog.everything)
    return _once(catalog, [s for s, p in paths if p and any(within(p, top) for top in folders)])


def _once(catalog: Catalog, skills: list[Skill | BrokenSkill]) -> list[Skill | BrokenSkill]:
    """Leave out a link to a skill that is among them."""
    aliases = {skill.path for skill in catalog.aliases}
    first: dict[str, Skill | BrokenSkill] = {}
    for skill in sorted(skills, key=lambda each: each.home.path in aliases):
        home = skill.home
        first.setdefault(os.path.realpath(home.disk_path) if home.disk_path else home.path, skill)
    return list(first.values())


def outside_folder(workspace: SkillHolder, name: str) -> Path | None:
    """The folder of a skill in no source that `name` means: a path, or a name in the home."""
    catalog, folder, bare = workspace.skills, _folder(name), name.removeprefix(IMPORT_PREFIX)
    if any(bare in (skill.name, skill.own_name) for skill in catalog.all) or _at(catalog, name):
        return None
    if holds_manifest(folder):
        return Path(folder)
    at_home = workspace.home_skills.get(bare)
    return at_home.home.folder if at_home else None


def _at(catalog: Catalog, path: str) -> Skill | BrokenSkill | None:
    skills: list[Skill | BrokenSkill] = [*reversed(catalog.all), *catalog.aliases, *catalog.broken]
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
