"""What an agent needs of its workspace."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Protocol

from jupyter_skills.catalog.view import SkillView
from jupyter_skills.config import Config
from jupyter_skills.library import Library
from jupyter_skills.sandbox.manager import Sandboxes


class AgentEnvironment(Protocol):
    """`Workspace`, as this layer sees it. Its properties follow edits, so none is kept."""

    root: Path
    model: Any
    tools: list[Any]

    @property
    def config(self) -> Config: ...

    @property
    def library(self) -> Library: ...

    @property
    def loaded(self) -> tuple[str, ...]: ...

    @property
    def sandboxes(self) -> Sandboxes: ...

    def agent_view(self, prefixes: Sequence[str] | None = None) -> SkillView: ...
