"""Makes each verb name the sources that it could not read, so that unknown never looks empty."""

from argparse import Namespace
from collections.abc import Callable
from typing import Any

from jupyter_skills.changes.history import is_path
from jupyter_skills.commands.result import Result
from jupyter_skills.errors import NotFoundError
from jupyter_skills.workspace import Workspace

Verb = Callable[[Workspace, Namespace], Any]

_OF_ALL_SOURCES = {"agents", "context", "list", "match", "overlap", "pending", "resume"}
_OF_ALL_UNLESS_NAMED = {"check": "targets", "test": "names"}
# A source that cannot be read may hold a skill that shadows the one found.
_OF_ONE_SKILL = {"compare", "deps", "eval", "fork", "pack", "publish", "restore", "run", "show"}
_OF_ONE_SKILL |= {"approve", "history", "reject", "trust", "tune"}


def naming_gaps(name: str, verb: Verb) -> Verb:
    """Wrap the verb `name`, so that its answer or its "not found" has the workspace's gaps."""
    if name not in {*_OF_ALL_SOURCES, *_OF_ALL_UNLESS_NAMED, *_OF_ONE_SKILL}:
        return verb

    def run(workspace: Workspace, args: Namespace) -> Any:
        try:
            result = verb(workspace, args)
        except NotFoundError as error:
            gaps = (gap for gap in workspace.gaps if gap.message not in error.message)
            error.message += "".join(f"\n{gap}" for gap in gaps)
            raise
        if isinstance(result, Result):
            of_all = name in _OF_ALL_SOURCES
            if name in _OF_ALL_UNLESS_NAMED:
                of_all = not getattr(args, _OF_ALL_UNLESS_NAMED[name])
            elif name == "history":  # a skill's name may have a history in any source
                of_all = not is_path(args.about or "")
            result.note_gaps(workspace.gaps, of_all=of_all)
        return result

    return run
