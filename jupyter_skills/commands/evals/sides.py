"""A case's runs on two sides, next to each other: answers, grades, files, pictures and steps."""

import logging
from base64 import b64encode
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from pathlib import PurePosixPath
from typing import ClassVar, NamedTuple

from jupyter_skills.agent.reporting import narration
from jupyter_skills.errors import SkillError
from jupyter_skills.evals.grading.documents import text_of
from jupyter_skills.evals.records import Iteration, RunFolder
from jupyter_skills.evals.results import CaseResult, Kind, Trial

MAX_SHOWN_CHARACTERS = 8_000_000
"""Past this, further runs show no files and steps, as a notebook has to hold it all."""
MAX_STEPS, MAX_FILES, MAX_TEXT = 60, 12, 3_000

_PICTURES = {".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg", ".gif": "gif", ".webp": "webp"}
_PICTURES[".svg"] = "svg+xml"  # as the source of an image, it runs no script
_log = logging.getLogger(__name__)


class Column(NamedTuple):
    """One side of a case."""

    iteration: Iteration
    case: CaseResult
    kind: Kind

    @property
    def runs(self) -> list[Trial]:
        return [run for run in self.case.runs if run.kind == self.kind]


class FileView(NamedTuple):
    name: str
    path: str
    text: str = ""
    picture: str = ""
    """The picture as a data URL."""


class StepView(NamedTuple):
    tool: str
    subject: str
    remark: str
    result: str
    is_nested: bool


@dataclass
class RunView:
    trial: Trial
    transcript: str = ""
    files: list[FileView] = field(default_factory=list)
    steps: list[StepView] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


@dataclass
class SideBySide:
    """Some cases, each with two columns. Text has no room for it."""

    kind: ClassVar[str] = "sides"
    titles: tuple[str, str]
    cases: Sequence[tuple[Column, Column]]
    _shown: int = field(default=0, init=False)

    def text(self) -> str:
        return ""

    def rows(self, columns: tuple[Column, Column]) -> Iterator[list[RunView | None]]:
        """The first runs of both sides, then the second, and so on."""
        for runs in zip_longest(*(column.runs for column in columns)):
            pairs = zip(columns, runs, strict=True)
            yield [self._view(column, run) if run else None for column, run in pairs]

    def _view(self, column: Column, trial: Trial) -> RunView:
        view = RunView(trial)
        if self._shown > MAX_SHOWN_CHARACTERS:
            view.notes.append(f"Its files and steps are in {column.iteration.folder}.")
        elif trial.status != "not run" and column.iteration.results.at:
            try:
                self._fill(view, column.iteration.run(trial, column.case.id))
            except SkillError as error:
                _log.info("A run is shown in part: %s", error)
                view.notes.append(str(error))
        return view

    def _fill(self, view: RunView, folder: RunFolder) -> None:
        trace, outputs = folder.trace(), list(view.trial.outputs.items())
        view.transcript = folder.transcript
        calls = [step for step in trace.steps if step.tool]
        for step in calls[:MAX_STEPS]:
            words = narration.subject(step), narration.remark(step), narration.clip(step.text, 600)
            view.steps.append(StepView(step.tool or "", *words, is_nested=bool(step.parent)))
        for name, kept in outputs[:MAX_FILES]:
            data, kind = folder.output(kept), _PICTURES.get(PurePosixPath(name).suffix.lower())
            path = folder.locate_output(kept)
            if kind and len(data) < MAX_SHOWN_CHARACTERS // 4:
                picture = f"data:image/{kind};base64,{b64encode(data).decode()}"
                view.files.append(FileView(name, path, picture=picture))
            else:
                view.files.append(FileView(name, path, text_of(name, data, MAX_TEXT)))
        if len(calls) > MAX_STEPS or len(outputs) > MAX_FILES:
            view.notes.append(f"This is a part of its {len(calls)} steps and {len(outputs)} files.")
        self._shown += len(repr(view))
