"""What `install`, `update` or `remove` is about to do, and the doing of it."""

import posixpath
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from jupyter_skills.authoring.placing import destination
from jupyter_skills.changes.change import Change, new_act
from jupyter_skills.changes.code import is_code
from jupyter_skills.changes.gate import replacement, skill_contents
from jupyter_skills.changes.lock.file import LockEntry, read_lock
from jupyter_skills.changes.lock.history import as_origin, states_around
from jupyter_skills.distribution import limits
from jupyter_skills.distribution.contents import content_hash, file_hashes
from jupyter_skills.distribution.origins.offer import Offer
from jupyter_skills.distribution.origins.origin import SkillOrigin, parse_origin
from jupyter_skills.errors import DeniedError, SkillError, UnknownSkillError
from jupyter_skills.skill.files import File
from jupyter_skills.sources.paths import fold, join
from jupyter_skills.sources.source import Edit, Source
from jupyter_skills.workspace import Workspace

MAX_LISTED_ERRORS = 30


@dataclass(frozen=True)
class InstallSlot:
    """A skill's folder in a source, and its key in the lock file. The folder need not exist."""

    source: Source
    folder: str
    key: str

    @property
    def path(self) -> str:
        return join(self.source.path, self.folder)

    @property
    def location(self) -> str:
        return self.source.locate(self.folder)

    def read(self) -> dict[str, File]:
        return skill_contents(self.source, self.folder)


@dataclass
class InstallStep:
    """What happens to one skill. With no `files`, it is removed."""

    name: str
    slot: InstallSlot
    current: Mapping[str, File]
    files: Mapping[str, File]
    entry: LockEntry | None
    """What the lock file will say."""
    kept: Sequence[str] = ()
    """The files whose local content stays, though the origin's differs."""
    ignored: Sequence[str] = ()
    """What was left out because git ignores it."""

    @property
    def changed(self) -> list[str]:
        """The files that are added, replaced or removed."""
        names = {*self.current, *self.files}
        return sorted(name for name in names if self.current.get(name) != self.files.get(name))

    @property
    def scripts(self) -> list[str]:
        """Each file that arrives and is code, wherever in the skill it lies."""
        return [n for n in self.changed if n in self.files and is_code(n, self.files[n])]

    @property
    def edits(self) -> list[Edit]:
        return replacement(self.slot.source, self.slot.folder, self.current, self.files)


