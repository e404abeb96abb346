"""`skills.yaml`, and the folder that it belongs to."""

from jupyter_skills.config.model import Config, InterpreterConfig, SandboxConfig, SubagentConfig
from jupyter_skills.config.root import ConfigFile, find_root

__all__ = [
    "Config",
    "ConfigFile",
    "InterpreterConfig",
    "SandboxConfig",
    "SubagentConfig",
    "find_root",
]
