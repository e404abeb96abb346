"""The agent's runs in a kernel: each shows in its cell, and goes on there after an approval."""

import contextvars
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import Any

from IPython.core.interactiveshell import InteractiveShell
from IPython.display import DisplayHandle, display

from jupyter_skills.agent.reporting.trace import Trace
from jupyter_skills.agent.specs import find_agent
from jupyter_skills.commands.result import Message
from jupyter_skills.commands.traces import Traces
from jupyter_skills.errors import Problem, SkillError
from jupyter_skills.notebook.sidebar.context.costs import RequestLog
from jupyter_skills.notebook.sidebar.protocol import RUN_KEY, RUN_MOVED, RunMark
from jupyter_skills.workspace import Workspace

MAX_REDRAWN = 10
SETTLED = "Its requests are settled. Press Resume in the sidebar, or run `%skills resume`."


@dataclass(eq=False)
class CellRun:
    """A run, and the output in which it is drawn."""

    workspace: Workspace
    model: Any = None
    tools: list[Any] = field(default_factory=list)
    variable: str | None = None
    trace: Trace | None = None
    carded: set[str] = field(default_factory=set)
    gaps: list[Problem] = field(default_factory=list)
    """The sources that were unavailable when it began or went on."""
    output: Any = field(default_factory=DisplayHandle)
    cell: contextvars.Context = field(default_factory=contextvars.copy_context)
    """Tells the kernel which cell a thread's output belongs to."""
    cell_id: str | None = None
    began: float = field(default_factory=time.time)
    notes: tuple[str, ...] = ()
    is_resumed: bool = False
    on_finish: Callable[[Trace], list[str]] | None = None
    """Gives notes to show below the run, also if it finishes after an approval."""


