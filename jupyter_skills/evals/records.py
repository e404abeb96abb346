"""Keeps an eval's runs on disk as they end, in the layout that other tools read."""

import itertools
import json
import re
from dataclasses import asdict
from pathlib import Path

from jupyter_skills.agent.reporting.trace import Trace
from jupyter_skills.errors import SkillError
from jupyter_skills.evals.results import Results, Trial
from jupyter_skills.sources.paths import normalise

FORMAT = 1


class Records:
    """A new folder `iteration-N` in `parent`."""

    def __init__(self, parent: Path) -> None:
        try:
            parent.mkdir(parents=True, exist_ok=True)
            folders = (parent / f"iteration-{number}" for number in itertools.count(1))
            self.folder = next(folder for folder in folders if not folder.exists())
            self.folder.mkdir()
        except OSError as error:
            message = f"Results cannot be kept here: {error.strerror}. Name a folder with `-o`."
            raise SkillError(message, path=str(parent)) from None

    def keep_run(self, run: Trial, label: str, trace: Trace, made: dict[str, bytes]) -> None:
        folder = self._folder_of(run, label)
        _write(folder / "transcript.txt", trace.text().encode(errors="replace"))
        facts = {"status": run.status, "error": run.error, "skills": run.skills}
        timing = {"total_tokens": run.tokens, "duration_ms": round((run.seconds or 0) * 1000)}
        _write_json(folder / "timing.json", timing | facts)
        for path, data in made.items():
            _write(folder / "outputs" / normalise(path).lstrip("/"), data)

    def keep_grades(self, run: Trial, label: str, grader: str) -> None:
        grades = [asdict(grade) for grade in run.grades]
        passed, total = sum(grade.passed for grade in run.grades), len(grades)
        summary = {"passed": passed, "failed": total - passed, "total": total}
        grading = {
            "expectations": grades,
            "assertion_results": grades,  # the same list, under the name that agentskills.io has
            "summary": summary | {"pass_rate": passed / total},
            "graded_by": {"kind": "model", "model": grader},
        }
        _write_json(self._folder_of(run, label) / "grading.json", grading)

    def keep_results(self, results: Results) -> None:
        _write_json(self.folder / "results.json", {"format": FORMAT, **asdict(results)})

    def _folder_of(self, run: Trial, label: str) -> Path:
        if run.kind == "trigger":
            return self.folder / f"query-{run.index + 1}" / f"run-{run.number}"
        # An id that cannot name a folder gives way to the case's place, which no such id spells.
        name = label if re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,99}", label) else f"_{run.index + 1}"
        return self.folder / f"eval-{name}" / run.kind / f"run-{run.number}"


def _write_json(path: Path, value: object) -> None:
    _write(path, json.dumps(value, indent=2, ensure_ascii=False).encode(errors="replace") + b"\n")


def _write(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
