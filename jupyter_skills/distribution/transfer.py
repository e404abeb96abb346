"""Copying a skill from one source to another: `fork` and `publish`.

Neither needs approval, because a person asked. A fork obeys a rule that denies; a publish does not.
"""

from dataclasses import dataclass
from pathlib import Path

from jupyter_skills.authoring.placing import folder_for
from jupyter_skills.catalog.catalog import cannot_load
from jupyter_skills.changes.change import Change, new_act
from jupyter_skills.changes.gate import ChangePlan, replacement, skill_contents
from jupyter_skills.changes.ledger import Fork, Ledger
from jupyter_skills.changes.marks import Mark
from jupyter_skills.errors import ConflictError, NotFoundError, SkillError
from jupyter_skills.skill.files import File
from jupyter_skills.skill.model import BrokenSkill, Skill, SkillLocation
from jupyter_skills.skill.parser import parse
from jupyter_skills.sources.paths import SKILLS, join, normalise, relative, within
from jupyter_skills.sources.source import Edit, Source, SourceFiles, version_of
from jupyter_skills.workspace import Workspace


@dataclass(frozen=True)
class Copy:
    """A copy that has been worked out and can be shown, but is not yet made."""

    workspace: Workspace
    skill: Skill
    target: Source
    folder: str
    files: dict[str, File]
    unseen: dict[str, Mark]
    replaced: str
    """The version of what the target holds."""
    edits: list[Edit]

    @property
    def path(self) -> str:
        return join(self.target.path, self.folder)

    def check_unchanged(self) -> None:
        """Raise if the target no longer holds what it did when this was worked out."""
        if version_of(skill_contents(self.target, self.folder)) != self.replaced:
            raise ConflictError("This has just changed. Try again.", path=self.path)


def personal_source(workspace: Workspace) -> str | None:
    """The name of the source that forks go to."""
    names = [name for name, source in workspace.sources.items() if source.scope == "user"]
    return "personal" if "personal" in workspace.sources else next(reversed(names), None)


def fork_targets(workspace: Workspace, skill: Skill) -> list[str]:
    """The sources in which a fork would shadow the skill: the personal one, if that is such."""
    names = list(workspace.config.sources)
    later = names[names.index(skill.source) + 1 :] if skill.source in names else []
    paths = {n: join(workspace.sources[n].path, skill.home.folder_name) for n in later}
    taken = {each.home.path for each in workspace.skills.everything}
    free = [
        n for n, p in paths.items() if p not in taken and workspace.can("write", p).mode != "deny"
    ]
    personal = personal_source(workspace)
    return [name for name in free if name == personal or personal not in later]


def publish_targets(workspace: Workspace, skill: Skill) -> list[str]:
    """The sources that it makes sense to publish a skill to. A fork has only its original's."""
    forked = origin_of(workspace, skill)
    origin = relative(forked.origin, SKILLS) if forked else None
    if origin and (source := origin.partition("/")[0]) in workspace.sources:
        return [source]
    left_out = skill.source, personal_source(workspace)
    names = [name for name in workspace.config.sources if name not in left_out]
    return sorted(names, key=lambda name: name != "shared")


def fork(workspace: Workspace, skill: Skill, to: str) -> Change:
    """Copy a skill to the source `to`, and remember what it was made from."""
    copy = plan_copy(workspace, skill, workspace.gate.mounts.source(to), skill.home.folder_name)
    if copy.replaced:
        message = "This exists already, and is left as it is. Delete it to fork afresh."
        raise ConflictError(message, path=copy.path)
    return _make(copy, "fork")


def plan_publish(workspace: Workspace, name: str, to: str | None = None) -> list[Copy]:
    """Work out the copies of a skill, or of each below a path or a folder, that would differ."""
    target = to and workspace.gate.mounts.source(to).name
    chosen = _choose(workspace, name, target)
    folder = Path(name).expanduser().resolve()
    if not chosen and folder.is_dir():
        workspace = workspace.with_folder(folder)
        chosen = _choose(workspace, name, target)
    if not chosen and (folder.is_dir() or name.startswith(f"{SKILLS}/")):
        down = "".join(f"\n{p}" for p in workspace.skills.source_problems if p.severity == "error")
        raise NotFoundError(f"There is no skill in this to publish.{down}", path=name)
    copies = [_aim(workspace, skill, to) for skill in chosen or [workspace.find(name)]]
    if len({copy.path for copy in copies}) < len(copies):
        raise SkillError("Two of these skills have one folder name. Publish them one by one.")
    return [copy for copy in copies if copy.edits]


def publish(copies: list[Copy], *, force: bool = False) -> list[Change]:
    """Replace each target whole. Only `force` replaces work that the copy does not have."""
    for copy in [] if force else copies:
        if why := objection(copy):
            message = f"This {why}. Compare them with `--dry-run`. `update` brings an original's"
            message += " changes into its fork, and `publish --force` replaces them."
            raise ConflictError(message, path=copy.path)
    changes, act = [], new_act()
    for copy in copies:
        changes.append(_make(copy, "publish", act))
        source, folder = copy.workspace.gate.mounts.resolve(copy.skill.path)
        with source.transaction():
            Ledger(source).set_fork(folder, Fork(copy.path, version_of(copy.files)))
    return changes


