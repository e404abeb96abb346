"""Starts pytest on a copy of a skill, and gathers what it reports.

The copy holds what a pack would, whether the skill is on disk or in a store. So no bytecode of the
skill is loaded, and what a test writes beside itself does not stay.
"""

import json
import os
import re
import secrets
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from jupyter_skills.authoring.copies import copy_skill
from jupyter_skills.authoring.testing.files import is_javascript_test, is_run, why_not_run
from jupyter_skills.authoring.testing.job import SuiteJob
from jupyter_skills.authoring.testing.output import SuiteOutput
from jupyter_skills.authoring.testing.report import CaseOutcome, ReportEntry, SuiteResult
from jupyter_skills.authoring.testing.results import basis_of, keep_result
from jupyter_skills.cancel import kill_tree
from jupyter_skills.errors import ConflictError, NotFoundError
from jupyter_skills.interpreter.python.peers import peers_of, sharing_packages
from jupyter_skills.interpreter.resolver import language
from jupyter_skills.skill.model import Skill
from jupyter_skills.workspace import Workspace

TIMEOUT = 600

_OWN_PYTHON = re.compile(r"(scripts|tests)/[^/]*\.py")
_OUTCOMES = ("passed", "failed", "error", "skipped")
_OPTIONS = [
    *("-p", f"{__package__}.plugin", "--rootdir=.", "--continue-on-collection-errors"),
    *("--capture=no", "--tb=short", "--color=no", "--no-header", "--no-summary", "-q"),
    *("-o", "verbosity_assertions=0"),
]


def run_tests(
    workspace: Workspace, name: str, timeout: float = TIMEOUT, keywords: str | None = None
) -> SuiteResult:
    """Run a skill's tests. The outcome of a whole run is kept in the workspace for the sidebar.

    Args:
        workspace: The workspace in which the tests import skills.
        name: The skill's name or path.
        timeout: The seconds that all the tests may take together.
        keywords: Chooses tests by words of their names, as pytest's `-k` does.
    """
    skill = workspace.find(name)
    if winner := workspace.skills.shadowed_by(skill):
        message = f"{winner.path} has the same name, so the tests would import that. Rename one."
        raise ConflictError(message, path=skill.locate())
    names = sorted(skill.files.fingerprints())
    files = list(filter(is_run, names))
    unrun = {name: reason for name in names if (reason := why_not_run(name))}
    if not files and not unrun:
        message = (
            "The skill has no tests. Put a test_*.py, a *.test.ts or a notebook in its tests/."
        )
        raise NotFoundError(message, path=skill.home.location)
    began, basis = time.monotonic(), basis_of(workspace, skill)
    cases = _run(workspace, skill, files, timeout, keywords) if files else []
    if not keywords:
        unrun |= dict.fromkeys(files, "No test was found in this file.")
        for case in cases:
            unrun.pop(case.name.partition("::")[0], None)
        if not any(case.name == "tests" for case in cases):
            cases += [
                CaseOutcome(n, "skipped", why, "", skill.locate(n)) for n, why in unrun.items()
            ]
    counts = Counter(case.outcome for case in cases)
    summary = ", ".join(f"{counts[outcome]} {outcome}" for outcome in _OUTCOMES if counts[outcome])
    if counts.keys() <= {"skipped"}:
        summary = f"no test ran ({summary or 'none matched'})"
    ok = bool(counts["passed"]) and not (counts["failed"] or counts["error"])
    outcome = SuiteResult(skill.name, ok, summary, round(time.monotonic() - began, 2), cases)
    if not keywords:
        keep_result(workspace, skill, basis, outcome)
    return outcome


