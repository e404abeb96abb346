"""Plans to take skills from an origin, or from the lock file, into the sources."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache

from jupyter_skills.authoring.placing import destination, folder_for
from jupyter_skills.changes.lock.file import LOCK, LockEntry
from jupyter_skills.changes.lock.history import earlier_states
from jupyter_skills.distribution.contents import EVALS, content_hash
from jupyter_skills.distribution.ignore import IgnoreRules, repository_of
from jupyter_skills.distribution.merge import same_text
from jupyter_skills.distribution.origins.fetcher import Fetcher
from jupyter_skills.distribution.origins.offer import Offer
from jupyter_skills.distribution.origins.origin import SkillOrigin, parse_origin
from jupyter_skills.distribution.plan import (
    InstallPlan,
    InstallSlot,
    InstallStep,
    lock_entry,
    origin_of,
    refusal,
)
from jupyter_skills.errors import ConflictError, NotFoundError, SkillError
from jupyter_skills.skill.files import File
from jupyter_skills.skill.model import Skill
from jupyter_skills.sources.paths import join, within
from jupyter_skills.workspace import Workspace


@dataclass(frozen=True)
class OfferedSkill:
    """A skill that an origin holds."""

    path: str
    """Where it is in the origin."""
    name: str
    description: str
    """For a skill that does not load, the cause."""
    loads: bool


def list_offer(text: str) -> list[OfferedSkill]:
    """List the skills of the origin that `text` names, or the one that it points at."""
    with Fetcher() as fetcher:
        origin = fetcher.locate(parse_origin(text, None))
        offer = fetcher.offer(origin)
        named = [offer.find(origin.skill, origin.path)] if origin.skill else []
        paths = named or offer.below(origin.path)
        return sorted((_offered(offer, path) for path in paths), key=lambda s: (s.name, s.path))


def _offered(offer: Offer, path: str) -> OfferedSkill:
    if isinstance(skill := offer.skills[path], Skill):
        return OfferedSkill(path, skill.name, skill.description, loads=True)
    cause = next(problem.message for problem in skill.problems if problem.severity == "error")
    return OfferedSkill(path, offer.name(path), cause, loads=False)


def plan_install(
    workspace: Workspace,
    text: str,
    *,
    source: str | None = None,
    names: Sequence[str] = (),
    everything: bool = False,
    ref: str | None = None,
    force: bool = False,
    keep_going: bool = False,
) -> InstallPlan:
    """Plan to install skills from the origin that `text` names.

    Args:
        source: Where they go. By default it is the last source that the rules allow writes to.
        names: The skills to take, each as NAME, PLUGIN:NAME or its path in the origin.
        everything: Take all skills. With neither this nor `names`, there must be only one.
        ref: A branch, a tag or a commit.
        force: Replace skills that are there, except for their `evals/`.
        keep_going: Leave out a skill that is refused. Otherwise it stops them all.
    """
    plan = InstallPlan(workspace, "install")
    origin = parse_origin(text, ref)
    if source:
        destination(workspace, source, "")  # a wrong name is refused before anything is fetched
    with Fetcher() as fetcher:
        origin = fetcher.locate(origin)
        offer = fetcher.offer(origin)
        groups = _chosen(plan, offer, origin, names, everything)
        namesakes = {(skill.source, skill.own_name): skill.path for skill in workspace.skills.all}
        for group in groups:
            try:
                step = _step(plan, offer, offer.one_of(group), source, namesakes, force)
            except SkillError as error:
                plan.left.append(error)
            else:
                plan.add(step)
    if plan.left and not (keep_going and plan.steps):
        raise refusal(plan.left, "Add `--keep-going` to install the others." * bool(plan.steps))
    return plan


def plan_locked(
    workspace: Workspace, *, force: bool = False, keep_edits: bool = False
) -> InstallPlan:
    """Plan to make each skill of the lock file what the file says.

    A skill with local edits is left as it is, unless `force`. That is a failure, unless
    `keep_edits`. A file that is only missing is no edit, and is brought back.
    """
    plan = InstallPlan(workspace, "install")
    if not (workspace.root / LOCK).exists():
        raise NotFoundError(f"There is no {LOCK} here. Name an archive, a folder or a repository.")
    # What an origin once gave us holds no local work.
    pristine = cache(lambda source: {s.entry.hash for s in earlier_states(source) if s.entry})
    errors = []
    with Fetcher() as fetcher:
        for key, entry in plan.lock.items():
            slot = plan.locked_slot(key)
            try:
                current = slot.read()
                files = current
                if (hash := content_hash(current)) != entry.hash:
                    files = fetch_locked(workspace, fetcher, entry, slot)
            except SkillError as error:
                errors.append(error)
                continue
            name = slot.folder.rpartition("/")[2]
            if not current or hash == entry.hash or hash in pristine(slot.source):
                plan.add(InstallStep(name, slot, current, files, entry))
                continue
            step = _keeping_evals(InstallStep(name, slot, current, files, entry))
            present = (n for n in step.changed if n in current)
            edited = [n for n in present if not same_text(current[n], step.files.get(n))]
            if edited and keep_edits:
                plan.notes.append(f"{name} keeps its edits in {listed(edited)}.")
            if edited and not (force or keep_edits):
                message = f"This differs from {LOCK} in {listed(edited)}, and is left as it is."
                message += " `--force` replaces it, and `--keep-edits` accepts it."
                plan.left.append(ConflictError(message, path=slot.location))
            else:
                plan.add(step if force else replace(step, files={**step.files, **current}))
    if errors:
        raise refusal(list({str(error): error for error in errors}.values()))
    return plan


def ignored_notes(skills: Sequence[Skill]) -> Iterator[str]:
    """Name the installed files that a commit of the workspace would leave out."""
    rules = IgnoreRules()
    for skill in skills:
        if skill.home.folder and repository_of(skill.home.folder):
            ignored = sorted(set(rules.ignored(skill, skill.files.fingerprints()).values()))
            if ignored:
                note = f"Git ignores {listed(ignored)} in {skill.home.location}, so a clone lacks"
                yield f"{note} that until `install` is run there. `git add --force` commits it."


def fetch_locked(
    workspace: Workspace, fetcher: Fetcher, entry: LockEntry, slot: InstallSlot
) -> dict[str, File]:
    """The files that a lock entry names. Raises unless they have its hash."""
    offer = fetcher.offer(origin_of(workspace, entry), entry.commit)
    files = offer.contents(entry.folder).files
    if (found := content_hash(files)) != entry.hash:
        message = f"The content at {offer.origin.shown} has the hash {found}, but {LOCK} has"
        message += f" {entry.hash}. See what changed with `update --dry-run`."
        raise ConflictError(message, path=slot.location)
    return files


def listed(names: Sequence[str], most: int = 10) -> str:
    """Name some files in a sentence."""
    return ", ".join(names[:most]) + f" and {len(names) - most:,} more" * (len(names) > most)


def _chosen(
    plan: InstallPlan, offer: Offer, origin: SkillOrigin, names: Sequence[str], everything: bool
) -> list[list[str]]:
    """The paths of the chosen skills, grouped by name."""
    names = names or [name for name in [origin.skill] if name]
    if everything or "*" in names:
        paths = offer.below(origin.path)
        plan.notes += offer.notes()
    else:
        paths = [offer.find(name, origin.path) for name in names] or [offer.only(origin.path)]
        inner = [p for p in offer.skills if p not in paths and any(within(p, t) for t in paths)]
        if inner:
            plan.notes.append(f"These are skills of their own, and are left out: {listed(inner)}.")
    groups: dict[str, list[str]] = {}
    for path in dict.fromkeys(paths):
        groups.setdefault(offer.name(path), []).append(path)
    return [groups[name] for name in sorted(groups)]


def _step(
    plan: InstallPlan,
    offer: Offer,
    path: str,
    source: str | None,
    namesakes: Mapping[tuple[str, str], str],
    force: bool,
) -> InstallStep:
    skill = offer.skill(path)
    files, ignored = offer.contents(path)
    target = destination(plan.workspace, source, folder_for(skill))
    slot = plan.slot(join(target.path, folder_for(skill)))
    current = slot.read()
    if not current and (namesake := namesakes.get((target.name, skill.name))):
        slot = plan.slot(namesake)
        current = slot.read()
    entry = lock_entry(plan.workspace, offer, path, files)
    step = _keeping_evals(InstallStep(skill.name, slot, current, files, entry, ignored=ignored))
    if not force and any(not name.startswith(EVALS) for name in current) and step.changed:
        way = "Replace it with `--force`"
        if slot.key in plan.lock:
            way = f"`update {skill.name}` keeps your edits, and `--force` replaces it"
        raise ConflictError(f"This exists already, and is left as it is. {way}.", path=slot.path)
    return step


def _keeping_evals(step: InstallStep) -> InstallStep:
    """Evals are their author's work, and a pack does not bring them back."""
    evals = {name: file for name, file in step.current.items() if name.startswith(EVALS)}
    kept = sorted(name for name, file in evals.items() if step.files.get(name) != file)
    return replace(step, files={**step.files, **evals}, kept=kept)
