"""What is costly to make, and so is shared by every user and run of a workspace."""

import logging
import threading
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TypeVar

from jupyter_skills.cache import LruCache
from jupyter_skills.catalog.discovery import Discovery
from jupyter_skills.changes.rules import Rules
from jupyter_skills.config import Config, ConfigFile
from jupyter_skills.context import RunContext
from jupyter_skills.errors import Problem, UnavailableError
from jupyter_skills.layout.elsewhere import HomeFolder
from jupyter_skills.library import Library
from jupyter_skills.sources.databases.database import Database
from jupyter_skills.sources.databases.sqlite import Sqlite
from jupyter_skills.sources.folder import FOLDER_SCOPE, FolderSource
from jupyter_skills.sources.journal import Journal
from jupyter_skills.sources.memory.source import MemorySource
from jupyter_skills.sources.paths import UNSPELLABLE
from jupyter_skills.sources.source import Source
from jupyter_skills.sources.spec import SourceSpec, for_user

MAX_LIBRARIES = 256
"""How many users' skills stay parsed between their calls."""

_log = logging.getLogger(__name__)


class Pool(Protocol):
    """Holds processes or connections for many owners."""

    def close(self, context: RunContext | None = None) -> None:
        """End those of the context's owner, or all."""


SomePool = TypeVar("SomePool", bound=Pool)


class _Listener(NamedTuple):
    call: Callable[[], None]
    elsewhere: bool


class Resources:
    """The connections, indexes, pools and listeners of the workspace at `root`."""

    def __init__(self, root: Path, user: str) -> None:
        self.root = root
        self.user = user
        """The user of this process, who acts wherever no other is named."""
        self._lock = threading.RLock()
        self._config_file = ConfigFile(root, self._changed_folders)
        self._journal = Journal(root)
        self._databases: dict[str, Database] = {}
        self._discoveries = LruCache[tuple[Source, Discovery]](4 * MAX_LIBRARIES)
        self._libraries = LruCache[Library](MAX_LIBRARIES)
        self._contexts: dict[str, RunContext] = {}  # of the users who have loaded or set anything
        self._pools: dict[object, Any] = {}
        self._listeners: tuple[_Listener, ...] = ()

    def context(self, user: str) -> RunContext:
        """The context in which a user's next run begins."""
        return self._contexts.get(user) or RunContext(user)

    def update(self, user: str, change: Callable[[RunContext], RunContext]) -> None:
        """Replace a user's context by a changed one. Runs that have begun keep theirs."""
        with self._lock:
            context = self._contexts[user] = change(self.context(user))
            if context == RunContext(user):
                del self._contexts[user]

    def config(self, context: RunContext, *, thorough: bool = False) -> Config:
        """The settings as they are now, unless the context has an overlay.

        A `thorough` look also finds a source that has appeared deep in the repository.
        """
        if context.overlay:
            return context.overlay.config
        with self._lock:
            return self._config_file.load(thorough=thorough)

    @property
    def layout_problems(self) -> list[Problem]:
        """What is wrong with the manifests by which the sources were found."""
        return self._config_file.problems

    @cached_property
    def home_folder(self) -> HomeFolder:
        return HomeFolder(self._journal)

    def library(self, context: RunContext) -> Library:
        """The sources and the gate, as the context's user has them under the present settings."""
        if context.overlay:
            return context.overlay.library
        config = self.config(context)
        specs = config.sources | {name: SourceSpec(path) for name, path in context.folders}
        rules = config.permissions, *(rule.line for rule in config.permissions)
        key = context.user, config.org, *specs.items(), config.memory, rules

        def make() -> Library:
            own = for_user(specs, context.user)
            opened = [self._open(*item, config.org, context.user) for item in own.items()]
            return Library(
                dict(opened),
                MemorySource(config.memory, self.root, self._journal, [s for s, _ in opened]),
                Rules(config.permissions),
                context.user,
                self._journal,
                self.notify,
            )

        return self._libraries.get(key, make)

    def database(self, store: str) -> Database:
        """The database that `sqlite` or `$NAME` means in `skills.yaml`."""
        with self._lock:
            if store == "sqlite" and store not in self._databases:
                self._databases[store] = Sqlite(self.root, "store.sqlite", store=True)
            elif store not in self._databases:
                from jupyter_skills.sources.databases.postgres import Postgres

                self._databases[store] = Postgres(store.removeprefix("$"))
            return self._databases[store]

    def pool(self, kind: Callable[..., SomePool], *args: object) -> SomePool:
        """The one pool of a kind, which the first use makes from `args`."""
        with self._lock:
            if kind not in self._pools:
                self._pools[kind] = kind(*args)
            pool: SomePool = self._pools[kind]
            return pool

    def subscribe(self, listener: Callable[[], None], elsewhere: bool) -> Callable[[], None]:
        entry = _Listener(listener, elsewhere)

        def unsubscribe() -> None:
            with self._lock:
                self._listeners = tuple(each for each in self._listeners if each is not entry)

        with self._lock:
            self._listeners += (entry,)
        return unsubscribe

    def notify(self, elsewhere: bool = False) -> None:
        """Call the listeners. One that fails does not fail the change, which has been made."""
        for listener in self._listeners:
            try:
                if listener.elsewhere or not elsewhere:
                    listener.call()
            except Exception:
                _log.exception("A listener of the workspace failed")

    def close(self, context: RunContext | None = None) -> None:
        """End the processes of the context's owner, or all processes and connections."""
        for pool in reversed(list(self._pools.values())):
            pool.close(context)
        if context is None:
            for database in (self._journal.database, *self._databases.values()):
                database.close()

    def discard_backup(self) -> None:
        """Delete the backup of the history, as the workspace is only temporary."""
        self._journal.database.backup.delete()

    def _changed_folders(self) -> list[str]:
        database = self._journal.database
        try:
            sql = "SELECT DISTINCT scope FROM jupyter_skills_changes WHERE actor_user IS NOT NULL"
            scopes = (
                [str(scope) for (scope,) in database.execute(sql)] if database.version() > 1 else []
            )
        except UnavailableError as error:  # which is among the workspace's problems
            _log.debug("No folder's history can be read: %s", error)
            return []
        folders = (s.removeprefix(FOLDER_SCOPE) for s in scopes if s.startswith(FOLDER_SCOPE))
        return [folder for folder in folders if not UNSPELLABLE.search(folder)]

    def _open(self, name: str, spec: SourceSpec, org: str, user: str) -> tuple[Source, Discovery]:
        """A source with its parsed skills. Users share all but their personal ones."""
        owner = user if spec.store and spec.scope != "org" else None

        def make() -> tuple[Source, Discovery]:
            source: Source
            if spec.store:
                from jupyter_skills.sources.store import StoreSource

                source = StoreSource(name, self.database(spec.store), org, owner)
            else:
                source = FolderSource.of(name, spec, self.root, self._journal)
            return source, Discovery(source)

        return self._discoveries.get((name, spec, org, owner), make)
