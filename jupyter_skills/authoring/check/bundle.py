"""One skill's files, each read once for all the checks."""

import logging

from jupyter_skills.errors import LimitError, NotFoundError, Problem, Severity, SkillError
from jupyter_skills.skill.model import SkillLocation

MAX_CHECKED_BYTES = 8 * 2**20

_log = logging.getLogger(__name__)


class Bundle:
    """The files of the skill at `home`, as they are now."""

    def __init__(self, home: SkillLocation) -> None:
        self.home = home
        self.names = home.files.fingerprints().keys()
        self.data: dict[str, bytes] = {}
        """The content of each file that can be read and is not too large to check."""
        self.sizes: dict[str, int] = {}
        """The size of each file that can be read."""
        self.problems: list[Problem] = []
        """The files that cannot be read, which a run or a pack would fail on."""
        for name in self.names:
            try:
                data = home.files.read(name).data
            except NotFoundError:
                _log.debug("%s went while it was checked", home.locate(name))
            except SkillError as error:
                code = "limit" if isinstance(error, LimitError) else "unreadable"
                if name != home.manifest:  # which discovery has reported
                    self.problems.append(self.problem(name, 1, code, error.message))
            else:
                self.sizes[name] = len(data)
                if len(data) <= MAX_CHECKED_BYTES:
                    self.data[name] = data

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


def line_at(text: str, index: int) -> int:
    """The line, from 1, of a position in a text."""
    return text.count("\n", 0, index) + 1