class KernelRuns:
    """Runs prompts, and resumes each paused run once its requests are settled in this kernel."""

    def __init__(self, shell: InteractiveShell) -> None:
        self.last: Trace | None = None
        """The run that came to rest most recently."""
        self._shell = shell
        self._kernel: Any = getattr(shell, "kernel", None)
        self._paused: dict[str, CellRun] = {}  # by conversation
        self._once_paused: deque[CellRun] = deque(maxlen=MAX_REDRAWN)
        self._resuming: set[threading.Thread] = set()
        self._watched: set[Workspace] = set()
        self._turn = threading.RLock()  # one run at a time, whether in a cell or between cells
        self._in_cell = True
        self._due = False
        shell.events.register("pre_run_cell", self._cell_begins)
        shell.events.register("post_run_cell", self._cell_ends)

    def start(
        self, run: CellRun, prompt: str, agent: str, conversation: str, files: dict[str, bytes]
    ) -> Trace:
        with self._my_turn():
            agents, left = run.workspace.agents, self._paused.get(conversation)
            start = partial(agents.run, prompt, agent=agent, conversation=conversation, files=files)
            log = RequestLog.of(run.workspace)
            content = log.content(run.workspace, find_agent(run.workspace, agent))
            run.cell_id = self._current_cell()
            try:
                return self._follow(run, start)
            finally:
                if run.trace:
                    log.note_run(run.trace, content)
                if left and left.trace and run.trace:
                    note = "A later prompt took this run's place. Its requests stay open."
                    self._draw(left, left.trace, note)

    def resume(self, workspace: Workspace, trace: Trace) -> Trace:
        """Go on with a run in the current cell. The cell in which it paused then says so."""
        with self._my_turn():
            left = self._paused.pop(trace.conversation, None)
            run = replace(left or CellRun(workspace), output=DisplayHandle(), began=time.time())
            run.trace, run.cell = None, contextvars.copy_context()
            run.cell_id, run.is_resumed = self._current_cell(), True
            try:
                resumed = self._follow(run, partial(workspace.agents.resume, trace.conversation))
            finally:
                if left and run.trace:
                    left.trace = None
                    left.output.update(Message(RUN_MOVED))
            workspace.agents.current.setdefault(trace.agent, trace.conversation)
            return resumed

    @property
    def is_resuming(self) -> bool:
        """Whether this kernel is about to go on with a paused run by itself, or is at it."""
        return bool(self._resuming or (self._paused and self._in_cell and self._due))

    def redraw(self) -> None:
        """Draw the latest runs that paused again, for a page that was away while they went on."""
        for run in list(self._once_paused):
            if run.trace:
                if run.trace.status not in ("paused", "running"):
                    run.cell_id = None  # an output that was cleared stays cleared
                self._draw(run, run.trace, *run.notes)

    def _current_cell(self) -> str | None:
        message = self._kernel.get_parent() if self._kernel else {}
        cell_id: str | None = message.get("metadata", {}).get("cellId")
        return cell_id

    def _follow(self, run: CellRun, go: Callable[..., Trace]) -> Trace:
        latest: list[Trace] = []
        run.gaps = run.workspace.skills.unavailable

        def watch(trace: Trace) -> None:
            latest[:] = [trace]
            if self._kernel:  # a terminal cannot redraw, so it is shown only the end
                self._draw(run, trace)

        try:
            latest[:] = [go(model=run.model, tools=run.tools, watch=watch)]
        finally:
            for trace in latest:
                self.last = trace
                self._draw(run, trace)
                if run.variable:
                    self._shell.user_ns[run.variable] = trace
        if latest[0].status == "paused":
            self._await_approval(run, latest[0])
        elif latest[0].status == "finished" and run.on_finish:
            self._draw(run, latest[0], *run.on_finish(latest[0]))
        return latest[0]

    def _draw(self, run: CellRun, trace: Trace, *notes: str) -> None:
        draw = run.output.update if run.trace else run.output.display
        run.trace, run.notes = trace, notes
        result = Traces([trace], list(notes))
        result.note_gaps(run.gaps, of_all=False)
        mark = RunMark(
            conversation=trace.conversation,
            status=trace.status,
            cell=run.cell_id,
            began=run.began,
            resumed=run.is_resumed,
        )
        draw(result, metadata={RUN_KEY: mark})

    def _await_approval(self, run: CellRun, trace: Trace) -> None:
        from jupyter_skills.notebook.widgets.request import show_request

        workspace = run.workspace
        self._paused[trace.conversation] = run
        if run not in self._once_paused:
            self._once_paused.append(run)
        if workspace not in self._watched:
            self._watched.add(workspace)
            workspace.subscribe(self._changed)
            workspace.subscribe(self._note_settled, elsewhere=True)
        for id in workspace.agents.waits_for(trace):
            if id not in run.carded:
                run.carded.add(id)
                show_request(workspace, workspace.requests.get(id))
        self._changed()  # a request may have been settled while the run was still at work

    def _changed(self) -> None:
        self._due = True
        if self._paused and not self._in_cell:
            self._resuming.add(thread := threading.Thread(target=self._resume_between_cells))
            thread.daemon = True
            thread.start()

    def _note_settled(self) -> None:
        """Say how to go on with a run whose requests somebody else has settled."""
        if self.is_resuming or not self._turn.acquire(blocking=False):
            return
        try:
            for run in list(self._paused.values()):
                if run.trace and not run.notes and not run.workspace.agents.waits_for(run.trace):
                    run.cell.copy().run(self._draw, run, run.trace, SETTLED)
        finally:
            self._turn.release()

    def _cell_begins(self, info: object) -> None:
        self._in_cell = True

    def _cell_ends(self, result: object) -> None:
        """Resume before the next cell, so that a notebook which approves always runs alike."""
        with suppress(KeyboardInterrupt):
            while self._due and self._paused:
                self._due = False
                with self._my_turn():
                    for run in self._ready():
                        state = self._go_on(run)
                        display(Message(f"The agent's run went on in its own cell. {state}"))
        self._in_cell = False
        if self._due:
            self._changed()
        if self._paused and getattr(self._kernel, "saved_sigint_handler", None) == signal.SIG_IGN:
            # An idle kernel ignores the stop button. This is the handler that it goes back to.
            self._kernel.saved_sigint_handler = lambda *_: self._stop()

    def _resume_between_cells(self) -> None:
        try:
            with self._turn:
                for run in self._ready():
                    run.cell.run(self._go_on, run)
        finally:
            self._resuming.discard(threading.current_thread())

    def _ready(self) -> Iterator[CellRun]:
        for conversation, run in list(self._paused.items()):
            with suppress(SkillError):  # a source that is down, or a slip in skills.yaml
                if not run.workspace.agents.paused.get(conversation):
                    del self._paused[conversation]  # another process has taken it up
                elif run.trace and not run.workspace.agents.waits_for(run.trace):
                    yield self._paused.pop(conversation)

    def _go_on(self, run: CellRun) -> str:
        """Resume a run that no cell waits for, and so can fail. Returns how it stands."""
        assert run.trace
        try:
            resume = partial(run.workspace.agents.resume, run.trace.conversation)
            error = self._follow(run, resume).error
        except SkillError as refusal:
            error = str(refusal)
        if error:
            self._draw(run, run.trace, f"{error} `%skills resume` tries again.")
        return error or run.trace.ending()

    @contextmanager
    def _my_turn(self) -> Iterator[None]:
        """Wait for a run that went on between cells. The stop button ends that one too."""
        try:
            self._turn.acquire()
        except KeyboardInterrupt:
            self._stop()
            raise
        try:
            yield
        finally:
            self._turn.release()

    def _stop(self) -> None:
        for workspace in list(self._watched):
            workspace.agents.stop()


@cache
def kernel_runs(shell: InteractiveShell) -> KernelRuns:
    return KernelRuns(shell)


def started_runs() -> KernelRuns | None:
    """This kernel's runs, if it has had any."""
    return kernel_runs(InteractiveShell.instance()) if kernel_runs.cache_info().currsize else None


@contextmanager
def stopping_quietly() -> Iterator[None]:
    """Let the stop button fail the cell with one line, and not a traceback through a wait."""
    try:
        yield
    except KeyboardInterrupt as interrupt:
        lines = ["Stopped. The agent writes nothing more."]
        vars(interrupt)["_render_traceback_"] = lambda: lines
        raise
