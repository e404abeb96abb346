"""What an agent needs of its workspace."""

from collections.abc import Callable, Sequence
from typing import Protocol

from jupyter_skills.catalog.view import SkillView
from jupyter_skills.config import Config
from jupyter_skills.context import RunContext
from jupyter_skills.library import Library
from jupyter_skills.resources import Resources


class AgentEnvironment(Protocol):
    """A workspace in one context. Its properties follow edits, so none is kept."""

    @property
    def resources(self) -> Resources: ...

    @property
    def context(self) -> RunContext: ...

    @property
    def config(self) -> Config: ...

    @property
    def library(self) -> Library: ...

    def agent_view(self, prefixes: Sequence[str] | None = None) -> SkillView: ...

    def update_context(self, change: Callable[[RunContext], RunContext]) -> None: ...
