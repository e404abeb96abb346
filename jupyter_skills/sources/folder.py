"""A source that is a folder on disk."""

import os
import posixpath
import re
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from datetime import UTC, datetime
from pathlib import Path

from jupyter_skills.errors import ConflictError, DeniedError, Problem, SkillError
from jupyter_skills.skill.files import (
    MANIFEST,
    MAX_FILE_BYTES,
    File,
    Fingerprint,
    is_manifest,
    is_unlisted,
)
from jupyter_skills.sources import disk
from jupyter_skills.sources.journal import FileStep, Journal
from jupyter_skills.sources.paths import SKILLS, UNSPELLABLE, fold, join, parents, relative
from jupyter_skills.sources.plugin_files import SharedPluginFiles, plugin_folder
from jupyter_skills.sources.source import Edit, Listing, Source
from jupyter_skills.sources.spec import SourceSpec
from jupyter_skills.sources.walk import SymlinkPolicy, Walk, holds_manifest

FOLDER_SCOPE = "folder:"
"""What begins the `ledger_scope` of a folder. Its path from the root follows."""
USER_FOLDER_SCOPE = "user-folder:"
"""The same for a folder that is one user's own."""

_MODULE = re.compile(r"(\w+/__init__|\w+)(\.pyw?|(\.[\w-]+)?\.(so|pyd))", re.IGNORECASE)
"""What Python imports by a bare name, from the workspace's root."""


