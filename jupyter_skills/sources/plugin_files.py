"""The files that a plugin keeps beside its skills, such as scripts that they all use."""

import os
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path

from jupyter_skills.skill.files import MAX_FILE_BYTES, File, Fingerprint
from jupyter_skills.sources import disk
from jupyter_skills.sources.paths import join
from jupyter_skills.sources.source import Readable, without_nested

_MARKERS = (".claude-plugin", ".codex-plugin")


def plugin_folder(source: Path, is_plugin: bool) -> Path | None:
    """The top of the plugin that a source's folder lies in. `is_plugin` says that there is one."""
    if is_plugin and source.name == "skills":
        return source.parent
    nearby = (source, *source.parents[:2])
    return next((top for top in nearby if any((top / name).is_dir() for name in _MARKERS)), None)


@dataclass(frozen=True)
class SharedPluginFiles:
    """Some of the entries at a plugin's top, less every skill in them, since rules guard those."""

    top: Readable
    skills: str
    is_workspace: bool
    """Whether the plugin is the workspace itself, whose loose files are none of an agent's."""
    entries: frozenset[str] = frozenset()

    @property
    def folder(self) -> str:
        return str(self.top.folder)

    def only(self, entries: Collection[str]) -> "SharedPluginFiles":
        return replace(self, entries=frozenset(e for e in entries if e and not e.startswith(".")))

    def fingerprints(self) -> dict[str, Fingerprint]:
        found: dict[str, Fingerprint] = {}
        for entry in self.entries:
            path = os.path.join(self.folder, entry)
            if os.path.isfile(path) and not self.is_workspace:
                found[entry] = disk.fingerprint(path)
            elif not os.path.islink(path):
                found |= {join(entry, n): f for n, f in self.top.fingerprints(entry).items()}
        return {name: found[name] for name in without_nested(found)}

    def fingerprint(self, name: str) -> Fingerprint | None:
        return self.fingerprints().get(name)

    def read(self, name: str, limit: int = MAX_FILE_BYTES) -> File:
        if name.partition("/")[0] not in self.entries:
            raise self.top.missing(name)
        return self.top.read(name, limit)
