"""Problems with where a workspace keeps things, which no single skill or source would show."""

import logging
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

from jupyter_skills.errors import Problem, SkillError
from jupyter_skills.sources.databases.namespaces import Namespace
from jupyter_skills.sources.databases.sqlite import Sqlite
from jupyter_skills.sources.folder import FOLDER_SCOPE, FolderSource
from jupyter_skills.sources.journal import Journal
from jupyter_skills.sources.source import Source
from jupyter_skills.sources.state import STATE, state_format, state_path
from jupyter_skills.sources.store import StoreSource

_ENTRIES = ("conversations.sqlite", "evals", "paused", "runs")
_MAX_NAMED = 5

logger = logging.getLogger(__name__)


def storage_problems(sources: Iterable[Source], journal: Journal, user: str) -> list[Problem]:
    """What is damaged, missing or left under an old name. This writes nothing.

    Args:
        sources: The sources of skills that `user` has.
        journal: The workspace's journal.
        user: Whose view this is. No problem names what belongs to another user.
    """
    sources = list(sources)
    folders = [source for source in sources if isinstance(source, FolderSource)]
    stores = [source for source in sources if isinstance(source, StoreSource)]
    problems = list(_state(journal))
    checks: list[Callable[[], Iterator[Problem]]] = [partial(_moved_folders, folders, journal)]
    for store in stores:
        checks += [partial(_missing_store, store), partial(_renamed_store, store, stores, user)]
    for check in checks:
        try:
            problems += check()
        except SkillError as error:  # the state or the source has a problem that says so
            logger.debug("A check of storage is left out: %s", error)
    return list(dict.fromkeys(problems))


def _state(journal: Journal) -> Iterator[Problem]:
    cut_off: list[str] = []
    checks: list[Callable[[], object]] = [
        partial(state_format, journal.root),
        journal.database.version,
        lambda: cut_off.extend(journal.foreign()),
        *(partial(state_path, journal.root, name) for name in _ENTRIES),
    ]
    for check in checks:
        try:
            check()
        except SkillError as error:
            yield Problem(error.path or STATE, None, "damaged-state", "warning", error.message)
    message = (
        "This tells of a change that was cut off, but not in this copy of the workspace, so it is"
        " left alone. If the change was yours, `recover` undoes it. Otherwise delete this file."
    )
    for name in cut_off[:_MAX_NAMED]:
        yield Problem(journal.locate(name), None, "cut-off-change", "warning", message)


def _missing_store(store: StoreSource) -> Iterator[Problem]:
    database = store.database
    if isinstance(database, Sqlite) and database.backup and database.is_read_from_backup():
        message = f"This is missing, so skills are read from its backup, {database.backup.file}."
        message += " `recover` or the next change puts it back. To start empty, delete the backup."
        yield Problem(database.location, None, "missing-store", "warning", message)


def _renamed_store(
    store: StoreSource, stores: Sequence[StoreSource], user: str
) -> Iterator[Problem]:
    """If a store has never held anything, name what its user has under nearly the same name."""
    execute, here = store.database.execute, store.address

    def prefixes(condition: str, value: str) -> set[str]:
        files = execute(f"SELECT DISTINCT prefix FROM store WHERE prefix {condition}", value)
        sql = f"SELECT DISTINCT scope FROM jupyter_skills_changes WHERE scope {condition}"
        return {prefix for (prefix,) in files + execute(sql, value)}

    if prefixes("= ? LIMIT 1", here.prefix):
        return
    found = filter(None, map(Namespace.parse, sorted(prefixes("LIKE ?", "skills.%"))))
    visible = [each for each in found if each.user in (None, user)]
    # On a database that several organisations share, each is named only to its own members.
    orgs = {here.org, *(each.org for each in visible if each.user)}
    sql = "SELECT DISTINCT scope FROM jupyter_skills_changes WHERE actor = ?"
    orgs.update(n.org for (scope,) in execute(sql, user) if (n := Namespace.parse(scope)))
    in_use = {other.address for other in stores if other.database is store.database}
    for old in [each for each in visible if each.org in orgs and each not in in_use]:
        ways = [
            *[f"set `org: {old.org}`"] * (old.org != here.org),
            *[f"name it {old.source!r}"] * (old.source != here.source),
            *[f"set `scope: {old.scope}`"] * (old.scope != here.scope),
        ]
        if len(ways) == 1:
            message = (
                f"The source {store.name!r} is empty, but the database holds a source"
                f" {old.source!r} of the org {old.org!r}, with the scope {old.scope}. If that is"
                f" this one, {ways[0]} in skills.yaml to see its skills, history and requests."
            )
            yield Problem(store.path, None, "renamed-source", "warning", message)


def _moved_folders(folders: Sequence[FolderSource], journal: Journal) -> Iterator[Problem]:
    """Name a folder that is gone, if one with no history now holds files that it had."""
    execute = journal.database.execute
    scopes = {scope for (scope,) in execute("SELECT DISTINCT scope FROM jupyter_skills_changes")}
    new = [folder for folder in folders if folder.ledger_scope not in scopes]
    for scope in sorted(scopes - {folder.ledger_scope for folder in folders}):
        old = scope.removeprefix(FOLDER_SCOPE)
        if old == scope or not new or os.path.exists(journal.root / old):
            continue
        names = execute("SELECT DISTINCT name FROM jupyter_skills_edits WHERE scope = ?", scope)
        tops = {name.partition("/")[0] for (name,) in names} - {"", ".", ".."}
        holders = [f for f in new if any(os.path.lexists(f.folder / top) for top in tops)]
        sql = "SELECT 1 FROM jupyter_skills_changes WHERE scope = ? AND status = 'pending'"
        for folder in (holders or (new if execute(sql, scope) else []))[:1]:
            message = (
                f"The source {folder.name!r} has no history, but the folder {old!r}, which is gone,"
                " has some. If it was renamed, name it back to see its history and requests."
            )
            yield Problem(folder.location, None, "renamed-source", "warning", message)
