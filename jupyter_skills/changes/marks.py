"""The marks that a source keeps on its files that no person has seen.

They go by a file's place and lie beside the history, so a whole team has those of a store.
"""

import logging
import posixpath
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from jupyter_skills.changes.code import is_code, may_be_code
from jupyter_skills.changes.ledger import Ledger, damaged, to_columns, to_file
from jupyter_skills.changes.record.database import open_record, place_of
from jupyter_skills.changes.record.remains import share_left
from jupyter_skills.errors import SkillError, UnavailableError
from jupyter_skills.skill.files import MAX_FILE_BYTES, File, is_manifest
from jupyter_skills.sources.paths import MEMORY, fold, join, relative
from jupyter_skills.sources.source import Bringer, Edit, Source

_log = logging.getLogger(__name__)


class Mark(NamedTuple):
    """Who brought a file's content, and what a person saw in its place before that."""

    by: Bringer
    seen: File | None = None


class Marks:
    """The marks of one source, by the names of their files. Writing needs its transaction."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._execute = source.database.execute
        self._scope = source.marks_scope

    def get(self, name: str) -> Mark | None:
        return next(iter(self._select("key = ?", self._source.key(name)).values()), None)

    def below(self, folder: str) -> dict[str, Mark]:
        """The marks below a folder in any letter case, by the files' names from that folder."""
        top = self._source.key(folder)
        top = "" if top == "." else top
        start = top.lower() if top.isascii() else ""
        marks = self._select(f"lower(substr(key, 1, {len(start)})) = ?", start)
        depth = top.count("/") + 1 if top else 0
        return {
            "/".join(key.split("/")[depth:]): mark
            for key, mark in marks.items()
            if relative(fold(key), fold(top)) and key.split("/")[depth] != ".."
        }

    def put(self, name: str, mark: Mark | None) -> None:
        """Mark a file, or with None remove its mark."""
        key = self._source.key(name)
        self._execute(
            "DELETE FROM jupyter_skills_marks WHERE scope = ? AND key = ?", self._scope, key
        )
        if mark:
            self._execute(
                "INSERT INTO jupyter_skills_marks (scope, key, brought_by, seen_kind, seen_data)"
                " VALUES (?, ?, ?, ?, ?)",
                *(self._scope, key, mark.by, *to_columns(mark.seen)),
            )

    def share_left(self, name: str, mark: Mark, now: File) -> float | None:
        """How much of what a mark stands for is in the content `now`, if the history tells."""
        edit = Ledger(self._source).last_brought(name)
        if edit is None and self._source.base:
            return Marks(self._source.base).share_left(name, mark, now)
        if edit is None or not (edit.was_unseen or edit.before == mark.seen):
            return None
        return 1 if edit.after == now else share_left(mark.seen, edit.after, now)

    def is_discarded(self, name: str, mark: Mark, now: File | None) -> bool:
        """Whether the change that a mark stands for is gone, as after `git checkout`."""
        return mark.seen == now or (now is not None and self.share_left(name, mark, now) == 0)

    def _select(self, condition: str, value: str) -> dict[str, Mark]:
        by = "brought_by" if self._source.database.version() >= 2 else "'agent'"
        sql = f"SELECT key, {by}, seen_kind, seen_data FROM jupyter_skills_marks WHERE scope = ?"
        rows = self._execute(f"{sql} AND {condition}", self._scope, value)
        try:
            return {
                str(key): Mark("install" if by == "install" else "agent", to_file(*seen))
                for key, by, *seen in rows
            }
        except TypeError:
            raise damaged(self._source.database.location) from None


