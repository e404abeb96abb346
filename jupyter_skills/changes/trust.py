"""Keeps an agent's Python, and an installed skill's, in the sandbox until a person has seen it."""

import logging
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import NamedTuple

from jupyter_skills.changes.change import Change
from jupyter_skills.changes.code import is_code, may_be_code
from jupyter_skills.changes.diffs import compare
from jupyter_skills.changes.gate import Gate, Plan
from jupyter_skills.changes.marks import Mark, Marks
from jupyter_skills.changes.record import open_record, record_path
from jupyter_skills.errors import ConflictError, NotFoundError, UnavailableError, UntrustedError
from jupyter_skills.skill.files import MAX_FILE_BYTES, File
from jupyter_skills.skill.model import Skill
from jupyter_skills.sources import disk
from jupyter_skills.sources.paths import join
from jupyter_skills.sources.source import Bringer, Edit, Source

MAX_CODE_CHARACTERS = 1_000_000

_log = logging.getLogger(__name__)


class UnseenFile(NamedTuple):
    """A file that no person has seen as it is `now`. Its name is from its skill's folder."""

    name: str
    by: Bringer
    seen: File | None
    now: File | None

    @property
    def is_code(self) -> bool:
        return self.now is not None and is_code(self.name, self.now)


@dataclass(frozen=True)
class Review:
    """What a person is shown of a skill's unseen files."""

    files: list[UnseenFile]
    diff: str
    unshown: list[str] = field(default_factory=list)
    """The files of code that the diff does not hold whole."""


class Trust:
    """Tells unseen files by their source's marks and by this machine's record of content."""

    def __init__(self, gate: Gate) -> None:
        self._gate = gate
        self._resolve = gate.mounts.resolve
        self._passed: dict[str, Hashable] = {}

    def require(self, skill: Skill) -> None:
        """Raise unless the skill's Python may run outside the sandbox."""
        source, folder = self._resolve(skill.path)
        fingerprints = tuple(source.fingerprints(folder).items())
        marks = tuple(_marks(source, folder).items())
        state = fingerprints, marks, disk.fingerprint(str(record_path()))
        if self._passed.get(skill.path) == state:
            return
        unseen, own = _sort_files(source, folder)
        if not source.is_temporary:
            _remember(source, folder, unseen, {} if unseen else own)
        if unseen:
            message = f"{describe(unseen)} So the Python of {skill.path} runs only in the sandbox."
            raise UntrustedError(f"{message} Review it with `%skills trust {skill.name}`.")
        self._passed[skill.path] = state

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

    def review(self, skill: Skill) -> Review:
        """Show each unseen file against what a person last saw. Code comes first."""
        files = self.unseen(skill)
        code = [Edit(file.name, file.seen, file.now) for file in files if file.is_code]
        others = [Edit(file.name, file.seen, file.now) for file in files if not file.is_code]
        text, unshown = compare(code, skill.path, MAX_CODE_CHARACTERS)
        return Review(files, text + compare(others, skill.path).text, unshown)

    def accept(
        self, skill: Skill, review: Review | None = None, *, force: bool = False
    ) -> Change | None:
        """Trust what a review has shown; with `force`, also the code that it could not show."""
        source, folder = self._resolve(skill.path)
        review = review or self.review(skill)
        files = [file for file in review.files if force or file.name not in review.unshown]
        edits = [Edit(join(folder, file.name), file.seen, file.now) for file in files]

        def plan() -> Plan:
            if any(source.current(edit.name) != edit.after for edit in edits):
                raise ConflictError("This has just changed. Review it again.", path=skill.path)
            return Plan(edits, trusted={edit.name for edit in edits})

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
        left = set(record.left_by_agents(source, folder))
    wanted = [name for name in listed if may_be_code(name) or name in left]
    files = _read(source, folder, [name for name in wanted if only in (None, name)])
    marks = _marks(source, folder)  # after the files, so that they cover what was read
    marks = {name: mark for name, mark in marks.items() if only in (None, name)}
    files |= _read(source, folder, [name for name in marks.keys() - files if name in listed])
    unseen, own = [], {}
    with open_record() as record:
        for name in sorted({*files, *marks}):
            now, mark = files.get(name), marks.get(name)
            if mark and (mark.seen != now or (now is None and name in listed)):
                unseen.append(UnseenFile(name, mark.by, mark.seen, now))
            elif now and (by := record.bringer(source, join(folder, name), now)):
                unseen.append(UnseenFile(name, by, None, now))
            elif now and is_code(name, now) and not record.is_own(source, join(folder, name), now):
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
                record.add(source, join(folder, file.name), now, file.by, file.seen)
            for name, now in own.items():
                record.own(source, join(folder, name), now)
    except UnavailableError as error:
        _log.info("What was checked is not recorded: %s", error)
