"""Send the cell to the workspace's agent, and show what it does. Cells make one conversation."""

import os
import uuid
from functools import partial
from pathlib import Path

from IPython.core.interactiveshell import InteractiveShell

from jupyter_skills.agent.reporting.trace import INPUTS_LEAD, Trace
from jupyter_skills.agent.specs import MAIN, find_agent
from jupyter_skills.commands.parser import Parser
from jupyter_skills.current import current_workspace
from jupyter_skills.errors import SkillError, did_you_mean
from jupyter_skills.notebook.runs import CellRun, kernel_runs, stopping_quietly
from jupyter_skills.sandbox.base import is_plain_name
from jupyter_skills.sandbox.guest.protocol import WORK
from jupyter_skills.sandbox.transfers import copy_out, keep, read_inputs


def run(shell: InteractiveShell, line: str, cell: str) -> None:
    parser = _parser()
    args = parser.parse_line(line)
    variables, workspace = shell.user_ns, current_workspace()
    if not cell.strip():
        parser.error("Write what to ask the agent on the lines below.")
    if args.out is not None and not args.out.isidentifier():
        parser.error(f"--out takes the name of one variable, not {args.out!r}.")
    for name in args.tool:
        if name not in variables:
            parser.error(f"There is no Python function {name!r}.{did_you_mean(name, variables)}")
    files = {f"{WORK}/{name}": data for name, data in read_inputs(args.input).items()}
    prompt = cell.strip()
    if named := dict.fromkeys("/".join(path.split("/")[:3]) for path in files):
        prompt += f"{INPUTS_LEAD}{', '.join(named)}"
    agent, conversations = find_agent(workspace, args.agent).name, workspace.agents.current
    if args.new or agent not in conversations:
        conversations[agent] = uuid.uuid4().hex
    model = workspace.agents.choose(variables.get(args.model, args.model))
    cell_run = CellRun(workspace, model, [variables[name] for name in args.tool], args.out)
    if args.output:
        folder = Path(args.output).expanduser().absolute()
        cell_run.on_finish = partial(_copy_files, workspace.root, folder, files)
    with stopping_quietly():
        trace = kernel_runs(shell).start(cell_run, prompt, agent, conversations[agent], files)
    if trace.error:
        raise SkillError(trace.error)


def _copy_files(root: Path, folder: Path, inputs: dict[str, bytes], trace: Trace) -> list[str]:
    """Copy out what the conversation has in the work folder, less the cell's unchanged inputs."""
    named = {p.removeprefix(f"{WORK}/"): d for p, d in trace.files.items() if inputs.get(p) != d}
    files = keep(root, {name: data for name, data in named.items() if is_plain_name(name)})
    notes = copy_out(files, folder)
    copied = [os.path.relpath(p) for p in files.values() if p.is_relative_to(folder.resolve())]
    return [*notes, f"Copied from {WORK}: {', '.join(copied) or 'nothing'}."]


def _parser() -> Parser:
    parser = Parser(prog="%%skill_agent", description=__doc__)
    parser.add_argument("-n", "--new", action="store_true", help="begin a new conversation")
    parser.add_argument("-a", "--agent", default=MAIN, metavar="NAME", help="talk to a subagent")
    parser.add_argument("-o", "--out", metavar="NAME", help="keep the run's trace in this variable")
    parser.add_argument(
        "-t",
        "--tool",
        metavar="NAME",
        nargs="+",
        action="extend",
        default=[],
        help="functions to offer in this cell, beside those in the workspace's `tools`",
    )
    parser.add_argument(
        "--input",
        action="append",
        default=[],
        metavar="FILE",
        help="give the agent a copy of a file or folder, in /sandbox; may be repeated",
    )
    parser.add_argument(
        "--output", metavar="FOLDER", help="copy the files in /sandbox to here when the run ends"
    )
    parser.add_argument("-m", "--model", metavar="NAME", help="a model's name, or a variable's")
    return parser
