"""What a skill is, once read."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from jupyter_skills.errors import Problem
from jupyter_skills.skill.files import PluginFiles, SkillFiles

IMPORT_PREFIX = "@/skills/"


@dataclass(frozen=True, slots=True)
class SkillLocation:
    """Where a skill's folder is."""

    source: str
    path: str
    """The virtual path, as rules and agents spell it: `/skills/project/tide`."""
    location: str
    """Where a person finds it: `skills/tide` on disk, or the virtual path in a store."""
    folder_name: str
    manifest: str
    """The name of its `SKILL.md`, in the letter case that the file has."""
    files: SkillFiles = field(compare=False)
    disk_path: str | None = None
    plugin: str | None = None
    """The name before the colon in `plugin:name`."""
    plugin_files: PluginFiles | None = field(default=None, compare=False)

    @property
    def folder(self) -> Path | None:
        """The folder on disk, unless the skill lives in a store."""
        return Path(self.disk_path) if self.disk_path else None

    def locate(self, name: str | None = None) -> str:
        """Say where a person finds one of the files; by default the `SKILL.md`."""
        return f"{self.location}/{name or self.manifest}".removeprefix("./")


@dataclass(frozen=True, slots=True, repr=False)
class Skill:
    """A skill as its `SKILL.md` was when last read. The catalog replaces it after an edit."""

    name: str
    description: str
    body: str
    home: SkillLocation
    metadata: dict[str, Any] = field(default_factory=dict)
    license: str | None = None
    compatibility: str | None = None
    allowed_tools: tuple[str, ...] = ()
    when_to_use: str | None = None
    """More for a model to choose the skill by, after its description."""
    model_invocable: bool = True
    """False under `disable-model-invocation`: no model is offered it, and a person can load it."""
    extra: dict[str, Any] = field(default_factory=dict)
    """Frontmatter keys from outside the specification."""
    lines: dict[tuple[str | int, ...], int] = field(default_factory=dict)
    """The line of each frontmatter key, as in `lines["metadata", "entrypoint"]`."""
    body_line: int = 1
    problems: tuple[Problem, ...] = ()

    @property
    def own_name(self) -> str:
        """The name in its `SKILL.md`. Where two plugins have that, `name` is `plugin:name`."""
        return self.name.removeprefix(f"{self.home.plugin}:") if self.home.plugin else self.name

    @property
    def source(self) -> str:
        """The name of the source that holds the skill."""
        return self.home.source

    @property
    def path(self) -> str:
        """The virtual path of the skill's folder."""
        return self.home.path

    @property
    def files(self) -> SkillFiles:
        """The skill's files as they are now."""
        return self.home.files

    @property
    def manifest_path(self) -> str:
        """The virtual path of the skill's `SKILL.md`."""
        return f"{self.home.path}/{self.home.manifest}"

    @property
    def entrypoint(self) -> str | None:
        """The module that `@/skills/<name>` imports, as the author spelled it."""
        entrypoint = self.metadata.get("entrypoint")
        return entrypoint if isinstance(entrypoint, str) and entrypoint else None

    def locate(self, name: str | None = None) -> str:
        """Say where a person finds one of the skill's files; by default its `SKILL.md`."""
        return self.home.locate(name)

    def __repr__(self) -> str:
        return f"<Skill {self.name} at {self.path}>"


@dataclass(frozen=True, slots=True)
class BrokenSkill:
    """A folder whose `SKILL.md` cannot be loaded, with the reasons."""

    home: SkillLocation
    problems: tuple[Problem, ...]
