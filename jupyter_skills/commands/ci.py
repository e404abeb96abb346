"""A verb's result in the formats that CI reads: GitHub's annotations and JUnit XML."""

import os
import re
from argparse import ArgumentParser
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from markupsafe import escape

from jupyter_skills.commands.result import Result
from jupyter_skills.errors import Problem

Status = Literal["passed", "failed", "error", "skipped"]

_GITHUB_LEVELS = {"error": "error", "warning": "warning", "note": "notice"}
_JUNIT_TAGS = {"failed": "failure", "error": "error", "skipped": "skipped"}
_JUNIT_COUNTS: dict[str, Status] = {"failures": "failed", "errors": "error", "skipped": "skipped"}
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


@dataclass(frozen=True)
class CiCase:
    """One thing that passed or did not, such as a test or a checked skill."""

    suite: str
    name: str
    status: Status
    problems: Sequence[Problem] = ()
    """Each becomes an annotation on GitHub, with its code as the title."""
    details: str = ""
    seconds: float = 0


@dataclass(repr=False)
class CiReport(Result):
    """A result whose text is for CI. It passes or fails as the result itself does."""

    result: Result
    report: str

    @property
    def ok(self) -> bool:
        return self.result.ok

    def json(self) -> dict[str, Any]:
        return self.result.json()

    def text(self) -> str:
        return self.report

    def html(self) -> str:
        return f"<pre>{escape(self.report)}</pre>"


def add_format(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--format",
        choices=("text", "github", "junit"),
        default="text",
        help="github: annotations for GitHub Actions; junit: JUnit XML",
    )


def formatted(
    result: Result, format: str, cases: Sequence[CiCase], summary: str, root: Path
) -> Result:
    """Return the result as it is for `text`, or else as a report for CI.

    Args:
        result: The verb's own result.
        format: The value of `--format`.
        cases: What passed and what did not.
        summary: The last line of the log on GitHub.
        root: The workspace's root, from which problems' paths may start.
    """
    if format == "github":
        return CiReport(result, "\n".join([*_annotations(cases, root), _escaped(summary)]))
    return CiReport(result, _junit(cases, root)) if format == "junit" else result


def _annotations(cases: Sequence[CiCase], root: Path) -> Iterator[str]:
    problems = [problem for case in cases for problem in case.problems]
    for severity, level in _GITHUB_LEVELS.items():
        for problem in (each for each in problems if each.severity == severity):
            file = _in_repository(problem.path, root)
            place = {"file": file, "line": file and problem.line, "title": problem.code}
            fields = ",".join(
                f"{key}={_escaped(str(value)).replace(':', '%3A').replace(',', '%2C')}"
                for key, value in place.items()
                if value
            )
            message = problem.message if file else f"{problem.path}: {problem.message}"
            yield f"::{level} {fields}::{_escaped(message)}"


def _escaped(text: str) -> str:
    """Keep text on its line, so that it cannot begin a workflow command of its own."""
    return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")


def _in_repository(path: str, root: Path) -> str | None:
    """A file's path from the top of its repository, or None if it is not on disk."""
    file = next((each for each in (root / path, Path(path)) if os.path.lexists(each)), None)
    if file is None:
        return None
    file = Path(os.path.realpath(file))
    tops = (folder for folder in file.parents if os.path.exists(folder / ".git"))
    return Path(os.path.relpath(file, next(tops, os.curdir))).as_posix()


def _junit(cases: Sequence[CiCase], root: Path) -> str:
    from xml.etree.ElementTree import Element, SubElement, indent, tostring

    suites: dict[str, list[CiCase]] = {}
    for case in cases:
        suites.setdefault(case.suite, []).append(case)
    top = Element("testsuites", _totals(cases))
    for name, members in suites.items():
        suite = SubElement(top, "testsuite", {"name": name, **_totals(members)})
        for case in members:
            seconds = f"{case.seconds:.3f}"
            element = SubElement(suite, "testcase", classname=name, name=case.name, time=seconds)
            worst = min(case.problems, key=_rank, default=None)
            if worst and (file := _in_repository(worst.path, root)):
                element.set("file", file)
            text = "\n".join(filter(None, [*map(str, case.problems), case.details]))
            if tag := _JUNIT_TAGS.get(case.status):
                message = worst.message if worst else case.details.partition("\n")[0]
                SubElement(element, tag, message=message).text = text
            elif text:
                SubElement(element, "system-out").text = text
    indent(top)
    xml = _NOT_XML.sub(lambda found: ascii(found[0])[1:-1], tostring(top, encoding="unicode"))
    # In ASCII, the report is valid in whatever encoding the standard output has.
    return f'<?xml version="1.0"?>\n{xml.encode("ascii", "xmlcharrefreplace").decode()}'


def _rank(problem: Problem) -> int:
    return list(_GITHUB_LEVELS).index(problem.severity)


def _totals(cases: Sequence[CiCase]) -> dict[str, str]:
    statuses = [case.status for case in cases]
    counts = {key: str(statuses.count(status)) for key, status in _JUNIT_COUNTS.items()}
    return {"tests": str(len(cases)), **counts, "time": f"{sum(c.seconds for c in cases):.3f}"}
