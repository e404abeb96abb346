"""A plugin's folder in the sandbox: the files that its skills share, and a link to the skills."""

import posixpath
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from jupyter_skills.sandbox.environments.files import DeclarationFiles
from jupyter_skills.sandbox.guest.protocol import SKILLS
from jupyter_skills.skill.model import Skill

PLUGINS = f"{SKILLS}/.plugins"

_ENTRY = re.compile(r"(?:PLUGIN_ROOT['\"\])}]*|\{baseDir\})\"?/([\w-][\w.-]*)")
_USUAL = ("assets", "bin", "lib", "references", "scripts", "templates")
_DECLARATIONS = ("requirements.txt", "pyproject.toml", "uv.lock")
_DECLARATIONS_OF_NPM = ("package.json", "package-lock.json")


def plugin_copy(skill: Skill, command: str, seen: Mapping[str, bytes | None]) -> Skill | None:
    """The shared files of a skill's plugin, in the form of a skill, which a mirror can copy.

    Args:
        skill: A skill that may lie in a plugin.
        command: The text that names the plugin's folder.
        seen: What a person last saw of the skill's files that an agent has changed. A plugin that
            is the workspace gives only the folders that a person's text names.
    """
    if not (plugin := skill.home.plugin_files):
        return None
    files = DeclarationFiles(skill)
    texts = [files.glance(name) for name in files.names - seen.keys()]
    texts += [data.decode(errors="replace") for data in seen.values() if data]
    entries = {entry for text in texts for entry in _ENTRY.findall(text)}
    if not plugin.is_workspace:
        entries.update(_ENTRY.findall(command), _USUAL, _DECLARATIONS, _DECLARATIONS_OF_NPM)
    way = posixpath.normpath(posixpath.join(plugin.skills, _from_source(skill)))
    home = replace(
        skill.home,
        path=f"{PLUGINS}/{skill.source}",
        location=posixpath.normpath(skill.home.location + "/.." * len(way.split("/"))),
        files=plugin.only(entries - {way.partition("/")[0]}),
        disk_path=plugin.folder,
        plugin_files=None,
    )
    return replace(skill, home=home)


def skills_in_plugin(skill: Skill, skills: Sequence[Skill]) -> dict[str, str]:
    """The links that lead from the copy of a skill's plugin to its skills, with their targets."""
    assert skill.home.plugin_files
    way = posixpath.join(PLUGINS, skill.source, skill.home.plugin_files.skills)
    tops = {_from_source(each).partition("/")[0] for each in skills if each.source == skill.source}
    source = f"{SKILLS}/{skill.source}"
    return {posixpath.normpath(f"{way}/{top}"): f"{source}/{top}" for top in tops if top}


def _from_source(skill: Skill) -> str:
    return "/".join(skill.path.split("/")[3:])
