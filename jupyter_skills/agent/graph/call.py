"""Whose call of the graph this is. One graph serves every user, so it asks at each step."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph._internal._constants import CONFIG_KEY_RUNTIME
from langgraph.config import get_config

from jupyter_skills.agent.environment import AgentEnvironment
from jupyter_skills.catalog.view import SkillView
from jupyter_skills.config import Config
from jupyter_skills.context import RunContext, check_user
from jupyter_skills.errors import DeniedError
from jupyter_skills.library import Library, LiveAgentView

USER_KEY = "skills_user"
"""Names the user in `configurable`, for the graph's methods that take no `context`."""
CONTEXT_KEY = "__skills_context"
"""Holds a whole `RunContext` there, for the runs that the workspace drives itself."""


class CallEnvironment:
    """The workspace as the call in progress has it. Outside a call it raises, and never guesses.

    A call that names no user is in the context of `default`.
    """

    def __init__(self, default: AgentEnvironment) -> None:
        self.default = default
        self.resources = default.resources

    @property
    def context(self) -> RunContext:
        return self.context_of(get_config())

    @property
    def config(self) -> Config:
        return self.resources.config(self.context)

    @property
    def library(self) -> Library:
        return self.resources.library(self.context)

    def agent_view(self, prefixes: Sequence[str] | None = None) -> SkillView:
        return LiveAgentView(lambda: self.library, prefixes)

    def update_context(self, change: Callable[[RunContext], RunContext]) -> None:
        self.resources.update(self.context.user, change)

    def context_of(self, config: RunnableConfig | None) -> RunContext:
        """The context of the call that has this LangGraph configuration."""
        settings = (config or {}).get("configurable", {})
        if isinstance(context := settings.get(CONTEXT_KEY), RunContext):
            return context
        user = _user(settings)
        default = self.default.context
        return default if user in (None, default.user) else self.resources.context(str(user))


def _user(settings: Mapping[str, Any]) -> str | None:
    runtime = settings.get(CONFIG_KEY_RUNTIME)
    named = _field(_field(runtime, "context"), "user")
    named = settings.get(USER_KEY) if named is None else named
    authenticated = _field(settings.get("langgraph_auth_user"), "identity") or None
    if authenticated and named not in (None, authenticated):  # a server's client sends the context
        raise DeniedError(f"The call is signed in as {authenticated!r}, and names {named!r}.")
    user = authenticated or named
    return None if user is None else check_user(user)


def _field(holder: object, name: str) -> Any:
    return holder.get(name) if isinstance(holder, Mapping) else getattr(holder, name, None)
