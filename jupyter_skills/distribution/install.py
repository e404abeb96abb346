"""Takes a skill from an archive, a folder or a git repository into a source. None of it runs."""

import os
import posixpath
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from jupyter_skills.authoring.placing import destination, folder_for
from jupyter_skills.catalog.catalog import Catalog, cannot_load
from jupyter_skills.catalog.collection import read_collection
from jupyter_skills.distribution import archive, git
from jupyter_skills.errors import (
    ConflictError,
    DeniedError,
    NotFoundError,
    SkillError,
    UnknownSkillError,
    did_you_mean,
)
from jupyter_skills.skill.files import File, is_manifest
from jupyter_skills.skill.model import BrokenSkill, Skill
from jupyter_skills.sources.source import ABSENT
from jupyter_skills.workspace import Workspace

_CODE = {".bash", ".bat", ".cjs", ".cmd", ".exe", ".ipynb", ".js", ".jsx", ".mjs", ".mts", ".php"}
_CODE |= {".pl", ".ps1", ".py", ".r", ".rb", ".sh", ".so", ".ts", ".tsx", ".wasm", ".zsh"}
_LEFT_OUT = ("broken-link", "file-name", "limit", "outside-link", "unreadable")


class Installed(NamedTuple):
    skill: Skill
    names: list[str]
    scripts: list[str]
    """Every file that is code, wherever in the skill it lies."""


def install(
    workspace: Workspace,
    origin: str,
    source: str | None = None,
    *,
    name: str | None = None,
    ref: str | None = None,
    force: bool = False,
) -> Installed:
    """Install the one skill in `origin`, or the one called `name`, whole or not at all."""
    with _fetched(origin, ref) as folder:
        skill = _choose(read_collection(folder, git.without_password(origin)), name, origin)
        if lost := next((found for found in skill.problems if found.code in _LEFT_OUT), None):
            raise DeniedError(
                f"The skill cannot be installed whole. {lost.message}", path=lost.path
            )
        with suppress(UnknownSkillError):  # a copy would be rid of the marks on an agent's work
            workspace.library.trust.require(workspace.find(str(skill.home.disk_path)))
        files = archive.read_files(skill, skill.files.fingerprints())
    target = destination(workspace, source, folder_for(skill))
    path = f"{target.path}/{folder_for(skill)}"
    taken = _taken(workspace, path, skill.name, target.name)
    if taken and not force:
        message = "This exists already, and is left as it is. Replace it with `--force`."
        raise ConflictError(message, path=taken)
    path = taken or path
    workspace.library.gate.replace(
        path, files, action="install", expected=None if force else ABSENT
    )
    scripts = [name for name, file in files.items() if _is_code(name, file)]
    return Installed(workspace.find(path), sorted(files), sorted(scripts))


@contextmanager
def _fetched(origin: str, ref: str | None) -> Iterator[Path]:
    path = Path(os.path.expanduser(origin))
    is_git = git.is_repository(origin) or (ref and os.path.isdir(path))
    if not is_git and os.path.isfile(path) and is_manifest(path.name):
        path = path.parent
    if not is_git and os.path.isdir(path):
        yield path.resolve()
        return
    if not is_git and not os.path.isfile(path):
        message = "There is no such file or folder. Give an archive, a folder or a git URL."
        raise NotFoundError(message, path=origin)
    with tempfile.TemporaryDirectory(prefix="jupyter-skills-") as scratch:
        # A skill at the very top takes the name of what held it, if it has none of its own.
        folder = Path(scratch).resolve() / (path.stem.strip(".") or "skill")
        if is_git:
            git.clone(origin, ref, folder)
            _cut_links(folder)
        else:
            archive.extract(path, folder, origin)
        yield folder


def _cut_links(clone: Path) -> None:
    """Make links that lead out of a clone lead nowhere, so that nothing is read through them."""
    for folder, folders, files in os.walk(clone):
        for path in (Path(folder, name) for name in (*folders, *files)):
            if path.is_symlink() and not Path(os.path.realpath(path)).is_relative_to(clone):
                path.unlink()
                path.symlink_to(path.name)


def _choose(catalog: Catalog, name: str | None, origin: str) -> Skill:
    shown = git.without_password(origin)
    skills: dict[str, Skill | BrokenSkill] = {s.home.folder_name: s for s in catalog.broken}
    skills |= catalog
    if not skills:
        message = "There is no skill in this: nothing in it is named SKILL.md."
        raise NotFoundError(message, path=shown)
    listed = ", ".join(sorted(skills)[:30]) + ", …" * (len(skills) > 30)
    if name is None and len(skills) > 1:
        message = f"This holds {len(skills):,} skills. Choose one with `--skill`: {listed}."
        raise SkillError(message, path=shown)
    if name is not None and name not in skills:
        hint = did_you_mean(name, skills) or f" It has: {listed}."
        raise NotFoundError(f"There is no skill {name!r} in this.{hint}", path=shown)
    skill = skills[name or next(iter(skills))]
    if isinstance(skill, BrokenSkill):
        raise cannot_load(skill)
    return skill


def _taken(workspace: Workspace, path: str, name: str, source: str) -> str | None:
    """The path of what the skill would replace: what is in its place, or its namesake there."""
    if workspace.library.gate.files(path):
        return path
    namesakes = (s.path for s in workspace.skills.all if (s.name, s.source) == (name, source))
    return next(namesakes, None)


def _is_code(name: str, file: File) -> bool:
    suffix = posixpath.splitext(name)[1].lower()
    return suffix in _CODE or file.data.startswith(b"#!") or (file.executable and not suffix)
