"""Keeps iterations on disk, in the layout that skill-creator's viewer reads, and opens them.

A clone can bring these folders, so each path is checked and each record is validated.
"""

import json
import os
import re
from collections.abc import Mapping
from dataclasses import asdict, replace
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any, TypeVar

import pydantic

from jupyter_skills.agent.reporting.trace import Trace
from jupyter_skills.authoring.placing import folder_for
from jupyter_skills.errors import NotFoundError, SkillError
from jupyter_skills.evals.results import MEMORY, NO_SKILL, Results, Trial
from jupyter_skills.evals.suite import EVALS, Case
from jupyter_skills.skill.files import MAX_FILE_BYTES, File, is_manifest
from jupyter_skills.skill.model import Skill
from jupyter_skills.sources import disk
from jupyter_skills.sources.state import FORMAT, check_format, damaged, state_folder, state_path

Record = TypeVar("Record")

_ITERATION = re.compile(r"iteration-([1-9][0-9]{0,8})")
_ANSWER = "answer.md"
_TRANSCRIPT = "transcript.txt"
_ADAPTERS: dict[type, pydantic.TypeAdapter[Any]] = {
    kind: pydantic.TypeAdapter(kind) for kind in (Results, Trial, Trace)
}


class Iterations:
    """One skill's iterations: in the folder `output`, or else in the workspace's state folder."""

    def __init__(self, root: Path, skill: Skill, output: str | None = None) -> None:
        self._root = root
        self._names = EVALS, folder_for(skill)
        self._output = Path(output).expanduser().resolve() if output else None

    def path(self, *names: str) -> Path:
        """A path that is truly below the iterations' folder."""
        if self._output is None:
            return state_path(self._root, *self._names, *names)
        path = self._output.joinpath(*names)
        if os.path.realpath(path) != str(path):
            raise damaged(str(path), "it is a link, or leads out of its folder")
        return path

    def all(self) -> list["Iteration"]:
        """Oldest first. Another user's private ones are left out."""
        top = self.path()
        names = os.listdir(top) if top.is_dir() else []
        names = [name for name in names if os.access(top / name, os.R_OK)]
        numbers = sorted(int(found[1]) for found in map(_ITERATION.fullmatch, names) if found)
        return [Iteration(self, number) for number in numbers]

    def get(self, name: str | None = None) -> "Iteration":
        """Find an iteration by its number or its folder's name. By default, the last."""
        if not (known := {str(each.number): each for each in self.all()}):
            raise NotFoundError(f"There are no results yet. Run `eval {self._names[1]}`.")
        number = Path(name).name.removeprefix("iteration-") if name else [*known][-1]
        if number not in known:
            raise NotFoundError(f"There is no iteration {name!r}. There are: {', '.join(known)}.")
        return known[number]

    def new(self, mode: int = 0o777) -> "Iteration":
        """Make the folder of the next iteration."""
        try:
            if self._output is None:
                state_folder(self._root, *self._names)
            for number in count(max((each.number for each in self.all()), default=0) + 1):
                try:
                    self.path(f"iteration-{number}").mkdir(mode, parents=True)
                    break
                except FileExistsError:  # another eval has just taken it
                    continue
        except OSError as error:
            message = f"Results cannot be kept here: {error.strerror}. Name a folder with `-o`."
            raise SkillError(message, path=str(self.path())) from None
        return Iteration(self, number)


class Iteration:
    """The folder `iteration-N`. Each run is written as it ends, so a kill loses no finished run."""

    def __init__(self, iterations: Iterations, number: int) -> None:
        self.number = number
        self._iterations = iterations

    @property
    def folder(self) -> str:
        """Where a person finds it."""
        return disk.path_from(os.getcwd(), str(self._path()))

    @cached_property
    def results(self) -> Results:
        """The results, of format 1 or later."""
        return replace(self._read(Results, "results.json"), folder=self.folder)

    def keep_results(self, results: Results) -> None:
        self._write_json("results.json", {"format": FORMAT, **results.json()})
        self.results = results

    def keep_skill(self, files: Mapping[str, File]) -> None:
        for name, file in files.items():
            disk.write_whole(self._path(_kept_name(name)), file.data)

    def skill(self) -> dict[str, File]:
        """The skill's files as they were. Format 1 did not keep them."""
        files = {}
        for name, version in self.results.files.items():
            if {"", ".", ".."} & set(name.split("/")) or "\0" in name:
                raise damaged(f"{self.folder}/results.json", f"{name!r} cannot name a file")
            files[name] = File(self._bytes(_kept_name(name)), name in self.results.executable)
            if files[name].version != version:
                raise damaged(f"{self.folder}/{_kept_name(name)}", "it has been changed")
        return files

    def run(self, trial: Trial, id: str = "", baseline: str | None = None) -> "RunFolder":
        """The folder of a run. `id` is that of its case."""
        baseline = baseline or self.results.baseline
        if trial.is_query:
            side = "old_skill/" * (trial.kind == "baseline_trigger")
            return RunFolder(self, f"query-{trial.index + 1}/{side}run-{trial.number}")
        # An id that cannot name a folder gives way to the case's place, which no such id spells.
        name = id if re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,99}", id) else f"_{trial.index + 1}"
        side = trial.kind
        if baseline not in (NO_SKILL, MEMORY):
            side = "new_skill" if trial.kind == "with_skill" else "old_skill"
        return RunFolder(self, f"eval-{name}/{side}/run-{trial.number}")

    def query_transcripts(self, index: int) -> dict[str, str]:
        """Where a person finds each transcript of a query, by the run's folder, such as `run-1`."""
        query = f"query-{index + 1}"
        top = self._path(query)
        runs = (file.parent.relative_to(top).as_posix() for file in top.rglob(_TRANSCRIPT))
        in_order = sorted(runs, key=lambda run: (len(run), run))
        return {run: f"{self.folder}/{query}/{run}/{_TRANSCRIPT}" for run in in_order}

    def query_transcript(self, index: int, run: str) -> str:
        """Read one of those transcripts."""
        return self._bytes(f"query-{index + 1}/{run}/{_TRANSCRIPT}").decode(errors="replace")

    def _path(self, *names: str) -> Path:
        return self._iterations.path(f"iteration-{self.number}", *names)

    def _bytes(self, name: str, limit: int = MAX_FILE_BYTES) -> bytes:
        where = f"{self.folder}/{name}"
        try:
            file = disk.read(str(self._path(name)), limit, where)
        except (OSError, ValueError) as error:
            raise damaged(where, f"it cannot be read ({error})") from None
        if file is None:
            raise NotFoundError("This file is missing.", path=where)
        return file.data

    def _read(self, kind: type[Record], name: str) -> Record:
        where = f"{self.folder}/{name}"
        try:
            value = json.loads(self._bytes(name))
            if kind is Results:
                check_format(isinstance(value, dict) and value.get("format"), where)
            record: Record = _ADAPTERS[kind].validate_python(value)
        except (ValueError, RecursionError):
            raise damaged(where, "it is not the JSON that `eval` writes") from None
        return record

    def _write_json(self, name: str, value: object) -> None:
        text = json.dumps(value, indent=2, ensure_ascii=False, default=str)
        disk.write_whole(self._path(name), f"{text}\n".encode(errors="replace"))


