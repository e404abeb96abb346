"""The files of many skills, from one look at each of their sources."""

from collections.abc import Iterable
from typing import NamedTuple

from jupyter_skills.errors import SkillError
from jupyter_skills.skill.files import MAX_FILE_BYTES, File, Fingerprint, SkillFiles, is_manifest
from jupyter_skills.skill.model import SkillLocation
from jupyter_skills.sources.paths import join
from jupyter_skills.sources.source import Readable, SourceFiles


class ListedFiles(NamedTuple):
    """A skill's files as they were listed. Two that are equal have the same content."""

    live: SourceFiles
    listed: dict[str, Fingerprint]
    links: tuple[str | None, str | None]
    """Where the skill's folder and its `SKILL.md` lead, if they are links."""

    def fingerprints(self) -> dict[str, Fingerprint]:
        return self.listed

    def fingerprint(self, name: str) -> Fingerprint | None:
        return self.listed.get(name)

    def read(self, name: str, limit: int = MAX_FILE_BYTES) -> File:
        if name not in self.listed:
            return self.live.read(name, limit)
        [file] = self.live.source.read_found([join(self.live.folder, name)], limit)
        if isinstance(file, SkillError):
            raise file
        return file


def list_files(homes: Iterable[SkillLocation]) -> dict[str, SkillFiles]:
    """The files of skills that were just discovered, by path. One that has gone is left out."""
    sources: dict[Readable, tuple[dict[str, dict[str, Fingerprint]], dict[str, str]]] = {}
    found: dict[str, SkillFiles] = {}
    for home in homes:
        if not isinstance(live := home.files, SourceFiles):
            continue
        if live.source not in sources:
            files, links = live.source.inventory()
            sources[live.source] = _by_skill(files), links
        skills, links = sources[live.source]
        if listed := skills.get(live.folder):
            targets = links.get(live.folder), links.get(join(live.folder, home.manifest))
            found[home.path] = ListedFiles(live, listed, targets)
    return found


def _by_skill(files: dict[str, Fingerprint]) -> dict[str, dict[str, Fingerprint]]:
    """Give each of a source's files to the innermost skill that it lies in."""
    splits = (name.rpartition("/") for name in files)
    skills: dict[str, dict[str, Fingerprint]] = {f: {} for f, _, n in splits if is_manifest(n)}
    for name in sorted(files):
        folder = name.rpartition("/")[0]
        while folder and folder not in skills:
            folder = folder.rpartition("/")[0]
        if folder in skills:
            skills[folder][name[len(folder) + 1 :] if folder else name] = files[name]
    return skills
