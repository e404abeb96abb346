"""What `skills.yaml` can say. Each field is a key of the file."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from jupyter_skills.changes.rules import Rule
from jupyter_skills.config.model_spec import ModelSpec
from jupyter_skills.sources.spec import SourceSpec

DEFAULT_MEMORY = "AGENTS.md"


@dataclass(frozen=True)
class InterpreterConfig:
    """The limits on one call of JavaScript."""

    timeout: float = 30
    memory_mb: int = 512


@dataclass(frozen=True)
class SandboxConfig:
    """Where scripts run, and within what limits."""

    provider: Literal["local", "bubblewrap", "nono", "daytona"] = "local"
    network: bool = False
    timeout: float = 60
    memory_mb: int = 2048
    output_kb: int = 1024
    env: tuple[str, ...] = ()
    """The names of the variables that scripts are given."""
    tools: tuple[str, ...] = ()
    """More folders of programs, which scripts can read and have on their PATH."""

    def tool_folders(self, root: Path) -> list[Path]:
        """The folders of `tools`, of which a relative one starts at the workspace's `root`."""
        return [root / os.path.expanduser(folder) for folder in self.tools]


@dataclass(frozen=True)
class SubagentConfig:
    """A custom subagent, which has only the skills below the virtual paths in `skills`."""

    name: str
    description: str
    system_prompt: str = ""
    skills: tuple[str, ...] = ()
    model: str | ModelSpec | None = None


@dataclass(frozen=True)
class CheckConfig:
    """What `check` reports."""

    ignore: tuple[str, ...] = ()
    """The problems that it leaves out, each as `CODE` or `CODE:SKILL`."""


@dataclass(frozen=True)
class Config:
    """A workspace's settings, with the defaults filled in."""

    org: str = "default"
    sources: dict[str, SourceSpec] = field(default_factory=dict)
    memory: tuple[str, ...] = ()
    permissions: tuple[Rule, ...] = ()
    subagents: tuple[SubagentConfig, ...] = ()
    model: str | ModelSpec | None = None
    system_prompt: str | None = None
    max_steps: int = 50
    """How often an agent may call its model in one run."""
    conversations: str = "sqlite"
    """Where the agent's checkpoints are kept: `sqlite`, or `$NAME` of a variable with a URL."""
    check: CheckConfig = CheckConfig()
    interpreter: InterpreterConfig = InterpreterConfig()
    sandbox: SandboxConfig = SandboxConfig()
