"""The versions and hashes in a lock file. Its addresses are never used."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from packaging.requirements import Requirement

from jupyter_skills.sandbox.environments.files import DeclarationFiles

PYTHON_LOCKS = ("uv.lock", "pylock.toml", "poetry.lock")
NODE_LOCKS = ("npm-shrinkwrap.json", "package-lock.json")
UNREAD_NODE_LOCKS = ("yarn.lock", "pnpm-lock.yaml", "bun.lock", "bun.lockb")

_DEPENDENCY_KEYS = ("dependencies", "optionalDependencies", "peerDependencies", "requires")
_NPM_NAME = r"(?:@[\w~-][\w.~-]*/)?[\w~-][\w.~-]*"
_NPM_RANGE = r"(?!\s*\.)(?!.*\.(?:tgz|tar|gz)\s*$)[\w .*+^~<>=|-]*"
_FROM_REGISTRY = re.compile(rf"npm:{_NPM_NAME}(?:@{_NPM_RANGE})?|{_NPM_RANGE}", re.I | re.A)
_HASH = re.compile(r"sha(?:256|384|512):[0-9a-f]+")


class Pin(NamedTuple):
    requirement: Requirement
    hashes: tuple[str, ...] = ()
    foreign: bool = False
    """Whether it was locked from a repository, a URL or a folder, and not from an index."""


def python_pins(files: DeclarationFiles, name: str) -> list[Pin]:
    """Read a lock file of uv or Poetry, or a `pylock.toml`."""
    lock = files.toml(name)
    with files.expecting(name, "a lock file"):
        return [_pin(package) for package in lock.get("package", lock.get("packages", []))]


def _pin(package: dict[str, Any]) -> Pin:
    source = package.get("source", {})
    from_index = not source or "registry" in source or source.get("type") == "legacy"
    if not from_index or package.keys() & {"vcs", "directory", "archive"}:
        return Pin(Requirement(package["name"]), foreign=True)
    markers = package.get("resolution-markers") or [package.get("marker", package.get("markers"))]
    condition = " or ".join(f"({marker})" for marker in markers if isinstance(marker, str))
    text = f"{package['name']}=={package['version']}" + (f"; {condition}" if condition else "")
    hashes = [
        file.get("hash") or f"sha256:{file.get('hashes', {}).get('sha256')}"
        for file in package.get("wheels", package.get("files", []))
    ]
    return Pin(Requirement(text), tuple(filter(_HASH.fullmatch, hashes)))


def is_from_registry(name: str, spec: str) -> bool:
    """Whether npm takes this dependency from its registry, and not from a URL, git or a folder."""
    return bool(re.fullmatch(_NPM_NAME, name, re.A) and _FROM_REGISTRY.fullmatch(spec))


def foreign_in_npm_lock(lock: dict[str, Any]) -> Iterator[str]:
    """Name the packages of an npm lock file that do not come from a registry."""
    for path, package in lock.get("packages", {}).items():
        if not path or package.get("dev"):
            continue
        name = package.get("name") or path.rpartition("node_modules/")[2]
        is_inside = re.fullmatch(rf"(?:node_modules/{_NPM_NAME}/)+", f"{path}/", re.A)
        is_tarball = re.fullmatch(
            r"https?://.*/-/.*\.tgz", package.get("resolved", "http:///-/.tgz")
        )
        if not (is_inside and is_tarball and is_from_registry(name, package.get("version", "/"))):
            yield name
        for key in _DEPENDENCY_KEYS:
            specs = package.get(key, {}).items()
            yield from (other for other, spec in specs if not is_from_registry(other, spec))


def without_addresses(lock: dict[str, Any]) -> dict[str, Any]:
    """An npm lock file from which npm takes versions and hashes, and asks the user's registry."""
    packages = {
        path: {key: value for key, value in package.items() if key != "resolved"}
        for path, package in lock["packages"].items()
        if path and not package.get("dev")
    }
    return {"lockfileVersion": 3, "packages": {"": {}, **packages}}
