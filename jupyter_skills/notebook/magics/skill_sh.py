"""Run the cell in the sandbox, as an agent's `execute` would. Its files last from cell to cell."""

from IPython.core.interactiveshell import InteractiveShell

from jupyter_skills.commands.echo import Echo
from jupyter_skills.commands.parser import Parser
from jupyter_skills.commands.verbs import run as verb
from jupyter_skills.current import current_workspace
from jupyter_skills.sandbox.transfers import deliver


def run(shell: InteractiveShell, line: str, cell: str) -> verb.RunResult:
    parser = Parser(prog="%%skill_sh", description=__doc__)
    parser.add_argument("name", nargs="?", metavar="NAME", help="the skill that the commands mean")
    parser.add_argument("-n", "--new", action="store_true", help="first empty the work folder")
    verb.add_sandbox_options(parser)
    args = parser.parse_line(line)
    workspace = current_workspace()
    with Echo() as echo:
        result = workspace.sandboxes.run_shell(
            workspace.agent_view(),
            cell,
            args.name,
            timeout=args.timeout,
            inputs=args.input,
            new=args.new,
            on_output=echo,
        )
    if args.output:
        deliver(result, args.output)
    return verb.RunResult(result)
