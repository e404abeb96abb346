"""Copying a skill from one source to another: `fork` and `publish`."""

from dataclasses import dataclass

from jupyter_skills.changes.change import Change, diff
from jupyter_skills.changes.gate import Gate, replacement, skill_contents, touched
from jupyter_skills.changes.ledger import Fork, Ledger, Marks
from jupyter_skills.changes.marks import marks_in
from jupyter_skills.errors import ConflictError, SkillError
from jupyter_skills.skill.files import File
from jupyter_skills.skill.model import Skill
from jupyter_skills.skill.parser import parse
from jupyter_skills.sources.paths import join
from jupyter_skills.sources.source import Edit, Source, SourceFiles, version_of


@dataclass(frozen=True)
class Copy:
    """A copy that has been worked out and can be shown, but is not yet made."""

    skill: Skill
    target: Source
    folder: str
    files: dict[str, File]
    unseen: dict[str, File | None]
    """For each marked file, what a person last saw."""
    replaced: str
    """The version of what the target holds."""
    edits: list[Edit]

    @property
    def path(self) -> str:
        return join(self.target.path, self.folder)

    def diff(self) -> str:
        return diff(self.edits, self.target.path)


class Transfer:
    """Both are a person's own acts. A fork obeys a rule that denies, and a publish does not."""

    def __init__(self, gate: Gate) -> None:
        self._gate = gate
        self._resolve = gate.mounts.resolve

    def plan(self, skill: Skill, target: Source, folder: str) -> Copy:
        if skill.source == target.name:
            raise SkillError(f"{skill.name!r} is in {target.name!r} already. Name another source.")
        source, name = self._resolve(skill.path)
        with source.transaction():  # so that files and marks are of one moment
            files = {name: skill.files.read(name) for name in skill.files.fingerprints()}
            unseen = {name: Marks(source).seen(key) for name, key in marks_in(source, name).items()}
        manifest = files.get(skill.home.manifest)
        if not manifest or not isinstance(parse(manifest.data, skill.home), Skill):
            raise ConflictError("The skill no longer loads. Mend it first.", path=skill.locate())
        current = skill_contents(target, folder)
        edits = replacement(target, folder, current, files)
        return Copy(skill, target, folder, files, unseen, version_of(current), edits)

    def fork(self, copy: Copy) -> Change:
        """Make the copy, and remember what it was made from."""
        if copy.replaced:
            message = "This exists already, and is left as it is. Delete it to fork afresh."
            raise ConflictError(message, path=copy.path)
        self._gate.permit(copy.path, *touched(copy.target, copy.edits))
        with self._gate.transaction(copy.target):
            change = self._make(copy, "fork")
            Ledger(copy.target).set_fork(copy.folder, Fork(copy.skill.path, version_of(copy.files)))
            return change

    def origin(self, skill: Skill) -> Fork | None:
        """Where a skill was forked from or last published to."""
        source, folder = self._resolve(skill.path)
        return Ledger(source).fork(folder)

    def check_target(self, copy: Copy) -> None:
        """Refuse to publish over work that the copy's author has not started from."""
        if not copy.edits:
            return
        fork = self.origin(copy.skill)
        files = SourceFiles(copy.target, copy.folder)
        version = version_of({name: files.read(name) for name in files.fingerprints()})
        if fork and fork.origin == copy.path and fork.version != version:
            message = "This has changed since the fork. See how with `--dry-run`, bring that into"
            raise ConflictError(f"{message} your copy, and publish with `--force`.", path=copy.path)
        if version and not (fork and fork.origin == copy.path):
            message = "This exists, and your skill is no fork of it. Compare them with `--dry-run`,"
            raise ConflictError(f"{message} and replace it with `--force`.", path=copy.path)

    def publish(self, copy: Copy) -> Change:
        """Replace the target whole, if it is still as the plan found it."""
        with self._gate.transaction(copy.target):
            change = self._make(copy, "publish")
        source, folder = self._resolve(copy.skill.path)
        with source.transaction():
            Ledger(source).set_fork(folder, Fork(copy.path, version_of(copy.files)))
        return change

    def _make(self, copy: Copy, action: str) -> Change:
        target = copy.target
        if version_of(skill_contents(target, copy.folder)) != copy.replaced:
            raise ConflictError("This has just changed. Try again.", path=copy.path)
        change = self._gate.draft(target, copy.folder, action)
        change = self._gate.submit(target, change, copy.edits, None, approved=True)
        for name, seen in copy.unseen.items():
            Marks(target).add(target.key(join(copy.folder, name)), seen)
        return change
