"""The one place that every change passes: it applies the rules, writes whole and keeps history."""

import codecs
import logging
import posixpath
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from jupyter_skills.changes.change import Actor, Change
from jupyter_skills.changes.code import is_code
from jupyter_skills.changes.imports import PACKAGE_FOLDERS
from jupyter_skills.changes.ledger import Ledger
from jupyter_skills.changes.marks import Mark, Marking, Marks
from jupyter_skills.changes.mounts import Mounts
from jupyter_skills.changes.rules import Decision, Operation, strictest
from jupyter_skills.errors import ConflictError, DeniedError, SkillError, UnavailableError
from jupyter_skills.skill.files import MAX_FILE_BYTES, File, check_size, decode, is_unlisted
from jupyter_skills.sources.paths import SKILLS, fold, join, normalise, relative, within
from jupyter_skills.sources.source import (
    ABSENT,
    Bringer,
    Edit,
    Source,
    version_of,
    without_nested,
)
from jupyter_skills.sources.state import CONFIG

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ChangePlan:
    """What a change does, as worked out while nobody else can change the source."""

    edits: Sequence[Edit]
    unseen: Mapping[str, Bringer | Mark] = field(default_factory=dict)
    """The files whose new content no person has seen. An agent's own writes need not be named."""
    trusted: Collection[str] = ()
    """The files that a person vouches for."""


