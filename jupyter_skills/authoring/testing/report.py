"""The results of a skill's tests."""

from dataclasses import dataclass


@dataclass
class ReportEntry:
    """A line of the report that pytest's process writes. A later one of its name replaces it."""

    name: str
    outcome: str | None
    """None while the test runs. It may also be `deselected`."""
    message: str = ""
    details: str = ""
    path: str | None = None
    line: int | None = None
    seconds: float = 0
    output: int | None = None
    """Which part of the process's output is the test's."""


@dataclass(frozen=True)
class CaseOutcome:
    """One test or one notebook. Its outcome is `passed`, `failed`, `error` or `skipped`."""

    name: str
    outcome: str
    message: str = ""
    details: str = ""
    path: str | None = None
    line: int | None = None
    seconds: float = 0


@dataclass(frozen=True)
class SuiteResult:
    """One run of a skill's tests. It is `ok` if some passed, and none failed."""

    skill: str
    ok: bool
    summary: str
    seconds: float
    cases: list[CaseOutcome]
