"""The messages on the comm. `labextension/src/protocol.ts` is generated from them and the calls.

A page says hello and is sent the whole state. From then on every page is sent the parts of it
that change, or only the rows of a few skills. A call is answered after the update that it caused.
"""

import json
from dataclasses import dataclass, field
from typing import Any, Literal, TypedDict

from jupyter_skills import errors
from jupyter_skills.changes.rules import Rule
from jupyter_skills.commands.changes import ChangeFacts
from jupyter_skills.commands.facts import SkillFacts, SourceFacts
from jupyter_skills.commands.verbs.agents import AgentFacts
from jupyter_skills.distribution.forks import ForkState

PROTOCOL = 4
"""The server and the kernel may be installed apart. Raise this when a message changes."""
MAX_EDIT_BYTES = 2**20
RUN_KEY = "jupyter_skills_run"
"""Where the metadata of a run's output has its `RunMark`."""
REQUEST_KEY = "jupyter_skills_request"
"""Where the metadata of a request's card has its `RequestMark`."""
RUN_MOVED = "This run paused here. It went on in the cell that ran %skills resume."


class HelloMessage(TypedDict):
    kind: Literal["hello"]
    server_root: str


class Job(TypedDict):
    """What a call that may take long is about."""

    label: str
    """Such as "Evaluating"."""
    name: str
    path: str


class CallMessage(TypedDict):
    kind: Literal["call"]
    call: str
    workspace: str
    method: str
    params: dict[str, Any]
    job: Job | None
    """With this, the pages are told when the call begins, and how it goes on."""


class WholeMessage(TypedDict):
    kind: Literal["whole"]
    protocol: int
    parts: dict[str, Any]


class UpdateMessage(TypedDict):
    kind: Literal["update"]
    parts: dict[str, Any]
    rows: list[Any]
    """Rows of the part `skills`, each of which replaces the one with its path."""


class ReplyMessage(TypedDict):
    kind: Literal["reply"]
    call: str
    result: Any


@dataclass(frozen=True)
class CallProgress:
    """How far a long call has come."""

    output: str = ""
    """The end of what it has printed."""
    done: int = 0
    total: int = 0


class ProgressMessage(TypedDict):
    """Repeated while a job lasts, as a page that is reloaded meanwhile cannot ask for it."""

    kind: Literal["progress"]
    target: str
    """The comm's target. By this a page knows the message before it knows the comm's id."""
    call: str
    workspace: str
    job: Job
    progress: CallProgress


class FailureMessage(TypedDict):
    kind: Literal["failure"]
    call: str
    error: str
    message: str


ToKernel = HelloMessage | CallMessage
FromKernel = WholeMessage | UpdateMessage | ProgressMessage | ReplyMessage | FailureMessage


class RunMark(TypedDict):
    """By this a page finds a run's output again after a reload."""

    conversation: str
    status: str
    cell: str | None
    """The id of the cell that began the run, or resumed it."""
    began: float
    resumed: bool


class RequestMark(TypedDict):
    """By this a page finds a request's card, whose widget ends with its kernel."""

    id: str
    status: str


class Place(TypedDict):
    path: str | None
    """The virtual path if the gate reaches the file, or `/.jupyter-skills/...` for a run's."""
    served: str | None
    """The path on the Jupyter server, if it is an ordinary file under the server's root."""


class ProblemView(TypedDict):
    path: str
    line: int | None
    code: str
    severity: errors.Severity
    message: str
    place: Place


class WorkspaceFacts(TypedDict):
    id: str
    root: str
    label: str
    """Its name, with as much of its path as tells it from every other workspace."""
    served: str | None
    """The server's path of its root."""
    user: str
    config: str | None
    """The server's path of `skills.yaml`."""
    problems: list[ProblemView]


@dataclass(frozen=True)
class SourceRow(SourceFacts):
    problems: list[ProblemView]


class TestsTag(TypedDict):
    ok: bool
    summary: str
    stale: bool
    """Whether the skill has changed since."""


@dataclass(frozen=True)
class SkillRow(SkillFacts):
    served: str | None
    manifest: str
    broken: bool
    problems: list[ProblemView]
    """Those that `check` finds; until it has looked, those of the `SKILL.md`."""
    tests: TestsTag | None
    unreviewed: bool
    """Whether it has files that nobody has reviewed."""
    fork: ForkState | None
    """How it stands to the original that it shadows."""


@dataclass
class ContextPart:
    label: str
    tokens: int
    text: str | None = None


@dataclass
class ContextCost:
    """What one skill or one memory file adds to every request."""

    name: str
    path: str
    kind: Literal["skill", "loaded", "memory"]
    tokens: int


@dataclass
class ProviderCount:
    """What a provider counted in the first request of an agent's last run."""

    tokens: int
    model: str
    stale: bool
    """Whether the agent's context has changed since."""


@dataclass
class ContextView:
    """What one agent is sent with every request, in estimated tokens."""

    total: int | None = None
    """None until all the parts are known."""
    parts: list[ContextPart] = field(default_factory=list)
    costs: list[ContextCost] = field(default_factory=list)
    guidelines: list[ContextPart] = field(default_factory=list)
    """How much of each part is Deep Agents' own text on how to use it."""
    unsent: int = 0
    """The instructions that the agent reads only on demand."""
    measured: bool = False
    """Whether the parts are those of a captured request, with their text."""
    counted: ProviderCount | None = None
    problem: str | None = None


class PausedView(TypedDict):
    """A paused run whose requests are all settled."""

    conversation: str
    agent: str
    prompt: str


class SandboxView(TypedDict):
    summary: str
    problem: str | None


@dataclass
class State:
    """All that the sidebar draws. Each field is one part."""

    workspace: WorkspaceFacts
    revision: int = 0
    """Differs whenever a file of a source or of memory may have changed."""
    usable: bool = False
    """False while `skills.yaml` is wrong, which leaves the other parts empty."""
    sources: list[SourceRow] = field(default_factory=list)
    skills: list[SkillRow] = field(default_factory=list)
    unchecked: int = 0
    """How many skills `check` has not looked at."""
    context: dict[str, ContextView] = field(default_factory=dict)
    """By agent."""
    rules: list[Rule] = field(default_factory=list)
    sandbox: SandboxView | None = None
    requests: list[ChangeFacts] = field(default_factory=list)
    resumable: list[PausedView] = field(default_factory=list)
    history: list[ChangeFacts] = field(default_factory=list)
    agents: list[AgentFacts] = field(default_factory=list)


def encode(value: object) -> bytes:
    """A value of these types as JSON. A file name that is not Unicode must not break the comm."""
    return json.dumps(value, default=_fields, ensure_ascii=False).encode(errors="replace")


def _fields(value: Any) -> dict[str, object]:
    """What `dataclasses.asdict` gives, without its slow copying."""
    return {name: getattr(value, name) for name in value.__dataclass_fields__}
