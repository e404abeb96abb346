"""Joins the sources, the rules and the gate of one user under one configuration."""

import logging
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from jupyter_skills.catalog.catalog import GAP_CODES, Catalog
from jupyter_skills.catalog.discovery import Discovery
from jupyter_skills.catalog.index import Index
from jupyter_skills.catalog.versions import SkillVersions
from jupyter_skills.catalog.view import AgentView
from jupyter_skills.changes.gate import Gate
from jupyter_skills.changes.history import History
from jupyter_skills.changes.lock.history import LockKeeper
from jupyter_skills.changes.mounts import Mounts
from jupyter_skills.changes.requests import Requests
from jupyter_skills.changes.rules import Decision, Operation, Rules
from jupyter_skills.changes.trust import Trust
from jupyter_skills.changes.undo import Undo
from jupyter_skills.errors import NotFoundError, Problem, SkillError, UnavailableError
from jupyter_skills.skill.files import File, decode
from jupyter_skills.skill.model import Skill
from jupyter_skills.sources.health import storage_problems
from jupyter_skills.sources.journal import Journal
from jupyter_skills.sources.memory.source import MemoryFiles
from jupyter_skills.sources.overlay import OverlayMemory, OverlaySource
from jupyter_skills.sources.paths import MEMORY, join, normalise, relative
from jupyter_skills.sources.recovery import Recovery, recover
from jupyter_skills.sources.source import Source

_log = logging.getLogger(__name__)


class Library:
    """Every skill that a user has, as a `SkillView`. It calls `changed` after each change."""

    def __init__(
        self,
        sources: Mapping[Source, Discovery],
        memory: MemoryFiles,
        rules: Rules,
        user: str,
        journal: Journal,
        changed: Callable[[], None] = lambda: None,
        base: "Library | None" = None,
    ) -> None:
        self.sources = {source.name: source for source in sources}
        self.memory = memory
        self.rules = rules
        self.folders: list[Path] = base.folders if base else [s.folder for s in sources if s.folder]
        """Where the folder sources are on disk."""
        self.mounts: Mounts = (
            _OverlayMounts(self, base) if base else Mounts(self.sources, memory, rules)
        )
        self.gate = Gate(self.mounts, user, self._changed)
        self.requests = Requests(self.gate)
        self.history = History(self.mounts, self.catalog)
        self.trust = Trust(self.gate)
        self.versions = SkillVersions()
        self.lock = LockKeeper(journal)
        self.undo = Undo(self.gate, self.history, self.lock)
        self._discoveries = sources
        self._user = user
        self._journal = journal
        self._notify = changed
        self._base = base
        self._index: Index = Index(list(sources.values()), base._index if base else None)
        self._views: dict[tuple[str, ...] | None, AgentView] = {}
        if base is None:
            journal.recover()

    def catalog(self) -> Catalog:
        return self._index.catalog()

    def find(self, name: str) -> Skill:
        return self._index.find(name)

    def agent_view(self, prefixes: Sequence[str] | None = None) -> AgentView:
        """What an agent may read of the skills below those virtual paths, or of all."""
        key = None if prefixes is None else tuple(map(normalise, prefixes))
        if key not in self._views:
            readable = self.mounts.readable if self.rules.restrict("read") else None
            base = self._base.agent_view(key) if self._base else None
            self._views.setdefault(key, AgentView(self._index, key, readable, base))
        return self._views[key]

    def overlay(
        self,
        hide: Collection[str],
        hide_parts: Collection[str],
        files: Mapping[str, File | None],
        in_place: bool = False,
    ) -> "Library":
        """This library as it is now, under changes that stay in memory. See `with_overlay`."""
        catalog = self.catalog()
        hidden = [skill.path for skill in catalog.found if skill.name in hide] if hide else []
        memory = OverlayMemory(self.memory, _below(files, MEMORY))
        sources: dict[Source, Discovery] = {}
        for base, discovery in self._discoveries.items():
            source = OverlaySource(base, _below(dict.fromkeys(hidden), base.path), hide_parts)
            source.folder = base.folder if in_place else None
            if written := _below(files, base.path):
                source.put(written)
            sources[source] = discovery.fork(source)
        return Library(sources, memory, self.rules, self._user, self._journal, base=self)

    def agent_memory(self) -> dict[str, str]:
        """The text of each memory file that an agent is sent, by virtual path and in order.

        A file comes once, however many names it has, and an import only if its importer does.
        """
        texts, keys, importers = {}, set(), self.memory.importers
        for name in self.memory.names:
            path = join(MEMORY, name)
            try:
                is_wanted = name not in importers or join(MEMORY, importers[name]) in texts
                if is_wanted and (key := self.memory.key(name)) not in keys:
                    texts[path] = decode(self.gate.read(path, checked=True).data, path)
                    keys.add(key)
            except SkillError as error:  # it is denied, or else among the workspace's problems
                _log.debug("The agent is not sent %s: %s", path, error)
        return texts

    def memory_problems(self) -> Iterator[Problem]:
        """The memory files and the imports that an agent cannot be given."""
        yield from self.memory.problems
        for name in self.memory.names:
            try:
                decode(self.memory.read(name).data, name)
            except SkillError as error:
                message = f"This memory file is left out. {error.message}"
                yield Problem(self.memory.locate(name), error.line, "memory", "warning", message)

    def storage_problems(self) -> list[Problem]:
        """What is damaged, missing or left under an old name, where the sources are kept."""
        return (
            [] if self._base else storage_problems(self.sources.values(), self._journal, self._user)
        )

    def recover(self, *, dry_run: bool) -> Recovery:
        """See `Workspace.recover`."""
        recovery = recover(self.mounts.all, self._journal, dry_run=dry_run)
        self._changed()
        return recovery

    def gaps(self) -> list[Problem]:
        """The problems of the sources that are down, damaged, missing or renamed."""
        problems = [*self.catalog().source_problems, *self.storage_problems()]
        return [problem for problem in problems if problem.code in GAP_CODES]

    def revision(self) -> Hashable:
        """A cheap token that differs after a change through any gate, or in a store."""
        tokens: list[Hashable] = []
        for source in self.mounts.all:
            try:
                tokens.append(source.database.revision(source.ledger_scope))
            except UnavailableError:
                tokens.append(None)
        return tuple(tokens)

    def _changed(self) -> None:
        self._index.forget()
        self._notify()


@dataclass(frozen=True)
class LiveAgentView:
    """An agent's view that follows edits of `skills.yaml`, as it fetches the library each time."""

    library: Callable[[], Library]
    prefixes: Sequence[str] | None

    def catalog(self) -> Catalog:
        return self.library().agent_view(self.prefixes).catalog()

    def find(self, name: str) -> Skill:
        return self.library().agent_view(self.prefixes).find(name)


class _OverlayMounts(Mounts):
    """Leaves decisions to the real sources, which know the other names that links give a file."""

    def __init__(self, library: Library, base: Library) -> None:
        super().__init__(library.sources, library.memory, library.rules)
        self._base = base

    def decider(self, operation: Operation) -> Callable[[str], Decision]:
        below, own = self._base.mounts.decider(operation), super().decider(operation)

        def decide(path: str) -> Decision:
            try:
                return below(path)
            except NotFoundError:  # a memory file that only the overlay has
                return own(path)

        return decide


def _below(files: Mapping[str, File | None], top: str) -> dict[str, File | None]:
    """Those of the files that lie in the source at `top`, by their names there."""
    names = {relative(normalise(path), top): file for path, file in files.items()}
    return {name: file for name, file in names.items() if name is not None}
