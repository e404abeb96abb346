"""Keeps an agent's Python, and an installed skill's, in the sandbox until a person has seen it."""

import logging
import posixpath
import time
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import NamedTuple

from jupyter_skills.changes.change import Change
from jupyter_skills.changes.code import is_code, may_be_code
from jupyter_skills.changes.diffs import compare
from jupyter_skills.changes.gate import ChangePlan, Gate
from jupyter_skills.changes.imports import guard_imports
from jupyter_skills.changes.marks import Mark, Marks
from jupyter_skills.changes.record.database import open_record, place_of
from jupyter_skills.changes.record.path import record_path
from jupyter_skills.errors import ConflictError, NotFoundError, UnavailableError, UntrustedError
from jupyter_skills.skill.files import MAX_FILE_BYTES, File
from jupyter_skills.skill.model import Skill
from jupyter_skills.sources import disk
from jupyter_skills.sources.paths import join
from jupyter_skills.sources.source import Bringer, Edit, Source

MAX_CODE_CHARACTERS = 1_000_000
RECHECK_SECONDS = 1.0
RENAMED_SHARE = 0.5
"""How much of an unseen file that has vanished makes a new file of its skill count as that one."""

_log = logging.getLogger(__name__)


class UnseenFile(NamedTuple):
    """A file that no person has seen as it is `now`. Its name is from its skill's folder."""

    name: str
    by: Bringer
    seen: File | None
    now: File | None

    @property
    def mark(self) -> Mark:
        return Mark(self.by, self.seen)

    @property
    def is_code(self) -> bool:
        return self.now is not None and is_code(self.name, self.now)


@dataclass(frozen=True)
class Review:
    """What a person is shown of a skill's unseen files."""

    folder: str
    """The virtual path from which the files are named."""
    files: list[UnseenFile]
    diff: str
    unshown: list[str] = field(default_factory=list)
    """The files of code that the diff does not hold whole."""


class _Pass(NamedTuple):
    """The state in which a skill was last found to have nothing unseen."""

    files: Hashable
    marks: dict[str, Mark]
    at: float


class Trust:
    """Tells unseen files by their source's marks and by this machine's record of content."""

    def __init__(self, gate: Gate) -> None:
        self._gate = gate
        self._resolve = gate.mounts.resolve
        self._passed: dict[str, _Pass] = {}

    def require(self, skill: Skill) -> None:
        """Raise unless the skill's Python may run outside the sandbox."""
        guard_imports()  # as that Python may put any folder on `sys.path`
        source, folder = self._resolve(skill.path)
        files = tuple(source.fingerprints(folder).items()), disk.fingerprint(record_path())
        now = _Pass(files, _marks(source, folder), time.monotonic())
        last = self._passed.pop(skill.path, None)
        if not last or (last.files, last.marks) != (now.files, now.marks):
            unseen, own = _sort_files(source, folder)
            if not source.is_temporary:
                _remember(source, folder, unseen, {} if unseen else own)
            if unseen:
                message = f"{describe(unseen)} So the Python of {skill.path} runs only in the"
                message += f" sandbox. Review it with `%skills trust {skill.name}`."
                raise UntrustedError(message)
        self._passed[skill.path] = now

    def recheck(self, skill: Skill) -> None:
        """Like `require`, but cheap enough for each call of code that has passed and is loaded.

        It sees a change through any gate at once, and one on disk within `RECHECK_SECONDS`.
        """
        last = self._passed.get(skill.path)
        is_recent = last and time.monotonic() < last.at + RECHECK_SECONDS
        if not (last and is_recent and last.marks == _marks(*self._resolve(skill.path))):
            self.require(skill)

    def marked(self, skill: Skill) -> list[str]:
        """The names, from the skill's folder, of its unseen files."""
        return [file.name for file in self.unseen(skill)]

    def unseen(self, skill: Skill) -> list[UnseenFile]:
        """The skill's files that no person has seen, by name. Asking writes nothing."""
        return _sort_files(*self._resolve(skill.path))[0]

    def before_agent(self, skill: Skill, name: str) -> bytes | None:
        """What a person last saw of a file that an agent has changed since; None if none has."""
        source, folder = self._resolve(skill.path)
        for file in _sort_files(source, folder, name)[0]:
            if file.by == "agent":
                return file.seen.data if file.seen else b""
        return None

    def has_files(self, path: str) -> bool:
        """Whether a path, virtual or on disk, names something in a source that can be reviewed."""
        try:
            source, name = self._gate.mounts.locate(path)
        except NotFoundError:
            return False
        return bool(source.fingerprint(name) or source.fingerprints(name))

    def review(self, path: str) -> Review:
        """Show the unseen files at or below a path, against what a person last saw. Code first."""
        source, name = self._gate.mounts.locate(path)
        is_file = not source.fingerprints(name) and source.fingerprint(name)
        folder, only = posixpath.split(name) if is_file else (name, None)
        files, top = _sort_files(source, folder, only)[0], join(source.path, folder)
        code = [Edit(file.name, file.seen, file.now) for file in files if file.is_code]
        others = [Edit(file.name, file.seen, file.now) for file in files if not file.is_code]
        text, unshown = compare(code, top, MAX_CODE_CHARACTERS)
        return Review(top, files, text + compare(others, top).text, unshown)

    def accept(self, review: Review, *, force: bool = False) -> Change | None:
        """Trust what a review has shown; with `force`, also the code that it could not show."""
        source, folder = self._resolve(review.folder)
        files = [file for file in review.files if force or file.name not in review.unshown]
        edits = [Edit(join(folder, file.name), file.seen, file.now) for file in files]

        def plan() -> ChangePlan:
            if any(source.current(edit.name) != edit.after for edit in edits):
                raise ConflictError("This has just changed. Review it again.", path=review.folder)
            return ChangePlan(edits, trusted={edit.name for edit in edits})

        change = self._gate.draft(source, folder, "trust")
        if not edits:
            return None
        return self._gate.commit(source, change, plan, approved=True, exempt=True)


