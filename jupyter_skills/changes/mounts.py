"""Which source a virtual path lies in, and what the rules say of it."""

import logging
import os
from collections.abc import Callable, Mapping, Sequence

from jupyter_skills.changes.rules import Decision, Operation, Rules
from jupyter_skills.errors import NotFoundError, SkillError, did_you_mean
from jupyter_skills.sources.folder import FolderSource
from jupyter_skills.sources.memory.source import MemoryFiles
from jupyter_skills.sources.paths import MEMORY, SKILLS, join, normalise, relative
from jupyter_skills.sources.source import Source

_log = logging.getLogger(__name__)


class Mounts:
    """The sources under `/skills/`, memory under `/memory/`, and the rules over both."""

    def __init__(self, sources: Mapping[str, Source], memory: MemoryFiles, rules: Rules) -> None:
        self.all: list[Source] = [*sources.values(), memory]
        self._sources = sources
        self._memory = memory
        self._rules = rules

    def resolve(self, path: str) -> tuple[Source, str]:
        """Return the source of a path in any spelling, and the name in it."""
        path = normalise(path)
        if (name := relative(path, MEMORY)) is not None:
            self._memory.require(name)
            return self._memory, name
        source, _, name = (relative(path, SKILLS) or "").partition("/")
        if source not in self._sources:
            hint = did_you_mean(source, self._sources)
            places = ", ".join(f"{source.path}/" for source in self._sources.values())
            message = f"This is not in a source or a memory file. The sources are: {places}."
            raise NotFoundError(message + hint, path=path)
        return self._sources[source], name

    def locate(self, path: str) -> tuple[Source, str]:
        """Like `resolve`, but a person may also give the path that a file has on disk."""
        try:
            return self.resolve(path)
        except NotFoundError:
            real = os.path.realpath(os.path.expanduser(path))
            for source in list(self._sources.values())[::-1]:
                if isinstance(source, FolderSource):
                    for name in source.names_of(real, source.scan().links):
                        return source, name
            raise

    def paths_of(self, real: str) -> list[str]:
        """Every virtual path of the file at a real path on disk, with later sources first."""
        sources = [*reversed([*self._sources.values()]), self._memory]
        return [
            join(source.path, name)
            for source in sources
            if isinstance(source, FolderSource) and source.holds(real)
            for name in source.names_of(real, source.scan().links)
        ]

    def source(self, name: str) -> Source:
        """Return a source by its name or its path."""
        name = name.removeprefix(f"{SKILLS}/").rstrip("/")
        if name not in self._sources:
            hint = did_you_mean(name, self._sources) or f" There are: {', '.join(self._sources)}."
            way = "Sources are set in skills.yaml, which `init` writes."
            raise NotFoundError(f"There is no source {name!r}.{hint} {way}")
        return self._sources[name]

    def decider(self, operation: Operation) -> Callable[[str], Decision]:
        """Return a function that decides paths, by the links as they are now."""
        restricted = self._rules.restrict(operation)
        folders = [source for source in self.all if isinstance(source, FolderSource)]
        links = [(source, source.scan().links) for source in folders] if restricted else []

        def decide(path: str) -> Decision:
            source, name = self.resolve(path)
            aliases = []
            if links and isinstance(source, FolderSource):
                for follow in (True, False):
                    try:
                        real = source.resolve(name, follow=follow)
                    except SkillError as error:
                        _log.debug("What is out of reach has no other name: %s", error)
                        continue
                    aliases += [join(s.path, n) for s, to in links for n in s.names_of(real, to)]
            return self._rules.decide(operation, join(source.path, name), aliases)

        return decide

    def readable(self, paths: Sequence[str]) -> list[str]:
        """Of the paths, those that no rule denies reading."""
        if not self._rules.restrict("read"):
            return list(paths)
        decide = self.decider("read")
        return [path for path in paths if decide(path).mode != "deny"]
