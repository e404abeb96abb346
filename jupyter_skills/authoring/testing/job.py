"""What a process that runs tests, pytest's or a notebook's, is told by the one that started it."""

import json
import os
from contextlib import chdir
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path

from jupyter_skills.current import current_workspace, extend_current
from jupyter_skills.skill.model import Skill
from jupyter_skills.workspace import Workspace

_VARIABLE = "JUPYTER_SKILLS_TEST"


@dataclass(frozen=True)
class SuiteJob:
    root: str
    skill: str
    """The skill's name."""
    mount: str | None
    """The skill's folder, if that is in no source."""
    report: str
    """The file to which each result is added, as a line of JSON. The copy lies below its folder."""
    mark: str
    """Written to the output where a test begins or has ended."""

    @staticmethod
    @cache  # since a test may change the variables
    def current() -> "SuiteJob":
        return SuiteJob(**json.loads(os.environ[_VARIABLE]))

    def variables(self) -> dict[str, str]:
        return {_VARIABLE: json.dumps(asdict(self))}

    def opened(self) -> tuple[Workspace, Skill]:
        """Make the workspace the current one. It stays so in the copy of the skill."""
        with chdir(self.root):
            workspace = current_workspace()
            extend_current(Path(self.report).parent)
        return workspace, workspace.load(self.mount) if self.mount else workspace.find(self.skill)
