"""The plugins that a repository's manifests declare, for Claude Code and for Codex."""

import os
import posixpath
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from jupyter_skills.errors import Problem, SkillError
from jupyter_skills.skill.files import File, decode
from jupyter_skills.skill.json_text import load_json
from jupyter_skills.sources import disk
from jupyter_skills.sources.paths import join, parents, within

MARKETPLACES = (".claude-plugin/marketplace.json", ".agents/plugins/marketplace.json")
PLUGIN_MANIFESTS = (".claude-plugin/plugin.json", ".codex-plugin/plugin.json")
MAX_MANIFEST_BYTES = 8 * 2**20


class Plugin(NamedTuple):
    name: str
    folders: list[str]
    """Its skills and its folders of skills, from the repository's top. They need not exist."""


class FileTree(Protocol):
    """A repository, on disk or not. Paths are from its top."""

    @property
    def top_name(self) -> str:
        """The name of its top folder."""

    def file(self, path: str, limit: int) -> File | None:
        """Read a file, or return None if there is none."""

    def is_folder(self, path: str) -> bool: ...

    def leads_out(self, path: str) -> bool:
        """Whether a link on the path leads out of the repository."""


class DiskTree:
    """The `FileTree` of a folder."""

    def __init__(self, root: Path) -> None:
        self.top_name = root.name
        self._root = root
        self._real_root = disk.real_path(root)

    def file(self, path: str, limit: int) -> File | None:
        return disk.read(str(self._root / path), limit, path)

    def is_folder(self, path: str) -> bool:
        return os.path.isdir(self._root / path)

    def leads_out(self, path: str) -> bool:
        return not within(disk.real_path(self._root / path), self._real_root)


class Manifests:
    """Reads the manifests of a repository. A plugin that lies elsewhere is left out."""

    def __init__(self, tree: FileTree) -> None:
        self._tree = tree
        self.problems: list[Problem] = []
        self.plugins = [*self._listed(), *self._plugin("", {})]

    def owner(self, skill: str) -> str | None:
        """The plugin of the skill in that folder: the one that declares the nearest folder."""
        for folder in [skill, *reversed(parents(skill))]:
            # A plugin that no marketplace lists still has a manifest of its own.
            for plugin in [*self.plugins, *self._plugin(posixpath.dirname(folder), {})]:
                if folder in plugin.folders:
                    return plugin.name
        return None

    def _listed(self) -> Iterator[Plugin]:
        for file in MARKETPLACES:
            market = self._read(file)
            base = _get(_get(market, "metadata", dict), "pluginRoot", str)
            for entry in _get(market, "plugins", list):
                source = _get(entry, "source", dict)
                is_local = source.get("source") == "local"
                if path := _get(source, "path", str) if is_local else _get(entry, "source", str):
                    folders = (self._inside(os.path.join(top, path), file) for top in (base, ""))
                    found = (f for f in folders if f is not None and self._tree.is_folder(f))
                    if (folder := next(found, None)) is not None:
                        yield from self._plugin(folder, entry)

    def _plugin(self, folder: str, entry: dict[str, Any]) -> Iterator[Plugin]:
        manifests = [entry, *(self._read(join(folder, file)) for file in PLUGIN_MANIFESTS)]
        if not any(manifests):
            return
        names = (_get(manifest, "name", str).strip() for manifest in manifests)
        name = next(filter(None, names), posixpath.basename(folder) or self._tree.top_name)
        paths = ["skills"]
        for manifest in manifests:
            listed = _get(manifest, "skills", list) or [_get(manifest, "skills", str)]
            paths += [path for path in listed if path and isinstance(path, str)]
        where = join(folder, PLUGIN_MANIFESTS[0]) if any(manifests[1:]) else MARKETPLACES[0]
        folders = (self._inside(os.path.join(folder, path), where) for path in paths)
        yield Plugin(name, [each for each in dict.fromkeys(folders) if each is not None])

    def _inside(self, path: str, manifest: str) -> str | None:
        """A manifest's path from the root. It is a stranger's, so it may not lead out of there."""
        name = disk.slashed(os.path.normpath(path))
        is_inside = "\0" not in name and not os.path.isabs(name) and not within(name, "..")
        if is_inside and not self._tree.leads_out(name):
            return "" if name == "." else name
        self._warn(manifest, None, f"The path {path!r} leads out of the workspace, and is ignored.")
        return None

    def _read(self, name: str) -> dict[str, Any]:
        try:
            file = self._tree.file(name, MAX_MANIFEST_BYTES)
            value = load_json(decode(file.data, name), name) if file else {}
            if isinstance(value, dict):
                return value
            line, cause = 1, "It is not a JSON object."
        except SkillError as error:
            line, cause = error.line or 1, error.message
        except (OSError, ValueError) as error:
            line, cause = 1, f"It cannot be read: {error}."
        self._warn(name, line, f"This manifest is ignored. {cause}")
        return {}

    def _warn(self, path: str, line: int | None, message: str) -> None:
        problem = Problem(path, line, "plugin-manifest", "warning", message)
        self.problems += [problem] * (problem not in self.problems)


def _get(holder: object, key: str, kind: type) -> Any:
    """A value of a JSON object, or an empty one if it is missing or of another kind."""
    value = holder.get(key) if isinstance(holder, dict) else None
    return value if isinstance(value, kind) else kind()