def objection(copy: Copy) -> str | None:
    """Say why a publish would replace work that the copy does not have, if it would."""
    fork = origin_of(copy.workspace, copy.skill)
    files = SourceFiles(copy.target, copy.folder)
    version = version_of({name: files.read(name) for name in files.fingerprints()})
    if fork and fork.origin == copy.path:
        return "has changed since the fork" if fork.version != version else None
    return "exists, and your skill is no fork of it" if version else None


def origin_of(workspace: Workspace, skill: Skill) -> Fork | None:
    """Where a skill was forked from or last published to."""
    source, folder = workspace.gate.mounts.resolve(skill.path)
    ledger = Ledger(source)
    fork = ledger.fork(folder)
    return fork and _before_undone_updates(ledger, skill.path, fork)


def _before_undone_updates(ledger: Ledger, path: str, fork: Fork) -> Fork:
    """A fork whose update was restored lacks the original's changes again."""
    undone: set[str] = set()
    for change in ledger.history():
        if change.id not in undone:
            undone.update(change.undoes.values())
        elif change.path == path and change.origin and change.origin.get("to") == fork.version:
            fork = fork._replace(version=str(change.origin.get("from")))
    return fork


def skill_files(skill: Skill) -> dict[str, File]:
    """Read all of a skill's files."""
    return {name: skill.files.read(name) for name in skill.files.fingerprints()}


def _choose(workspace: Workspace, name: str, target: str | None) -> list[Skill | BrokenSkill]:
    """The skills below a path or a folder; or, of a name, the last copy outside the target."""
    catalog = workspace.skills
    skills: list[Skill | BrokenSkill] = [*catalog.all, *catalog.broken]
    skills = [skill for skill in skills if skill.home.source != target]
    named = [s for s in skills if name == (s.name if isinstance(s, Skill) else s.home.folder_name)]
    if named:
        order = list(workspace.sources)
        return [max(named, key=lambda skill: order.index(skill.home.source))]
    folder = Path(name).expanduser().resolve()
    return [skill for skill in skills if _lies_in(skill.home, name, folder)]


def _lies_in(home: SkillLocation, path: str, folder: Path) -> bool:
    if path.startswith(f"{SKILLS}/") and within(home.path, normalise(path)):
        return True
    return home.folder is not None and home.folder.resolve().is_relative_to(folder)


def _aim(workspace: Workspace, skill: Skill | BrokenSkill, to: str | None) -> Copy:
    """Plan a publish: over the skill of the same name, or else as a new one."""
    if isinstance(skill, BrokenSkill):
        raise cannot_load(skill)
    fork = origin_of(workspace, skill)
    origin = (fork and relative(fork.origin, SKILLS)) or "shared"
    if not (to or fork or "shared" in workspace.sources):
        raise SkillError("Name the source to publish to, with `--to`.")
    target = workspace.gate.mounts.source(to or origin.partition("/")[0])
    names = {
        folder: other.own_name
        for other in workspace.skills.all
        if (folder := relative(other.path, target.path)) is not None
    }
    forked = relative(fork.origin, target.path) if fork else None
    namesakes = [folder for folder in names if names[folder] == skill.own_name]
    if namesakes:
        folder = forked if forked in namesakes else namesakes[0]
    elif skill.own_name != skill.home.folder_name and (fork or skill.home.folder_name in names):
        folder = folder_for(skill)  # it has been renamed
    else:
        folder = skill.home.folder_name if forked is None or forked in names else forked
    return plan_copy(workspace, skill, target, folder)


def plan_copy(workspace: Workspace, skill: Skill, target: Source, folder: str) -> Copy:
    """Work out the copy of a skill to a folder of another source."""
    if skill.source == target.name:
        raise SkillError(f"{skill.name!r} is in {target.name!r} already. Name another source.")
    with workspace.sources[skill.source].transaction():  # so files and marks are of one moment
        files = workspace.gate.guarded(skill.path, skill_files(skill), with_top=False)
        marks = {file.name: file.mark for file in workspace.trust.unseen(skill)}
    manifest = files.get(skill.home.manifest)
    if not manifest or not isinstance(parse(manifest.data, skill.home), Skill):
        raise ConflictError("The skill no longer loads. Fix it first.", path=skill.locate())
    current = skill_contents(target, folder)
    edits = replacement(target, folder, current, files)
    unseen = {join(folder, name): mark for name, mark in marks.items()}
    return Copy(workspace, skill, target, folder, files, unseen, version_of(current), edits)


def _make(copy: Copy, action: str, act: str | None = None) -> Change:
    gate, target = copy.workspace.gate, copy.target

    def plan() -> ChangePlan:
        copy.check_unchanged()
        if action == "fork":
            Ledger(target).set_fork(copy.folder, Fork(copy.skill.path, version_of(copy.files)))
        return ChangePlan(copy.edits, copy.unseen)

    change = gate.draft(target, copy.folder, action, act=act)
    return gate.commit(target, change, plan, approved=True, exempt=action == "publish")
