"""What `check` finds in the skills, kept fresh in the background for their rows."""

import logging
import time
from collections import deque
from collections.abc import Callable, Sequence

from jupyter_skills.authoring.check.checker import Checker
from jupyter_skills.catalog.catalog import Catalog
from jupyter_skills.errors import Problem, SkillError, logging_suppress
from jupyter_skills.skill.model import Skill
from jupyter_skills.workspace import Workspace

FEW_SKILLS = 100
"""Of more than this many, only those that are loaded or edited are checked without being asked."""

_log = logging.getLogger(__name__)


class Findings:
    """Checks skills a few at a time, and again after any of them changes, as one may use another.

    It calls `changed` when it has been given more to look at.
    """

    def __init__(self, workspace: Workspace, changed: Callable[[], None]) -> None:
        self.problems: dict[str, Sequence[Problem]] = {}
        """By the path of each skill that has been checked."""
        self.unreviewed: dict[str, bool] = {}
        """By the same paths, whether the skill has files that nobody has reviewed."""
        self._workspace = workspace
        self._changed = changed
        self._wants_all = False
        self._skills: dict[str, Skill] = {}
        self._versions: dict[str, object] = {}
        self._config: object = None
        self._due: tuple[Checker | None, deque[Skill]] = None, deque()
        self._news: deque[str] = deque()

    @property
    def is_due(self) -> bool:
        return bool(self._due[1])

    @property
    def unchecked(self) -> int:
        return len(self._skills.keys() - self.problems.keys())

    def want_all(self) -> None:
        """Check every skill from now on, however many there are."""
        self._wants_all = True
        self._changed()

    def doubt(self) -> None:
        """Check again though no file has changed, as a package may have been installed."""
        self._config = None

    def follow(self, catalog: Catalog, last_change: str | None) -> None:
        """Note which skills are due for a check, the changed and the loaded ones first.

        The id of the `last_change` tells of a review, which changes no file.
        """
        workspace, before = self._workspace, self._skills
        self._skills = {skill.path: skill for skill in catalog.all}
        loaded, takes_all = workspace.loaded, self._wants_all or len(catalog.all) <= FEW_SKILLS
        versions = {
            path: _version(skill)
            for path, skill in self._skills.items()
            if takes_all
            or path in self._versions
            or skill.name in loaded
            or (before and before.get(path) != skill)
        }
        for path in self.problems.keys() - versions.keys():
            del self.problems[path]
            self.unreviewed.pop(path, None)
        config = workspace.config, last_change
        if (versions, config) != (self._versions, self._config):
            is_same = {path: versions[path] == self._versions.get(path) for path in versions}
            skills = [self._skills[path] for path in versions]
            skills.sort(key=lambda skill: (is_same[skill.path], skill.name not in loaded))
            self._due = Checker(workspace, catalog), deque(skills)
            self._versions, self._config = versions, config

    def work(self, seconds: float) -> None:
        """Check the skills that are due, for about this long."""
        (checker, skills), end = self._due, time.monotonic() + seconds
        while checker and skills and time.monotonic() < end:
            skill = skills.popleft()
            is_unreviewed = False
            try:
                is_unreviewed = bool(self._workspace.trust.marked(skill))
                problems = checker.check(skill).problems
            except Exception as error:  # shown, because this thread has no cell to fail
                message = f"This skill could not be checked. {error}"
                problems = [Problem(skill.locate(), None, "unchecked", "warning", message)]
            known = self.problems.get(skill.path), self.unreviewed.get(skill.path)
            if (problems, is_unreviewed) != known:
                self.problems[skill.path], self.unreviewed[skill.path] = problems, is_unreviewed
                self._news.append(skill.path)

    def take_news(self) -> list[str]:
        """The paths of the skills whose findings have changed since the last call."""
        return [self._news.popleft() for _ in range(len(self._news))]


def _version(skill: Skill) -> object:
    with logging_suppress(_log, f"The files of {skill.path} are not known", SkillError):
        return skill, skill.files.fingerprints()
    return skill
