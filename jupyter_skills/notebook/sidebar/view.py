"""One workspace as the sidebar sees it."""

import hashlib
from collections import deque
from collections.abc import Hashable
from pathlib import Path

from jupyter_skills.changes.change import Change
from jupyter_skills.commands.changes import ChangeFacts
from jupyter_skills.commands.verbs.agents import tree
from jupyter_skills.errors import Problem, SkillError
from jupyter_skills.notebook.sidebar import context, protocol
from jupyter_skills.notebook.sidebar.places import Places
from jupyter_skills.notebook.sidebar.skills import SkillList
from jupyter_skills.sources.state import CONFIG
from jupyter_skills.workspace import Workspace

HISTORY_LENGTH = 10
MAX_INSPECTED = 4
"""How many skills have their details kept fresh. A page has one open at a time."""


class WorkspaceView:
    """Builds the state, and holds the little that only the sidebar knows."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        digest = hashlib.sha256(repr((workspace.root, workspace.user)).encode()).hexdigest()
        self.id = digest[:8]
        """Names the workspace in the paths of open editors, which outlive any one kernel."""
        self.places = Places(workspace.root, "")
        """How the browser reaches the files, once a page has named the server's root."""
        self.inspected: deque[str] = deque(maxlen=MAX_INSPECTED)
        self._measurement: tuple[object, protocol.ContextView] | None = None
        self._changes: dict[tuple[str, str], ChangeFacts] = {}

    def folders(self) -> dict[Path, Hashable]:
        """The source folders that exist, each with a fingerprint that differs if it is replaced."""
        try:
            folders = [source.folder for source in self.workspace.library.sources.values()]
            stats = {folder: folder.stat() for folder in folders if folder and folder.is_dir()}
        except (SkillError, OSError):
            return {}
        return {folder.resolve(): (stat.st_ino, stat.st_ctime_ns) for folder, stat in stats.items()}

    def revision(self) -> object:
        """A cheap token for all that no watch on the folders shows."""
        try:
            library = self.workspace.library
            memory = [library.memory.fingerprint(name) for name in library.memory.names]
            return self.workspace.config, library.revision(), memory, self.folders()
        except (SkillError, OSError) as error:
            return str(error)

    def measure(self, agent: str) -> None:
        """Show an agent's real request in place of the estimate, until it would differ."""
        basis = self._basis(context.estimated(self.workspace))
        self._measurement = basis, context.measured(self.workspace, agent)

    def state(self, problems: list[Problem]) -> protocol.State:
        """The state as it is now. `problems` are those of the sidebar itself."""
        workspace, places = self.workspace, self.places
        try:
            return self._usable_state(places, problems)
        except SkillError as error:
            problem = Problem(error.path or CONFIG, error.line, "config", "error", error.message)
        except Exception as error:  # shown, because this thread has no cell to fail
            problem = Problem(workspace.root.name, None, "internal", "error", repr(error))
        return protocol.State(self._origin(places, [problem]))

    def _usable_state(self, places: Places, problems: list[Problem]) -> protocol.State:
        workspace = self.workspace
        skills = SkillList(workspace, places)
        problems = [*problems, *skills.strays, *workspace.library.memory_problems()]
        sandbox = workspace.sandboxes.status()
        pending, history = workspace.pending, workspace.history(limit=HISTORY_LENGTH)
        changes = self._facts_of([*pending, *history])
        # These stand above every section, as each may lack what such a source holds.
        problems += dict.fromkeys([*pending.problems, *history.problems])
        problems += workspace.library.storage_problems()
        return protocol.State(
            workspace=self._origin(places, problems),
            usable=True,
            sources=list(skills.sources.values()),
            skills=skills.rows(),
            details=skills.details(self.inspected.copy()),
            tests={
                outcome.skill: protocol.Tests(ok=outcome.ok, summary=outcome.summary)
                for _, outcome in workspace.test_results.copy().values()
            },
            context=self._context(),
            rules=list(workspace.library.rules),
            sandbox=protocol.SandboxView(summary=sandbox.describe(), problem=sandbox.problem),
            requests=[change for change in changes if change.status == "pending"],
            history=[change for change in changes if change.status != "pending"],
            agents=tree(workspace).agents,
        )

    def _context(self) -> protocol.ContextView:
        estimate = context.estimated(self.workspace)
        if self._measurement and self._measurement[0] != self._basis(estimate):
            self._measurement = None
        return self._measurement[1] if self._measurement else estimate

    def _basis(self, estimate: protocol.ContextView) -> object:
        """What a measurement depends on."""
        workspace = self.workspace
        agent = id(workspace.model), [id(tool) for tool in workspace.tools]
        return estimate, workspace.skills, workspace.loaded, workspace.config, agent

    def _origin(self, places: Places, problems: list[Problem]) -> protocol.WorkspaceFacts:
        config = self.workspace.root / CONFIG
        return protocol.WorkspaceFacts(
            id=self.id,
            root=str(self.workspace.root),
            user=self.workspace.user,
            config=places.served(config) if config.is_file() else None,
            problems=[places.problem(problem) for problem in problems],
        )

    def _facts_of(self, changes: list[Change]) -> list[ChangeFacts]:
        """Describe the changes that are shown. Each diff is made only once."""
        keyed = {(change.id, change.status): change for change in changes}
        self._changes = {
            key: self._changes.get(key) or ChangeFacts.of(change) for key, change in keyed.items()
        }
        return list(self._changes.values())