class Marking:
    """Keeps the marks and the record in step with one change, within its transaction."""

    def __init__(self, source: Source, edits: Sequence[Edit]) -> None:
        self._source = source
        self._marks = Marks(source)
        # What a link leads to is untouched.
        self._edits = {e.name: e for e in edits if not (e.before and e.before.link)}
        self._old = {name: self._marks.get(name) for name in self._edits}
        self._discarded = [
            name
            for name, mark in self._old.items()
            if mark and self._marks.is_discarded(name, mark, self._edits[name].before)
        ]
        self._old |= dict.fromkeys(self._discarded)
        with self._needed_for_code(), open_record() as record:
            for name, before, _, _ in self._edits.values():
                if before and not self._old[name]:
                    by = record.bringer(place_of(source, name), before)
                    self._old[name] = Mark(by) if by else None
        self._new_code: set[str] = set()

    def noted(self, edit: Edit) -> Edit:
        """The edit, with whether what it replaces was unseen."""
        old = self._old.get(edit.name)
        return edit._replace(was_unseen=old and old.by)

    def update(
        self, brought: Mapping[str, Bringer | Mark], trusted: Collection[str], *, is_edit: bool
    ) -> None:
        """Mark what is `brought`, and unmark what is `trusted` or replaced whole.

        With `is_edit` a mark stays, as the change may alter one line of what an agent wrote.
        """
        marks: dict[str, Mark | None] = dict.fromkeys([*trusted, *self._discarded])
        for name, edit in self._edits.items():
            old, by = self._old[name], brought.get(name)
            if isinstance(by, str) and edit.before != edit.after:
                marks[name] = Mark(by, old.seen if old else edit.before)
            elif old and name not in trusted:
                marks[name] = old if is_edit or edit.before == edit.after else None
            if (mark := marks.get(name)) and mark.seen == edit.after:
                marks[name] = None
        marks |= {name: mark for name, mark in brought.items() if isinstance(mark, Mark)}
        for name in self._gone_with_skills():
            marks[name] = None
        for name, mark in marks.items():
            self._marks.put(name, mark)
        noted = {name: mark for name, mark in marks.items() if mark or name in trusted}
        if noted and not self._source.is_temporary and self._source.path != MEMORY:
            with self._needed_for_code():
                self._record(noted, fresh={n for n, by in brought.items() if isinstance(by, str)})

    def spare_originals(self, sources: Iterable[Source]) -> None:
        """After the transaction: unseen code may be a copy, which must not taint its original."""
        for source in sources if self._new_code else ():
            try:
                found = list(filter(may_be_code, source.fingerprints("")))
                files = zip(found, source.read_found(found, MAX_FILE_BYTES), strict=True)
                with open_record() as record:
                    alike = {
                        name: file
                        for name, file in files
                        if isinstance(file, File)
                        and (matches := record.matches(place_of(source, name), file, any_age=True))
                        and matches.keys() <= self._new_code
                    }
                if originals := [name for name in alike if not Marks(source).get(name)]:
                    with open_record(writing=True) as record:
                        for name in originals:
                            record.own(place_of(source, name), alike[name])
            except SkillError as error:
                _log.info("The source %r was not searched for originals: %s", source.name, error)

    @contextmanager
    def _needed_for_code(self) -> Iterator[None]:
        """Let a change that touches no code go on with the marks alone, if the record fails."""
        try:
            yield
        except UnavailableError as error:
            files = ((e.name, file) for e in self._edits.values() for file in (e.before, e.after))
            if any(file and is_code(name, file) for name, file in files):
                raise
            _log.warning("A change is not in the record of unseen files: %s", error)

    def _gone_with_skills(self) -> list[str]:
        """The files of the skills that the change deletes, whose marks would outlive them."""
        removed = [name for name, edit in self._edits.items() if edit.after is None]
        folders = [folder for folder, base in map(posixpath.split, removed) if is_manifest(base)]
        if not folders:
            return []
        marked = (join(folder, name) for folder in folders for name in self._marks.below(folder))
        return [name for name in {*removed, *marked} if not self._source.fingerprint(name)]

    def _record(self, marks: Mapping[str, Mark | None], fresh: Collection[str]) -> None:
        source, edits = self._source, self._edits
        files = {
            name: file
            for name in marks
            if (file := edits[name].after if name in edits else source.current(name))
            and (source.folder or is_code(name, file))
        }
        if not files:
            return
        with open_record(writing=True) as record:
            for name, file in files.items():
                place, mark = place_of(source, name), marks[name]
                if mark is None:
                    record.trust(place, file)
                elif digest := record.add(place, file, *mark, is_fresh=name in fresh):
                    self._new_code.add(digest)
