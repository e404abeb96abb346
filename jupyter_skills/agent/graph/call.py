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
UNNAMED: Any = object()
"""The user of a call that names none. `None` is refused, as a failed login often gives it."""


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
    named = _field(_field(runtime, "context"), "user", settings.get(USER_KEY, UNNAMED))
    signed_in = settings.get("langgraph_auth_user")
    identity = _field(signed_in, "identity")
    if not identity and not _field(signed_in, "is_authenticated"):
        return None if named is UNNAMED else check_user(named)
    if named not in (UNNAMED, None, identity):  # a server's client sends the context
        raise DeniedError(f"The call is signed in as {identity!r}, and names {named!r}.")
    return check_user(identity)


def _field(holder: object, name: str, default: object = None) -> Any:
    if isinstance(holder, Mapping):
        return holder.get(name, default)
    return getattr(holder, name, default)
