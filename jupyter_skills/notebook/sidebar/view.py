"""One workspace as the sidebar sees it."""

import hashlib
import logging
from collections.abc import Callable, Hashable
from pathlib import Path

from jupyter_skills.changes.change import Change
from jupyter_skills.commands.changes import ChangeFacts
from jupyter_skills.commands.verbs.agents import tree
from jupyter_skills.errors import Problem, SkillError, logging_suppress
from jupyter_skills.notebook.page.proposals import OpenProposals
from jupyter_skills.notebook.runs import started_runs
from jupyter_skills.notebook.sidebar import protocol
from jupyter_skills.notebook.sidebar.context.costs import ContextCosts
from jupyter_skills.notebook.sidebar.findings import Findings
from jupyter_skills.notebook.sidebar.places import Places
from jupyter_skills.notebook.sidebar.skills import Rows, SkillList
from jupyter_skills.sources.state import CONFIG
from jupyter_skills.workspace import Workspace

HISTORY_LENGTH = 10

_log = logging.getLogger(__name__)


class WorkspaceView:
    """Builds the state. It calls `changed` when work in the background has added to that."""

    def __init__(self, workspace: Workspace, changed: Callable[[], None] = lambda: None) -> None:
        self.workspace = workspace
        digest = hashlib.sha256(repr((workspace.root, workspace.user)).encode()).hexdigest()
        self.id = digest[:8]
        """Names the workspace in the paths of open editors, which outlive any one kernel."""
        self.places = Places(workspace.root, "")
        """How the browser reaches the files, once a page has named the server's root."""
        self.findings = Findings(workspace, changed)
        self._costs = ContextCosts(workspace, changed)
        self._rows: Rows = {}
        self.proposals = OpenProposals()
        self.report: Callable[[protocol.CallProgress], None] = lambda progress: None
        """Tells the page how far the call in progress has come."""
        self._changes: dict[tuple[str, str], ChangeFacts] = {}

    def folders(self) -> dict[Path, Hashable]:
        """The source folders that exist, each with a fingerprint that differs if it is replaced."""
        try:
            folders = [source.folder for source in self.workspace.sources.values()]
            stats = {folder: folder.stat() for folder in folders if folder and folder.is_dir()}
        except (SkillError, OSError):
            return {}
        return {folder.resolve(): (stat.st_ino, stat.st_ctime_ns) for folder, stat in stats.items()}

    def revision(self) -> object:
        """A cheap token for all that no watch on the folders shows."""
        workspace = self.workspace
        try:
            library = workspace.library
            memory = [library.memory.fingerprint(name) for name in library.memory.names]
            files = workspace.config, library.revision(), memory, self.folders()
            agent = id(workspace.model), [id(tool) for tool in workspace.tools]
            runs = workspace.agents.paused.revision(), _is_resuming(), self._costs.revision()
            return files, agent, runs
        except (SkillError, OSError) as error:
            return str(error)

    def rows(self) -> list[protocol.SkillRow] | None:
        """The skills as they are now, made quickly: only an edited or rechecked one is described.

        None if that needs the whole state.
        """
        for path in self.findings.take_news():
            self._rows.pop(path, None)
        with logging_suppress(_log, "The rows wait for the whole state", Exception):
            self._rows = SkillList(self.workspace, self.places, self.findings).rows(self._rows)
            return [row for _, row in self._rows.values()]
        return None

    def state(self, problems: list[Problem]) -> protocol.State:
        """The state as it is now. `problems` are those of the sidebar itself."""
        workspace, places = self.workspace, self.places
        try:
            return self._usable_state(places, problems)
        except SkillError as error:
            problem = Problem(error.path or CONFIG, error.line, "config", "error", error.message)
        except Exception as error:  # shown, because this thread has no cell to fail
            problem = Problem(workspace.root.name, None, "internal", "error", repr(error))
        self._rows = {}
        return protocol.State(self._origin(places, [problem]))

    def _usable_state(self, places: Places, problems: list[Problem]) -> protocol.State:
        workspace = self.workspace
        skills = SkillList(workspace, places, self.findings)
        pending, history = workspace.pending, workspace.history(limit=HISTORY_LENGTH)
        self.findings.follow(skills.catalog, history[0].id if history else None)
        self._rows = skills.rows({})
        resumable = self._resumable(problems)
        problems = [*problems, *skills.strays, *workspace.library.memory_problems()]
        sandbox = workspace.sandboxes.status()
        changes = self._facts_of([*pending, *history])
        # These stand above every section, as each may lack what such a source holds.
        problems += dict.fromkeys([*pending.problems, *history.problems])
        problems += workspace.library.storage_problems()
        return protocol.State(
            workspace=self._origin(places, problems),
            usable=True,
            sources=list(skills.sources.values()),
            skills=[row for _, row in self._rows.values()],
            unchecked=self.findings.unchecked,
            context=self._costs.views(),
            rules=list(workspace.rules),
            sandbox=protocol.SandboxView(summary=sandbox.describe(), problem=sandbox.problem),
            requests=[change for change in changes if change.status == "pending"],
            resumable=resumable,
            history=[change for change in changes if change.status != "pending"],
            agents=tree(workspace).agents,
        )

    def _resumable(self, problems: list[Problem]) -> list[protocol.PausedView]:
        """The runs that only wait to be resumed. One that cannot be read adds to `problems`."""
        if _is_resuming():
            return []
        agents = self.workspace.agents
        try:
            traces = [run.trace for run in agents.paused.all()]
            idle = (t for t in traces if not agents.is_running(t.conversation))
            return [
                {"conversation": t.conversation, "agent": t.agent, "prompt": t.prompt[:200]}
                for t in idle
                if not agents.waits_for(t)
            ]
        except SkillError as error:
            path = error.path or self.workspace.root.name
            problems.append(Problem(path, None, "paused-run", "warning", error.message))
            return []

    def _origin(self, places: Places, problems: list[Problem]) -> protocol.WorkspaceFacts:
        config = self.workspace.root / CONFIG
        return protocol.WorkspaceFacts(
            id=self.id,
            root=str(self.workspace.root),
            label=places.label(),
            served=places.served(self.workspace.root),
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


def _is_resuming() -> bool:
    runs = started_runs()
    return runs is not None and runs.is_resuming