def _run(
    workspace: Workspace, skill: Skill, files: list[str], timeout: float, keywords: str | None
) -> list[CaseOutcome]:
    with tempfile.TemporaryDirectory(prefix="jupyter-skills-", ignore_cleanup_errors=True) as name:
        top = Path(name).resolve()
        folder, report = top / "skill" / skill.home.folder_name, top / "report"
        copy_skill(skill, folder)
        workspace.trust.require(skill)  # of what was copied, had it changed just before
        # Neither pytest nor the search for a workspace may look above the copy.
        (top / "pytest.ini").touch()
        (top / ".git").mkdir()
        report.touch()
        mount = None if skill.source in workspace.config.sources else skill.home.disk_path
        job = SuiteJob(str(workspace.root), skill.name, mount, str(report), secrets.token_hex(8))
        places = dict.fromkeys("tests" if n.startswith("tests/") else f"./{n}" for n in files)
        process = subprocess.Popen(
            [sys.executable, "-P", "-u", "-m", "pytest", *places, *_OPTIONS, *_chosen(keywords)],
            cwd=folder,
            env=os.environ | job.variables() | _variables(workspace, skill, files),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        assert process.stdout is not None
        output = SuiteOutput(process.stdout, job.mark)
        fault = _wait(process, timeout)
        output.finish()
        lines = report.read_bytes().split(b"\n")[:-1]

    def located(text: str) -> str:
        return text.replace(str(folder), skill.home.location)

    entries = {entry.name: entry for entry in (ReportEntry(**json.loads(line)) for line in lines)}
    cases = []
    for entry in (entry for entry in entries.values() if entry.outcome != "deselected"):
        printed = "" if entry.output is None else output.text(entry.output)
        details = f"{entry.details}\n\nOutput:\n{printed}".lstrip() if printed else entry.details
        message = entry.message if entry.outcome else f"It did not end: {fault}."
        path = entry.path or skill.locate(entry.name.partition("::")[0])
        outcome, seconds = entry.outcome or "error", round(entry.seconds, 3)
        cases.append(
            CaseOutcome(
                entry.name, outcome, located(message), located(details), path, entry.line, seconds
            )
        )
    if fault and all(case.outcome in ("passed", "skipped") for case in cases):
        message, details = f"The tests did not all run: {fault}.", located(output.text(-1))
        cases.append(CaseOutcome("tests", "error", message, details, skill.locate("tests")))
    return cases


def _chosen(keywords: str | None) -> list[str]:
    """The option for pytest. Plain words, as a JavaScript test's name has, must all be there."""
    if keywords and not re.search(r"\b(and|or|not)\b|\(", keywords):
        keywords = " and ".join(keywords.split())
    return ["-k", keywords] if keywords else []


def _variables(workspace: Workspace, skill: Skill, files: list[str]) -> dict[str, str]:
    variables = {"JUPYTER_SKILLS_USER": workspace.user, "PYTEST_ADDOPTS": ""}
    if all(map(is_javascript_test, files)):
        return variables
    code = [name for name in skill.files.fingerprints() if _OWN_PYTHON.fullmatch(name)]
    imported: list[tuple[Skill, str]] = []
    if language(skill) == "python":
        (_, entry), *imported = sharing_packages(peers_of(skill, workspace), workspace)
        code.append(entry)
    for other, _ in imported:
        workspace.trust.require(other)
    environments = workspace.sandboxes.environments
    if packages := environments.python(skill, ["", *sorted(code)], imported):
        paths = [str(packages), os.environ.get("PYTHONPATH")]
        variables["PYTHONPATH"] = os.pathsep.join(filter(None, paths))
    return variables


def _wait(process: "subprocess.Popen[bytes]", timeout: float) -> str | None:
    """Say why pytest did not succeed, if it did not. A run that is cut short leaves no process."""
    try:
        code = process.wait(timeout)
    except subprocess.TimeoutExpired:
        return f"the limit of {timeout:g} s passed (`--timeout` sets it)"
    finally:
        kill_tree(process)
        process.wait()
    return None if code in (0, 5) else f"pytest ended with code {code}"  # 5 is for no tests
