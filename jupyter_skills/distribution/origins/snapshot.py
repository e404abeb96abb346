"""The files of a commit or an archive, read in place.

Nothing is unpacked, and links are followed in the listing alone, so no name can reach the disk.
"""

import posixpath
from collections.abc import Callable, Iterator, Mapping
from typing import Literal, NamedTuple

from jupyter_skills.distribution import limits
from jupyter_skills.errors import DeniedError, SkillError
from jupyter_skills.skill.files import (
    MAX_FILE_BYTES,
    File,
    Fingerprint,
    check_size,
    is_manifest,
    is_unlisted,
)
from jupyter_skills.sources.paths import (
    MAX_PATH_BYTES,
    UNSPELLABLE,
    join,
    parents,
    relative,
    within,
)
from jupyter_skills.sources.source import Listing, Readable
from jupyter_skills.sources.walk import MAX_FOLDER_DEPTH

MAX_LINK_HOPS = 40


class Member(NamedTuple):
    """One entry of a commit or an archive."""

    kind: Literal["file", "program", "link", "submodule"]
    size: int
    read: Callable[[], bytes]


class Snapshot(Readable):
    """The `members` by path, which people know as `shown`. Its top folder is called `name`."""

    def __init__(self, members: Mapping[str, Member], name: str, shown: str) -> None:
        self.name = self.top_name = name
        self.path = shown
        self.members = members
        self._children: dict[str, dict[str, None]] = {"": {}}
        self._targets: dict[str, str | None] = {}
        for path in members:
            self._add(path)

    def scan(self) -> Listing:
        names = (name for name in self.members if is_manifest(posixpath.basename(name)))
        return Listing({name: None for name in names if self._starts_a_skill(name)})

    def fingerprints(self, folder: str) -> dict[str, Fingerprint]:
        """List a skill's files. Raises if one cannot be had, or the skill is past the limit."""
        sizes: dict[str, Fingerprint] = {}
        total = 0
        for count, (name, member) in enumerate(self._walk(folder, "", [folder]), 1):
            if member:
                sizes[name] = member.size
                total += member.size
            limits.SKILL.check(self.locate(folder), files=len(sizes), size=total)
            limits.ARCHIVE.check(self.locate(folder), files=count)  # links may multiply folders
        return sizes

    def fingerprint(self, name: str) -> Fingerprint | None:
        member = self._member(name)
        return member.size if member else None

    def read(self, name: str, limit: int = MAX_FILE_BYTES) -> File:
        if (member := self._member(name)) is None:
            raise self.missing(name)
        check_size(member.size, limit, self.locate(name))
        return File(member.read(), member.kind == "program")

    def file(self, path: str, limit: int) -> File | None:
        return self.read(path, limit) if self._member(path) else None

    def is_folder(self, path: str) -> bool:
        return self.resolve(path) in self._children

    def leads_out(self, path: str) -> bool:
        """Never, as links are followed in the listing alone."""
        return False

    def plain_files(self, folder: str) -> dict[str, File]:
        """Every file below a folder that is no link, unlisted ones too, within a skill's limit."""
        plain = {p: m for p, m in self.members.items() if m.kind in ("file", "program")}
        names = {name: path for path in plain if (name := relative(path, folder))}
        size = sum(plain[path].size for path in names.values())
        limits.SKILL.check(self.locate(folder), files=len(names), size=size)
        return {name: self.read(path) for name, path in names.items()}

    def resolve(self, path: str, start: str = "", hops: int = 0) -> str | None:
        """Follow the links on a path. Returns None if it leads out, in a circle or nowhere."""
        real: str | None = start
        for part in path.split("/"):
            if real not in self._children or real is None or (part == ".." and not real):
                return None
            if part == "..":
                real = posixpath.dirname(real)
            elif part not in ("", "."):
                real = join(real, part)
                if real in self.members and self.members[real].kind == "link":
                    real = self._target(real, hops + 1)
        return real if real in self.members or real in self._children else None

    def _target(self, link: str, hops: int) -> str | None:
        if link not in self._targets:
            self._targets[link] = None
            member = self.members[link]
            if member.size <= MAX_PATH_BYTES and hops <= MAX_LINK_HOPS:
                text = member.read().decode(errors="replace")
                if not text.startswith("/"):
                    self._targets[link] = self.resolve(text, posixpath.dirname(link), hops)
        return self._targets[link]

    def _add(self, path: str) -> None:
        parts = path.split("/")
        if {"", ".", ".."}.intersection(parts):
            raise DeniedError(f"This is refused, as {path!r} leads out of it.", path=self.path)
        if len(path) > MAX_PATH_BYTES or len(parts) > 2 * MAX_FOLDER_DEPTH:
            raise DeniedError(f"The path {path[:80]!r}… is too long.", path=self.path)
        for folder, child in zip(reversed(parents(path)), reversed(parts), strict=True):
            if folder in self.members:
                raise SkillError(f"This holds {folder!r} twice. Pack it again.", path=self.path)
            known = folder in self._children
            self._children.setdefault(folder, {})[child] = None
            if known:
                break

    def _member(self, name: str) -> Member | None:
        real = self.resolve(name)
        return self.members.get(real) if real else None

    def _starts_a_skill(self, manifest: str) -> bool:
        """A link to another SKILL.md, or in an agent's hidden folder, is only a second name."""
        if any(map(is_unlisted, manifest.split("/"))):
            return False
        real = self.resolve(manifest) or ""
        is_alias = manifest.startswith(".") or is_manifest(posixpath.basename(real))
        return real == manifest or (real in self.members and not is_alias)

    def _walk(self, top: str, name: str, above: list[str]) -> Iterator[tuple[str, Member | None]]:
        """Each name below a folder of the skill `top`, with its member if it is a file."""
        for child in self._children[above[-1]]:
            rest = join(name, child)
            yield rest, None
            if is_unlisted(child):
                continue
            real, where = self.resolve(child, above[-1]), self.locate(join(top, rest))
            if real is None:
                raise not_whole("This link leads out of the origin, or nowhere.", where)
            if UNSPELLABLE.search(child):
                raise not_whole(f"The name {child!r} cannot be part of a path.", where)
            if member := self.members.get(real):
                if member.kind == "submodule":
                    raise submodule_error(where)
                yield rest, member
            elif len(above) > MAX_FOLDER_DEPTH - 1:
                raise not_whole(f"Folders nest past the limit of {MAX_FOLDER_DEPTH}.", where)
            elif not any(map(is_manifest, self._children[real])) and not any(
                within(folder, real) for folder in above
            ):
                yield from self._walk(top, rest, [*above, real])


def not_whole(cause: str, where: str) -> DeniedError:
    """The error for a skill of which a part cannot be had."""
    return DeniedError(f"The skill cannot be taken whole. {cause}", path=where)


def submodule_error(where: str) -> DeniedError:
    """The error for a submodule in a skill."""
    way = "Run `git clone --recurse-submodules` on the repository, and give that folder."
    return not_whole(f"This is a git submodule, whose files are not here. {way}", where)
