"""Joins the sources, the rules and the gate of one configuration."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from pathlib import Path

from jupyter_skills.catalog.catalog import Catalog
from jupyter_skills.catalog.index import Index
from jupyter_skills.catalog.view import AgentView, SkillView
from jupyter_skills.changes.gate import Gate
from jupyter_skills.changes.history import History
from jupyter_skills.changes.mounts import Mounts
from jupyter_skills.changes.requests import Requests
from jupyter_skills.changes.rules import Rules
from jupyter_skills.changes.transfer import Transfer
from jupyter_skills.changes.trust import Trust
from jupyter_skills.config.model import SourceSpec
from jupyter_skills.errors import Problem, SkillError, UnavailableError
from jupyter_skills.skill.files import decode
from jupyter_skills.skill.model import Skill
from jupyter_skills.sources.databases.database import Database
from jupyter_skills.sources.databases.postgres import Postgres
from jupyter_skills.sources.databases.sqlite import Sqlite
from jupyter_skills.sources.folder import FolderSource
from jupyter_skills.sources.journal import Journal
from jupyter_skills.sources.memory import MemorySource
from jupyter_skills.sources.paths import normalise
from jupyter_skills.sources.source import Source
from jupyter_skills.sources.store import StoreSource


class Library:
    """Every skill of a workspace, as a `SkillView`. It calls `changed` after each change."""

    def __init__(
        self,
        root: Path,
        sources: Mapping[str, SourceSpec],
        *,
        memory: Sequence[str] = (),
        rules: Rules | None = None,
        org: str = "default",
        user: str = "",
        changed: Callable[[], None] = lambda: None,
    ) -> None:
        self.root = root
        self.rules = rules or Rules()
        self._notify = changed
        self._journal = Journal(root)
        self._stores: dict[str, Database] = {}
        self._views: dict[tuple[str, ...] | None, AgentView] = {}
        self.sources = {name: self._open(name, spec, org, user) for name, spec in sources.items()}
        self.memory = MemorySource(memory, root, self._journal)
        self.mounts = Mounts(self.sources, self.memory, self.rules)
        self.gate = Gate(self.mounts, user, self._changed)
        self.requests = Requests(self.gate)
        self.history = History(self.gate, self.requests)
        self.trust = Trust(self.gate, self._journal)
        self.transfer = Transfer(self.gate)
        self._index = Index(list(self.sources.values()))
        self._journal.recover()

    def catalog(self) -> Catalog:
        return self._index.catalog()

    def find(self, name: str) -> Skill:
        return self._index.find(name)

    def agent_view(self, prefixes: Sequence[str] | None = None) -> SkillView:
        """What an agent may read of the skills below those virtual paths, or of all."""
        key = None if prefixes is None else tuple(map(normalise, prefixes))
        readable = self.mounts.readable if self.rules.restrict("read") else None
        return self._views.setdefault(key, AgentView(self._index, key, readable))

    def memory_problems(self) -> Iterator[Problem]:
        """The listed memory files that an agent cannot be given."""
        for name in self.memory.files:
            try:
                decode(self.memory.read(name).data, name)
            except SkillError as error:
                message = f"This memory file is left out. {error.message}"
                yield Problem(self.memory.locate(name), error.line, "memory", "warning", message)

    def revision(self) -> Hashable:
        """A cheap token that differs after a change through any gate, or in a store."""
        tokens: list[Hashable] = []
        for source in self.mounts.all:
            try:
                tokens.append(source.database.revision(source.ledger_scope))
            except UnavailableError:
                tokens.append(None)
        return tuple(tokens)

    def close(self) -> None:
        """Disconnect from the databases, until the next use."""
        for database in (self._journal.database, *self._stores.values()):
            database.close()

    def _open(self, name: str, spec: SourceSpec, org: str, user: str) -> Source:
        if spec.store is None:
            location = spec.path or "."
            return FolderSource(name, location, self.root, self._journal, optional=spec.optional)
        if spec.store not in self._stores:
            self._stores[spec.store] = (
                Sqlite(self.root, "store.sqlite", store=True)
                if spec.store == "sqlite"
                else Postgres(spec.store.removeprefix("$"))
            )
        owner = None if spec.scope == "org" else user
        return StoreSource(name, self._stores[spec.store], org, owner)

    def _changed(self) -> None:
        self._index.forget()
        self._notify()
