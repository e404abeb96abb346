"""`jupyter skills VERB`."""

import atexit
import gc
import io
import json
import os
import sys
from pathlib import Path

from jupyter_skills.commands import verbs
from jupyter_skills.commands.parser import UsageError, VerbParser
from jupyter_skills.config import find_root
from jupyter_skills.errors import SkillError
from jupyter_skills.text import visible
from jupyter_skills.workspace import Workspace


def main(argv: list[str] | None = None) -> int:
    """Run a verb. Returns 0 on success, 1 when the answer is a failure and 2 on wrong usage."""
    if argv is None:  # the process ends next, and need not search its objects for garbage then
        atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a terminal may not take all of Unicode
    try:
        return _run(sys.argv[1:] if argv is None else argv)
    except BrokenPipeError:  # as in `jupyter skills list | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except OSError as error:  # such as a folder that cannot be written
        print(visible(f"error: {error}"), file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


def _run(words: list[str]) -> int:
    try:
        args = VerbParser("jupyter skills", verbs).parse_verb(words)
        args.on_command_line = True
        with Workspace(find_root(Path.cwd())) as workspace:
            result = args.run(workspace, args)
    except SkillError as error:
        print(visible(f"error: {error}"), file=sys.stderr)
        if "--json" in words:
            _print_json({"error": str(error), "problems": [_as_problem(error)]})
        return 2 if isinstance(error, UsageError) else 1
    if args.json:
        _print_json(result.json_with_gaps())
    elif text := result.text():
        print(visible(text))
    sys.stdout.flush()
    for gap in () if args.json else result.gaps:
        print(gap, file=sys.stderr)
    return 0 if result.ok and not result.is_incomplete else 1


def _print_json(value: object) -> None:
    print(json.dumps(value, indent=2, default=str))


def _as_problem(error: SkillError) -> dict[str, object]:
    code = type(error).__name__.removesuffix("Error").lower()
    where = {"path": error.path or ".", "line": error.line}
    return {**where, "code": code, "severity": "error", "message": error.message}