@dataclass
class InstallPlan:
    """The steps of one command. Making a plan changes nothing."""

    workspace: Workspace
    action: str
    steps: list[InstallStep] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    left: list[SkillError] = field(default_factory=list)
    """Why some skills are left as they are, while the others go ahead."""
    overwritten: list[str] = field(default_factory=list)
    """Where the local edits are that give way to an origin's changes."""

    def __post_init__(self) -> None:
        self.lock = read_lock(self.workspace.root)
        self._keys = {self.locked_slot(key).path: key for key in self.lock}
        self._files = self._size = 0

    def slot(self, path: str) -> InstallSlot:
        """The slot at a virtual path."""
        source, folder = self.workspace.gate.mounts.resolve(path)
        return InstallSlot(source, folder, self._keys.get(path, f"{source.name}/{folder}"))

    def locked_slot(self, key: str) -> InstallSlot:
        """The slot of a lock entry. A clone may lack the folder that made its source exist."""
        name, _, folder = key.partition("/")
        known = name if name in self.workspace.config.sources else None
        return InstallSlot(destination(self.workspace, known, folder), folder, key)

    def named(self, word: str) -> InstallSlot:
        """The slot of a skill, even one that does not load or that only the lock file has."""
        try:
            return self.slot(self.workspace.find(word).path)
        except UnknownSkillError:
            homes = [skill.home for skill in self.workspace.skills.broken]
            paths = {home.path for home in homes if word.rstrip("/") == home.location}
            for path in [*self._keys, *(home.path for home in homes)]:
                if word in (path, posixpath.basename(path)):
                    paths.add(path)
            if len(paths) != 1:
                raise
            return self.slot(paths.pop())

    def add(self, step: InstallStep) -> None:
        """Add a step, if the rules and the limits allow it."""
        slot = step.slot
        if not slot.folder:
            message = "This skill is a whole source, so it cannot be replaced or removed here."
            raise DeniedError(f"{message} Change its folder yourself.", path=slot.location)
        if step.files and not step.current and "/." in f"/{slot.folder}":
            message = (
                "A skill is not installed into a hidden folder. Other tools keep settings there."
            )
            raise DeniedError(message, path=slot.location)
        if other := next((s for s in self.steps if fold(s.slot.path) == fold(slot.path)), None):
            message = f"Both {other.name!r} and {step.name!r} would be this folder. Choose one."
            raise SkillError(message, path=slot.location)
        self._files += len(step.files)
        self._size += sum(len(file.data) for file in step.files.values())
        limits.INSTALL.check(None, files=self._files, size=self._size)
        self.steps.append(step)

    def check(self) -> None:
        """Raise if a rule denies a step."""
        self.workspace.gate.permit(*(join(s.slot.path, n) for s in self.steps for n in s.changed))

    def apply(self, *, trust: bool = False) -> list[Change]:
        """Make the steps, as one change for each source, and bring the lock file up to date.

        The code that arrives is unseen, unless a person says to `trust` it.
        """
        sources: dict[Source, list[InstallStep]] = {}
        for step in self.steps:
            if step.changed or trust:
                sources.setdefault(step.slot.source, []).append(step)
        if len(sources) > 1:
            self.check()
        act, changes = new_act(), []
        for steps in sources.values():
            changes.append(self._commit(steps, act, trust))
            self._record(steps)
        self._record([step for step in self.steps if not step.changed and not trust])
        return changes

    def _commit(self, steps: Sequence[InstallStep], act: str, trust: bool) -> Change:
        states = []
        for step in steps:
            if edits := step.edits:
                key, folder = step.slot.key, step.slot.folder
                states += states_around(key, folder, edits, self.lock.get(key), step.entry)
        return self.workspace.gate.replace_all(
            {step.slot.path: step.files or None for step in steps},
            action=self.action,
            expected={step.slot.path: step.current for step in steps},
            origin=as_origin(states),
            act=act,
            installed=True,
            trust=trust,
        )

    def _record(self, steps: Sequence[InstallStep]) -> None:
        if new := {s.slot.key: s.entry for s in steps if s.entry != self.lock.get(s.slot.key)}:
            self.workspace.library.lock.update(new)


def origin_of(workspace: Workspace, entry: LockEntry) -> SkillOrigin:
    """Where a lock entry says that its skill came from."""
    origin = parse_origin(entry.origin, entry.commit, workspace.root)
    return replace(origin, ref=entry.ref, path="", page="", skill=None)


def lock_entry(
    workspace: Workspace, offer: Offer, path: str, files: Mapping[str, File]
) -> LockEntry:
    """The entry for the skill at `path` in an origin, which holds those files."""
    ref = offer.origin.ref
    return LockEntry(
        origin=offer.origin.recorded(workspace.root),
        ref=offer.commit
        if ref and offer.commit and len(ref) >= 7 and offer.commit.startswith(ref)
        else ref,
        commit=offer.commit,
        path=path or ".",
        hash=content_hash(files),
        files=None if offer.commit else file_hashes(files),
    )


def refusal(errors: Sequence[SkillError], way: str = "") -> SkillError:
    """One error for all that stops a plan."""
    if len(errors) == 1 and not way:
        return errors[0]
    lines = [f"  {error}" for error in errors[:MAX_LISTED_ERRORS]]
    if len(errors) > len(lines):
        lines.append(f"  … and {len(errors) - len(lines):,} more.")
    return SkillError("\n".join([f"Nothing was changed. {way}".strip(), *lines]))
