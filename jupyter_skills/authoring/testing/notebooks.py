"""Runs a notebook as one test, which passes if every cell runs."""

import ast
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from jupyter_skills.authoring.testing.job import SuiteJob
from jupyter_skills.errors import SkillError

MAX_PRINTED = 2**20

_FIRST_CELL = f"__import__({__name__!r}, fromlist=['_']).prepare_kernel(get_ipython())"
_COMMANDS = tuple(
    f"get_ipython().{call}" for call in ("run_line_magic('skill_run'", "run_cell_magic('skill_sh'")
)


class NotebookFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        yield NotebookTest.from_parent(self, name="cells", nodeid=self.nodeid)


class NotebookTest(pytest.Item):
    """Runs in a kernel of this very Python."""

    def runtest(self) -> None:
        import nbformat
        from jupyter_client.kernelspec import KernelSpecManager
        from jupyter_client.manager import AsyncKernelManager
        from nbclient import NotebookClient
        from nbclient.exceptions import CellExecutionError, DeadKernelError

        class Client(NotebookClient):
            def output(self, outs: Any, msg: Any, *others: Any, **options: Any) -> None:
                """Keep no output in the notebook. What a cell prints is the test's own output."""
                if msg["msg_type"] == "stream":
                    sys.stdout.write(msg["content"]["text"])

        try:
            notebook = nbformat.reads(self.path.read_text("utf-8-sig"), as_version=4)
        except (ValueError, AttributeError, nbformat.ValidationError) as error:
            raise SkillError(f"This is not a notebook: {error}") from None
        notebook.cells.insert(0, nbformat.v4.new_code_cell(_FIRST_CELL))
        manager = AsyncKernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
        reached: list[int] = []

        def note(cell: Any, cell_index: int) -> None:
            reached.append(cell_index)

        client = Client(notebook, manager, on_cell_start=note, startup_timeout=120)
        client.extra_arguments = ["--log-level=ERROR"]
        try:
            client.execute(cwd=str(self.path.parent), cleanup_kc=True)
        except CellExecutionError as error:
            fault = f"{error.ename}: {error.evalue}\n\n{error.traceback}"
        except DeadKernelError:
            fault = "The kernel died."
        else:
            return
        raise SkillError(f"Cell {reached[-1]}: {fault}")

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        return str(excinfo.value)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.path.name


# In the notebook's kernel


def prepare_kernel(shell: Any) -> None:
    shell.extension_manager.load_extension("jupyter_skills")
    SuiteJob.current().opened()
    shell.user_ns[_require_success.__name__] = _require_success
    shell.ast_transformers.append(_UnusedResults())
    for stream in (sys.stdout, sys.stderr):
        _limit(stream)


def _require_success(result: Any) -> Any:
    if result is not None and not result.ok:
        raise SkillError(
            f"The command ended with exit code {result.run.exit_code}. If the test expects that, "
            f"assign the result and assert on it.\n\n{result.run.stderr[-2000:]}"
        )
    return result


class _UnusedResults(ast.NodeTransformer):
    """Makes a failed command fail its cell, unless the cell takes its result to look at."""

    def visit_Expr(self, node: ast.Expr) -> ast.Expr:
        if ast.unparse(node).startswith(_COMMANDS):
            node.value = ast.Call(ast.Name(_require_success.__name__, ast.Load()), [node.value], [])
        return ast.fix_missing_locations(node)


def _limit(stream: Any) -> None:
    """Drop what is printed past the limit, which the kernel would queue without bound."""
    write, room = stream.write, MAX_PRINTED

    def limited(text: str) -> int:
        nonlocal room
        if room > 0:
            write(text[:room])
        room -= len(text)
        return len(text)

    stream.write = limited
