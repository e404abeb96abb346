"""The workspace that the magics use."""

import threading
from pathlib import Path
from typing import Any

from jupyter_skills.config.root import find_root, is_root
from jupyter_skills.layout.finder import Layout
from jupyter_skills.workspace import Workspace

_lock = threading.Lock()
_opened: dict[Path, Workspace] = {}  # the last is the current one
_layouts: dict[Path, Layout] = {}


def current_workspace() -> Workspace:
    """The workspace of the working folder. After a `%cd` to one that has none, the last one."""
    with _lock:
        try:
            root = find_root(Path.cwd())
        except FileNotFoundError:  # the working folder has been deleted
            if not _opened:
                raise
        else:
            if not _opened or root in _opened or is_root(root) or _has_skills(root):
                _opened[root] = _opened.pop(root) if root in _opened else Workspace(root)
        return next(reversed(_opened.values()))


def extend_current(folder: Path) -> None:
    """Have the current workspace be that of a folder outside it too, whatever the folder holds."""
    workspace = current_workspace()
    with _lock:
        _opened[folder] = workspace


def _has_skills(root: Path) -> bool:
    """Whether a folder that nothing marks is a repository of skills, outside the last workspace."""
    if root.is_relative_to(next(reversed(_opened))):
        return False
    layout = _layouts.get(root)
    if not (layout and layout.is_fresh(thorough=False)):
        layout = _layouts[root] = Layout(root)
    return len(layout.sources) > 1


def import_skill(name: str) -> Any:
    """Import a skill's entrypoint from the current workspace, whatever its language."""
    return current_workspace().import_skill(name)
