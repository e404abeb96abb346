"""The one place that every change passes: it applies the rules, writes whole and keeps history."""

import codecs
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial

from jupyter_skills.changes.change import Actor, Change
from jupyter_skills.changes.ledger import Ledger
from jupyter_skills.changes.marks import keep_marks
from jupyter_skills.changes.mounts import Mounts
from jupyter_skills.changes.rules import Decision, Operation, strictest
from jupyter_skills.errors import ConflictError, DeniedError, SkillError, UnavailableError
from jupyter_skills.skill.files import MAX_FILE_BYTES, File, check_size, decode, is_unlisted
from jupyter_skills.sources.paths import SKILLS, fold, join, normalise, relative, within
from jupyter_skills.sources.source import ABSENT, Edit, Source, version_of, without_nested
from jupyter_skills.sources.state import CONFIG


class Gate:
    """Reads and changes virtual paths. The actor is the workspace's user unless one is given.

    `expected` is the version that the caller last saw, or `ABSENT`; any other raises
    `ConflictError`. `approved` says that a person has seen the change, which so needs no request.
    """

    def __init__(self, mounts: Mounts, user: str, changed: Callable[[], None]) -> None:
        self.mounts = mounts
        self.person = Actor(user)
        self._changed = changed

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
                with suppress(UnavailableError):  # one database that is down hides no other source
                    paths += (join(source.path, name) for name in source.fingerprints(""))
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
    ) -> Change:
        """Write a file. It keeps its mode and, if `content` is text, its line ends."""
        source, name = self.mounts.resolve(path)
        change = self.draft(source, name, "write", actor)
        decision = self.permit(change.path)
        if not name or path.endswith("/"):
            raise SkillError("This is a folder. Name a file in it.", path=change.path)
        if change.actor.kind == "agent" and fold(name.rpartition("/")[2]) == CONFIG:
            message = "A file of this name would configure the notebooks below it. Choose another."
            raise DeniedError(message, path=change.path)
        with self.transaction(source):
            before = source.current(name)
            _expect(expected, before.version if before else ABSENT, change.path)
            data = content if isinstance(content, bytes) else _encode(content, before, change.path)
            edit = Edit(name, before, File(data, bool(before and before.executable)))
            return self.submit(source, change, [edit], decision, approved=approved)

    def delete(
        self,
        path: str,
        *,
        expected: str | None = None,
        actor: Actor | None = None,
        approved: bool = False,
    ) -> Change:
        """Delete a file, a link, or a folder's listed files, if the rules allow it for each."""
        if within(SKILLS, normalise(path)):
            raise DeniedError("The sources themselves cannot be deleted. Name a skill.", path=path)
        source, name = self.mounts.resolve(path)
        change = self.draft(source, name, "delete", actor)
        self.permit(change.path)
        with self.transaction(source):
            contents = source.contents(name)
            if not contents:
                raise source.missing(name)
            version = contents[name].version if name in contents else version_of(contents)
            _expect(expected, version, change.path)
            edits = [Edit(rest, file, None) for rest, file in contents.items()]
            decision = self.permit(change.path, *touched(source, edits))
            return self.submit(source, change, edits, decision, approved=approved)

    def replace(
        self, path: str, files: Mapping[str, File], *, action: str, expected: str | None = None
    ) -> Change:
        """Make a skill's folder hold `files` and no others, as a person's own act."""
        source, name = self.mounts.resolve(path)
        change = self.draft(source, name, action)
        self.permit(change.path)
        with self.transaction(source):
            current = skill_contents(source, name)
            _expect(expected, version_of(current), change.path)
            edits = replacement(source, name, current, files)
            decision = self.permit(change.path, *touched(source, edits))
            return self.submit(source, change, edits, decision, approved=True)

    def draft(
        self,
        source: Source,
        name: str,
        action: str,
        actor: Actor | None = None,
    ) -> Change:
        """Describe a change that has yet to be submitted."""
        path = join(source.path, name)
        return Change(source.name, path, action, actor or self.person, top=source.path)

    def permit(self, *paths: str) -> Decision:
        """Return the strictest decision on writing the paths, or raise if it denies."""
        decision = strictest(map(self.mounts.decider("write"), paths))
        if decision.mode == "deny":
            raise denial(decision)
        return decision

    @contextmanager
    def transaction(self, source: Source) -> Iterator[None]:
        """Hold the source's write lock, and afterwards tell whoever listens."""
        with source.transaction():
            yield
        self._changed()

    def submit(
        self,
        source: Source,
        change: Change,
        edits: Sequence[Edit],
        decision: Decision | None,
        *,
        approved: bool,
    ) -> Change:
        """Apply a change or store it as a request, within a transaction."""
        for edit in edits:
            check_size(len(edit.after.data) if edit.after else 0, MAX_FILE_BYTES, change.path)
        if decision and decision.mode == "interrupt" and not approved:
            change = replace(change, status="pending", rule=str(decision.rule))
        else:
            edits = keep_marks(source, change, edits, approved=approved)
            apply(source, change, edits)
        Ledger(source).add(change, edits)
        return replace(change, edits=partial(tuple, edits))


def apply(source: Source, change: Change, edits: Sequence[Edit]) -> None:
    """Make the edits that alter something."""
    if real := [edit for edit in edits if edit.before != edit.after]:
        source.apply(change.id, real)


def touched(source: Source, edits: Sequence[Edit]) -> list[str]:
    """The virtual paths of the edits."""
    return [join(source.path, edit.name) for edit in edits]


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
            message = "This link stands where a folder must go. Delete the link first."
            raise ConflictError(message, path=source.locate(join(folder, link)))
    names = sorted({*current, *files})
    edits = (Edit(join(folder, name), current.get(name), files.get(name)) for name in names)
    return [edit for edit in edits if edit.before != edit.after]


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
