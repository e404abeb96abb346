"""Which skill's file a path means, when it starts at a placeholder or at the skill's top."""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from jupyter_skills.catalog.view import SkillView
from jupyter_skills.errors import SkillError
from jupyter_skills.sandbox.base import is_plain_name
from jupyter_skills.sandbox.environments.files import DeclarationFiles
from jupyter_skills.sandbox.guest.protocol import SKILLS
from jupyter_skills.sandbox.shell.plugins import plugin_copy, skills_in_plugin
from jupyter_skills.skill.model import Skill

SKILL_VARIABLES = ("SKILL_DIR", "CLAUDE_SKILL_DIR")
PLUGIN_VARIABLES = ("CLAUDE_PLUGIN_ROOT", "CODEX_PLUGIN_ROOT")

_FOLDER = r"(?i:(?:this[_-])?skill[_-]?(?:base[_-]?)?(?:dir|directory|folder|path|root))"
_VARIABLE = r"(?:CLAUDE_)?SKILL_(?:DIR|PATH|ROOT)|(?:CLAUDE|CODEX)_PLUGIN_ROOT"
PLACEHOLDER = re.compile(
    rf"(?P<start>\$\{{(?:{_VARIABLE})\}}|\$(?:{_VARIABLE})\b|(?<!\$)\{{baseDir\}}"
    rf"|(?:<(?:{_FOLDER}|skill)>|(?<!\$)\{{{_FOLDER}\}})(?=/))(?=\"?(?P<rest>(?:/[\w.@+-]+)*))"
)
_ABSOLUTE = re.compile(rf"(?<![\w.-]){SKILLS}(?:/[^\s/'\"`;&|<>()*:,]+)+")
_NEIGHBOUR = re.compile(r"(?:\.\.|\bskills)((?:/[\w.-]+)+)")
_PLAIN = re.compile(r"[\w./@+-]+")


class SkillFile(NamedTuple):
    skill: Skill
    name: str
    """A file or a folder in the skill; "" for its top."""

    @property
    def path(self) -> str:
        return f"{self.skill.path}/{self.name}".rstrip("/")

    @property
    def exists(self) -> bool:
        if not self.name:
            return True
        names = self.skill.files.fingerprints() if is_plain_name(self.name) else ()
        return any(f"{name}/".startswith(f"{self.name}/") for name in names)