def describe(files: list[UnseenFile], most: int = 5) -> str:
    """Say in a sentence who brought which files, of which it names the first `most`."""
    parts = []
    for by, verb in (("agent", "an agent changed"), ("install", "an install brought")):
        if names := [file.name for file in files if file.by == by]:
            more = f" and {len(names) - most:,} more" * (len(names) > most)
            parts.append(f"{verb} {', '.join(names[:most])}{more}")
    return f"A{' and '.join(parts)[1:]}, which nobody has reviewed."


def _marks(source: Source, folder: str) -> dict[str, Mark]:
    below = _marks(source.base, folder) if source.base else {}
    return below | Marks(source).below(folder)


def _sort_files(
    source: Source, folder: str, only: str | None = None
) -> tuple[list[UnseenFile], dict[str, File]]:
    """A skill's unseen files, and the rest of its code by name."""
    listed = source.fingerprints(folder)
    with open_record() as record:
        left = set(record.brought_below(place_of(source, folder)))
    wanted = [name for name in listed if may_be_code(name) or name in left]
    files = _read(source, folder, [name for name in wanted if only in (None, name)])
    marks = _marks(source, folder)  # after the files, so that they cover what was read
    vanished = {name: mark for name, mark in marks.items() if name not in listed}
    marks = {name: mark for name, mark in marks.items() if only in (None, name)}
    files |= _read(source, folder, [name for name in marks.keys() - files if name in listed])
    unseen, own, history = [], {}, Marks(source)

    def renamed_from(now: File) -> Bringer | None:
        for name, mark in vanished.items():
            if (history.share_left(join(folder, name), mark, now) or 0) >= RENAMED_SHARE:
                return mark.by
        return None

    with open_record() as record:
        for name in sorted({*files, *marks}):
            now, mark = files.get(name), marks.get(name)
            place = place_of(source, join(folder, name))
            by = record.bringer(place, now) if now else None
            is_known = (by and mark and mark.seen != now) or (now is None and name in listed)
            if mark and (is_known or not history.is_discarded(join(folder, name), mark, now)):
                unseen.append(UnseenFile(name, mark.by, mark.seen, now))
            elif by:
                unseen.append(UnseenFile(name, by, None, now))
            elif now and is_code(name, now) and not record.is_own(place, now):
                if vanished and record.is_new(place, now) and (by := renamed_from(now)):
                    unseen.append(UnseenFile(name, by, None, now))
                else:
                    own[name] = now
    return unseen, own


def _read(source: Source, folder: str, names: list[str]) -> dict[str, File]:
    files = {}
    found = source.read_found([join(folder, name) for name in names], MAX_FILE_BYTES)
    for name, file in zip(names, found, strict=True):
        if isinstance(file, File):
            files[name] = file
        elif isinstance(file, UnavailableError):
            raise file
        elif not isinstance(file, NotFoundError):  # nor can it be loaded
            _log.info("A file was not checked for unseen code: %s", file)
    return files


def _remember(source: Source, folder: str, unseen: list[UnseenFile], own: dict[str, File]) -> None:
    """Record code as it is now, so that it is known in other places too."""
    code = [(file, file.now) for file in unseen if file.now and file.is_code]
    if not (code or own):
        return
    try:
        with open_record(writing=True) as record:
            for file, now in code:
                record.add(
                    place_of(source, join(folder, file.name)), now, *file.mark, is_fresh=False
                )
            for name, now in own.items():
                record.own(place_of(source, join(folder, name)), now)
    except UnavailableError as error:
        _log.info("What was checked is not recorded: %s", error)
