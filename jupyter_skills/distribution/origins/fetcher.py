"""Opens origins of every kind, each once."""

import os
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import IO

from jupyter_skills.catalog.collection import read_collection
from jupyter_skills.catalog.discovery import Discovery
from jupyter_skills.distribution.ignore import IgnoreRules
from jupyter_skills.distribution.origins.archive import open_archive
from jupyter_skills.distribution.origins.git import Repository, open_repository
from jupyter_skills.distribution.origins.offer import Offer
from jupyter_skills.distribution.origins.origin import SkillOrigin
from jupyter_skills.distribution.origins.snapshot import Snapshot
from jupyter_skills.errors import LimitError, NotFoundError, SkillError
from jupyter_skills.layout.plugins import DiskTree
from jupyter_skills.skill.model import BrokenSkill, Skill
from jupyter_skills.sources.paths import relative


class Fetcher(ExitStack):
    """Keeps what it has fetched until its `with` block ends."""

    def __init__(self) -> None:
        super().__init__()
        self._repositories: dict[str, Repository] = {}
        self._offers: dict[tuple[str, str | None, str | None], Offer] = {}

    def locate(self, origin: SkillOrigin) -> SkillOrigin:
        """The origin, with the ref and the path that the address of a web page stands for."""
        return self.repository(origin).locate(origin) if origin.page else origin

    def offer(self, origin: SkillOrigin, commit: str | None = None) -> Offer:
        """What an origin holds at `commit`, or else now."""
        if origin.kind == "git":
            commit = self.repository(origin).commit(commit or origin.ref)
        key = origin.address, origin.ref, commit
        if key not in self._offers:
            self._offers[key] = self._open(origin, commit)
        return self._offers[key]

    def repository(self, origin: SkillOrigin) -> Repository:
        if origin.address not in self._repositories:
            self._repositories[origin.address] = self.enter_context(open_repository(origin))
        return self._repositories[origin.address]

    def _open(self, origin: SkillOrigin, commit: str | None) -> Offer:
        if origin.kind == "folder":
            return _folder_offer(origin)
        if commit:
            return _snapshot_offer(origin, self.repository(origin).snapshot(commit), commit)
        archive = open_archive(self._file(origin), origin.stem, origin.shown)
        return _snapshot_offer(origin, self.enter_context(archive), None)

    def _file(self, origin: SkillOrigin) -> IO[bytes]:
        if origin.kind == "download":
            from jupyter_skills.distribution.origins.download import download

            file = self.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
            download(origin, file)
            return file
        if not os.path.isfile(origin.address):
            raise NotFoundError("This is no archive and no folder.", path=origin.shown)
        try:
            return self.enter_context(open(origin.address, "rb"))
        except OSError as error:
            raise SkillError(f"This cannot be read: {error.strerror}.", path=origin.shown) from None


def _snapshot_offer(origin: SkillOrigin, snapshot: Snapshot, commit: str | None) -> Offer:
    found = Discovery(snapshot).refresh()
    skills: list[Skill | BrokenSkill] = [*found.skills, *found.broken]
    paths = {relative(skill.home.path, snapshot.path) or "": skill for skill in skills}
    submodules = [path for path, member in snapshot.members.items() if member.kind == "submodule"]
    return Offer(origin, paths, snapshot, snapshot.resolve, commit, submodules)


def _folder_offer(origin: SkillOrigin) -> Offer:
    top = Path(origin.address).resolve()
    catalog = read_collection(top, origin.shown)
    if limit := next((p for p in catalog.source_problems if p.code == "limit"), None):
        raise LimitError(limit.message, path=limit.path)
    found: list[Skill | BrokenSkill] = [*catalog.all, *catalog.broken]
    manifests = [(Path(str(skill.home.disk_path), skill.home.manifest), skill) for skill in found]
    # Links give one skill several paths. The one that needs no link stands for it.
    manifests.sort(key=lambda pair: (pair[0].resolve() != pair[0], pair[0]))
    skills: dict[str, Skill | BrokenSkill] = {}
    paths: dict[str, str] = {}
    for manifest, skill in manifests:
        path = "/".join(manifest.parent.relative_to(top).parts)
        if paths.setdefault(os.path.realpath(manifest.parent), path) == path:
            skills[path] = skill

    def resolve(path: str) -> str | None:
        real = os.path.realpath(top / path)
        return paths.get(real, relative(Path(real).as_posix(), top.as_posix()))

    return Offer(origin, skills, DiskTree(top), resolve, rules=IgnoreRules())
