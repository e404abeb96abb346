"""A skill's Python files as the kernel reads them: through a resolver, which notices edits."""

import posixpath
from collections.abc import Callable, Iterable

from jupyter_skills.interpreter.errors import SkillImportError
from jupyter_skills.interpreter.resolver import Module, Resolver
from jupyter_skills.interpreter.syntax import rewrite
from jupyter_skills.sandbox.guest.loader import PythonSources
from jupyter_skills.skill.model import IMPORT_PREFIX, Skill


class ResolvedSources(PythonSources):
    """`guard` is called after a module has been read and before it runs. It refuses by raising."""

    def __init__(
        self, resolver: Resolver, skill: Skill, guard: Callable[[Skill], object] = lambda _: None
    ) -> None:
        self.skill = skill
        self.folder = skill.home.disk_path or skill.path
        self.entry = posixpath.normpath(skill.entrypoint or "")
        self._resolver = resolver
        self._guard = guard

    def names(self) -> set[str]:
        return set(self.skill.files.fingerprints())

    def source(self, name: str) -> str | None:
        module = self._resolver.read(self.skill, name)
        return module.source if module else None

    def sources_read(self) -> Iterable[str]:
        return (m.source for m in self._resolver.modules if m.skill.name == self.skill.name)

    def runnable(self, name: str, source: str) -> str:
        self._guard(self.skill)
        return rewrite(source)

    def data(self, name: str) -> bytes:
        return self.skill.files.read(name).data

    def stem_of(self, importer: Module, spec: str, listing: set[str]) -> str | None:
        """The path in the skill of a module such as `utils` or `..lib.io`, if it is its own."""
        dotted = spec.lstrip(".")
        level, folders = len(spec) - len(dotted), importer.name.split("/")
        if not level:
            return self.own_stem(importer.name, dotted, listing)
        if level > len(folders):
            raise SkillImportError(
                f"Cannot import {spec!r}: it is outside the skill. "
                f"Import another skill as {IMPORT_PREFIX}NAME.",
                path=importer.path,
            )
        return "/".join([*folders[:-level], *filter(None, dotted.split("."))])


def resolve_import(resolver: Resolver, importer: Module, spec: str) -> Module | None:
    """Read the module that an import means, if it is in this skill or is another skill."""
    if spec.startswith(IMPORT_PREFIX):
        return resolver.entry(resolver.find_peer(importer, spec))
    sources = ResolvedSources(resolver, importer.skill)
    stem = sources.stem_of(importer, spec, sources.names())
    name = None if stem is None else sources.module_at(stem)
    return resolver.read(importer.skill, name) if name else None
