"""Show a skill, put its instructions in the agent's context, and bind its entrypoint."""

from keyword import iskeyword

from IPython.core.interactiveshell import InteractiveShell
from IPython.display import display

from jupyter_skills.commands.parser import Parser
from jupyter_skills.commands.result import Message
from jupyter_skills.commands.verbs.show import describe
from jupyter_skills.current import current_workspace
from jupyter_skills.notebook.loading import load_and_bind


def run(shell: InteractiveShell, line: str) -> None:
    name, alias = _parse(line)
    workspace = current_workspace()
    note = load_and_bind(
        workspace, shell.user_ns, name, alias, lambda skill: display(describe(workspace, skill))
    )
    if note:
        display(Message(note))


def _parse(line: str) -> tuple[str, str | None]:
    parser = Parser(prog="%load_skill", usage="%%load_skill NAME [as ALIAS]", description=__doc__)
    parser.add_argument("name", metavar="NAME", help="a skill's name, @/skills/NAME, or a folder")
    parser.add_argument(
        "rest", metavar="as ALIAS", nargs="*", default=[], help="the variable to bind"
    )
    args = parser.parse_line(line.partition(" #")[0])
    alias = args.rest[-1] if args.rest else None
    if alias and (args.rest != ["as", alias] or not alias.isidentifier() or iskeyword(alias)):
        parser.error(f"{' '.join(args.rest)!r} is not `as` and the name of a Python variable.")
    return args.name, alias
