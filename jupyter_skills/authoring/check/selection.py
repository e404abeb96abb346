"""Works out which skills the arguments of `check` mean."""

import os
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from jupyter_skills import lookup
from jupyter_skills.catalog.catalog import Catalog
from jupyter_skills.catalog.collection import read_collection
from jupyter_skills.changes.gate import Gate
from jupyter_skills.config.root import find_root, is_root
from jupyter_skills.errors import NotFoundError, Problem
from jupyter_skills.skill.files import is_manifest
from jupyter_skills.skill.model import IMPORT_PREFIX, BrokenSkill, Skill
from jupyter_skills.sources.folder import FolderSource
from jupyter_skills.sources.paths import SKILLS, within
from jupyter_skills.sources.state import CONFIG
from jupyter_skills.workspace import Workspace


@dataclass
class Group:
    """Some of the skills of one catalog: a workspace's, or that of a folder beside its sources."""

    workspace: Workspace
    catalog: Catalog
    gate: Gate | None = None
    """What a repair writes through. A folder that is only visited gets no history."""
    start: str = ""
    """The way to where the catalog's paths begin, if that is another workspace's root."""
    skills: dict[str, Skill | BrokenSkill] = field(default_factory=dict)
    """By their paths."""
    problems: dict[Problem, None] = field(default_factory=dict)
    """Those that belong to no skill, each once."""

    def add(self, skills: Iterable[Skill | BrokenSkill], problems: Iterable[Problem] = ()) -> None:
        self.skills |= {skill.home.path: skill for skill in skills}
        self.problems |= dict.fromkeys(problems)

    def shown(self, path: str) -> str:
        """Spell one of the catalog's paths for the person who asked."""
        is_own = not self.start or within(path, SKILLS)
        return path if is_own else os.path.normpath(os.path.join(self.start, path))


class Selection:
    """The skills that names, virtual paths and folders mean; with no targets, all that are here.

    A folder may lie in another workspace, which stays open as long as `opened` does.
    """

    def __init__(self, workspace: Workspace, targets: Sequence[str], opened: ExitStack) -> None:
        self._workspace = workspace
        self._opened = opened
        self._groups: dict[object, Group] = {}
        self.lasting_targets = [each for target in targets for each in self._add(target)]
        """The same targets, in a spelling that outlasts the repair of a name or a file's name."""
        if not targets:
            self._add_folder(str(workspace.root), ".", loose=not is_root(workspace.root))

    @property
    def groups(self) -> list[Group]:
        return list(self._groups.values())

    def _add(self, target: str) -> list[str]:
        path = os.path.expanduser(target)
        if is_manifest(os.path.basename(path)) and os.path.isfile(path):
            path = os.path.dirname(path) or "."
        if not (os.path.isdir(path) and ("/" in target or path == ".")):
            own = self._group(self._workspace.root, ".")
            if skills := lookup.candidates(own.catalog, target):
                own.add(skills)
                return [skill.home.path for skill in skills]
        if os.path.isfile(path):
            message = "This is a file. Name a skill, a folder or a SKILL.md."
            raise NotFoundError(message, path=target)
        if not os.path.isdir(path):
            if "/" in target.removeprefix(IMPORT_PREFIX):
                raise NotFoundError("There is no such folder. Check the path.", path=target)
            at_home = lookup.outside_folder(self._workspace, target)
            path = str(at_home or self._workspace.find(target).home.disk_path)  # which raises
        if not self._add_folder(path, path, loose=True):
            message = "There is no skill in this folder: nothing below it is named SKILL.md."
            raise NotFoundError(message, path=target)
        return [os.path.join(path, "")]

    def _add_folder(self, path: str, location: str, *, loose: bool) -> bool:
        """Add the skills of the folder's workspace that lie in it and, if `loose`, any others."""
        folder, real = Path(os.path.abspath(path)), Path(path).resolve()
        root = self._workspace.root if self._is_own(folder) else find_root(real)
        group = self._group(root, location)
        catalog, places = group.catalog, (str(folder), str(real))
        if real == root:
            skills: list[Skill | BrokenSkill] = [*catalog.all, *catalog.broken]
            problems = [*catalog.source_problems, *group.workspace.own_problems]
        else:
            skills = lookup.below(catalog, places)
            problems = [
                each
                for each in catalog.source_problems
                if any(within(os.path.normpath(root / each.path), place) for place in places)
            ]
        group.add(skills, problems)
        sources = [source.resolve() for source in _whole_sources(group.workspace)]
        if loose and not any(map(real.is_relative_to, sources)):
            others = read_collection(real, location, sources)
            return self._add_others(group, others, location) or bool(skills or problems)
        return bool(skills or problems)

    def _is_own(self, folder: Path) -> bool:
        """Whether the folder lies in one of this workspace's sources, or holds one."""
        is_part = folder.is_relative_to(self._workspace.root) and not (folder / CONFIG).exists()
        return any(
            folder.is_relative_to(source) or (is_part and source.is_relative_to(folder))
            for source in _whole_sources(self._workspace)
        )

    def _add_others(self, beside: Group, catalog: Catalog, location: str) -> bool:
        """Add the skills that lie in no source, less any that a link has brought in already."""
        skills: list[Skill | BrokenSkill] = [*catalog.all, *catalog.broken]
        known = {_real(s) for g in self.groups for s in g.skills.values()} if skills else set()
        told = {(beside.shown(problem.path), problem.code) for problem in beside.problems}
        self._groups.setdefault(location, Group(beside.workspace, catalog)).add(
            (skill for skill in skills if _real(skill) not in known),
            (each for each in catalog.source_problems if (each.path, each.code) not in told),
        )
        return bool(skills or catalog.source_problems)

    def _group(self, root: Path, location: str) -> Group:
        if root not in self._groups:
            workspace, start = self._workspace, ""
            if root != workspace.root:
                workspace = self._opened.enter_context(Workspace(root))
                start = str(root) if os.path.isabs(location) else os.path.relpath(root)
            gate = workspace.gate if not start or is_root(root) else None
            self._groups[root] = Group(workspace, workspace.skills, gate, start)
        return self._groups[root]


def _whole_sources(workspace: Workspace) -> list[Path]:
    """The folders in which the workspace knows every skill."""
    sources = workspace.sources.values()
    return [each.folder for each in sources if isinstance(each, FolderSource) and not each.shallow]


def _real(skill: Skill | BrokenSkill) -> str:
    return os.path.realpath(skill.home.disk_path or skill.home.path)