class SkillLocator:
    """Looks in the skills that are `in_use`, the latest first, and then in all `skills`.

    `before_agents` gives what a person last saw of the files that an agent changed in a skill.
    """

    def __init__(
        self, skills: Sequence[Skill], before_agents: Callable[[Skill], Mapping[str, bytes | None]]
    ) -> None:
        self.skills = skills
        self.in_use: list[Skill] = []
        self.plugins: dict[str, Skill] = {}
        """The copies of the plugins that were asked for, by source."""
        self.links: dict[str, str] = {}
        """The links in those copies."""
        self._by_path = {skill.path: skill for skill in skills}
        self._before_agents = before_agents

    def use(self, skills: Iterable[Skill]) -> None:
        """Put skills before those that are in use."""
        ordered = {skill.path: skill for skill in [*skills, *self.in_use]}
        self.in_use = list(ordered.values())

    def at(self, path: str) -> SkillFile | None:
        """The skill that a virtual path lies in, with the rest of the path."""
        path = posixpath.normpath(path)
        for link, target in self.links.items():
            if f"{path}/".startswith(f"{link}/"):
                path = target + path.removeprefix(link)
        folder = path
        while folder.strip("/") and folder not in self._by_path:
            folder = posixpath.dirname(folder)
        skill = self._by_path.get(folder)
        return SkillFile(skill, path[len(folder) + 1 :]) if skill else None

    def named_in(self, text: str) -> Iterator[SkillFile]:
        """The skills' files that a text names by their virtual paths."""
        return filter(None, map(self.at, _ABSOLUTE.findall(text)))

    def having(self, name: str) -> SkillFile | None:
        """The file at a path from some skill's top. Raises if that could be one of several."""
        name = posixpath.normpath(name)
        if not is_plain_name(name):
            return None
        if found := next((f for s in self.in_use if (f := SkillFile(s, name)).exists), None):
            return found
        owners = [SkillFile(skill, name) for skill in self.skills if skill.files.fingerprint(name)]
        if len(owners) > 1:
            paths = " or ".join(owner.path for owner in owners[:5])
            raise SkillError(f"Several skills have {name}. Use its full path, such as {paths}.")
        return owners[0] if owners and owners[0].exists else None

    def elsewhere(self, path: str, or_top: bool = False) -> SkillFile | None:
        """The file at a path that leads through its skill's folder, as `skills/pdf/a.py` does.

        With `or_top`, the path may also end at that folder.
        """
        parts = posixpath.normpath(path).split("/")
        for skill in [*self.in_use, *self.skills]:
            if skill.home.folder_name in (parts if or_top else parts[:-1]):
                name = "/".join(parts[parts.index(skill.home.folder_name) + 1 :])
                if (file := SkillFile(skill, name)).exists:
                    return file
        return None

    def plugin_of(self, skill: Skill, text: str = "") -> Skill | None:
        """The copy of a skill's plugin, which holds the entries that `text` names."""
        if skill.home.plugin_files and skill.source not in self.plugins:
            copy = plugin_copy(skill, text, self._before_agents(skill))
            assert copy
            self.plugins[skill.source] = self._by_path[copy.path] = copy
            self.links |= skills_in_plugin(skill, self.skills)
        return self.plugins.get(skill.source)

    def fill(self, text: str) -> str:
        """Put a virtual path for each placeholder that leads to a file or a folder."""
        filled, position = [], 0
        for found in PLACEHOLDER.finditer(text):
            start, rest = found["start"], found["rest"].strip("/")
            is_assigned = start[0] == "$" and f"{start.strip('${}')}=" in text
            if not is_assigned and (path := self._meaning(start, rest, text)):
                # Where the path ends as it was written, only its start is replaced.
                keeps_rest = path.endswith(found["rest"])
                new = path.removesuffix(found["rest"]) if keeps_rest else path
                if _PLAIN.fullmatch(new) and (keeps_rest or text[found.end()] != '"'):
                    filled += [text[position : found.start()], new]
                    position = found.end() + (0 if keeps_rest else len(found["rest"]))
                elif start[0] != "$":
                    filled += [text[position : found.start()], "${SKILL_DIR}"]
                    position = found.end()
        return "".join([*filled, text[position:]])

    def _meaning(self, start: str, rest: str, text: str) -> str | None:
        is_plugin = "PLUGIN" in start
        if (is_plugin or start == "{baseDir}") and (path := self._in_plugin(rest, text, is_plugin)):
            return path
        if rest.startswith("skills/") and (is_plugin or start == "{baseDir}"):
            # The skill was taken out of its plugin, or is not yet in use.
            folder, _, name = rest.removeprefix("skills/").partition("/")
            for skill in [*self.in_use, *self.skills]:
                if skill.home.folder_name == folder and (file := SkillFile(skill, name)).exists:
                    self.use([skill])
                    return file.path
        if not rest:
            return self.in_use[0].path if self.in_use else None
        if found := self.having(rest):
            self.use([found.skill])
        return found.path if found else None

    def _in_plugin(self, rest: str, text: str, is_plugin: bool) -> str | None:
        if not is_plugin and any(SkillFile(skill, rest).exists for skill in self.in_use):
            return None
        one_of_each = {skill.source: skill for skill in self.skills if skill.home.plugin_files}
        for skill in self.in_use or (list(one_of_each.values()) if len(one_of_each) == 1 else []):
            if plugin := self.plugin_of(skill, text):
                path = SkillFile(plugin, rest).path
                file = self.at(path)
                if file and (file.exists or any(k.startswith(f"{path}/") for k in self.links)):
                    self.use([skill])
                    return path
        return None


def neighbours(skill: Skill, words: Sequence[str], view: SkillView) -> list[Skill]:
    """The other skills that a script or its arguments name by a path, as in `../other/a.py`."""
    files = DeclarationFiles(skill)
    names = {posixpath.normpath(words[0]), f"scripts/{words[0]}"} & files.names
    text = " ".join([*words, *map(files.glance, names)])
    folders = {part for path in _NEIGHBOUR.findall(text) for part in path.split("/")}
    others = view.catalog().all if folders else ()
    return [each for each in others if each.home.folder_name in folders and each.path != skill.path]
