"""The pytest plugin of the child process: it opens the workspace, collects tests and reports."""

import json
import logging
import os
import re
import sys
from collections.abc import Generator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import pytest

from jupyter_skills.authoring.testing.files import is_javascript_test
from jupyter_skills.authoring.testing.job import SuiteJob
from jupyter_skills.authoring.testing.notebooks import MAX_PRINTED, NotebookFile
from jupyter_skills.authoring.testing.report import ReportEntry
from jupyter_skills.errors import SkillError

MAX_DETAILS = 20_000

_COLOURS = re.compile(r"\x1b\[[\d;]*m")
_JOB = SuiteJob.current()
_OUTPUT = os.dup(1)  # a test may redirect the standard one


@dataclass
class _Progress:
    number: int = 0
    """Counts the tests that have begun."""
    failed: bool = False
    logged: int = 0


_progress = _Progress()


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests() -> None:
    _JOB.opened()
    sys.path += [os.getcwd(), os.path.abspath("scripts")]


def pytest_sessionstart(session: pytest.Session) -> None:
    """Bound the log records of a test, which pytest keeps in memory."""

    def has_room(record: logging.LogRecord) -> bool:
        _progress.logged += 500 + len(str(record.msg)) + len(str(record.args))
        return _progress.logged < 20 * MAX_PRINTED

    plugin = session.config.pluginmanager.get_plugin("logging-plugin")
    for handler in vars(plugin).values() if plugin else ():
        if isinstance(handler, logging.Handler):
            handler.addFilter(has_room)


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if is_javascript_test(os.path.relpath(file_path, parent.config.rootpath).replace(os.sep, "/")):
        from jupyter_skills.authoring.testing.javascript import JavaScriptFile

        return JavaScriptFile.from_parent(parent, path=file_path)
    is_notebook = file_path.suffix == ".ipynb"
    return NotebookFile.from_parent(parent, path=file_path) if is_notebook else None


def pytest_deselected(items: Sequence[pytest.Item]) -> None:
    for item in items:
        _write(ReportEntry(item.nodeid, "deselected"))


def pytest_collectreport(report: pytest.CollectReport) -> None:
    if report.skipped:
        _write(_entry(report, "skipped"))


def pytest_exception_interact(call: pytest.CallInfo[Any], report: Any) -> None:
    if call.excinfo and not _progress.failed:
        _progress.failed = call.when != "collect"
        _write(_failure(report, call.excinfo.value))


def pytest_runtest_logstart(nodeid: str) -> None:
    """Leave word of the test, in case the process ends in it."""
    _progress.number, _progress.failed, _progress.logged = _progress.number + 1, False, 0
    _mark("+")
    _write(ReportEntry(nodeid, None, output=_progress.number))


def pytest_runtest_logreport(report: pytest.TestReport) -> None:
    if not _progress.failed and (report.when == "call" or not report.passed):
        _write(_failure(report, None) if report.failed else _entry(report, report.outcome))


def pytest_runtest_logfinish() -> None:
    if not _progress.failed:
        _mark("-")


def pytest_sessionfinish() -> None:
    _mark("+")  # what pytest says from here on is no test's output


@pytest.hookimpl(wrapper=True)
def pytest_report_teststatus() -> Generator[None, Any, Any]:
    """Keep pytest's dots out of the tests' output."""
    status = yield
    return status and (status[0], "", "")


def _entry(report: pytest.TestReport | pytest.CollectReport, outcome: str) -> ReportEntry:
    reason = report.longrepr[2] if isinstance(report.longrepr, tuple) else ""
    message = reason.removeprefix("Skipped: ") or getattr(report, "wasxfail", "")
    seconds = getattr(report, "duration", 0)
    return ReportEntry(report.nodeid, outcome, message[:500], seconds=seconds)


def _failure(
    report: pytest.TestReport | pytest.CollectReport, error: BaseException | None
) -> ReportEntry:
    entry = _entry(report, "failed" if report.when == "call" else "error")
    logs = "".join(f"\n\n{title}:\n{text[-MAX_DETAILS // 2 :]}" for title, text in report.sections)
    entry.details = _shorten(_COLOURS.sub("", report.longreprtext)) + _COLOURS.sub("", logs)
    entry.output = _progress.number
    if isinstance(error, SkillError) and isinstance(report.longrepr, str):  # not a Python test
        message, entry.path, entry.line = error.message, error.path, error.line
    else:
        # With chained exceptions, pytest's crash is the last one: the one that ended the test.
        said = re.findall(r"^E {3}(\S.*)", entry.details, re.MULTILINE) or [entry.details]
        message = getattr(getattr(report.longrepr, "reprcrash", None), "message", said[-1])
        lines = re.findall(rf"^{re.escape(report.fspath)}:(\d+)", entry.details, re.MULTILINE)
        entry.line = int(lines[-1]) if lines else None
    entry.message = _COLOURS.sub("", message[:1000]).strip().partition("\n")[0][:500]
    return entry


def _shorten(text: str) -> str:
    half = MAX_DETAILS // 2
    if len(text) <= MAX_DETAILS:
        return text
    return f"{text[:half]}\n[{len(text) - MAX_DETAILS:,} characters are dropped.]\n{text[-half:]}"


def _mark(sign: str) -> None:
    for stream in (sys.stdout, sys.stderr):
        with suppress(ValueError, OSError):  # a test has closed it
            stream.flush()
    os.write(_OUTPUT, f"{_JOB.mark}{sign}".encode())


def _write(entry: ReportEntry) -> None:
    with open(_JOB.report, "a") as report:
        print(json.dumps(asdict(entry)), file=report)
