"""Problems with where a workspace keeps things, which no single skill or source would show."""

import glob
import logging
import posixpath
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, cast

from jupyter_skills.errors import Problem, SkillError
from jupyter_skills.skill.files import MANIFEST
from jupyter_skills.sources.databases.namespaces import Namespace
from jupyter_skills.sources.databases.sqlite import Sqlite
from jupyter_skills.sources.folder import FolderSource
from jupyter_skills.sources.journal import Journal
from jupyter_skills.sources.recovery import moved_folders
from jupyter_skills.sources.source import Source
from jupyter_skills.sources.state import STATE, state_format, state_path

if TYPE_CHECKING:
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
    stores = [cast("StoreSource", each) for each in sources if each.kind in ("sqlite", "postgres")]
    problems = list(_state(journal))
    checks: list[Callable[[], Iterator[Problem]]] = [partial(_moved_folders, folders, journal)]
    for folder in folders:
        checks += [partial(_lost_folder, folder, folders), partial(_ownerless_skills, folder)]
    for store in stores:
        checks += [partial(_missing_store, store), partial(_renamed_store, store, stores, user)]
    for check in checks:
        try:
            problems += check()
        except (SkillError, OSError) as error:  # the state or the source has a problem that says so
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
        "This file records a change that was interrupted in another copy of the workspace, so it is"
        " ignored. If the change was yours, `recover` undoes it. Otherwise delete this file."
    )
    for name in cut_off[:_MAX_NAMED]:
        yield Problem(journal.locate(name), None, "cut-off-change", "warning", message)


def _missing_store(store: "StoreSource") -> Iterator[Problem]:
    database = store.database
    if isinstance(database, Sqlite) and database.is_read_from_backup():
        message = f"This is missing, so skills are read from its backup, {database.backup.file}."
        message += " `recover` or the next change puts it back. To start empty, delete the backup."
        yield Problem(database.location, None, "missing-store", "warning", message)


def _renamed_store(
    store: "StoreSource", stores: Sequence["StoreSource"], user: str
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
                " If it is a new source, this warning ends with its first change."
            )
            yield Problem(store.path, None, "renamed-source", "warning", message)


def _moved_folders(folders: Sequence[FolderSource], journal: Journal) -> Iterator[Problem]:
    for move in moved_folders(folders, journal):
        message = (
            f"The source {move.source.name!r} has no history, but the folder {move.old!r}, which is"
            " gone, has some. If it was renamed, `recover` moves its history and requests here."
        )
        yield Problem(move.source.location, None, "renamed-source", "warning", message)


def _lost_folder(folder: FolderSource, folders: Sequence[FolderSource]) -> Iterator[Problem]:
    """If a source's folder is missing, say what shows that it once held skills."""
    if not folder.is_missing():
        return
    above = folder.configured_folder.parent
    own = f"{glob.escape(folder.folder.name)}/" if folder.scope == "user" else ""
    found = above.glob(f"[!.]*/{own}*/{MANIFEST}")
    beside = {above / manifest.relative_to(above).parts[0] for manifest in found}
    unused = [top for top in beside if not any(f.folder.is_relative_to(top) for f in folders)]
    sql = "SELECT 1 FROM jupyter_skills_changes WHERE scope = ? LIMIT 1"
    if unused:
        sign = f"the folder {min(unused).name!r} beside it holds skills and is no source"
    elif folder.database.execute(sql, folder.ledger_scope):
        sign = "it has a history"
    else:
        return
    message = f"The folder of the source {folder.name!r} is missing, but {sign}. If it was renamed,"
    message += " correct its path in skills.yaml. Otherwise make the folder again."
    yield Problem(folder.location, None, "renamed-source", "warning", message)


def _ownerless_skills(folder: FolderSource) -> Iterator[Problem]:
    """Name the skills that lie beside the users' folders, where no user has them."""
    found = folder.folder.parent.glob(f"*/{MANIFEST}") if folder.scope == "user" else ()
    for manifest in islice(found, _MAX_NAMED):
        if manifest.parent != folder.folder:
            where = posixpath.join(posixpath.dirname(folder.location), manifest.parent.name)
            message = (
                f"This skill is in no user's folder. To use it, move it to {folder.location}/."
            )
            yield Problem(where, None, "ownerless-skill", "warning", message)