class RunFolder:
    """The records of one run."""

    def __init__(self, iteration: Iteration, name: str) -> None:
        self._iteration = iteration
        self._name = name

    @property
    def transcript(self) -> str:
        """Where a person finds the run's transcript."""
        return f"{self._iteration.folder}/{self._name}/{_TRANSCRIPT}"

    def locate_output(self, name: str) -> str:
        """Where a person finds a file, by its name in `outputs/`."""
        return f"{self._iteration.folder}/{self._name}/outputs/{Path(name).name}"

    def trial(self) -> Trial:
        return self._iteration._read(Trial, f"{self._name}/trial.json")

    def trace(self) -> Trace:
        return self._iteration._read(Trace, f"{self._name}/trace.json")

    def output(self, name: str) -> bytes:
        """Read a file by its name in `outputs/`."""
        return self._iteration._bytes(f"{self._name}/outputs/{Path(name).name}")

    def keep_trace(self, trace: Trace, made: Mapping[str, bytes] | None) -> dict[str, str]:
        """Keep a run's steps and, for a case, its answer and files. Returns the files' names."""
        self._write_json("trace.json", asdict(trace.without_files()))
        self._write(
            _TRANSCRIPT, f"Prompt: {trace.prompt}\n\n{trace.text()}\n".encode(errors="replace")
        )
        if made is None:
            return {}
        self._write(f"outputs/{_ANSWER}", trace.answer.encode(errors="replace"))
        outputs: dict[str, str] = {}
        taken = {_ANSWER}
        for name, data in made.items():
            flat = re.sub(r"[^\w.+-]", "_", name)[-60:].lstrip(".") or "_"
            choices = (f"{number}-{flat}" if number > 1 else flat for number in count(1))
            outputs[name] = next(each for each in choices if each.lower() not in taken)
            taken.add(outputs[name].lower())
            self._write(f"outputs/{outputs[name]}", data)
        return outputs

    def keep_trial(self, trial: Trial, grader: str | None = None) -> None:
        """Keep a run's outcome. This comes last, and marks the run as paid for."""
        seconds = trial.seconds or 0
        timing = {"duration_ms": round(seconds * 1000), "total_duration_seconds": seconds}
        facts = {"status": trial.status, "error": trial.error, "skills": trial.skills}
        self._write_json("timing.json", {"total_tokens": trial.tokens} | timing | facts)
        if trial.grades:
            self._write_json("grading.json", _grading(trial, grader))
        else:
            self._iteration._path(self._name, "grading.json").unlink(missing_ok=True)
        self._write_json("trial.json", asdict(trial))

    def keep_case(self, case: Case, id: int | str) -> None:
        """skill-creator's scripts look for this file both beside a run and beside its sides."""
        assertions = [str(each) for each in case.assertions]
        about = {"eval_id": id, "eval_name": case.id, "prompt": case.prompt}
        for folder in Path(self._name).parents[:2]:
            name = f"{folder.as_posix()}/eval_metadata.json"
            self._iteration._write_json(name, about | {"assertions": assertions})

    def _write(self, name: str, data: bytes) -> None:
        disk.write_whole(self._iteration._path(self._name, name), data)

    def _write_json(self, name: str, value: object) -> None:
        self._iteration._write_json(f"{self._name}/{name}", value)


def _grading(trial: Trial, grader: str | None) -> dict[str, Any]:
    grades = [{"text": g.text, "passed": g.passed, "evidence": g.evidence} for g in trial.grades]
    passed, total = sum(grade.passed for grade in trial.grades), len(grades)
    summary = {"passed": passed, "failed": total - passed, "total": total}
    by_model = any(grade.by == "model" for grade in trial.grades)
    return {
        "expectations": grades,
        "assertion_results": grades,  # the same list, under the name that agentskills.io has
        "summary": summary | {"pass_rate": passed / total},
        "graded_by": {"kind": "model", "model": grader} if by_model else {"kind": "code"},
    }


def _kept_name(name: str) -> str:
    """A copy's manifest has another name, so that no tool takes the copy for a skill."""
    return f"skill/{name}{'.txt' * is_manifest(name)}"
