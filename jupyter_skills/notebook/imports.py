"""`from @/skills/NAME import a` in a cell."""

from typing import Any

from jupyter_skills.interpreter.javascript.engine import head_start
from jupyter_skills.interpreter.syntax import rewrite


def rewrite_cell(cell: str) -> str:
    # The call needs no name in the user's namespace, which `%reset` would clear.
    return rewrite(cell, f"__import__({__name__!r}, fromlist=['_']).import_names")


def import_names(spec: str, *names: str) -> Any:
    with head_start():
        from jupyter_skills.current import current_workspace

        return current_workspace().interpreter.import_names(spec, *names)
