"""Run one of a skill's scripts in the sandbox.

Options go before NAME. Every word after SCRIPT is the script's own.
"""

import argparse
import io
import mimetypes
import os
import sys
from base64 import b64encode
from contextlib import nullcontext
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

from jupyter_skills.commands.echo import Echo
from jupyter_skills.commands.parser import UsageError
from jupyter_skills.commands.result import Result
from jupyter_skills.text import visible
from jupyter_skills.workspace import Workspace

if TYPE_CHECKING:
    from jupyter_skills.sandbox.run import ScriptResult, Status

SHOWN_FILES = 50
INLINE_BYTES = 5 * 2**20
"""How much of a run's images is drawn in the cell."""

_DRAWN_TYPES = frozenset(f"image/{kind}" for kind in ("gif", "jpeg", "png", "svg+xml", "webp"))


@dataclass(repr=False)
class RunResult(Result):
    """How a run ended. What it printed has been shown already, so only JSON repeats that."""

    template = "run.html"
    run: "ScriptResult"
    reported: bool = False
    """Whether `summary` went to standard error, which leaves standard output to the script."""

    @property
    def ok(self) -> bool:
        return self.run.exit_code == 0 and not self.run.stopped

    @property
    def exit_code(self) -> int:
        return self.run.exit_code

    @property
    def stdout(self) -> str:
        return self.run.stdout

    @property
    def stderr(self) -> str:
        return self.run.stderr

    @property
    def stdout_bytes(self) -> bytes:
        return self.run.stdout_bytes

    @property
    def stderr_bytes(self) -> bytes:
        return self.run.stderr_bytes

    @property
    def files(self) -> dict[str, Path]:
        return self.run.files

    @property
    def stopped(self) -> str | None:
        return self.run.stopped

    @property
    def notes(self) -> list[str]:
        return self.run.notes

    @property
    def sandbox(self) -> "Status":
        return self.run.sandbox

    @property
    def shown_files(self) -> list[tuple[str, str, int]]:
        """The name, the path from here and the size of each file to show."""
        shown = list(self.run.files.items())[:SHOWN_FILES]
        return [(name, os.path.relpath(path), path.stat().st_size) for name, path in shown]

    def images(self) -> dict[str, str]:
        """Data URLs by file name. In an `img`, an SVG can run nothing."""
        urls, room = {}, INLINE_BYTES
        for name, path, size in self.shown_files:
            if (kind := mimetypes.guess_type(name)[0]) in _DRAWN_TYPES and size <= room:
                urls[name] = f"data:{kind};base64,{b64encode(Path(path).read_bytes()).decode()}"
                room -= size
        return urls

    def json(self) -> dict[str, Any]:
        run = self.run
        return {
            "exit_code": run.exit_code,
            "stopped": run.stopped,
            "stdout": run.stdout,
            "stderr": run.stderr,
            "files": {name: str(path) for name, path in run.files.items()},
            "notes": run.notes,
            "sandbox": asdict(run.sandbox),
        }

    def summary(self) -> str:
        lines = [f"Exit code {self.run.exit_code} ({self.run.sandbox.describe()})", *self.run.notes]
        lines += [f"Made {path} ({size:,} bytes)" for _, path, size in self.shown_files]
        if len(self.run.files) > SHOWN_FILES:
            lines.append(f"and {len(self.run.files) - SHOWN_FILES:,} more files")
        return "\n".join(lines)

    def text(self) -> str:
        return "" if self.reported else self.summary()


def add_sandbox_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--input",
        action="append",
        default=[],
        metavar="FILE",
        help="copy a file or folder into the work folder; may be repeated",
    )
    parser.add_argument("-o", "--output", metavar="FOLDER", help="copy the files made to here")
    parser.add_argument(
        "--timeout", type=float, metavar="SECONDS", help="in place of skills.yaml's"
    )


def configure(parser: argparse.ArgumentParser) -> None:
    add_sandbox_options(parser)
    parser.add_argument("--stdin", metavar="FILE", help="give a file as standard input")
    parser.add_argument("name", metavar="NAME", help="the skill")
    # As one argument with the script, since argparse would take a `--` between two for itself.
    parser.add_argument(
        "command", nargs=argparse.REMAINDER, metavar="SCRIPT [ARGS]", help="such as scripts/make.py"
    )


def run(workspace: Workspace, args: argparse.Namespace) -> RunResult:
    from jupyter_skills.sandbox.scripts import list_scripts
    from jupyter_skills.sandbox.transfers import deliver, read_inputs

    if not args.command:
        scripts = ", ".join(list_scripts(workspace.find(args.name))) or "it has none"
        raise UsageError(f"Name one of the scripts of {args.name}: {scripts}.")
    in_cell = not hasattr(sys.stdout, "buffer")
    stdin: bytes | BinaryIO | None = None
    if args.stdin:
        stdin = read_inputs({"stdin": Path(args.stdin)}).get("stdin")
    elif not in_cell and isinstance(sys.stdin, io.TextIOWrapper):
        stdin = sys.stdin.buffer
    echo = None if getattr(args, "json", False) else Echo()
    options = {"timeout": args.timeout, "stdin": stdin, "inputs": args.input, "on_output": echo}
    with echo or nullcontext():
        result = RunResult(workspace.run_script(args.name, *args.command, **options))
    if args.output:
        deliver(result.run, args.output)
    if echo and not in_cell:
        print(visible(result.summary()), file=sys.stderr)
        result.reported = True
    return result
