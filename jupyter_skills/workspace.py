"""A workspace: one folder's skills, rules, interpreter, sandboxes and agent, for one user."""

import copy
import getpass
import os
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

from jupyter_skills import lookup
from jupyter_skills.catalog.catalog import Catalog
from jupyter_skills.catalog.view import SkillView
from jupyter_skills.changes.change import Change, ChangeList
from jupyter_skills.changes.gate import Gate
from jupyter_skills.changes.requests import Requests
from jupyter_skills.changes.rules import Decision, Operation, Rules
from jupyter_skills.changes.trust import Trust
from jupyter_skills.changes.undo import Undo
from jupyter_skills.config import Config, find_root
from jupyter_skills.context import Overlay, RunContext, check_user
from jupyter_skills.errors import ConflictError, NotFoundError, Problem, did_you_mean
from jupyter_skills.layout.elsewhere import LeftOver, left_over
from jupyter_skills.library import Library, LiveAgentView
from jupyter_skills.resources import Resources
from jupyter_skills.skill.files import File
from jupyter_skills.skill.model import IMPORT_PREFIX, Skill
from jupyter_skills.sources.recovery import Recovery
from jupyter_skills.sources.source import Source
from jupyter_skills.sources.spec import user_folders

if TYPE_CHECKING:
    from jupyter_skills.agent.running.agents import Agents
    from jupyter_skills.interpreter.interpreter import Interpreter
    from jupyter_skills.sandbox.manager import Sandboxes
    from jupyter_skills.sandbox.run import OutputHandler, ScriptResult
    from jupyter_skills.sandbox.transfers import Inputs
    from jupyter_skills.sources.databases.roles import Roles