class FolderSource(Source):
    """The folder `location`, from the workspace's root. An `optional` one need not exist.

    A `shallow` one holds only the skills directly in it, and none of the files beside them. It
    leaves out the `private` folders inside it. With the `scope` "user", it is one user's own.
    """

    kind = "folder"
    folder: Path

    def __init__(
        self,
        name: str,
        location: str,
        root: Path,
        journal: Journal,
        *,
        optional: bool = False,
        shallow: bool = False,
        path: str | None = None,
        scope: str | None = None,
        private: Sequence[str] = (),
    ) -> None:
        self.name = name
        self.path = path or f"{SKILLS}/{name}"
        self.location = disk.slashed(os.path.normpath(location))
        self.folder = Path(os.path.abspath(root / os.path.expanduser(location)))
        self._top = disk.slashed(str(self.folder))
        self._root = root
        self._real_root = disk.real_path(root)
        self._optional = optional
        self.shallow = shallow
        self._journal = journal
        self._private = private
        self._symlinks = SymlinkPolicy(root, self._top, private)
        self._walk: Walk | None = None
        self.scope = scope
        kind = USER_FOLDER_SCOPE if scope == "user" else FOLDER_SCOPE
        self.ledger_scope = path or kind + disk.path_from(self._real_root, self._symlinks.real_top)
        self.database, self.marks_scope = journal.database, "folders"

    @classmethod
    def of(cls, name: str, spec: SourceSpec, root: Path, journal: Journal) -> "FolderSource":
        """The source that a spec describes, with the files of the plugin that it lies in."""
        source = cls(
            name,
            spec.path or ".",
            root,
            journal,
            optional=spec.optional,
            shallow=spec.shallow,
            scope=spec.scope,
            private=spec.private,
        )
        source.plugin = spec.plugin
        if top := plugin_folder(source.folder, bool(spec.plugin)):
            skills = disk.slashed(os.path.relpath(source.folder, top))
            files = cls(name, str(top), root, journal, private=spec.private)
            source.plugin_files = SharedPluginFiles(files, skills, root.is_relative_to(top))
        return source

    @property
    def configured_folder(self) -> Path:
        """The folder that `skills.yaml` names. A user's own is made in it by their first write."""
        return self.folder.parent if self.scope == "user" else self.folder

    def is_missing(self) -> bool:
        """Whether the configured folder should exist and does not."""
        return not self._optional and not self.configured_folder.exists()

    def scan(self) -> Listing:
        return self._walked().listing

    def inventory(self) -> tuple[dict[str, Fingerprint], dict[str, str]]:
        walk = self._walk or self._walked()
        known, top = walk.listing.manifests, self._top
        files = {name: known.get(name) or disk.fingerprint(f"{top}/{name}") for name in walk.files}
        return files, walk.listing.links

    def _walked(self) -> Walk:
        """A pass over the whole source, which is repeated only where something has changed."""
        self._journal.recover()
        walk = self._walk
        if walk and (changed := list(disk.changed(walk.watched))):
            walk = walk.revisited(changed)
        if walk is None:
            self._symlinks = SymlinkPolicy(self._root, self._top, self._private)
            walk = Walk(self._symlinks, "", self.locate, self.shallow)
            if self.scope == "user":
                above = str(self.configured_folder)
                walk.watched[above] = disk.fingerprint(above)
            if self.is_missing():
                message = f"The folder of the source {self.name!r} does not exist. Make it, or"
                message += " correct its path in skills.yaml."
                problem = Problem(self.location, None, "missing-source", "warning", message)
                walk.listing.problems[""] = problem
        self._walk = walk
        return walk

    def fingerprints(self, folder: str) -> dict[str, Fingerprint]:
        self._journal.recover()
        if not os.path.isdir(join(self._top, folder)) or any(map(is_unlisted, folder.split("/"))):
            return {}
        if self._is_beside_skills(folder):
            return {}
        start = len(folder) + 1 if folder else 0
        names = Walk(self._symlinks, folder, self.locate, self.shallow).files
        return {name[start:]: disk.fingerprint(join(self._top, name)) for name in names}

    def fingerprint(self, name: str) -> Fingerprint | None:
        found = disk.fingerprint(join(self._top, name))
        is_own = name.partition("/")[2] == MANIFEST and name[0] != "."  # which saves a look
        return found if found is None or is_own or not self._is_beside_skills(name) else None

    def read(self, name: str, limit: int = MAX_FILE_BYTES) -> File:
        real = self.resolve(name)
        if self._is_beside_skills(name):
            raise self.missing(name)
        return self._read(name, real, limit)

    def read_found(self, names: Sequence[str], limit: int) -> Iterator[File | SkillError]:
        for name in names:
            try:
                yield self._read(name, f"{self._top}/{name}", limit)  # the scan vetted its links
            except SkillError as error:
                yield error

    def locate(self, name: str) -> str:
        return name if name and self.location == "." else join(self.location, name)

    def resolve(self, name: str, *, follow: bool = True) -> str:
        """Return the real path of a name, or refuse one that leads out of the source."""
        if ".." in name.split("/") or UNSPELLABLE.search(name):  # as a clone's history may have it
            raise DeniedError(f"No file of a source is named {name!r}.", path=self.path)
        real = disk.real_path(join(self._top, name), follow=follow or not name)
        if self._symlinks.is_private(real) or any(map(is_unlisted, name.split("/"))):
            message = "This file is private to its folder or its workspace. Edit it on disk."
            raise DeniedError(message, path=join(self.path, name))
        if real != join(self._symlinks.real_top, name):
            inside = join(name, ".") if os.path.isdir(real) else name
            if not self._symlinks.admits(real, self._symlinks.bounds(inside)):
                message = "A link on this path leads out of its skill. Replace it with a copy."
                raise DeniedError(message, path=join(self.path, name))
        return real

    def holds(self, real: str) -> bool:
        """Whether a real path has a name in this source."""
        names = self.names_of(real, self.scan().links)
        return any(not self._is_beside_skills(name) for name in names)

    def check_write(
        self, name: str, before: File | None, after: File | None, by_agent: bool
    ) -> None:
        top, _, rest = name.partition("/")
        is_first = is_manifest(rest) and not os.path.lexists(join(self._top, top))
        if self._is_beside_skills(name) and not (is_first and not top.startswith(".")):
            message = "This source holds only skills. To make one, write a new folder's SKILL.md."
            raise DeniedError(message, path=join(self.path, name))
        is_new = by_agent and before is None
        if is_new and _MODULE.fullmatch(relative(self.resolve(name), self._real_root) or ""):
            message = "A notebook would import this file in place of a package. Put it in scripts/."
            raise DeniedError(message, path=join(self.path, name))

    def names_of(self, real: str, links: dict[str, str]) -> Iterator[str]:
        """Every name that this source, which has those links, gives to a real path."""
        for name, target in [("", self._symlinks.real_top), *links.items()]:
            if (rest := relative(fold(real), fold(target))) is not None:
                tail = real.split("/")[-rest.count("/") - 1 :] if rest else []
                yield join(name, "/".join(tail))

    def key(self, name: str) -> str:
        return disk.path_from(self._real_root, disk.real_path(join(self._top, name)))

    def modified(self, name: str) -> datetime:
        try:
            return datetime.fromtimestamp(os.path.getmtime(self.resolve(name)), UTC)
        except FileNotFoundError:
            raise self.missing(name) from None

    def contents(self, name: str) -> dict[str, File]:
        real = self.resolve(name, follow=False)
        if self._is_beside_skills(name):
            return {}
        with self._reporting(name, "read"):
            if os.path.islink(real):
                return {name: disk.read_link(real)}
            if not os.path.isdir(real):
                return {name: file} if (file := self.current(name)) else {}
        return self.folder_contents(name)

    def folder_contents(self, name: str) -> dict[str, File]:
        real = self.resolve(name)
        with self._reporting(name, "read"):
            entries = list(os.scandir(real)) if os.path.isdir(real) else []
        contents: dict[str, File] = {}
        for entry in entries:
            child, is_private = (
                join(name, entry.name),
                self._symlinks.is_private(join(real, entry.name)),
            )
            if not (is_private or is_unlisted(entry.name) or self._is_beside_skills(child)):
                contents |= self.contents(child)
        return contents

    def transaction(self) -> AbstractContextManager[None]:
        return self._journal.transaction()

    def guarded(self, name: str, file: File, *, with_top: bool) -> File:
        folders = parents(name) if with_top else parents(name)[1:]
        return disk.behind(file, [join(self._top, folder) for folder in folders])

    def hide_history(self) -> None:
        self._journal.hide()

    def apply(self, id: str, edits: Sequence[Edit]) -> None:
        steps = []
        for name, before, after, _ in edits:
            if self._is_beside_skills(name) and os.path.lexists(join(self._top, name)):
                message = "This file is in no skill of the source, so it is not changed."
                raise ConflictError(message, path=self.locate(name))
            is_link = any(file and file.link for file in (before, after))
            folders = [join(self._top, parent) for parent in reversed(parents(name)[1:])]
            steps.append(FileStep(self.resolve(name, follow=not is_link), before, after, folders))
        with self._reporting(posixpath.commonpath([edit.name for edit in edits]), "changed"):
            self._journal.apply(id, steps)

    def _is_beside_skills(self, name: str) -> bool:
        """Whether a shallow source leaves a name out."""
        top = name.partition("/")[0]
        return (
            self.shallow
            and top != ""
            and (top[0] == "." or not holds_manifest(join(self._top, top)))
        )

    def _read(self, name: str, path: str, limit: int) -> File:
        try:
            file = disk.read(path, limit, self.locate(name))
        except OSError as error:
            raise self._failure(name, "read", error) from None
        if file is None:
            raise self.missing(name)
        return file

    @contextmanager
    def _reporting(self, name: str, done: str) -> Iterator[None]:
        try:
            yield
        except SkillError:
            raise
        except OSError as error:
            raise self._failure(name, done, error) from None

    def _failure(self, name: str, done: str, error: OSError) -> SkillError:
        kind = DeniedError if isinstance(error, PermissionError) else SkillError
        return kind(f"This cannot be {done}: {error.strerror}.", path=self.locate(name))
