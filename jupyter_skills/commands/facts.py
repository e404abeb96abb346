"""Skills and sources as plain data, for the verbs and the sidebar."""

from dataclasses import dataclass

from jupyter_skills.changes.rules import Mode
from jupyter_skills.skill.model import Skill
from jupyter_skills.workspace import Workspace


@dataclass(frozen=True)
class SourceFacts:
    name: str
    path: str
    kind: str
    scope: str | None
    location: str
    read: Mode
    write: Mode

    @property
    def where(self) -> str:
        store = f"{'SQLite' if self.kind == 'sqlite' else 'PostgreSQL'} store"
        owner = "the organisation's" if self.scope == "org" else "your own"
        return f"folder {self.location}" if self.kind == "folder" else f"{owner} {store}"


@dataclass(frozen=True)
class SkillFacts:
    name: str
    description: str
    source: str
    path: str
    location: str
    entrypoint: str | None
    loaded: bool
    hidden: bool
    """Whether a rule keeps agents from reading it."""
    model_invocable: bool
    """False if only a person may choose it."""
    write: Mode
    shadows: list[str]
    shadowed_by: str | None

    @property
    def state(self) -> str:
        """What is special about it, in words."""
        words = {
            "loaded": self.loaded,
            "importable": self.entrypoint,
            "hidden from agents": self.hidden,
            "not offered to the model": not self.model_invocable,
            f"shadows {', '.join(self.shadows)}": self.shadows,
            f"shadowed by {self.shadowed_by}": self.shadowed_by,
        }
        return ", ".join(word for word, applies in words.items() if applies)


class Facts:
    """Describes a workspace as it is at one moment."""

    def __init__(self, workspace: Workspace) -> None:
        self.catalog = workspace.skills
        self._library = workspace.library
        self._loaded = workspace.loaded
        self._read = self._library.mounts.decider("read")
        self._write = self._library.mounts.decider("write")

    def sources(self) -> list[SourceFacts]:
        return [
            SourceFacts(
                *(source.name, source.path, source.kind, source.scope, source.location),
                read=self._read(source.path).mode,
                write=self._write(source.path).mode,
            )
            for source in self._library.sources.values()
        ]

    def skill(self, skill: Skill) -> SkillFacts:
        winner = self.catalog.shadowed_by(skill)
        return SkillFacts(
            name=skill.name,
            description=skill.description,
            source=skill.source,
            path=skill.path,
            location=skill.home.location,
            entrypoint=skill.entrypoint,
            loaded=skill.name in self._loaded and not winner,
            hidden=self._read(skill.manifest_path).mode == "deny",
            model_invocable=skill.model_invocable,
            write=self._write(skill.manifest_path).mode,
            shadows=[loser.path for loser in self.catalog.shadows(skill)],
            shadowed_by=winner.path if winner else None,
        )
