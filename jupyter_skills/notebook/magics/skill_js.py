"""Run JavaScript or TypeScript, with top-level await. Variables last from cell to cell."""

import math
from typing import Any

from IPython.core.interactiveshell import InteractiveShell

from jupyter_skills.commands.parser import Parser
from jupyter_skills.current import current_workspace
from jupyter_skills.errors import did_you_mean
from jupyter_skills.interpreter.javascript.cell import declared


def run(shell: InteractiveShell, line: str, cell: str) -> Any:
    parser = _parser()
    args = parser.parse_line(line)
    inputs = [name for word in args.inputs for name in word.split(",") if name]
    for name in inputs:
        if name not in shell.user_ns:
            parser.error(
                f"There is no Python variable {name!r}.{did_you_mean(name, shell.user_ns)}"
            )
    if args.out is not None and not args.out.isidentifier():
        parser.error(f"--out takes the name of one variable, not {args.out!r}.")
    if args.timeout is not None and not 0 < args.timeout < math.inf:
        parser.error("--timeout takes a number of seconds above 0.")
    cells = current_workspace().interpreter.cells
    if args.reset:
        cells.close()
    value = cells.run(
        # The magic's own line is the first that the author sees.
        f"\n{cell}\n;{args.out}" if args.out in declared(cell) else f"\n{cell}",
        variables={name: shell.user_ns[name] for name in inputs},
        result="value" if args.out else "display",
        timeout=args.timeout,
    )
    if args.out:
        shell.user_ns[args.out] = value
    return None if args.out else value


def _parser() -> Parser:
    parser = Parser(prog="%%skill_js", description=__doc__)
    parser.add_argument(
        "-i",
        "--in",
        dest="inputs",
        metavar="NAME",
        nargs="+",
        action="extend",
        default=[],
        help="Python variables to pass in",
    )
    parser.add_argument(
        "-o",
        "--out",
        metavar="NAME",
        help="set this Python variable to the cell's variable of that name, or else its last value",
    )
    parser.add_argument("--timeout", type=float, metavar="SECONDS", help="this cell's time limit")
    parser.add_argument("--reset", action="store_true", help="first forget all variables")
    return parser
