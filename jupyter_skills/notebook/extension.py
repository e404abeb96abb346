"""What is added to a shell. Every kernel runs this as it starts, so it only registers names."""

from importlib import import_module
from typing import Any

from IPython.core.completer import CompletionContext, SimpleMatcherResult, context_matcher
from IPython.core.interactiveshell import InteractiveShell
from IPython.core.magic import Magics, cell_magic, line_magic, magics_class, no_var_expand

from jupyter_skills.changes.imports import guard_imports

COMM_TARGET = "jupyter-skills"


@magics_class
class SkillMagics(Magics):
    """The magics of jupyter-skills. Each lists its options under `--help`."""

    @line_magic
    def skills(self, line: str) -> Any:
        """`%skills [VERB]`: run a verb; `list` by default. `%skills --help` names them all."""
        return self._run("skills", line)

    @line_magic
    def load_skill(self, line: str) -> Any:
        """`%load_skill NAME [as ALIAS]`: show a skill, tell the agent, and bind its entrypoint."""
        from jupyter_skills.interpreter.javascript.engine import head_start

        with head_start():
            return self._run("load_skill", line)

    @no_var_expand
    @line_magic
    def skill_run(self, line: str) -> Any:
        """`%skill_run NAME SCRIPT [ARGS]`: run one of a skill's scripts in the sandbox."""
        return self._run("skill_run", line)

    @no_var_expand
    @cell_magic
    def skill_js(self, line: str, cell: str) -> Any:
        """Run JavaScript or TypeScript in which `await import("@/skills/NAME")` works."""
        return self._run("skill_js", line, cell)

    @no_var_expand
    @cell_magic
    def skill_sh(self, line: str, cell: str) -> Any:
        """`%%skill_sh [NAME]`: run the cell in the sandbox, as an agent's `execute` would."""
        return self._run("skill_sh", line, cell)

    @cell_magic
    def skill_write(self, line: str, cell: str) -> Any:
        """`%%skill_write PATH`: write the cell to a virtual path, if the rules allow it."""
        return self._run("skill_write", line, cell)

    @no_var_expand
    @cell_magic
    def skill_agent(self, line: str, cell: str) -> Any:
        """Send the cell to the workspace's agent, and show what it does."""
        return self._run("skill_agent", line, cell)

    def _run(self, magic: str, *text: str) -> Any:
        try:
            return import_module(f"jupyter_skills.notebook.magics.{magic}").run(self.shell, *text)
        except SystemExit:  # argparse leaves this way after printing --help
            return None
        except KeyboardInterrupt as interrupt:  # its traceback would only show where we waited
            vars(interrupt).setdefault("_render_traceback_", lambda: ["Stopped."])
            raise


def load(shell: InteractiveShell) -> None:
    """Register the magics, the import syntax, completion and the sidebar's comm target, once."""
    if SkillMagics.__name__ in shell.magics_manager.registry:
        return
    guard_imports()
    shell.register_magics(SkillMagics)
    shell.input_transformers_cleanup.extend([_rewrite_imports, _keep_questions])
    shell.Completer.custom_matchers.append(_complete)
    if hasattr(shell, "kernel"):
        import comm

        comm.get_comm_manager().register_target(COMM_TARGET, _open_sidebar)


def _rewrite_imports(lines: list[str]) -> list[str]:
    cell = "".join(lines)
    if "@/skills/" not in cell or cell.startswith("%%"):  # a cell magic's text is its own
        return lines
    from jupyter_skills.notebook.imports import rewrite_cell

    return rewrite_cell(cell).splitlines(keepends=True)


def _keep_questions(lines: list[str]) -> list[str]:
    is_asked = any("%skill" in line and line.rstrip().endswith("?") for line in lines)
    if not is_asked or lines[0].startswith("%%"):
        return lines
    from jupyter_skills.notebook.questions import keep_questions

    return keep_questions(lines)


@context_matcher(identifier="jupyter_skills", priority=1)  # type: ignore[untyped-decorator]
def _complete(context: CompletionContext) -> SimpleMatcherResult:
    if not any(sign in context.full_text for sign in ("@/", "load_skill ", "%skill")):
        return {"completions": []}
    from jupyter_skills.notebook.completion import complete

    return complete(context)


def _open_sidebar(comm: Any, message: Any) -> None:
    from jupyter_skills.notebook.sidebar.connection import connect

    connect(comm, message)
