"""The transcripts of an iteration's queries, which JupyterLab opens at a click."""

from dataclasses import dataclass
from typing import ClassVar

from jupyter_skills.evals.records import Iteration


@dataclass
class QueryTranscripts:
    """A block of a report. Its text is empty, as the report names the iteration's folder."""

    kind: ClassVar[str] = "transcripts"
    iteration: Iteration

    def text(self) -> str:
        return ""

    def rows(self) -> list[tuple[str, dict[str, str]]]:
        """Each query that has transcripts, with the path of each by the run's name."""
        return [
            (trigger.query, paths)
            for index, trigger in enumerate(self.iteration.results.triggers)
            if (paths := self.iteration.query_transcripts(index))
        ]
