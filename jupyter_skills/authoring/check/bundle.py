"""One skill's files, each read once for all the checks, and what is known of them already."""

import logging
from collections.abc import Callable, Hashable
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from jupyter_skills.cache import LruCache
from jupyter_skills.context import RunContext
from jupyter_skills.errors import LimitError, NotFoundError, Problem, Severity, SkillError
from jupyter_skills.skill.files import SkillFiles
from jupyter_skills.skill.model import BrokenSkill, Skill, SkillLocation

MAX_CHECKED_BYTES = 8 * 2**20
MAX_REMEMBERED_SKILLS = 20_000

Finding = TypeVar("Finding")

_log = logging.getLogger(__name__)


class _Content(NamedTuple):
    data: dict[str, bytes]
    sizes: dict[str, int]
    problems: list[Problem]


class Bundle:
    """The files of the skill at `home`, as they are now. They are read when a check needs them.

    `files` stands in for the skill's own, and `known` is what `once` found in the same files.
    """

    def __init__(
        self,
        home: SkillLocation,
        files: SkillFiles | None = None,
        known: dict[Hashable, Any] | None = None,
    ) -> None:
        self.home = home
        self._files = files or home.files
        self.names = self._files.fingerprints().keys()
        self._known = {} if known is None else known
        self._looks_outside = 0
        self._is_whole = True

    @property
    def data(self) -> dict[str, bytes]:
        """The content of each file that can be read and is not too large to check."""
        return self._content.data

    @property
    def sizes(self) -> dict[str, int]:
        """The size of each file that can be read."""
        return self._content.sizes

    @property
    def problems(self) -> list[Problem]:
        """The files that cannot be read, which a run or a pack would fail on."""
        return self._content.problems

    def once(self, key: Hashable, find: Callable[[], Finding]) -> Finding:
        """The result of `find`. It is kept until a file changes, unless `find` looked outside."""
        if key in self._known:
            finding: Finding = self._known[key]
            return finding
        looks = self._looks_outside
        finding = find()
        if self._looks_outside == looks and self._is_whole:
            self._known[key] = finding
        return finding

    def look_outside(self) -> None:
        """Note that a check uses more than these files, such as another skill or the machine."""
        self._looks_outside += 1

    def has(self, name: str) -> bool:
        """Whether the skill has a file or a folder of this name, in this very letter case."""
        return name in self.names or any(each.startswith(f"{name}/") for each in self.names)

    def text(self, name: str) -> str:
        """A file's text, for a look that does not mind a byte which is not UTF-8."""
        return self.data[name].decode("utf-8-sig", "replace")

    def problem(
        self, name: str, line: int, code: str, message: str, severity: Severity = "warning"
    ) -> Problem:
        return Problem(self.home.locate(name), line, code, severity, message)

    @cached_property
    def _content(self) -> _Content:
        content = _Content({}, {}, [])
        for name in self.names:
            try:
                data = self._files.read(name).data
            except NotFoundError:
                _log.debug("%s went while it was checked", self.home.locate(name))
            except SkillError as error:
                code = "limit" if isinstance(error, LimitError) else "unreadable"
                if name != self.home.manifest:  # which discovery has reported
                    content.problems.append(self.problem(name, 1, code, error.message))
            else:
                content.sizes[name] = len(data)
                if len(data) <= MAX_CHECKED_BYTES:
                    content.data[name] = data
        self._is_whole = len(content.sizes) == len(self.names)
        return content


class CheckMemory:
    """What the checks found in a workspace's skills. It keeps no file's content."""

    def __init__(self) -> None:
        self.close()

    def bundle(self, skill: Skill | BrokenSkill, listed: SkillFiles) -> Bundle:
        """The bundle of a skill, which knows what was found if its `listed` files are unchanged."""
        last = self._skills.get(skill.home.path, lambda: [(None, {})])
        state, known = last[0]
        if state != (skill, listed):
            state, known = last[0] = (skill, listed), {}
        return Bundle(skill.home, listed, known)

    def close(self, context: RunContext | None = None) -> None:
        if context is None:
            self._skills = LruCache[list[tuple[object, dict[Hashable, Any]]]](MAX_REMEMBERED_SKILLS)


def line_at(text: str, index: int) -> int:
    """The line, from 1, of a position in a text."""
    return text.count("\n", 0, index) + 1
