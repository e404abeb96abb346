"""Starts pytest on a copy of a skill, and gathers what it reports.

The copy holds what a pack would, whether the skill is on disk or in a store. So no bytecode of the
skill is loaded, and what a test writes beside itself does not stay.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from jupyter_skills.authoring.copies import copy_skill
from jupyter_skills.authoring.testing.entry import JOB
from jupyter_skills.errors import ConflictError, NotFoundError
from jupyter_skills.skill.model import Skill
from jupyter_skills.workspace import Workspace

TIMEOUT = 600
MAX_DETAILS = 20_000

_TEST = re.compile(r"tests/(?:.*/)?(?:test_[^/]*\.py|[^/]*_test\.py|[^/]*\.ipynb)")
_OUTCOMES = ("passed", "failed", "error", "skipped")


@dataclass(frozen=True)
class CaseResult:
    """One test or one notebook. Its outcome is `passed`, `failed`, `error` or `skipped`."""

    name: str
    outcome: str
    message: str = ""
    details: str = ""
    path: str | None = None
    line: int | None = None


@dataclass(frozen=True)
class SuiteResult:
    """One run of a skill's tests."""

    skill: str
    ok: bool
    summary: str
    seconds: float
    cases: list[CaseResult]


def has_tests(skill: Skill) -> bool:
    return any(map(_TEST.fullmatch, skill.files.fingerprints()))


def run_tests(workspace: Workspace, name: str, timeout: float = TIMEOUT) -> SuiteResult:
    """Run a skill's tests, and keep the outcome in the workspace for the sidebar."""
    skill = workspace.find(name)
    if winner := workspace.skills.shadowed_by(skill):
        message = f"{winner.path} has the same name, so the tests would import that. Rename one."
        raise ConflictError(message, path=skill.locate())
    if not has_tests(skill):
        message = "The skill has no tests. Put a test_*.py file or a notebook in its tests/."
        raise NotFoundError(message, path=skill.home.location)
    began = time.monotonic()
    with tempfile.TemporaryDirectory(prefix="jupyter-skills-", ignore_cleanup_errors=True) as top:
        folder = Path(top).resolve() / "skill" / skill.home.folder_name
        copy_skill(skill, folder)
        workspace.library.trust.require(skill)  # of what was copied, had it changed just before
        cases = _run(workspace, skill, folder, timeout)
    counts = Counter(case.outcome for case in cases)
    summary = ", ".join(f"{counts[outcome]} {outcome}" for outcome in _OUTCOMES if counts[outcome])
    ok = not (counts["failed"] or counts["error"])
    outcome = SuiteResult(skill.name, ok, summary, round(time.monotonic() - began, 2), cases)
    workspace.test_results[skill.name] = outcome
    workspace.notify()
    return outcome


def _run(workspace: Workspace, skill: Skill, folder: Path, timeout: float) -> list[CaseResult]:
    top = folder.parents[1]
    # Neither pytest nor the search for a workspace may look above the copy.
    (top / "pytest.ini").touch()
    (top / ".git").mkdir()
    report, log = top / "report", top / "log"
    report.touch()
    is_mounted = skill.source not in workspace.config.sources
    job = {"root": workspace.root, "mount": is_mounted and skill.home.disk_path, "report": report}
    variables = {JOB: json.dumps(job, default=str), "JUPYTER_SKILLS_USER": workspace.user}
    command = [sys.executable, "-P", "-m", "pytest", "tests", "--rootdir=.", "--tb=short"]
    command += ["-p", f"{__package__}.plugin", "--continue-on-collection-errors", "--color=no"]
    with log.open("wb") as output:
        fault = _wait(
            subprocess.Popen(
                command,
                cwd=folder,
                env=os.environ | variables | {"PYTEST_ADDOPTS": ""},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            ),
            timeout,
        )

    def located(text: str) -> str:
        return text.replace(str(folder), skill.home.location)[-MAX_DETAILS:]

    cases: dict[str, CaseResult] = {}
    for entry in map(json.loads, report.read_bytes().split(b"\n")[:-1]):
        path = skill.locate(entry["name"].partition("::")[0])
        message = located(entry["message"]) if entry["outcome"] else f"It did not end: {fault}."
        details, outcome = located(entry["details"]), entry["outcome"] or "error"
        cases[entry["name"]] = CaseResult(
            entry["name"], outcome, message, details, path, entry["line"]
        )
    if not cases or (fault and all(c.outcome in ("passed", "skipped") for c in cases.values())):
        message = f"The tests did not all run: {fault or 'pytest found none'}."
        details = located(log.read_text("utf-8", "replace"))
        cases["tests"] = CaseResult("tests", "error", message, details, skill.locate("tests"))
    return list(cases.values())


def _wait(process: "subprocess.Popen[bytes]", timeout: float) -> str | None:
    """Say why pytest did not succeed, if it did not. A run that is cut short leaves no process."""
    try:
        code = process.wait(timeout)
    except subprocess.TimeoutExpired:
        return f"the limit of {timeout:g} s passed (`--timeout` sets it)"
    finally:
        if process.poll() is None:
            children = psutil.Process(process.pid).children(recursive=True)
            process.kill()
            for child in children:
                with suppress(psutil.Error):
                    child.kill()
            process.wait()
    return None if code in (0, 5) else f"pytest ended with code {code}"  # 5 is for no tests
