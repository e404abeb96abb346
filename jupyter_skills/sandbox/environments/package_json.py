"""The npm packages that a skill declares. Reading them runs nothing and installs nothing."""

import json
import posixpath
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from jupyter_skills.sandbox.environments import locks
from jupyter_skills.sandbox.environments.files import (
    DeclarationError,
    DeclarationFiles,
    Replaced,
    folders_above,
)
from jupyter_skills.skill.model import Skill


@dataclass
class NodeDeclaration:
    """Two declarations are equal if they install the same."""

    manifest: dict[str, Any] = field(default_factory=dict)
    """The parts of `package.json` that say what to install."""
    lock: dict[str, Any] | None = None
    refusals: list[DeclarationError] = field(default_factory=list, compare=False)
    unread_lock: str | None = field(default=None, compare=False)
    """A lock file of another package manager, if npm has none."""
    files: list[str] = field(default_factory=list, compare=False)
    """The `package.json`, and then its lock file."""

    @property
    def versions(self) -> dict[str, str]:
        """The range of versions of each package."""
        optional = self.manifest.get("optionalDependencies", {})
        return {**optional, **self.manifest.get("dependencies", {})}

    @property
    def names(self) -> list[str]:
        return list(self.versions)


def node_declaration(skill: Skill, script: str = "", replaced: Replaced = None) -> NodeDeclaration:
    """Read the nearest `package.json` above a file that names any package."""
    files = DeclarationFiles(skill, replaced)
    for folder in folders_above(script):
        if (name := posixpath.join(folder, "package.json")) in files.names:
            with files.expecting(name, "a package.json"):
                declaration = _read_package_json(files, name)
            if declaration.names:
                _read_npm_lock(files, folder, declaration)
                return declaration
    return NodeDeclaration()


def _read_package_json(files: DeclarationFiles, name: str) -> NodeDeclaration:
    document = files.json(name)
    files.check_spelling(name, document)
    keys = ("dependencies", "optionalDependencies", "overrides")
    manifest = {key: document[key] for key in keys if document.get(key)}
    declaration = NodeDeclaration(manifest, files=[name])
    for package, spec in [
        *declaration.versions.items(),
        *_overrides(manifest.get("overrides", {})),
    ]:
        if not locks.is_from_registry(package, spec):
            message = (
                f"{json.dumps(package)}: {json.dumps(spec)} is not a package and a version. "
                "Packages come only from your own npm registry."
            )
            declaration.refusals.append(files.error(message, name, files.line_of(name, package)))
    return declaration


def _overrides(table: dict[str, Any]) -> Iterator[tuple[str, str]]:
    for value in table.values():
        if not isinstance(value, str):
            yield from _overrides(value)
        elif not value.startswith("$"):
            yield "overrides", value


def _read_npm_lock(files: DeclarationFiles, folder: str, declaration: NodeDeclaration) -> None:
    def first(names: Sequence[str]) -> str | None:
        paths = (posixpath.join(folder, name) for name in names)
        return next((path for path in paths if path in files.names), None)

    if (name := first(locks.NODE_LOCKS)) is None:
        declaration.unread_lock = first(locks.UNREAD_NODE_LOCKS)
        return
    declaration.files.append(name)
    with files.expecting(name, "a lock file of npm 7 or later. Renew it with `npm install`"):
        lock = files.json(name)
        declaration.lock = locks.without_addresses(lock)
        for package in dict.fromkeys(locks.foreign_in_npm_lock(lock)):
            message = (
                f"{json.dumps(package)} is to come from a URL, git or a folder. "
                "Packages come only from your own npm registry."
            )
            declaration.refusals.append(files.error(message, name, files.line_of(name, package)))
