"""A workspace: one folder's skills, rules, interpreter, sandboxes and agent."""

import getpass
import logging
import os
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from jupyter_skills import lookup
from jupyter_skills.catalog.catalog import Catalog
from jupyter_skills.catalog.view import SkillView
from jupyter_skills.changes.change import Change
from jupyter_skills.changes.rules import Decision, Operation, Rules
from jupyter_skills.config import Config, ConfigFile, find_root
from jupyter_skills.config.model import SourceSpec
from jupyter_skills.errors import ConflictError, NotFoundError, Problem, did_you_mean
from jupyter_skills.library import Library
from jupyter_skills.skill.model import IMPORT_PREFIX, Skill

if TYPE_CHECKING:
    from jupyter_skills.agent.running.agents import Agents
    from jupyter_skills.interpreter.interpreter import Interpreter
    from jupyter_skills.sandbox.manager import Sandboxes
    from jupyter_skills.sandbox.run import ScriptResult

Part = TypeVar("Part")
_log = logging.getLogger(__name__)


class Workspace:
    """The state that magics, verbs, the sidebar and agents share. It is safe across threads.

    It is never stale: each use looks at `skills.yaml` and at the skills as they are now. While
    `skills.yaml` is wrong every use raises `ConfigError`, so a slip never lifts a rule.
    """

    def __init__(self, root: str | os.PathLike[str]) -> None:
        self.root = Path(root).resolve()
        self.model: Any = None
        """The model of `%%skill_agent`, in place of that of `skills.yaml`: a name or a model."""
        self.tools: list[Any] = []
        """Functions or LangChain tools that `%%skill_agent` offers to the agent."""
        self.test_results: dict[str, Any] = {}
        """The last result of the verb `test` for each skill, for the sidebar."""
        self._lock = threading.RLock()
        self._user = _user()
        self._config_file = ConfigFile(self.root)
        self._library: tuple[object, Library] | None = None
        self._loaded: dict[str, None] = {}
        self._loaded_folders: dict[str, SourceSpec] = {}
        self._listeners: tuple[Callable[[], None], ...] = ()
        self._parts: dict[object, Any] = {}

    @classmethod
    def open(cls, folder: str | os.PathLike[str] = ".") -> "Workspace":
        """Open the workspace that a folder lies in."""
        workspace = cls(find_root(Path(folder)))
        workspace.library  # noqa: B018 (reports a wrong skills.yaml, and ends a cut-off change)
        return workspace

    @property
    def user(self) -> str:
        """Whose personal sources these are, and who the history says made a change."""
        return self._user

    @property
    def config(self) -> Config:
        with self._lock:
            return self._config_file.load()

    @property
    def library(self) -> Library:
        """The sources and the gate. Fetch it for each use: an edit of `skills.yaml` replaces it."""
        with self._lock:
            config = self._config_file.load()
            sources = config.sources | self._loaded_folders
            lines = [rule.line for rule in config.permissions]
            key = config.org, list(sources.items()), config.memory, config.permissions, lines
            if self._library is None or self._library[0] != key:
                library = Library(
                    self.root,
                    sources,
                    memory=config.memory,
                    rules=Rules(config.permissions),
                    org=config.org,
                    user=self.user,
                    changed=self.notify,
                )
                if self._library:
                    self._library[1].close()
                self._library = key, library
            return self._library[1]

    # Skills

    @property
    def skills(self) -> Catalog:
        """The skills by name."""
        return self.library.catalog()

    @property
    def problems(self) -> list[Problem]:
        """What is wrong with the sources, the skills and the memory files."""
        library = self.library
        return [*library.catalog().problems, *library.memory_problems()]

    def catalog(self) -> Catalog:
        """The same as `skills`; with `find`, it makes the workspace a `SkillView`."""
        return self.skills

    def find(self, name: str) -> Skill:
        """Return a skill by its name, `@/skills/NAME`, its virtual path or its folder."""
        return lookup.find(self.library, name)

    def agent_view(self, prefixes: Sequence[str] | None = None) -> SkillView:
        """What an agent may read of the skills below those paths, under the rules of the moment."""
        return _AgentView(self, prefixes)

    @property
    def loaded(self) -> tuple[str, ...]:
        """The names of the skills whose instructions are in the agent's context."""
        with self._lock:
            return tuple(self._loaded)

    def load(self, name: str) -> Skill:
        """Put a skill in the agent's context. A folder outside the sources is mounted for it."""
        if folder := lookup.outside_folder(self.library, name):
            self.mount(folder)
        skill = self.find(name)
        if winner := self.skills.shadowed_by(skill):
            message = f"{winner.path} has the same name and wins. Rename one, or load that one."
            raise ConflictError(message, path=skill.locate())
        with self._lock:
            self._loaded[skill.name] = None
        self.notify()
        return skill

    def mount(self, folder: Path) -> str:
        """Add a folder as the last source of this object alone, and return the source's name."""
        name = f"loaded-{folder.name}"
        with self._lock:
            self._loaded_folders[name] = SourceSpec(str(folder))
        return name

    def unload(self, name: str) -> None:
        """Take a skill out of the agent's context. It need not exist any more."""
        name = name.removeprefix(IMPORT_PREFIX)
        name = name if name in self.loaded else self.find(name).name
        source = self.skills[name].source if name in self.skills else f"loaded-{name}"
        with self._lock:
            if name not in self._loaded:
                raise NotFoundError(f"{name!r} is not loaded.{did_you_mean(name, self._loaded)}")
            del self._loaded[name]
            self._loaded_folders.pop(source, None)
        self.notify()

    # The gate

    def can(self, operation: Operation, path: str) -> Decision:
        """Say what the rules make of reading or writing a virtual path."""
        return self.library.gate.can(operation, path)

    def read(self, path: str) -> str:
        """Return the exact text of a file."""
        return self.library.gate.read_text(path)

    def version(self, path: str) -> str:
        """Name a file's content, for `write` or `delete` to expect."""
        return self.library.gate.read(path, checked=True).version

    def write(self, path: str, text: str | bytes, *, expected: str | None = None) -> Change:
        """Write a file, or ask to. If it is not at the version `expected`, this raises."""
        return self.library.gate.write(path, text, expected=expected)

    def delete(self, path: str, *, expected: str | None = None) -> Change:
        """Delete a file or a folder, or ask to."""
        return self.library.gate.delete(path, expected=expected)

    @property
    def pending(self) -> list[Change]:
        """The open requests, oldest first."""
        return self.library.requests.pending()

    def approve(self, id: str) -> Change:
        return self.library.requests.approve(id)

    def reject(self, id: str, message: str | None = None) -> Change:
        return self.library.requests.reject(id, message)

    def history(self, about: str | None = None, limit: int | None = None) -> list[Change]:
        """The settled changes, newest first: all, or those to a virtual path or a skill."""
        return self.library.history.changes(about, limit)

    # Running things. Each part is made, and its module imported, when it is first used.

    @property
    def interpreter(self) -> "Interpreter":
        from jupyter_skills.interpreter.interpreter import Interpreter

        return self._part(
            Interpreter,
            self,
            limits=lambda: self.config.interpreter,
            guard=lambda skill: self.library.trust.require(skill),
        )

    @property
    def sandboxes(self) -> "Sandboxes":
        from jupyter_skills.sandbox.manager import Sandboxes

        return self._part(
            Sandboxes,
            self.root,
            config=lambda: self.config.sandbox,
            sources=lambda: [s.folder for s in self.library.sources.values() if s.folder],
        )

    @property
    def agents(self) -> "Agents":
        from jupyter_skills.agent.running.agents import Agents

        return self._part(Agents, self)

    def import_skill(self, name: str) -> Any:
        """Import a skill's entrypoint as a module, whatever its language."""
        return self.interpreter.import_skill(name)

    def run_script(self, name: str, script: str, *args: object, **options: Any) -> "ScriptResult":
        """Run a skill's script in the sandbox. Options are `timeout`, `stdin` and `inputs`."""
        return self.sandboxes.run_script(self, name, script, *args, **options)

    def create_agent(self, model: Any = None, **options: Any) -> Any:
        """Build the workspace's Deep Agent. Options include `tools` and `middleware`."""
        return self.agents.create(model, **options)

    def _part(self, kind: Callable[..., Part], *args: object, **options: object) -> Part:
        with self._lock:
            if kind not in self._parts:
                self._parts[kind] = kind(*args, **options)
            part: Part = self._parts[kind]
            return part

    # Listening and closing

    def subscribe(self, listener: Callable[[], None]) -> Callable[[], None]:
        """Call `listener` after each change made in this process. Returns how to stop that."""

        def unsubscribe() -> None:
            with self._lock:
                self._listeners = tuple(each for each in self._listeners if each is not listener)

        with self._lock:
            self._listeners += (listener,)
        return unsubscribe

    def notify(self) -> None:
        """Call the listeners. One that fails does not fail the change, which has been made."""
        for listener in self._listeners:
            try:
                listener()
            except Exception:
                _log.exception("A listener of the workspace failed")

    def close(self) -> None:
        """End child processes and connections. Using the workspace again starts new ones."""
        for part in reversed(list(self._parts.values())):
            part.close()
        if self._library:
            self._library[1].close()

    def __enter__(self) -> "Workspace":
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Workspace {self.root.name}>"


@dataclass(frozen=True)
class _AgentView:
    workspace: Workspace
    prefixes: Sequence[str] | None

    def catalog(self) -> Catalog:
        return self.workspace.library.agent_view(self.prefixes).catalog()

    def find(self, name: str) -> Skill:
        return self.workspace.library.agent_view(self.prefixes).find(name)


def _user() -> str:
    names = os.environ.get("JUPYTER_SKILLS_USER"), os.environ.get("JUPYTERHUB_USER")
    try:
        return names[0] or names[1] or getpass.getuser()
    except (KeyError, OSError):  # a container may run under an id that has no name
        return str(os.getuid())
