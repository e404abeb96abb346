"""Undoing a change, or the last act on a skill or a path.

Each file has a stack of the changes that are in force. A restore takes changes off it, so
restoring again goes further back, and only the id of a restore leads forward again.
"""

import posixpath
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from jupyter_skills.changes.change import Change, ChangeList, removed
from jupyter_skills.changes.gate import ChangePlan, Gate
from jupyter_skills.changes.history import History, gather, is_path
from jupyter_skills.changes.ledger import Ledger
from jupyter_skills.changes.lock.history import LockKeeper
from jupyter_skills.changes.requests import Requests
from jupyter_skills.errors import ConflictError, NotFoundError, SkillError, UnavailableError
from jupyter_skills.skill.files import File, is_manifest
from jupyter_skills.sources.paths import join, relative, within
from jupyter_skills.sources.source import Bringer, Edit, Source

Stacks = dict[str, list[Change]]
"""For each file's name, some of its changes, newest first."""


@dataclass
class Restoration:
    """A restore that has been worked out and can be shown, but is not yet made."""

    source: Source
    name: str
    undone: list[Change]
    """The changes that it undoes, whole or in part, newest first."""
    edits: list[Edit] = field(default_factory=list)
    overwritten: list[str] = field(default_factory=list)
    """The virtual paths of the files that hold later work, which would be lost."""
    at_risk: list[str] = field(default_factory=list)
    """The virtual paths of a person's files that it removes, by going back past another restore."""
    undoes: dict[str, str] = field(default_factory=dict)
    unseen: dict[str, Bringer] = field(default_factory=dict)

    @property
    def path(self) -> str:
        return join(self.source.path, self.name)

    def add(self, steps: list[Edit], oldest: str | None) -> None:
        """Take one file back over its edits, which come newest first.

        `oldest` is the id of the last of them. With "", the restore takes no change off the file's
        stack; with None, it goes on that stack itself.
        """
        name, target, _, was_unseen = steps[-1]
        now = _current(self.source, steps)
        found = [now, *(step.before for step in steps[:-1])]
        is_as_left = found == [step.after for step in steps]
        is_asked_back = now is None and name == self.name
        if not (is_as_left or is_asked_back or now == target):
            self.overwritten.append(join(self.source.path, name))
        self.edits.append(Edit(name, now, target))
        if oldest is not None:
            self.undoes[name] = oldest
        if was_unseen:
            self.unseen[name] = was_unseen


class Undo:
    """Works out and makes restores. A person asks for them, so they need no approval."""

    def __init__(self, gate: Gate, history: History, lock: LockKeeper) -> None:
        self._lock = lock
        self._gate = gate
        self._history = history

    def restore(self, which: str, *, force: bool = False) -> Change:
        """Undo what `which` names. See `plan` and `make`."""
        return self.make(self.plan(which), force=force)

    def plan(self, which: str) -> Restoration:
        """Work out how to undo a change by its id, or the last act on a skill or a path."""
        changes = self._history.changes(which)
        if not changes and not is_path(which):
            return self._by_id(which)
        if down := [problem for problem in changes.problems if problem.severity == "error"]:
            way = "" if is_path(which) else " Name a path or an id to restore in another source."
            causes = "".join(f"\n{problem.message}" for problem in down)
            raise UnavailableError(f"The last change to {which} is not known.{way}{causes}")
        names = {change.source for change in changes}
        sources = [source for source in self._history.sources(which) if source.name in names]
        plans = [
            plan
            for source in sources
            for place in sorted(self._history.places(which, source))
            if (plan := _last_act(source, place))
        ]
        if not plans:
            raise _nothing_left(which, changes)
        plan = max(plans, key=lambda plan: plan.undone[0].at)
        last = next(c for c in changes if c.status == "applied" and c.action != "trust")
        if last.undoes and plan.undone[0].actor.kind == "person":
            plan.at_risk = removed(plan.edits, plan.source.path)
        return plan

    def make(self, plan: Restoration, *, force: bool = False) -> Change:
        """Make a restore. Only `force` overwrites later work, or removes what is `at_risk`."""
        if plan.overwritten and not force:
            message = f"Later work would be lost in {', '.join(plan.overwritten)}. See it with"
            raise ConflictError(f"{message} `--dry-run`, and restore over it with `--force`.")
        if plan.at_risk and not force:
            paths = ", ".join(plan.at_risk[:5]) + ", …" * (len(plan.at_risk) > 5)
            message = "The last act is undone already. Going further back would undo the"
            message += f" {plan.undone[0].action} {plan.undone[0].id}, and remove {paths}."
            raise ConflictError(f"{message} Add `--force` for that.")

        def checked() -> ChangePlan:
            if any(_current(plan.source, [edit]) != edit.before for edit in plan.edits):
                raise ConflictError("This has just changed. Try again.", path=plan.path)
            return ChangePlan(plan.edits, plan.unseen)

        # A publish ignores the rules, and so must its undoing, and the undoing of that.
        exempt = all(change.action in ("publish", "unpublish") for change in plan.undone)
        change = self._gate.draft(plan.source, plan.name, "unpublish" if exempt else "restore")
        change = replace(change, undoes=plan.undoes)
        change = self._gate.commit(plan.source, change, checked, approved=True, exempt=exempt)
        self._lock.follow(plan.source, change)
        return change

    def rest_of_act(self, plan: Restoration) -> list[str]:
        """The virtual paths that the same act changed, and that the restore leaves as they are."""
        act, restored = plan.undone[0].act, {edit.name for edit in plan.edits}

        def read(source: Source) -> Iterator[Change]:
            for name, stack in _in_force(source, "").items():
                if source is not plan.source or name not in restored:
                    # A change to several skills has the path of the folder above them.
                    top = join(source.path, name.partition("/")[0])
                    changes = (change for change in stack if change.act == act)
                    yield from (replace(c, path=max(c.path, top, key=len)) for c in changes)

        others = gather(self._gate.mounts.all, read) if act else []
        return sorted({change.path for change in others})

    def _by_id(self, id: str) -> Restoration:
        try:
            source, change = Requests(self._gate).locate(id)
        except NotFoundError:
            message = f"The history has no change to a skill {id!r}, and no change with that id."
            message += " It does not record what is edited or renamed directly on disk."
            raise NotFoundError(f"{message} `%skills history` lists what it has.") from None
        if change.status != "applied":
            raise SkillError(f"The change {id} is {change.status}, so it replaced nothing.")
        plan = Restoration(source, relative(change.path, source.path) or "", [change])
        for edit in change.edits():
            plan.add([edit], None if change.action == "trust" else id)
        return plan


