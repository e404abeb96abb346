"""The skills that an origin holds, and the choice among them."""

import logging
import posixpath
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from jupyter_skills.catalog.catalog import cannot_load
from jupyter_skills.distribution.contents import Contents, read_contents
from jupyter_skills.distribution.ignore import IgnoreRules
from jupyter_skills.distribution.origins.origin import SkillOrigin
from jupyter_skills.distribution.origins.plugin_parts import with_plugin_parts
from jupyter_skills.errors import NotFoundError, SkillError, did_you_mean
from jupyter_skills.layout.plugins import FileTree, Manifests
from jupyter_skills.skill.model import BrokenSkill, Skill
from jupyter_skills.sources.paths import join, within

MAX_LISTED = 30

_log = logging.getLogger(__name__)


@dataclass
class Offer:
    """What an origin holds at one moment. A skill is known by its path in the origin."""

    origin: SkillOrigin
    skills: dict[str, Skill | BrokenSkill]
    tree: FileTree
    resolve: Callable[[str], str | None]
    """Follows the links on a path."""
    commit: str | None = None
    submodules: Sequence[str] = ()
    rules: IgnoreRules | None = field(default=None, repr=False)

    def skill(self, path: str) -> Skill:
        """The skill at a path. Raises if there is none, or it does not load."""
        if path not in self.skills:
            raise NotFoundError(f"There is no skill at {path or '.'!r}.", path=self.origin.shown)
        if isinstance(skill := self.skills[path], BrokenSkill):
            raise cannot_load(skill)
        return skill

    def contents(self, path: str) -> Contents:
        skill = self.skill(path)
        return with_plugin_parts(read_contents(skill, self.rules), skill, self.tree, self.rules)

    def name(self, path: str) -> str:
        skill = self.skills[path]
        return skill.name if isinstance(skill, Skill) else skill.home.folder_name

    def below(self, folder: str) -> list[str]:
        """The skills in a folder, of which there is at least one."""
        real = self.resolve(folder)
        if paths := [path for path in self.skills if real is not None and within(path, real)]:
            return paths
        where = repr(folder) if folder else "this"
        message = f"There is no skill in {where}: nothing in it is named SKILL.md."
        raise NotFoundError(" ".join([message, *self.notes()]), path=self.origin.shown)

    def only(self, folder: str) -> str:
        """The skill that a folder is, or else the one that it holds."""
        paths = self.below(folder)
        if (real := self.resolve(folder)) in paths:
            return str(real)
        if len({self.name(path) for path in paths}) == 1:
            return self.one_of(paths)
        message = f"This holds {len(paths):,} skills. Take them with `--all`, or choose with"
        raise SkillError(f"{message} `--skill`: {self._listed(paths)}.", path=self.origin.shown)

    def find(self, word: str, folder: str = "") -> str:
        """The skill in a folder that `word` means: NAME, PLUGIN:NAME, or its path."""
        paths = self.below(folder)
        plugin, _, name = word.rpartition(":")
        found = [path for path in paths if self.name(path) == word]
        if not found and plugin:
            named = [p for p in paths if name in (self.name(p), posixpath.basename(p))]
            found = [path for path in named if plugin == self._plugin(path)]
            found = found or [path for path in named if plugin in path.split("/")[:-1]]
        if not found:
            spelled = word.replace("\\", "/").removesuffix("SKILL.md")
            reals = (self.resolve(path) for path in (join(folder, spelled), spelled))
            found = [real for real in reals if real in self.skills and real is not None][:1]
        if found := found or [path for path in paths if posixpath.basename(path) == word]:
            return self.one_of(found)
        hint = did_you_mean(word, self._labels(paths)) or f" It has: {self._listed(paths)}."
        message = f"There is no skill {word!r} in this.{hint}"
        raise NotFoundError(" ".join([message, *self.notes()]), path=self.origin.shown)

    def one_of(self, paths: Sequence[str]) -> str:
        """Of skills with one name, the first. Raises unless all are copies of it."""
        first, *others = sorted(paths, key=lambda p: (f"/{p}".count("/."), p.count("/"), p))
        if all(self._is_copy(other, first) for other in others):
            return first
        choices = " or ".join(f"`--skill {label}`" for label in self._labels(paths)[:MAX_LISTED])
        message = f"{len(paths)} different skills are named {self.name(first)!r}. Choose one:"
        raise SkillError(f"{message} {choices}.", path=self.origin.shown)

    def notes(self) -> list[str]:
        """What a look at all of the origin did not cover."""
        names = ", ".join(self.submodules[:MAX_LISTED])
        return [f"These submodules were not fetched or searched: {names}."] if names else []

    def _is_copy(self, one: str, other: str) -> bool:
        try:
            return self.contents(one).files == self.contents(other).files
        except SkillError as error:
            _log.debug("%s and %s cannot be compared: %s", one, other, error)
            return False

    def _listed(self, paths: Sequence[str]) -> str:
        return ", ".join(self._labels(paths)[:MAX_LISTED]) + ", …" * (len(paths) > MAX_LISTED)

    def _labels(self, paths: Iterable[str]) -> list[str]:
        """For each skill, the shortest word that means it alone."""
        groups: dict[str, list[str]] = {}
        for path in paths:
            groups.setdefault(self.name(path), []).append(path)
        labels = []
        for name, group in groups.items():
            plugins = [self._plugin(path) for path in group] if len(group) > 1 else []
            for path, plugin in zip(group, plugins, strict=False):
                is_clear = plugin and plugins.count(plugin) == 1
                labels.append(f"{plugin}:{name}" if is_clear else f"./{path}")
            labels += [name] * (not plugins)
        return sorted(labels)

    def _plugin(self, path: str) -> str | None:
        """The plugin that a skill belongs to: by its manifest, or by the folder of its `skills`."""
        by_folder = posixpath.basename(path.rpartition("/skills/")[0]).lstrip(".")
        return self._manifests.owner(path) or by_folder or None

    @cached_property
    def _manifests(self) -> Manifests:
        return Manifests(self.tree)
