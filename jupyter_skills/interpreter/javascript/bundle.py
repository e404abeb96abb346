"""Code that is served in place of the packages that a module imports."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

from jupyter_skills.interpreter.resolver import Module, Resolver
from jupyter_skills.skill.model import IMPORT_PREFIX


@dataclass(frozen=True)
class PackageBundle:
    """A script that sets `library` to an object of namespaces, by their specifiers."""

    code: str

    @cached_property
    def key(self) -> str:
        return hashlib.sha256(self.code.encode()).hexdigest()[:16]


class Bundler(Protocol):
    def bundle(self, importer: Module, spec: str, resolver: Resolver) -> PackageBundle:
        """The bundle that holds the package `spec`. Raises `SkillError` if there is none."""


def is_package(spec: str) -> bool:
    return spec.partition("/")[0] not in ("", ".", "..") and not spec.startswith(IMPORT_PREFIX)