class Workspace:
    """What magics, verbs, the sidebar and agents share. It is safe across threads.

    It is never stale: each use looks at `skills.yaml` and at the skills as they are now. While
    `skills.yaml` is wrong every use raises `ConfigError`, so a slip never lifts a rule.
    """

    def __init__(self, root: str | os.PathLike[str]) -> None:
        self.root = Path(root).resolve()
        self.resources = Resources(self.root, _login())
        self.model: Any = None
        """The model of `%%skill_agent`, in place of that of `skills.yaml`: a name or a model."""
        self.tools: list[Any] = []
        """Functions or LangChain tools that `%%skill_agent` offers to the agent."""
        self.test_results: dict[str, Any] = {}
        """The last run of each skill's tests, by the skill's path, for the sidebar."""
        self._user = self.resources.user
        self._own_context: RunContext | None = None
        self._is_view = False

    @classmethod
    def open(cls, folder: str | os.PathLike[str] = ".") -> "Workspace":
        """Open the workspace that `folder` lies in."""
        workspace = cls(find_root(Path(folder)))
        workspace.library  # noqa: B018 (reports a wrong skills.yaml, and ends a cut-off change)
        return workspace

    # Views. Each is cheap, has this whole interface, and shares this workspace's resources.

    def for_user(self, name: str) -> "Workspace":
        """Return this workspace as the user `name` has it.

        The view has that user's personal skills, requests, history, loaded skills, conversations
        and sandboxes. It begins with this workspace's `model` and `tools`.
        """
        view = self._view(check_user(name), None)
        view.test_results = {}
        return view

    def with_context(self, context: RunContext) -> "Workspace":
        """Return a view in `context`. What is loaded in it is loaded nowhere else."""
        return self._view(context.user, context)

    def with_folder(self, folder: Path) -> "Workspace":
        """Return a view that has `folder` as its last source."""
        return self.with_context(self.context.mounting(folder))

    def with_overlay(
        self,
        *,
        hide: Collection[str] = (),
        hide_parts: Collection[str] = (),
        files: Mapping[str, File | None] | None = None,
        in_place: bool = False,
    ) -> "Workspace":
        """Return a view of the skills as they are now, whose writes and conversations are not kept.

        Nothing is loaded in it. An overlay on an overlay, with no arguments, costs the same
        however many skills there are.

        Args:
            hide: The names of skills that the view lacks.
            hide_parts: Folders that each skill lacks, such as `evals`.
            files: Files to replace or add, by virtual path, or with None to remove. One under
                `/memory/` is in the agent's prompt.
            in_place: Whether skills still know their folders on disk, as a check needs. Code that
                runs could then read the real files.
        """
        library = self.library.overlay(hide, hide_parts, files or {}, in_place)
        overlay = Overlay(self.config, library, self.context.overlay)
        return self.with_context(replace(self.context, loaded=(), overlay=overlay))

    @property
    def user(self) -> str:
        """Whose personal sources these are, and who the history says made a change."""
        return self._user

    @property
    def context(self) -> RunContext:
        """The context in which the next run begins."""
        return self._own_context or self.resources.context(self._user)

    def update_context(self, change: Callable[[RunContext], RunContext]) -> None:
        """Replace the context by what `change` makes of it. Runs that have begun keep theirs."""
        if self._own_context:
            self._own_context = change(self._own_context)
        else:
            self.resources.update(self._user, change)
            self.notify()

    @property
    def config(self) -> Config:
        """The settings of `skills.yaml`, with the defaults filled in."""
        return self.resources.config(self.context)

    @property
    def library(self) -> Library:
        """The sources and the gate. Fetch it for each use: an edit of `skills.yaml` replaces it."""
        return self.resources.library(self.context)

    # Skills

    @property
    def sources(self) -> Mapping[str, Source]:
        """The sources by name. A later one wins a skill's name."""
        return self.library.sources

    @property
    def skills(self) -> Catalog:
        """The skills by name."""
        self.resources.config(self.context, thorough=True)
        return self.library.catalog()

    @property
    def home_skills(self) -> dict[str, Skill]:
        """The skills in the home folder that no source holds. They can be loaded by name."""
        if self.user != self.resources.user or self.context.overlay:
            return {}
        return {skill.name: skill for skill in self.resources.home_folder.skills(self.skills)}

    def left_over(self) -> LeftOver:
        """Look through the whole workspace for the skills that no source holds."""
        return left_over(self.root, self.skills, user_folders(self.config.sources))

    def add_source(self, folder: str) -> str:
        """Make `folder`, from the root, the first source in `skills.yaml`, and return its name."""
        from jupyter_skills.config.writer import add_source

        name = add_source(self.root, self.config, folder)
        self.notify()
        return name

    @property
    def problems(self) -> list[Problem]:
        """What is wrong with the sources, the skills, the memory files and the stored state."""
        return [*self.skills.problems, *self.own_problems]

    @property
    def own_problems(self) -> list[Problem]:
        """What is wrong with the manifests, the memory files and the stored state."""
        library = self.library
        return [
            *self.resources.layout_problems,
            *library.memory_problems(),
            *library.storage_problems(),
        ]

    @property
    def gaps(self) -> list[Problem]:
        """The problems of the sources that are down, damaged, missing or renamed."""
        return self.library.gaps()

    def catalog(self) -> Catalog:
        """The same as `skills`; with `find`, it makes the workspace a `SkillView`."""
        return self.skills

    def find(self, name: str) -> Skill:
        """Return a skill by its name, `@/skills/NAME`, its virtual path or its folder."""
        return lookup.find(self, name)

    def agent_view(self, prefixes: Sequence[str] | None = None) -> SkillView:
        """What an agent may read of the skills below those paths, under the rules of the moment."""
        return LiveAgentView(lambda: self.library, prefixes)

    @property
    def loaded(self) -> tuple[str, ...]:
        """The names of the skills whose instructions are in the agent's context."""
        return self.context.loaded

    def load(self, name: str) -> Skill:
        """Put a skill in the agent's context. A folder outside the sources is mounted for it."""
        folder = lookup.outside_folder(self, name)
        view = self.with_folder(folder) if folder else self
        skill = view.find(str(folder or name))
        if winner := view.skills.shadowed_by(skill):
            message = f"{winner.path} has the same name and wins. Rename one, or load that one."
            raise ConflictError(message, path=skill.locate())
        self.update_context(lambda context: context.loading(skill.name, folder))
        return skill

    def unload(self, name: str) -> None:
        """Take a skill out of the agent's context. It need not exist any more."""
        name = name.removeprefix(IMPORT_PREFIX)
        name = name if name in self.loaded else self.find(name).name
        if name not in self.loaded:
            raise NotFoundError(f"{name!r} is not loaded.{did_you_mean(name, self.loaded)}")
        skills = self.skills
        if name in skills:
            in_use = self.sources.keys() - {skills[name].source}
        else:  # its folder, if it had one, is among those that hold no loaded skill
            in_use = {skills[each].source for each in self.loaded if each in skills}
        self.update_context(lambda context: context.unloading(name, keep=in_use))

    # Changes

    @property
    def gate(self) -> Gate:
        """The one place that every change passes."""
        return self.library.gate

    @property
    def rules(self) -> Rules:
        """The permission rules, in order."""
        return self.library.rules

    @property
    def requests(self) -> Requests:
        """The changes that wait, or have waited, for approval."""
        return self.library.requests

    @property
    def trust(self) -> Trust:
        """The record of the Python that no person has seen."""
        return self.library.trust

    @property
    def undo(self) -> Undo:
        """Works out and makes restores."""
        return self.library.undo

    def can(self, operation: Operation, path: str) -> Decision:
        """Say what the rules make of the `operation`, "read" or "write", on a virtual path."""
        return self.gate.can(operation, path)

    def read(self, path: str) -> str:
        """Return the exact text of the file at a virtual path."""
        return self.gate.read_text(path)

    def version(self, path: str) -> str:
        """Name a file's content, for `write` or `delete` to expect."""
        return self.gate.read(path, checked=True).version

    def write(self, path: str, text: str | bytes, *, expected: str | None = None) -> Change:
        """Write a file, or ask to. If it is not at the version `expected`, this raises."""
        return self.gate.write(path, text, expected=expected)

    def delete(self, path: str, *, expected: str | None = None) -> Change:
        """Delete a file or a folder, or ask to. `expected` is as for `write`."""
        return self.gate.delete(path, expected=expected)

    @property
    def pending(self) -> ChangeList:
        """The open requests, oldest first."""
        return self.requests.pending()

    def approve(self, id: str) -> Change:
        """Apply the request `id`, unless its file has changed or a rule now denies it."""
        return self.requests.approve(id)

    def reject(self, id: str, message: str | None = None) -> Change:
        """End the request `id` with nothing written. An agent that asked is told `message`."""
        return self.requests.reject(id, message)

    def history(self, about: str | None = None, limit: int | None = None) -> ChangeList:
        """The last `limit` changes, newest first: all, or those `about` a path or a skill."""
        return self.library.history.changes(about, limit)

    def restore(self, which: str, *, force: bool = False) -> Change:
        """Undo the change with the id `which`, or the last act on that skill or path.

        If that would overwrite later work, this raises unless `force` is set.
        """
        return self.undo.restore(which, force=force)

    # Storage

    def recover(self, *, dry_run: bool = False) -> Recovery:
        """Put back a missing database or a renamed folder's history, and undo a cut-off change.

        With `dry_run`, only say what would be done.
        """
        return self.library.recover(dry_run=dry_run)

    def roles(self, variable: str | None = None) -> "Roles":
        """The users' roles in a PostgreSQL database. `variable` picks one of several."""
        from jupyter_skills.sources.databases.postgres import Postgres
        from jupyter_skills.sources.databases.roles import Roles

        config = self.config
        stores = {config.conversations, *(spec.store or "" for spec in config.sources.values())}
        named = sorted(store for store in stores if store.startswith("$"))
        chosen = [store for store in named if variable in (None, store, store[1:])]
        if not named:
            raise NotFoundError("skills.yaml names no PostgreSQL database, as `store: $NAME` does.")
        if len(chosen) != 1:
            choices = ", ".join(store[1:] for store in named)
            raise NotFoundError(f"Choose a database with `--database`. There are: {choices}.")
        database = self.resources.database(chosen[0])
        assert isinstance(database, Postgres)
        return Roles(database, config.org)

    # Running things. Each part's module is imported when it is first used.

    @property
    def interpreter(self) -> "Interpreter":
        from jupyter_skills.interpreter.pool import InterpreterPool

        key = self.context.owner, self._own_context and self._own_context.folders
        return self.resources.pool(InterpreterPool).get(key, self._make_interpreter)

    @property
    def sandboxes(self) -> "Sandboxes":
        from jupyter_skills.sandbox.manager import Sandboxes

        return Sandboxes(self)

    @property
    def agents(self) -> "Agents":
        from jupyter_skills.agent.running.agents import Agents

        return Agents(self)

    def import_skill(self, name: str) -> Any:
        """Import the entrypoint of the skill `name` as a module, whatever its language."""
        return self.interpreter.import_skill(name)

    def run_script(
        self,
        name: str,
        script: str,
        *args: object,
        timeout: float | None = None,
        stdin: str | bytes | BinaryIO | None = None,
        inputs: "Inputs" = (),
        on_output: "OutputHandler | None" = None,
    ) -> "ScriptResult":
        """Run a skill's script in the sandbox, in an empty work folder.

        Args:
            name: The skill.
            script: A path in the skill, or the name of a file in its `scripts/`.
            *args: The script's arguments.
            timeout: The seconds that it may take; by default `sandbox.timeout`.
            stdin: Its standard input.
            inputs: Files to copy into the work folder: paths, or a mapping of names to content.
            on_output: Called with "stdout" or "stderr" and the bytes, as the script prints.
        """
        return self.sandboxes.run_script(
            self,
            name,
            script,
            *args,
            timeout=timeout,
            stdin=stdin,
            inputs=inputs,
            on_output=on_output,
        )

    def create_agent(
        self,
        model: Any = None,
        *,
        tools: Sequence[Any] = (),
        middleware: Sequence[Any] = (),
        checkpointer: Any = "workspace",
        **deep_agent_options: object,
    ) -> Any:
        """Build the workspace's Deep Agent. One graph serves every user.

        Args:
            model: A model's name or a LangChain chat model; by default the workspace's.
            tools: More tools, for every agent: functions or LangChain tools.
            middleware: More middleware, for the main agent.
            checkpointer: Where conversations are kept, in place of the workspace's database.
                Pass None for a server that brings its own.
            **deep_agent_options: Passed on to `deepagents.create_deep_agent`, which documents
                them. Those that `skills.yaml` sets are refused.
        """
        options = {"middleware": middleware, "checkpointer": checkpointer, **deep_agent_options}
        return self.agents.create(model, tools, options)

    # Listening and closing

    def subscribe(
        self, listener: Callable[[], None], *, elsewhere: bool = False
    ) -> Callable[[], None]:
        """Call `listener` after each change made in this process, and return how to stop that.

        With `elsewhere`, it also hears of other processes' changes, where something notices them.
        """
        return self.resources.subscribe(listener, elsewhere)

    def notify(self, *, elsewhere: bool = False) -> None:
        """Tell the listeners of a change, which may have been made `elsewhere`."""
        self.resources.notify(elsewhere)

    def close(self) -> None:
        """End child processes and connections. Using the workspace again starts new ones.

        A view ends only the processes of its own user or overlay.
        """
        if not self._is_view:
            self.resources.close()
        elif self._own_context is None or self._own_context.overlay:
            self.resources.close(self.context)

    def __enter__(self) -> "Workspace":
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Workspace {self.root.name}{f' of {self.user}' * self._is_view}>"

    def _view(self, user: str, context: RunContext | None) -> "Workspace":
        view = copy.copy(self)
        view.tools = list(self.tools)
        view._user, view._own_context, view._is_view = user, context, True
        return view

    def _make_interpreter(self) -> "Interpreter":
        from jupyter_skills.interpreter.interpreter import Interpreter
        from jupyter_skills.interpreter.packages import Packages

        return Interpreter(
            self,
            limits=lambda: self.config.interpreter,
            guard=lambda skill: self.trust.require(skill),
            recheck=lambda skill: self.trust.recheck(skill),
            packages=Packages(lambda: self.sandboxes.environments),
        )


def _login() -> str:
    names = os.environ.get("JUPYTER_SKILLS_USER"), os.environ.get("JUPYTERHUB_USER")
    try:
        return names[0] or names[1] or getpass.getuser()
    except (KeyError, OSError):  # a container may run under an id that has no name
        return str(os.getuid())
