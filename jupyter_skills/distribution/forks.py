"""How a fork stands to its original, and how it takes the original's later changes."""

import logging
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Literal

from jupyter_skills.changes.change import Change
from jupyter_skills.changes.gate import ChangePlan, replacement
from jupyter_skills.changes.ledger import Fork, Ledger
from jupyter_skills.distribution.merge import MergeBase, merge
from jupyter_skills.distribution.transfer import Copy, origin_of, plan_copy, skill_files
from jupyter_skills.distribution.update import is_installed
from jupyter_skills.errors import ConflictError, SkillError, UnknownSkillError, logging_suppress
from jupyter_skills.skill.files import File
from jupyter_skills.skill.model import Skill
from jupyter_skills.sources.paths import join, relative
from jupyter_skills.sources.source import version_of
from jupyter_skills.workspace import Workspace

ForkState = Literal["same", "edited", "behind", "diverged"]

_SENTENCES: dict[ForkState, str] = {
    "same": "This fork is the same as its original, {}. It hides any later change to that.",
    "edited": "This fork has edits that its original, {}, does not have.",
    "behind": "The original, {}, has changed. This fork hides those changes.",
    "diverged": "The original, {}, has changed, and so has this fork, which hides it.",
}
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ForkStatus:
    """How a fork stands to the original that it shadows."""

    original: str
    """The virtual path."""
    state: ForkState

    def __str__(self) -> str:
        return _SENTENCES[self.state].format(self.original)


def fork_status(workspace: Workspace, skill: Skill) -> ForkStatus | None:
    """Compare a fork with its original. Returns None for a skill that shadows no original."""
    shadowed = {other.path: other for other in workspace.skills.shadows(skill)}
    with logging_suppress(_log, f"{skill.path} is not compared with its original", SkillError):
        fork = origin_of(workspace, skill) if shadowed else None
        if fork and fork.origin in shadowed:
            versions = workspace.library.versions
            ours, theirs = versions.of(skill.home), versions.of(shadowed[fork.origin].home)
            if ours == theirs:
                return ForkStatus(fork.origin, "same")
            if theirs == fork.version:
                return ForkStatus(fork.origin, "edited")
            return ForkStatus(fork.origin, "behind" if ours == fork.version else "diverged")
    return None


@dataclass(frozen=True)
class ForkUpdate:
    """An update of a fork that has been worked out and can be shown, but is not yet made."""

    copy: Copy
    """From the original to the fork. Its edits keep the fork's own, except in `conflicts`."""
    kept: list[str]
    conflicts: list[str]
    base: str
    """The version of the original that the fork has had so far."""

    @property
    def is_needed(self) -> bool:
        """Whether the original has changed, even if the fork has those changes already."""
        return version_of(self.copy.files) != self.base

    def make(self, *, force: bool = False) -> Change | None:
        """Make the update. Only `force` takes the original's version of the files in conflict."""
        copy, gate = self.copy, self.copy.workspace.gate
        version = version_of(copy.files)
        if self.conflicts and not force:
            message = f"Your edits conflict with the original's in {', '.join(self.conflicts)}."
            message += " See what you would lose with `--dry-run`. `--force` takes the original's"
            raise ConflictError(f"{message} version of these files.", path=copy.path)

        def plan() -> ChangePlan:
            copy.check_unchanged()
            Ledger(copy.target).set_fork(copy.folder, Fork(copy.skill.path, version))
            return ChangePlan(copy.edits, copy.unseen)

        if not copy.edits:
            with copy.target.transaction():
                plan()
            gate.notify()
            return None
        change = gate.draft(copy.target, copy.folder, "update")
        change = replace(change, origin={"from": self.base, "to": version})
        return gate.commit(copy.target, change, plan, approved=True)


def find_fork(workspace: Workspace, name: str) -> Skill | None:
    """The skill of that name, if it has an original and was not installed from elsewhere."""
    try:
        skill = workspace.find(name)
    except UnknownSkillError:  # it may be one that only the lock file has
        return None
    is_fork = origin_of(workspace, skill) and not is_installed(workspace, skill.path)
    return skill if is_fork else None


def plan_fork_update(workspace: Workspace, skill: Skill) -> ForkUpdate:
    """Work out how to merge into a fork what has changed in its original."""
    fork = origin_of(workspace, skill)
    assert fork
    original = workspace.find(fork.origin)
    copy = plan_copy(workspace, original, *workspace.gate.mounts.resolve(skill.path))
    ours = skill_files(skill)
    earlier = _versions(workspace, {skill.path: ours, original.path: copy.files})
    base = next((files for files in earlier if version_of(files) == fork.version), {})
    files, kept, conflicts = merge(MergeBase.of(base), ours, copy.files)
    edits = replacement(copy.target, copy.folder, ours, files)
    # A file stays unseen if an agent changed it on either side.
    edited = {edit.name for edit in edits}
    marks = {join(copy.folder, f.name): f.mark for f in workspace.trust.unseen(skill)} | copy.unseen
    unseen = {name: mark for name, mark in marks.items() if name in edited}
    return ForkUpdate(replace(copy, edits=edits, unseen=unseen), kept, conflicts, fork.version)


def _versions(
    workspace: Workspace, skills: Mapping[str, Mapping[str, File]]
) -> Iterator[Mapping[str, File]]:
    """The files that some skills have had, as far as the history tells.

    It lacks edits that were made on disk, so it is read backwards from now and also forwards.
    """
    yield from skills.values()
    files: dict[str, File | None]
    for path, now in skills.items():
        changes = [change for change in workspace.history(path) if change.status == "applied"]
        for start, order, side in (now, changes, "before"), ({}, changes[::-1], "after"):
            files = dict(start)
            for change in order:
                for edit in change.edits():
                    if name := relative(join(change.top, edit.name), path):
                        files[name] = getattr(edit, side)
                yield {name: file for name, file in files.items() if file}