class Gate:
    """Reads and changes virtual paths. The actor is the workspace's user unless one is given.

    `expected` is the version that the caller last saw, or `ABSENT`; any other raises
    `ConflictError`. `approved` says that a person has seen the change, which so needs no request.
    Changes with the same `act` are undone together.
    """

    def __init__(self, mounts: Mounts, user: str, changed: Callable[[], None]) -> None:
        self.mounts = mounts
        self.person = Actor(user, "person", user)
        self.notify = changed

    def can(self, operation: Operation, path: str) -> Decision:
        if operation not in ("read", "write"):
            raise SkillError(f"The operation is 'read' or 'write', not {operation!r}.")
        return self.mounts.decider(operation)(path)

    def read(self, path: str, *, checked: bool = False) -> File:
        """Read a file. The rules on reading are for agents, and apply only if `checked`."""
        source, name = self.mounts.resolve(path)
        if checked and (decision := self.can("read", path)).mode == "deny":
            raise denial(decision)
        return source.read(name)

    def read_text(self, path: str) -> str:
        """Read a file's exact text, a byte-order mark included, if the rules allow it."""
        data = self.read(path, checked=True).data
        return "\ufeff" * data.startswith(codecs.BOM_UTF8) + decode(data, path)

    def files(self, folder: str, *, checked: bool = False) -> list[str]:
        """The virtual path of every file below a folder, which may be `/skills` or `/memory`."""
        folder = normalise(folder)
        paths: list[str] = []
        if within(folder, SKILLS) and folder != SKILLS:
            self.mounts.resolve(folder)  # refuses an unknown source
        for source in self.mounts.all:
            if within(source.path, folder) and source.path != folder:
                try:
                    paths += (join(source.path, name) for name in source.fingerprints(""))
                except UnavailableError as error:  # it hides no other, and the catalog names it
                    _log.info("The files of %r are not listed: %s", source.name, error)
            elif (name := relative(folder, source.path)) is not None:
                paths += (join(folder, rest) for rest in source.fingerprints(name))
        return sorted(self.mounts.readable(paths) if checked else paths)

    def write(
        self,
        path: str,
        content: str | bytes,
        *,
        expected: str | None = None,
        actor: Actor | None = None,
        approved: bool = False,
        act: str | None = None,
    ) -> Change:
        """Write a file. It keeps its mode and, if `content` is text, its line ends."""
        source, name = self.mounts.resolve(path)
        change = self.draft(source, name, "write", actor, act)
        self.permit(change.path)
        if not name or path.endswith("/"):
            raise SkillError("This is a folder. Name a file in it.", path=change.path)
        if change.actor.kind == "agent":
            _check_agents_path(change.path)

        def plan() -> ChangePlan:
            before = source.current(name)
            _expect(expected, before.version if before else ABSENT, change.path)
            data = content if isinstance(content, bytes) else _encode(content, before, change.path)
            after = File(data, bool(before and before.executable))
            source.check_write(name, before, after, change.actor.kind == "agent")
            return ChangePlan([Edit(name, before, after)])

        return self.commit(source, change, plan, approved=approved)

    def delete(
        self,
        path: str,
        *,
        expected: str | None = None,
        actor: Actor | None = None,
        approved: bool = False,
        act: str | None = None,
    ) -> Change:
        """Delete a file, a link, or a folder's listed files, if the rules allow it for each."""
        if within(SKILLS, normalise(path)):
            raise DeniedError("The sources themselves cannot be deleted. Name a skill.", path=path)
        source, name = self.mounts.resolve(path)
        change = self.draft(source, name, "delete", actor, act)
        self.permit(change.path)

        def plan() -> ChangePlan:
            contents = source.contents(name)
            if not contents:
                raise source.missing(name)
            version = contents[name].version if name in contents else version_of(contents)
            _expect(expected, version, change.path)
            if name in contents:
                source.check_write(name, contents[name], None, change.actor.kind == "agent")
            return ChangePlan([Edit(rest, file, None) for rest, file in contents.items()])

        return self.commit(source, change, plan, approved=approved)

    def replace(
        self,
        path: str,
        files: Mapping[str, File],
        *,
        action: str,
        expected: str | None = None,
        act: str | None = None,
    ) -> Change:
        """Make a skill's folder hold `files` and no others, at a person's word."""
        return self.replace_all({path: files}, action=action, expected={path: expected}, act=act)

    def replace_all(
        self,
        folders: Mapping[str, Mapping[str, File] | None],
        *,
        action: str,
        expected: Mapping[str, str | Mapping[str, File] | None] | None = None,
        origin: Mapping[str, Any] | None = None,
        act: str | None = None,
        installed: bool = False,
        trust: bool = False,
    ) -> Change:
        """Replace the folders of skills in one source, or with None remove them, as one change.

        What is `expected` of a folder is its version or its contents.
        Code that is `installed` is unseen, unless the person says to `trust` it.
        """
        places = {path: self.mounts.resolve(path) for path in folders}
        source, *others = {source for source, _ in places.values()}
        if others:
            raise SkillError("One change cannot span two sources.")
        self.permit(*folders)
        top = posixpath.commonpath([name for _, name in places.values()])
        change = replace(self.draft(source, top, action, act=act), origin=origin)

        def plan() -> ChangePlan:
            edits: list[Edit] = []
            code: list[str] = []
            for path, files in folders.items():
                folder = places[path][1]
                current = skill_contents(source, folder)
                if isinstance(seen := (expected or {}).get(path), Mapping):
                    current = dict(seen) if seen == current else current  # one copy in memory
                    seen = version_of(seen)
                _expect(seen, version_of(current), normalise(path))
                if files is None and (link := source.contents(folder).get(folder)):
                    edits.append(Edit(folder, link, None))
                    continue
                edits += replacement(source, folder, current, files or {})
                code += [join(folder, n) for n, file in (files or {}).items() if is_code(n, file)]
            if not trust:
                return ChangePlan(edits, dict.fromkeys(code if installed else (), "install"))
            kept = set(code) - {edit.name for edit in edits}
            marks = {name: Marks(source).get(name) for name in kept}
            agents = {name for name, mark in marks.items() if mark and mark.by == "agent"}
            return ChangePlan(edits, trusted=set(code) - agents)

        return self.commit(source, change, plan, approved=True)

    def draft(
        self,
        source: Source,
        name: str,
        action: str,
        actor: Actor | None = None,
        act: str | None = None,
    ) -> Change:
        """Describe a change that has yet to be committed."""
        actor = actor or self.person
        actor = actor._replace(user=actor.user or self.person.name)
        return Change(source.name, join(source.path, name), action, actor, act=act, top=source.path)

    def permit(self, *paths: str) -> Decision | None:
        """Raise if a rule denies writing one of the paths. Returns one that needs approval."""
        decision = strictest(map(self.mounts.decider("write"), paths)) if paths else None
        if decision and decision.mode == "deny":
            raise denial(decision)
        return decision if decision and decision.mode == "interrupt" else None

    def guarded(self, folder: str, files: Mapping[str, File], *, with_top: bool) -> dict[str, File]:
        """The files of a virtual folder, each as `Source.guarded` gives it."""
        source, top = self.mounts.resolve(folder)
        return {n: source.guarded(join(top, n), files[n], with_top=with_top) for n in files}

    def commit(
        self,
        source: Source,
        change: Change,
        plan: Callable[[], ChangePlan],
        *,
        approved: bool,
        exempt: bool = False,
    ) -> Change:
        """Make a change, or store it as a request. Nothing else changes a source's files.

        `plan` is called under the source's write lock, and refuses by raising. Files, marks and
        history then change as one. A change that is `exempt` ignores the rules.
        """
        marking = None
        with source.transaction():
            planned = plan()
            for edit in planned.edits:
                check_size(len(edit.after.data) if edit.after else 0, MAX_FILE_BYTES, change.path)
            edits = _kept_private(source, planned.edits)
            paths = [join(source.path, edit.name) for edit in edits]
            if change.action in ("write", "delete"):
                paths.insert(0, change.path)
            if not exempt and (decision := self.permit(*paths)) and not approved:
                change = replace(change, status="pending", rule=str(decision.rule))
            else:
                marking = Marking(source, edits)
                unseen = planned.unseen
                if change.actor.kind == "agent" and not approved:
                    unseen = {edit.name: "agent" for edit in edits}
                if change.action != "trust":  # whose edits are what it showed
                    edits = list(map(marking.noted, edits))
                    if real := [edit for edit in edits if edit.before != edit.after]:
                        source.apply(change.id, real)
                marking.update(unseen, planned.trusted, is_edit=change.action == "write")
            Ledger(source).add(change, edits)
        if marking:
            marking.spare_originals(self.mounts.all)
        self.notify()
        return replace(change, edits=partial(tuple, edits))


