"""Runs as results."""

from dataclasses import asdict, dataclass
from typing import Any

from jupyter_skills.agent.reporting import narration
from jupyter_skills.agent.reporting.trace import Trace
from jupyter_skills.commands.result import Result, render


@dataclass(repr=False)
class Traces(Result):
    """Some runs, and sentences about them."""

    template = "traces.html"
    runs: list[Trace]
    notes: list[str]
    failed: bool = False

    @property
    def ok(self) -> bool:
        return super().ok and not self.failed

    def json(self) -> dict[str, Any]:
        runs = (
            asdict(run.without_files()) | {"answer": run.answer, "files": list(run.files)}
            for run in self.runs
        )
        return {"runs": list(runs), "notes": self.notes}

    def text(self) -> str:
        return "\n\n".join([*(run.text() for run in self.runs), *self.notes])

    def html(self) -> str:
        return render(self.template, result=self, words=narration)
