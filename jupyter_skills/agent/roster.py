"""The agents of a workspace, and which skills each has."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from jupyter_skills.agent.host import Host
from jupyter_skills.errors import NotFoundError, did_you_mean
from jupyter_skills.library.paths import MEMORY, normalise, within

MAIN = "main"
GENERAL_PURPOSE = "general-purpose"


@dataclass(frozen=True)
class Member:
    """The main agent, or one of its subagents."""

    name: str
    description: str
    prefixes: tuple[str, ...] | None = None
    """The virtual paths below which its skills lie, or None if it has them all."""
    system_prompt: str | None = None
    model: str | None = None

    @property
    def reason(self) -> str:
        """Why it has the skills that it has."""
        if self.prefixes is None:
            return "has every source" if self.name == MAIN else "inherits the main agent's skills"
        return f"names {', '.join(self.prefixes) or 'no skills'} in skills.yaml"

    def reaches(self, path: str) -> bool:
        """Whether a normalised path is its to use, if the rules agree."""
        return self.prefixes is None or any(within(path, p) for p in (MEMORY, *self.prefixes))


def roster(host: Host) -> list[Member]:
    """The main agent, and then its subagents."""
    config = host.config
    custom = (
        Member(s.name, s.description, tuple(map(normalise, s.skills)), s.system_prompt, s.model)
        for s in config.subagents
    )
    return [
        Member(MAIN, "Talks to you, and hands tasks to the others.", None, config.system_prompt),
        Member(GENERAL_PURPOSE, "Takes any task, in a context of its own."),
        *custom,
    ]


def agent_of(metadata: Mapping[str, Any]) -> str:
    """The name of the agent that calls a model, from the call's metadata."""
    return metadata.get("lc_agent_name") or MAIN


def find_member(host: Host, name: str) -> Member:
    members = {member.name: member for member in roster(host)}
    if name not in members:
        hint = did_you_mean(name, members) or f" There are: {', '.join(members)}."
        raise NotFoundError(f"There is no agent {name!r}.{hint}")
    return members[name]
