"""The agents of a workspace, and which skills each has."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from jupyter_skills.agent.environment import AgentEnvironment
from jupyter_skills.config.model_spec import ModelSpec
from jupyter_skills.errors import NotFoundError, did_you_mean
from jupyter_skills.sources.paths import MEMORY, normalise, within

MAIN = "main"
GENERAL_PURPOSE = "general-purpose"


@dataclass(frozen=True)
class AgentSpec:
    """The main agent, or one of its subagents."""

    name: str
    description: str
    prefixes: tuple[str, ...] | None = None
    """The virtual paths below which its skills lie, or None if it has them all."""
    system_prompt: str | None = None
    model: str | ModelSpec | None = None

    @property
    def reason(self) -> str:
        """Why it has the skills that it has."""
        if self.prefixes is None:
            return "has every source" if self.name == MAIN else "inherits the main agent's skills"
        return f"names {', '.join(self.prefixes) or 'no skills'} in skills.yaml"

    def reaches(self, path: str) -> bool:
        """Whether a normalised path is its to use, if the rules agree."""
        return self.prefixes is None or any(within(path, p) for p in (MEMORY, *self.prefixes))


def agent_specs(env: AgentEnvironment) -> list[AgentSpec]:
    """The main agent, and then its subagents."""
    config = env.config
    custom = (
        AgentSpec(s.name, s.description, tuple(map(normalise, s.skills)), s.system_prompt, s.model)
        for s in config.subagents
    )
    return [
        AgentSpec(MAIN, "Talks to you, and hands tasks to the others.", None, config.system_prompt),
        AgentSpec(GENERAL_PURPOSE, "Takes any task, in a context of its own."),
        *custom,
    ]


def agent_of(metadata: Mapping[str, Any]) -> str:
    """The name of the agent that calls a model, from the call's metadata."""
    return metadata.get("lc_agent_name") or MAIN


def find_agent(env: AgentEnvironment, name: str) -> AgentSpec:
    specs = {spec.name: spec for spec in agent_specs(env)}
    if name not in specs:
        hint = did_you_mean(name, specs) or f" There are: {', '.join(specs)}."
        raise NotFoundError(f"There is no agent {name!r}.{hint}")
    return specs[name]
