"""Works out which skills the arguments of `check` mean."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from jupyter_skills.catalog.catalog import Catalog
from jupyter_skills.catalog.collection import read_collection
from jupyter_skills.config.root import find_root, is_root
from jupyter_skills.errors import NotFoundError, Problem
from jupyter_skills.skill.files import is_manifest
from jupyter_skills.skill.model import IMPORT_PREFIX, BrokenSkill, Skill
from jupyter_skills.sources.paths import within
from jupyter_skills.workspace import Workspace


@dataclass
class Group:
    """Some of the skills of one workspace or, if that is None, of one collection."""

    workspace: Workspace | None
    catalog: Catalog
    skills: dict[str, Skill | BrokenSkill] = field(default_factory=dict)
    """By their paths."""
    problems: dict[Problem, None] = field(default_factory=dict)
    """Those that belong to no skill, each once."""

    def add(self, skills: Sequence[Skill | BrokenSkill], problems: Sequence[Problem] = ()) -> bool:
        self.skills |= {skill.home.path: skill for skill in skills}
        self.problems |= dict.fromkeys(problems)
        return bool(skills or problems)

    @property
    def everything(self) -> list[Skill | BrokenSkill]:
        return [*self.catalog.all, *self.catalog.broken]


def select(workspace: Workspace, targets: Sequence[str], opened: ExitStack) -> list[Group]:
    """Find skills by name, virtual path or folder; or with no targets, all that are here.

    A folder may lie in another workspace, which stays open as long as `opened` does.
    """
    selection = _Selection(workspace, opened)
    for target in targets:
        selection.add(target)
    if not targets:
        selection.add_folder(workspace.root, ".", loose=not is_root(workspace.root))
    return list(selection.groups.values())


class _Selection:
    def __init__(self, workspace: Workspace, opened: ExitStack) -> None:
        self._workspace = workspace
        self._opened = opened
        self.groups: dict[object, Group] = {}

    def add(self, target: str) -> None:
        path = os.path.expanduser(target)
        if is_manifest(os.path.basename(path)) and os.path.isfile(path):
            path = os.path.dirname(path) or "."
        if not ("/" in target and os.path.isdir(path)):
            own = self._group(self._workspace.root)
            if own.add(list(_named(own.everything, target))):
                return
        if os.path.isfile(path):
            message = "This is a file. Name a skill, a folder or a SKILL.md."
            raise NotFoundError(message, path=target)
        if not os.path.isdir(path):
            if "/" in target.removeprefix(IMPORT_PREFIX):
                raise NotFoundError("There is no such folder. Check the path.", path=target)
            self._workspace.find(target)  # raises, with the nearest names
        if not self.add_folder(Path(os.path.abspath(path)), path, loose=True):
            message = "There is no skill in this folder: nothing below it is named SKILL.md."
            raise NotFoundError(message, path=target)

    def add_folder(self, folder: Path, location: str, *, loose: bool) -> bool:
        """Add the skills of the folder's workspace that lie in it and, if `loose`, any others."""
        real = folder.resolve()
        is_own = any(map(folder.is_relative_to, _sources(self._workspace)))
        root = self._workspace.root if is_own else find_root(real)
        sources: list[Path] = []
        found = False
        if root == self._workspace.root or is_root(root):
            group = self._group(root)
            assert group.workspace
            sources = [source.resolve() for source in _sources(group.workspace)]
            if real == root:
                memory = group.workspace.library.memory_problems()
                found = group.add(group.everything, [*group.catalog.source_problems, *memory])
            else:
                found = group.add(*_below(group, root, (str(folder), str(real))))
        if loose and not any(map(real.is_relative_to, sources)):
            found |= self._add_collection(real, location, sources)
        return found

    def _add_collection(self, folder: Path, location: str, sources: list[Path]) -> bool:
        catalog = read_collection(folder, location, sources)
        if not (catalog.all or catalog.broken or catalog.source_problems):
            return False
        known = {_real(skill) for group in self.groups.values() for skill in group.skills.values()}
        group = self.groups.setdefault(location, Group(None, catalog))
        new = [skill for skill in group.everything if not known or _real(skill) not in known]
        group.add(new, catalog.source_problems)
        return True

    def _group(self, root: Path) -> Group:
        if root not in self.groups:
            workspace = self._workspace
            if root != workspace.root:
                workspace = self._opened.enter_context(Workspace(root))
            self.groups[root] = Group(workspace, workspace.skills)
        return self.groups[root]


def _named(skills: Sequence[Skill | BrokenSkill], target: str) -> Iterator[Skill | BrokenSkill]:
    """Every skill of that name, shadowed or broken too, or below that virtual path."""
    name = target.removeprefix(IMPORT_PREFIX)
    for skill in skills:
        names = skill.home.folder_name, skill.name if isinstance(skill, Skill) else None
        manifest = f"{skill.home.path}/{skill.home.manifest}"
        if name in names or (target.startswith("/skills") and within(manifest, target)):
            yield skill


def _below(
    group: Group, root: Path, folders: Sequence[str]
) -> tuple[list[Skill | BrokenSkill], list[Problem]]:
    def is_below(path: str | None) -> bool:
        return path is not None and any(within(path, folder) for folder in folders)

    skills = [skill for skill in group.everything if is_below(skill.home.disk_path)]
    problems = group.catalog.source_problems
    return skills, [p for p in problems if is_below(os.path.normpath(root / p.path))]


def _sources(workspace: Workspace) -> list[Path]:
    return [source.folder for source in workspace.library.sources.values() if source.folder]


def _real(skill: Skill | BrokenSkill) -> str:
    return os.path.realpath(skill.home.disk_path or skill.home.path)
