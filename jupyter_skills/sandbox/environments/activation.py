"""Offering an environment's packages to the kernel itself, for a Python entrypoint in a cell."""

import importlib
import site
import sys
from collections.abc import Iterator, Sequence
from importlib.metadata import Distribution, distributions
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from jupyter_skills.errors import ConflictError
from jupyter_skills.sandbox.environments.cache import cache_folder
from jupyter_skills.sandbox.environments.declarations import PythonDeclaration
from jupyter_skills.sandbox.environments.joint import Declarer
from jupyter_skills.sandbox.environments.target import Target
from jupyter_skills.sandbox.guest.kit.facts import installed
from jupyter_skills.skill.model import Skill

_together: tuple[dict[str, PythonDeclaration], Path | None] = {}, None
"""What each skill declared whose packages were last put first, by its path, and their folder."""


def is_served(parts: Sequence[Declarer]) -> bool:
    """Whether the packages that come first were chosen for these skills, among others."""
    declared, folder = _together
    is_there = len(parts) < len(declared) and (folder is None or str(folder) in sys.path)
    return is_there and all(declared.get(part.skill.path) == part.declaration for part in parts)


def activate(parts: Sequence[Declarer], folder: Path | None) -> None:
    """Put `folder` before the kernel's packages, unless one that is imported would not do.

    With no folder the kernel's own packages do, but another skill's may have been imported.
    """
    global _together
    for part in parts:
        _check_imported(part.skill, part.declaration, folder)
    if folder:
        _put_first(str(folder))
    _together = {part.skill.path: part.declaration for part in parts}, folder


def _check_imported(skill: Skill, declaration: PythonDeclaration, folder: Path | None) -> None:
    target = Target.kernel()
    own = list(distributions(path=[str(folder)])) if folder else []
    limits = [*declaration.requirements, *(pin.requirement for pin in declaration.pins)]
    limits += [Requirement(text) for each in own for text in each.requires or []]
    limits = [limit for limit in limits if target.needs(limit)]
    names: set[str] = {canonicalize_name(limit.name) for limit in limits}
    expected = target.installed | installed([str(folder)] if folder else [])
    for name, version in _imported(names, expected):
        for limit in (limit for limit in limits if canonicalize_name(limit.name) == name):
            if not limit.specifier.contains(version, prereleases=True):
                raise ConflictError(
                    f"The skill {skill.name} needs {name}{limit.specifier}, "
                    f"but this kernel has imported {name} {version}. Restart the kernel and "
                    f"import the skill first, or declare a range that admits {version}.",
                    path=skill.locate(declaration.origins.get(name, declaration.files[0])),
                )


def _imported(names: set[str], expected: dict[str, str]) -> Iterator[tuple[str, str]]:
    """Those of these packages that are imported at another version than the expected one."""
    for place in sys.path:
        for name, version in installed([place]).items():
            if name in names and version != expected.get(name):
                found = distributions(name=name, path=[place])
                if any(_is_imported(distribution, place) for distribution in found):
                    yield name, version


def _is_imported(distribution: Distribution, place: str) -> bool:
    for file in distribution.files or []:
        if file.name == "__init__.py" or len(file.parts) == 1:
            name = ".".join(file.parts[:-1]) or file.name.partition(".")[0]
            origin = getattr(getattr(sys.modules.get(name), "__spec__", None), "origin", None)
            if origin and Path(origin).is_relative_to(place):
                return True
    return False


def _put_first(folder: str) -> None:
    """Put a folder after the standard library, and before all other installed packages."""
    others = ("site-packages", "dist-packages")
    before = [place for place in sys.path if place != folder]
    if folder not in sys.path:
        site.addsitedir(folder)
    added = [place for place in sys.path if place not in before]
    is_later = (p.endswith(others) or p.startswith(str(cache_folder())) for p in before)
    first = next((number for number, later in enumerate(is_later) if later), len(before))
    sys.path[:] = [*before[:first], *added, *before[first:]]
    importlib.invalidate_caches()
