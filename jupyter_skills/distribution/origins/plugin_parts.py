"""The files that a skill uses from the top of its plugin, which an install puts in the skill.

Outside a plugin, the sandbox looks for `${CLAUDE_PLUGIN_ROOT}/PATH` in the skill's own folder.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from jupyter_skills.distribution import limits
from jupyter_skills.distribution.contents import Contents
from jupyter_skills.distribution.ignore import IgnoreRules
from jupyter_skills.distribution.origins.snapshot import not_whole
from jupyter_skills.layout.plugins import PLUGIN_MANIFESTS, FileTree
from jupyter_skills.skill.files import File, is_manifest, is_unlisted
from jupyter_skills.skill.model import Skill
from jupyter_skills.sources.paths import fold, join, parents
from jupyter_skills.sources.source import Readable, SourceFiles

_ENTRY = re.compile(rb"PLUGIN_ROOT['\"\])}]*/([\w-]+(?:\.[\w-]+)*)")
# Some authors mean the plugin by this, and the sandbox looks there for what the skill lacks.
_LOOSE_ENTRY = re.compile(rb"\{baseDir\}\"?/([\w-]+(?:\.[\w-]+)*)")


def with_plugin_parts(
    own: Contents, skill: Skill, tree: FileTree, rules: IgnoreRules | None
) -> Contents:
    """Add each file or folder at the plugin's top that the skill names, or that one of those does.

    `tree` is the origin that holds the skill. What `rules` ignore is left out.
    """
    live = skill.files
    lacking = _entries(own.files, _LOOSE_ENTRY) - {name.partition("/")[0] for name in own.files}
    if not isinstance(live, SourceFiles) or not (pending := _entries(own.files) | lacking):
        return own
    if (top := _plugin_top(live.folder, tree)) is None:
        return own
    way = live.folder.removeprefix(top).strip("/").split("/")
    folder = str(skill.home.folder.parents[len(way) - 1]) if skill.home.folder else None
    home = replace(skill.home, disk_path=folder, files=SourceFiles(live.source, top))
    files, ignored, seen = dict(own.files), list(own.ignored), {way[0]}
    while pending := pending - seen:
        seen.add(entry := min(pending))
        names = set(_names(live.source, top, entry, tree))
        left_out = rules.ignored(replace(skill, home=home), names) if rules else {}
        ignored += sorted(set(left_out.values()))
        taken = {fold(name) for name in files}
        taken |= {parent for name in taken for parent in parents(name)}
        size = sum(len(file.data) for file in files.values())
        for name in sorted(names - left_out.keys()):
            file = live.source.read(join(top, name))
            is_taken = fold(name) in taken or any(parent in files for parent in parents(name))
            if is_taken and files.get(name) != file:
                cause = f"It uses its plugin's {name!r}, and has its own of that name. Rename one."
                raise not_whole(cause, skill.locate())
            files[name] = file
            size += len(file.data)
            limits.SKILL.check(skill.home.location, files=len(files), size=size)
            pending |= _entries({name: file})
    return Contents(files, ignored)


def _entries(files: Mapping[str, File], pattern: re.Pattern[bytes] = _ENTRY) -> set[str]:
    names = {found.decode() for file in files.values() for found in pattern.findall(file.data)}
    return {name for name in names if not is_unlisted(name) and not is_manifest(name)}


def _plugin_top(folder: str, tree: FileTree) -> str | None:
    """The nearest folder above a skill that has it in `skills`, or has a plugin's manifest."""
    markers = [name.partition("/")[0] for name in PLUGIN_MANIFESTS]
    for top in reversed(parents(folder)):
        if folder.startswith(join(top, "skills/")):
            return top
        if any(tree.is_folder(join(top, marker)) for marker in markers):
            return top
    return None


def _names(source: Readable, top: str, entry: str, tree: FileTree) -> Iterator[str]:
    """The files of one entry, by their paths from the plugin's top. A skill is not among them."""
    path = join(top, entry)
    if tree.leads_out(path):
        return
    if tree.is_folder(path):
        names = SourceFiles(source, path).fingerprints()
        if not any(map(is_manifest, names)):
            yield from (join(entry, name) for name in names)
    elif source.fingerprint(path) is not None:
        yield entry