def _last_act(source: Source, place: str) -> Restoration | None:
    """Work out how to undo the newest act that has altered a file or a folder."""
    ledger, stacks = Ledger(source), _in_force(source, place)
    acts: dict[str, Stacks] = defaultdict(lambda: defaultdict(list))
    order = {change.id: index for index, change in enumerate(ledger.history())}
    entries = ((change, name) for name, stack in stacks.items() for change in stack)
    for change, name in sorted(entries, key=lambda entry: order.get(entry[0].id, 0)):
        acts[change.act or change.id][name].append(change)
    for files in acts.values():
        undone = {change.id: change for stack in files.values() for change in stack}
        plan = Restoration(source, place, list(undone.values()))
        for name, stack in sorted(files.items()):
            steps = [edit for change in stack for edit in ledger.edits(change.id, name)]
            if not steps or steps[0].after == steps[-1].before:
                continue
            if name == place and _came_with_its_skill(stack[-1], steps[-1]):
                return _first_version(plan, stack, steps)
            plan.add(steps, stack[-1].id)
        if plan.edits:
            return plan
    return None


def _came_with_its_skill(change: Change, edit: Edit) -> bool:
    """Whether undoing this one file would break a skill, and bring no earlier version back."""
    if edit.before is not None:
        return False
    is_whole = change.action in ("fork", "new", "install")
    return is_whole or is_manifest(posixpath.basename(edit.name))


def _first_version(plan: Restoration, stack: list[Change], steps: list[Edit]) -> Restoration:
    """Take a file back to what it first held, over later changes or an edit on disk."""
    if len(steps) > 1 and steps[0].after != steps[-1].after:
        plan.add(steps[:-1], stack[-2].id)
    else:
        plan.add([steps[-1]._replace(before=steps[-1].after)], "")
    if plan.edits[0].before == plan.edits[0].after:
        message = f"This has no earlier version: the {stack[-1].action} {stack[-1].id} made it."
        message += f" `restore {stack[-1].id}` undoes that whole change."
        raise NotFoundError(message, path=plan.path)
    return plan


def _in_force(source: Source, place: str) -> Stacks:
    """The applied changes that no restore has undone, for each file at or below a name."""
    ledger = Ledger(source)
    names = defaultdict(list)
    for touch in ledger.touches():
        if within(touch.name, place):
            names[touch.id].append(touch.name)
    stacks: Stacks = defaultdict(list)
    skipping: dict[str, str] = {}  # for a file, the id of the oldest change that was undone
    for change in ledger.history():
        if change.status != "applied" or change.action == "trust":
            continue
        for name in names[change.id]:
            if skipping.get(name):
                skipping[name] = "" if skipping[name] == change.id else skipping[name]
            elif name in change.undoes:
                skipping[name] = change.undoes[name]
            else:
                stacks[name].append(change)
    return stacks


def _current(source: Source, edits: list[Edit]) -> File | None:
    name = edits[0].name
    if any(file and file.link for edit in edits for file in (edit.before, edit.after)):
        return source.contents(name).get(name)
    return source.current(name)


def _nothing_left(which: str, changes: ChangeList) -> NotFoundError:
    message = f"The history has no change to {which} that is left to undo."
    if restore := next((change for change in changes if change.undoes), None):
        message += f" `restore {restore.id}` takes back the last restore."
    return NotFoundError(message + "".join(f"\n{problem.message}" for problem in changes.problems))
