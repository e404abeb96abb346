"""A workbench for Agent Skills in JupyterLab.

Every kernel of the environment imports this module when it starts, so the names below are
imported on first use.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from jupyter_skills.agent.graph.eval_tool import InterpreterMiddleware
    from jupyter_skills.current import current_workspace, import_skill
    from jupyter_skills.errors import SkillError
    from jupyter_skills.sandbox.middleware import SkillSyncMiddleware
    from jupyter_skills.workspace import Workspace

__all__ = [
    "InterpreterMiddleware",
    "SkillError",
    "SkillSyncMiddleware",
    "Workspace",
    "current_workspace",
    "import_skill",
]

_HOMES = {
    "InterpreterMiddleware": "agent.graph.eval_tool",
    "SkillSyncMiddleware": "sandbox.middleware",
    "SkillError": "errors",
    "Workspace": "workspace",
    "current_workspace": "current",
    "import_skill": "current",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__


def load_ipython_extension(shell: Any) -> None:
    """Add the magics and the `@/skills/` import syntax to an IPython shell."""
    import_module(f"{__name__}.notebook.extension").load(shell)


def _jupyter_labextension_paths() -> list[dict[str, str]]:
    return [{"src": "labextension", "dest": "jupyter-skills"}]
