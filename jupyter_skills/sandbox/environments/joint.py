"""The declarations of skills that run in one Python, and so need one version of each package."""

from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import permutations, product
from typing import NamedTuple

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from jupyter_skills.errors import ConflictError
from jupyter_skills.sandbox.environments.declarations import PythonDeclaration, python_declaration
from jupyter_skills.sandbox.environments.target import Target
from jupyter_skills.skill.model import Skill


class Declarer(NamedTuple):
    """Some files of a skill, and the packages that they declare."""

    skill: Skill
    files: Sequence[str]
    declaration: PythonDeclaration


def declarers(entrypoints: Iterable[tuple[Skill, str]]) -> list[Declarer]:
    """Those of the entrypoints that declare packages."""
    found = (Declarer(s, [file], python_declaration(s, [file])) for s, file in entrypoints)
    return [each for each in found if each.declaration.requirements]


def joined(parts: Sequence[Declarer], target: Target) -> PythonDeclaration:
    """One declaration for them all. Raises if one pins a version that another rules out."""
    if len(parts) == 1:
        return parts[0].declaration
    names = {name for part in parts for name in part.declaration.names}
    for one, other in permutations(parts, 2):
        for pinned, needed in product(_limits(one, names, target), _limits(other, names, target)):
            if _rules_out(needed, pinned):
                raise ConflictError(
                    f"The skill {one.skill.name} needs {pinned} and {other.skill.name} needs "
                    f"{needed}, but they run in one process. Declare versions that suit both.",
                    path=parts[0].skill.locate(parts[0].declaration.files[0]),
                )
    declarations = [part.declaration for part in parts]
    return PythonDeclaration(
        [requirement for each in declarations for requirement in each.requirements],
        [pin for each in declarations for pin in each.pins],
    )


def _limits(part: Declarer, names: Container[str], target: Target) -> Iterator[Requirement]:
    """What a declaration asks of these packages. A constraint on any other may never apply."""
    every = [*part.declaration.requirements, *(pin.requirement for pin in part.declaration.pins)]
    return (each for each in every if canonicalize_name(each.name) in names and target.needs(each))


def _rules_out(needed: Requirement, pinned: Requirement) -> bool:
    if canonicalize_name(needed.name) != canonicalize_name(pinned.name):
        return False
    exact = (s.version for s in pinned.specifier if s.operator == "==" and "*" not in s.version)
    return any(not needed.specifier.contains(version, prereleases=True) for version in exact)
