"""`%%skill_write PATH`."""

from dataclasses import dataclass

from IPython.core.interactiveshell import InteractiveShell

from jupyter_skills.commands.parser import Parser
from jupyter_skills.commands.result import Result
from jupyter_skills.current import current_workspace
from jupyter_skills.errors import Problem


@dataclass(repr=False)
class Written(Result):
    template = "written.html"
    message: str
    problems: list[Problem]

    def text(self) -> str:
        return "\n".join([self.message, *map(str, self.problems)])


def run(shell: InteractiveShell, line: str, cell: str) -> Written | None:
    parser = Parser(prog="%%skill_write", description="Write the cell, if the rules allow it.")
    parser.add_argument("path", help="a virtual path, such as /skills/personal/tide/SKILL.md")
    workspace = current_workspace()
    change = workspace.write(parser.parse_line(line).path, cell)
    if change.status == "pending":
        from jupyter_skills.notebook.widgets.request import show_request

        show_request(workspace, change)
        return None
    # An author hears of a mistake in a SKILL.md at once, and not through an agent's silence.
    source, name = workspace.library.mounts.resolve(change.path)
    problems = [problem for problem in workspace.problems if problem.path == source.locate(name)]
    return Written(f"Wrote {change.path} (change `{change.id}`).", problems)