def denial(decision: Decision) -> DeniedError:
    way = "Change the rule in skills.yaml to allow it."
    if decision.operation == "write" and within(decision.path, SKILLS):
        way = "Work on a copy in a writable source: `%skills fork NAME` makes one."
    return DeniedError(f"{decision.explain()} {way}")


def skill_contents(source: Source, folder: str) -> dict[str, File]:
    """What replacing a skill would remove, by name from its folder."""
    start = len(folder) + 1 if folder else 0
    contents = {name[start:]: file for name, file in source.folder_contents(folder).items()}
    return {name: contents[name] for name in without_nested(contents)}


def replacement(
    source: Source, folder: str, current: Mapping[str, File], files: Mapping[str, File]
) -> list[Edit]:
    """The edits that turn the contents `current` of a folder into `files`."""
    links = [name for name, file in current.items() if file.link]
    for name in files:
        if normalise(name) != f"/{name}" or any(map(is_unlisted, name.split("/"))):
            raise DeniedError(f"A skill cannot hold a file named {name!r}.", path=source.path)
        if link := next((link for link in links if relative(name, link)), None):
            message = "A folder is needed here, but this is a link. Delete the link first."
            raise ConflictError(message, path=source.locate(join(folder, link)))
    names = sorted({*current, *files})
    copies = {name: _as_copy(file) for name, file in files.items()}
    edits = (Edit(join(folder, name), current.get(name), copies.get(name)) for name in names)
    return [edit for edit in edits if edit.before != edit.after]


def _kept_private(source: Source, edits: Sequence[Edit]) -> list[Edit]:
    """Keep content from whoever cannot read its file, both in the history and after a restore."""
    files = ((edit.name, file) for edit in edits for file in (edit.before, edit.after) if file)
    if any(source.guarded(name, file, with_top=True).is_private for name, file in files):
        source.hide_history()
    kept = []
    for edit in edits:
        if edit.before and not edit.after:  # its folders may go too, and their modes with them
            edit = edit._replace(before=source.guarded(edit.name, edit.before, with_top=False))
        kept.append(edit)
    return kept


def _as_copy(file: File) -> File:
    """A copy of a file that only its owner could read stays so. Any other is a new file."""
    is_owners = file.mode is not None and not file.mode & 0o077
    return file._replace(mode=(0o700 if file.executable else 0o600) if is_owners else None)


def _check_agents_path(path: str) -> None:
    """Refuse a file that would take effect outside the sandbox with no skill being used."""
    *folders, base = fold(path).split("/")
    if base == CONFIG:
        message = "A file of this name would configure the notebooks below it. Choose another."
        raise DeniedError(message, path=path)
    if not PACKAGE_FOLDERS.isdisjoint(folders):
        raise DeniedError("An agent cannot write in a folder of installed packages.", path=path)


def _expect(expected: str | None, actual: str, path: str) -> None:
    if expected is None or expected == actual:
        return
    if expected == ABSENT:
        raise ConflictError("This exists already, and is left as it is.", path=path)
    message = "This has changed since it was read. Read it again, and redo the edit."
    raise ConflictError(message, path=path)


def _encode(text: str, before: File | None, path: str) -> bytes:
    if before and "\r\n" not in text and 0 < before.data.count(b"\r\n") == before.data.count(b"\n"):
        text = text.replace("\n", "\r\n")
    try:
        return text.encode()
    except UnicodeEncodeError as error:
        line = text.count("\n", 0, error.start) + 1
        message = f"{text[error.start]!r} cannot be saved as UTF-8. Remove it."
        raise SkillError(message, path=path, line=line) from None
