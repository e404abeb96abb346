"""Throw-away copies of a workspace, in which an agent may do what it likes."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from jupyter_skills.authoring.copies import copy_skill
from jupyter_skills.config import Config, ConfigFile
from jupyter_skills.config.model import SourceSpec
from jupyter_skills.sources.paths import MEMORY
from jupyter_skills.workspace import Workspace


class Stage:
    """What a workspace's agents may read, as it is now, kept in the folder `top`.

    Every source becomes a folder and conversations stay in the copy, so no run can reach a real
    store or database. No skill's `evals/` is copied, as that holds the answers.
    """

    def __init__(self, workspace: Workspace, top: Path) -> None:
        library = workspace.library
        self._top = top
        self._skills = library.agent_view().catalog().all
        readable = library.gate.files(MEMORY, checked=True)
        self._memory = {
            name: library.memory.read(name).data
            for name in library.memory.files
            if f"{MEMORY}/{name}" in readable
        }
        self._config = replace(
            workspace.config,
            sources={n: SourceSpec(f"../skills/{n}", optional=True) for n in library.sources},
            memory=tuple(self._memory),
            conversations="sqlite",
        )
        self._tools = list(workspace.tools)
        for index, skill in enumerate(self._skills):
            copy_skill(skill, top / str(index), without=("evals/",))

    @contextmanager
    def copy(self, without: str | None = None) -> Iterator[Workspace]:
        """A workspace for one run, with no skill of the name `without`."""
        with tempfile.TemporaryDirectory(dir=self._top, ignore_cleanup_errors=True) as folder:
            root = Path(folder, "workspace")
            root.mkdir()
            for index, skill in enumerate(self._skills):
                if skill.name != without:
                    shutil.copytree(self._top / str(index), folder + skill.path, dirs_exist_ok=True)
            for name, data in self._memory.items():
                (root / name).parent.mkdir(parents=True, exist_ok=True)
                (root / name).write_bytes(data)
            with _Copy(root, self._config) as workspace:
                workspace.tools = self._tools
                yield workspace


class _Copy(Workspace):
    def __init__(self, root: Path, config: Config) -> None:
        super().__init__(root)
        self._config_file = _Settled(root, config)


class _Settled(ConfigFile):
    def __init__(self, root: Path, config: Config) -> None:
        super().__init__(root)
        self._config = config

    def load(self) -> Config:
        return self._config
