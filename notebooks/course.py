"""Gives a tutorial a copy of the example workspace, so that it can be run again and again."""

import os
import shutil
from pathlib import Path

from jupyter_skills import Workspace, current_workspace

HERE = Path(__file__).resolve().parent


def fresh_copy(name: str, shared: str = "skills/shared") -> Workspace:
    """Copy the workspace to `scratch/<name>`, in place of any earlier copy, and change into it.

    `shared` is the folder whose skills the shared source gets.
    """
    copy = HERE / "scratch" / name
    earlier = current_workspace()
    for skill in earlier.loaded:
        earlier.unload(skill)
    earlier.model, earlier.tools = None, []
    earlier.close()
    os.chdir(HERE)
    shutil.rmtree(copy, ignore_errors=True)
    shutil.copytree(HERE / shared, copy / "skills/shared")
    (copy.parent / ".gitignore").write_text("*\n")
    for file in ("skills.yaml", "AGENTS.md"):
        shutil.copy(HERE / file, copy)
    os.chdir(copy)
    return current_workspace()
