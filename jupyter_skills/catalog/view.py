"""The skills that someone may see: a person all of them, and an agent its own."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Protocol

from jupyter_skills.catalog.catalog import Catalog
from jupyter_skills.errors import DeniedError, UnknownSkillError
from jupyter_skills.skill.files import MAX_FILE_BYTES, File, Fingerprint, SkillFiles
from jupyter_skills.skill.model import Skill, SkillLocation
from jupyter_skills.sources.paths import within

Filter = Callable[[Sequence[str]], list[str]]
"""Of some virtual paths, returns those that may be read."""


class SkillView(Protocol):
    """Skills that are never stale."""

    def catalog(self) -> Catalog:
        """Look at every source. While nothing has changed, this returns the same object."""

    def find(self, name: str) -> Skill:
        """Return one skill, cheaply enough for every call of a helper."""


class AgentView:
    """The skills below `prefixes`, less the skills and files that `readable` filters out."""

    def __init__(
        self,
        whole: SkillView,
        prefixes: Sequence[str] | None,
        readable: Filter | None,
        base: "AgentView | None" = None,
    ) -> None:
        """A view of an overlay shares the work of its `base` while their skills are the same."""
        self._base = base
        self._whole = whole
        self._prefixes = prefixes
        self._readable = readable
        self._cached: tuple[Catalog | None, Catalog] = None, Catalog()

    def catalog(self) -> Catalog:
        whole = self._whole.catalog()
        if self._prefixes is None and self._readable is None:
            return whole
        cached = self._cached
        if cached[0] is not whole and self._base and self._base._whole.catalog() is whole:
            cached = self._cached = whole, self._base.catalog()
        if cached[0] is not whole:
            cached = self._cached = whole, self._narrow(whole)
        return cached[1]

    def find(self, name: str) -> Skill:
        if self._prefixes is None and self._readable is None:
            return self._whole.find(name)
        whole, narrowed = self._cached
        # If the person's skill of this name is unchanged and is the agent's too, that will do.
        if whole is not None and name in narrowed and narrowed[name].path == whole[name].path:
            with suppress(UnknownSkillError):
                if self._whole.find(name) is whole[name]:
                    return narrowed[name]
        return self.catalog()[name]

    def _narrow(self, whole: Catalog) -> Catalog:
        paths = [_manifest(skill.home) for skill in whole.everything if self._includes(skill.home)]
        visible = set(self._readable(paths) if self._readable else paths)
        skills = (skill for skill in whole.found if _manifest(skill.home) in visible)
        broken = [skill for skill in whole.broken if _manifest(skill.home) in visible]
        down = [problem for problem in whole.unavailable if self._would_feed(problem.path)]
        return Catalog(map(self._guard, skills), broken, down)

    def _would_feed(self, source: str) -> bool:
        """Whether the source at this virtual path might hold a skill of this view."""
        tops = [source if within(source, p) else p for p in self._prefixes or ()]
        tops = [source] if self._prefixes is None else [top for top in tops if within(top, source)]
        return bool(self._readable(tops) if self._readable else tops)

    def _includes(self, home: SkillLocation) -> bool:
        return self._prefixes is None or any(within(home.path, p) for p in self._prefixes)

    def _guard(self, skill: Skill) -> Skill:
        if self._readable is None:
            return skill
        files = _ReadableFiles(skill.files, skill.path, self._readable)
        return replace(skill, home=replace(skill.home, files=files))


@dataclass(frozen=True)
class _ReadableFiles:
    files: SkillFiles
    path: str
    readable: Filter

    def fingerprints(self) -> dict[str, Fingerprint]:
        fingerprints = self.files.fingerprints()
        paths = set(self.readable([f"{self.path}/{name}" for name in fingerprints]))
        return {
            name: fingerprint
            for name, fingerprint in fingerprints.items()
            if f"{self.path}/{name}" in paths
        }

    def fingerprint(self, name: str) -> Fingerprint | None:
        return self.files.fingerprint(name) if self.readable([f"{self.path}/{name}"]) else None

    def read(self, name: str, limit: int = MAX_FILE_BYTES) -> File:
        if not self.readable([f"{self.path}/{name}"]):
            raise DeniedError("A rule denies reading this file.", path=f"{self.path}/{name}")
        return self.files.read(name, limit)


def _manifest(home: SkillLocation) -> str:
    return f"{home.path}/{home.manifest}"
