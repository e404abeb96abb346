"""How the browser can reach a file: through the gate, or as an ordinary file of the server."""

import os
from pathlib import Path

from jupyter_skills import errors
from jupyter_skills.changes.mounts import Mounts
from jupyter_skills.notebook.sidebar.protocol import Place, ProblemView
from jupyter_skills.skill.model import SkillLocation
from jupyter_skills.sources import disk
from jupyter_skills.sources.paths import join, relative
from jupyter_skills.sources.state import STATE


def is_record(path: str) -> bool:
    """Whether a place's path is that of a file which a run or an eval left. It can only be read."""
    return path.startswith((f"/{STATE}/runs/", f"/{STATE}/evals/"))


class Places:
    """Locates the files of the workspace at `root`, for a server whose root may be unknown."""

    def __init__(self, root: Path, server_root: str) -> None:
        self._root = root
        self._server = Path(server_root).expanduser().resolve().as_posix() if server_root else None

    def served(self, file: Path | None) -> str | None:
        """The server's path for a file or folder. It has none outside its root or if hidden."""
        if file is None or self._server is None:
            return None
        name = relative(os.path.normpath(file).replace(os.sep, "/"), self._server)
        return None if name is None or "/." in f"/{name}" else name

    def on_disk(self, served: str) -> Path | None:
        """The file that the server has at this path."""
        return Path(self._server, served) if self._server else None

    def of(self, file: Path, mounts: Mounts) -> Place:
        """The ways to a file on disk. Both are None if it cannot be opened."""
        real = disk.real_path(file)
        paths = mounts.paths_of(real)
        if (name := relative(real, disk.real_path(self._root))) and is_record(f"/{name}"):
            paths.append(f"/{name}")
        return Place(path=paths[0] if paths else None, served=self.served(file))

    def label(self) -> str:
        """The workspace's path on the server, or else its whole path, which no other shares."""
        served = self.served(self._root)
        if served is None and self._root.is_relative_to(Path.home()):
            return f"~/{self._root.relative_to(Path.home()).as_posix()}"
        return self._root.as_posix() if served is None else served or f"{self._root.name}/"

    def problem(self, problem: errors.Problem, home: SkillLocation | None = None) -> ProblemView:
        """A problem with the way to its file, which may be one of the skill at `home`."""
        name = relative(problem.path, home.location.removesuffix(".")) if home else None
        file = self._root / problem.path
        place = Place(
            path=join(home.path, name) if home and name else None,
            served=self.served(file) if os.path.isfile(file) else None,
        )
        return ProblemView(
            path=problem.path,
            line=problem.line,
            code=problem.code,
            severity=problem.severity,
            message=problem.message,
            place=place,
        )
