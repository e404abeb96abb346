"""The transcripts of an iteration's queries, which JupyterLab opens at a click and a page holds."""

from dataclasses import dataclass
from typing import ClassVar

from jupyter_skills.agent.reporting.narration import clip
from jupyter_skills.errors import SkillError
from jupyter_skills.evals.records import Iteration

MAX_TEXT = 5_000


@dataclass
class QueryTranscripts:
    """A block of a report. Its text is empty, as the report names the iteration's folder."""

    kind: ClassVar[str] = "transcripts"
    iteration: Iteration

    def text(self) -> str:
        return ""

    def rows(self) -> list[tuple[int, str, dict[str, str]]]:
        """Each query that has transcripts: its index, its text, and their paths by run."""
        return [
            (index, trigger.query, paths)
            for index, trigger in enumerate(self.iteration.results.triggers)
            if (paths := self.iteration.query_transcripts(index))
        ]

    def read(self, index: int, run: str) -> str:
        """A transcript, or why it cannot be read."""
        try:
            return clip(self.iteration.query_transcript(index, run), MAX_TEXT)
        except SkillError as error:
            return str(error)
