"""`%skill_run NAME SCRIPT [ARGS]`."""

from IPython.core.interactiveshell import InteractiveShell

from jupyter_skills.commands.parser import Parser
from jupyter_skills.commands.verbs import run as verb
from jupyter_skills.current import current_workspace


def run(shell: InteractiveShell, line: str) -> verb.RunResult:
    parser = Parser(prog="%skill_run", description=verb.__doc__)
    verb.configure(parser)
    return verb.run(current_workspace(), parser.parse_line(line))
