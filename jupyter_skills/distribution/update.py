"""Plans to bring installed skills up to their origins, with local edits kept."""

import logging
import posixpath
from collections.abc import Iterator, Mapping, Sequence

from jupyter_skills.changes.lock.file import LOCK, LockEntry
from jupyter_skills.distribution.contents import content_hash
from jupyter_skills.distribution.install import fetch_locked, listed
from jupyter_skills.distribution.merge import MergeBase, merge
from jupyter_skills.distribution.npx import NOT_COPIED, NpxEntry, npx_hash, read_npx_lock
from jupyter_skills.distribution.origins.fetcher import Fetcher
from jupyter_skills.distribution.origins.offer import Offer
from jupyter_skills.distribution.plan import (
    InstallPlan,
    InstallSlot,
    InstallStep,
    lock_entry,
    origin_of,
    refusal,
)
from jupyter_skills.errors import ConflictError, NotFoundError, SkillError
from jupyter_skills.skill.files import File, is_unlisted
from jupyter_skills.sources.paths import join
from jupyter_skills.workspace import Workspace

MAX_SEARCHED_COMMITS = 100

_UNKNOWN = MergeBase({}, {})
_log = logging.getLogger(__name__)


def plan_update(
    workspace: Workspace, names: Sequence[str] = (), *, force: bool = False
) -> InstallPlan:
    """Plan to update the named skills, or all that were installed.

    A conflict stops them all. With `force`, the origin's version of such a file is taken.
    A skill whose origin cannot be read is left as it is.
    """
    plan = InstallPlan(workspace, "update")
    installed = _installed(plan)
    conflicts = []
    with Fetcher() as fetcher:
        for slot in dict.fromkeys(map(plan.named, names)) or installed:
            if slot not in installed:
                message = (
                    f"{LOCK} does not say where this came from. Install it with `--force` once."
                )
                raise NotFoundError(message, path=slot.location)
            try:
                step, clashes = _step(plan, fetcher, slot, installed[slot])
            except SkillError as error:
                plan.left.append(SkillError(f"This is not updated. {error}", path=slot.location))
                continue
            plan.add(step)
            if lost := [name for name in step.kept if name not in step.files]:
                plan.notes.append(f"{step.name} lacks {listed(lost)}. `install` brings that back.")
            if clashes and force:
                plan.notes.append(f"In {step.name}, local edits give way in {listed(clashes)}.")
                plan.overwritten += (join(slot.location, name) for name in clashes)
            elif clashes:
                message = f"Local edits conflict with the origin's changes in {listed(clashes)}."
                conflicts.append(ConflictError(message, path=slot.location))
    if conflicts:
        way = "See what you would lose with `update --force --dry-run`. `--force` takes the"
        raise refusal(conflicts, f"{way} origin's version of these files.")
    return plan


def is_installed(workspace: Workspace, path: str) -> bool:
    """Whether a lock file says where the skill at a virtual path came from."""
    return any(slot.path == path for slot in _installed(InstallPlan(workspace, "update")))


def _installed(plan: InstallPlan) -> dict[InstallSlot, LockEntry | NpxEntry]:
    locked = {plan.locked_slot(key): entry for key, entry in plan.lock.items()}
    return {**dict(_from_npx(plan)), **locked}


def _step(
    plan: InstallPlan, fetcher: Fetcher, slot: InstallSlot, old: LockEntry | NpxEntry
) -> tuple[InstallStep, list[str]]:
    if isinstance(old, NpxEntry):
        offer = fetcher.offer(old.parse_origin(plan.workspace.root))
    else:
        offer = fetcher.offer(origin_of(plan.workspace, old))
    folder_name = posixpath.basename(slot.folder)
    path = old.folder
    if path is None or path not in offer.skills:  # it has moved
        path = offer.find(old.name if isinstance(old, NpxEntry) else folder_name)
    new, ignored = offer.contents(path)
    entry = lock_entry(plan.workspace, offer, path, new)
    current = slot.read()
    if isinstance(old, LockEntry) and old.ref and old.ref == old.commit:
        plan.notes.append(f"{folder_name} is pinned to a commit. `install --ref` moves it.")
    if isinstance(old, LockEntry) and (entry.hash, entry.path) == (old.hash, old.path):
        entry = old
    if not current:
        base = _UNKNOWN
    elif isinstance(old, NpxEntry):
        base = _npx_base(fetcher, offer, path, old, current, new)
    elif old.hash == entry.hash or old.hash == content_hash(current):
        base = MergeBase.of(new if old.hash == entry.hash else current)
    else:
        base = _locked_base(plan.workspace, fetcher, old, slot)
    files, kept, conflicts = merge(base, current, new)
    return InstallStep(offer.name(path), slot, current, files, entry, kept, ignored), conflicts


def _locked_base(
    workspace: Workspace, fetcher: Fetcher, entry: LockEntry, slot: InstallSlot
) -> MergeBase:
    if entry.files:
        return MergeBase(entry.files, {})
    try:
        return MergeBase.of(fetch_locked(workspace, fetcher, entry, slot))
    except SkillError as error:
        _log.info(
            "Every difference counts as a conflict, as the installed commit is gone: %s", error
        )
        return _UNKNOWN


def _from_npx(plan: InstallPlan) -> Iterator[tuple[InstallSlot, NpxEntry]]:
    """`npx skills` installs into an agent's hidden folder, and links others to it."""
    entries = {entry.installed_as: entry for entry in read_npx_lock(plan.workspace.root)}
    for skill in plan.workspace.skills.all if entries else ():
        folder = skill.home.folder
        is_theirs = folder and folder.parent.parent.name.startswith(".") and not folder.is_symlink()
        if folder and is_theirs and folder.name in entries:
            yield plan.slot(skill.path), entries[folder.name]


def _npx_base(
    fetcher: Fetcher,
    offer: Offer,
    path: str,
    entry: NpxEntry,
    current: Mapping[str, File],
    new: Mapping[str, File],
) -> MergeBase:
    """Find the version that `npx skills` installed, by its hash."""

    def versions() -> Iterator[Mapping[str, File]]:
        yield current
        yield new
        if offer.commit:
            folder = path if entry.folder is None else entry.folder
            repository = fetcher.repository(offer.origin)
            for commit in repository.history(offer.commit, folder, MAX_SEARCHED_COMMITS):
                snapshot = repository.snapshot(commit, folder)
                yield snapshot.plain_files(folder)

    files = next((files for files in versions() if npx_hash(files) == entry.hash), {})
    copied = (n for n in files if n in current or posixpath.basename(n) != NOT_COPIED)
    return MergeBase.of({n: files[n] for n in copied if not any(map(is_unlisted, n.split("/")))})
