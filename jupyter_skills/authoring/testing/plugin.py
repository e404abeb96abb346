"""The pytest plugin of the child process: it opens the workspace, runs notebooks and reports."""

import json
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from jupyter_skills.authoring.testing.entry import JOB, enter

_COLOURS = re.compile(r"\x1b\[[\d;]*m")
_FIRST_CELL = f"""\
%load_ext jupyter_skills
__import__("importlib").import_module("{enter.__module__}").enter()"""
_REPORT = json.loads(os.environ[JOB])["report"]  # read now, as a test may change the variables

_failed: set[str] = set()


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests() -> None:
    enter()
    sys.path += [os.getcwd(), os.path.abspath("scripts")]


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    return Notebook.from_parent(parent, path=file_path) if file_path.suffix == ".ipynb" else None


def pytest_collectreport(report: pytest.CollectReport) -> None:
    if not report.passed:
        _record(report, "error" if report.failed else "skipped")


def pytest_runtest_logstart(nodeid: str) -> None:
    """Leave word of the test, in case the process ends in it."""
    _write(name=nodeid, outcome=None, message="", details="", line=None)


def pytest_runtest_logreport(report: pytest.TestReport) -> None:
    if report.failed and report.nodeid not in _failed:
        _failed.add(report.nodeid)
        _record(report, "failed" if report.when == "call" else "error")
    elif (report.skipped or report.when == "call") and report.nodeid not in _failed:
        _record(report, report.outcome)


def _record(report: pytest.TestReport | pytest.CollectReport, outcome: str) -> None:
    message, details, line = "", "", None
    if isinstance(report.longrepr, tuple):
        message = report.longrepr[2]
    elif report.failed:
        details = _COLOURS.sub("", report.longreprtext)
        said = re.findall(r"^E {3}(\S.*)", details, re.MULTILINE)
        message = said[-1 if isinstance(report, pytest.CollectReport) else 0] if said else details
        lines = re.findall(rf"^{re.escape(report.fspath)}:(\d+)", details, re.MULTILINE)
        line = int(lines[-1]) if lines else None
        details += "".join(f"\n\n{title}:\n{text}" for title, text in report.sections)
    summary = message.strip().partition("\n")[0][:500]
    _write(name=report.nodeid, outcome=outcome, message=summary, details=details, line=line)


def _write(**entry: object) -> None:
    with open(_REPORT, "a") as report:
        print(json.dumps(entry), file=report)


class Notebook(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        yield Cells.from_parent(self, name="cells", nodeid=self.nodeid)


class Cells(pytest.Item):
    """Passes if every cell of the notebook runs, in a kernel of this very Python."""

    def runtest(self) -> None:
        import nbformat
        from jupyter_client.kernelspec import KernelSpecManager
        from jupyter_client.manager import AsyncKernelManager
        from nbclient import NotebookClient
        from nbclient.exceptions import CellExecutionError, DeadKernelError

        try:
            notebook = nbformat.reads(self.path.read_text("utf-8-sig"), as_version=4)
        except (ValueError, AttributeError, nbformat.ValidationError) as error:
            pytest.fail(f"This is not a notebook: {error}", pytrace=False)
        notebook.cells.insert(0, nbformat.v4.new_code_cell(_FIRST_CELL))
        manager = AsyncKernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
        reached: list[int] = []

        def note(cell: Any, cell_index: int) -> None:
            reached.append(cell_index)

        client = NotebookClient(notebook, manager, on_cell_start=note, startup_timeout=120)
        try:
            client.execute(cwd=str(self.path.parent), cleanup_kc=True)
        except CellExecutionError as error:
            fault = f"{error.ename}: {error.evalue}\n\n{error.traceback}"
        except DeadKernelError:
            fault = "The kernel died."
        else:
            return
        pytest.fail(f"Cell {reached[-1]}: {fault}", pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.path.name
