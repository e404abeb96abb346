"""All that varies from one run to the next."""

from collections.abc import Collection, Hashable
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

from jupyter_skills.cancel import CancelScope
from jupyter_skills.config import Config
from jupyter_skills.errors import SkillError
from jupyter_skills.library import Library

if TYPE_CHECKING:
    from deepagents.backends.protocol import SandboxBackendProtocol


@dataclass(eq=False)
class Overlay:
    """A workspace's settings and skills at one moment, under changes that stay in memory."""

    config: Config
    library: Library
    base: "Overlay | None" = None
    """The overlay that this one lies on, as a trial's lies on its eval's."""
    conversations: Any = None
    """The checkpoints of the runs on it, once there are any."""


@dataclass(frozen=True)
class RunContext:
    """Whose run this is, and what it sees. What is costly and shared is in `Resources`."""

    user: str
    loaded: tuple[str, ...] = ()
    """The names of the skills whose instructions are in the main agent's prompt."""
    folders: tuple[tuple[str, str], ...] = ()
    """The folders that are mounted after the sources, each as a source's name and a path."""
    overlay: Overlay | None = None
    sandbox: "SandboxBackendProtocol | None" = None
    """A sandbox that takes the place of the configured one."""
    cancel: CancelScope | None = field(default=None, compare=False)

    @property
    def owner(self) -> Hashable:
        """Sandboxes and interpreters are never shared between two owners."""
        return self.user, self.overlay

    def mounting(self, folder: Path) -> "RunContext":
        """This context with `folder` as its last source, under a name that no other has."""
        others = {name: path for name, path in self.folders if path != str(folder)}
        stem = f"loaded-{folder.name}"
        names = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
        name = next(name for name in names if name not in others)
        return replace(self, folders=(*others.items(), (name, str(folder))))

    def loading(self, name: str, folder: Path | None = None) -> "RunContext":
        """This context with the skill `name` loaded, which may lie in a `folder` to be mounted."""
        context = self.mounting(folder) if folder else self
        return replace(context, loaded=tuple(dict.fromkeys([*self.loaded, name])))

    def unloading(self, name: str, keep: Collection[str]) -> "RunContext":
        """This context with `name` not loaded, and only the mounted folders named in `keep`."""
        loaded = tuple(each for each in self.loaded if each != name)
        return replace(self, loaded=loaded, folders=tuple(f for f in self.folders if f[0] in keep))


def check_user(name: object) -> str:
    """Return a user's name, or raise if it is none: an empty one must not mean somebody else."""
    if not isinstance(name, str) or not name.strip() or not name.isprintable():
        raise SkillError(f"A user's name must be printable text that is not empty, not {name!r}.")
    return name
