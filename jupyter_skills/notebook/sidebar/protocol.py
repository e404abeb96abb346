"""The messages on the comm. `labextension/src/protocol.ts` is generated from them and the calls.

A page says hello and is sent the whole state. From then on every page is sent the parts of it
that change. A call is answered after the update that it caused.
"""

import json
from dataclasses import dataclass, field
from typing import Any, Literal, TypedDict

from jupyter_skills import errors
from jupyter_skills.changes.rules import Rule
from jupyter_skills.commands.changes import ChangeFacts
from jupyter_skills.commands.facts import SkillFacts, SourceFacts
from jupyter_skills.commands.verbs.agents import AgentFacts

PROTOCOL = 2
"""The server and the kernel may be installed apart. Raise this when a message changes."""
MAX_EDIT_BYTES = 2**20


class HelloMessage(TypedDict):
    kind: Literal["hello"]
    server_root: str


class CallMessage(TypedDict):
    kind: Literal["call"]
    call: str
    workspace: str
    method: str
    params: dict[str, Any]


class WholeMessage(TypedDict):
    kind: Literal["whole"]
    protocol: int
    parts: dict[str, Any]


class UpdateMessage(TypedDict):
    kind: Literal["update"]
    parts: dict[str, Any]


class ReplyMessage(TypedDict):
    kind: Literal["reply"]
    call: str
    result: Any


class FailureMessage(TypedDict):
    kind: Literal["failure"]
    call: str
    error: str
    message: str


ToKernel = HelloMessage | CallMessage
FromKernel = WholeMessage | UpdateMessage | ReplyMessage | FailureMessage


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
    user: str
    config: str | None
    """The server's path of `skills.yaml`."""
    problems: list[ProblemView]


@dataclass(frozen=True)
class SourceRow(SourceFacts):
    problems: list[ProblemView]


@dataclass(frozen=True)
class SkillRow(SkillFacts):
    served: str | None
    manifest: str
    broken: bool
    problems: list[ProblemView]


class ExportView(TypedDict):
    signature: str
    summary: str


@dataclass
class Details:
    files: list[str]
    problems: list[ProblemView]
    exports: list[ExportView] = field(default_factory=list)
    import_line: str | None = None
    scripts: dict[str, str] = field(default_factory=dict)
    """For each script, the line that runs it."""
    untrusted: list[str] = field(default_factory=list)
    has_tests: bool = False
    failures: list[ProblemView] = field(default_factory=list)
    """Those of the last run of its tests."""


class Tests(TypedDict):
    ok: bool
    summary: str


@dataclass
class ContextPart:
    label: str
    when: Literal["always", "loaded", "on demand"]
    tokens: int
    text: str | None = None


@dataclass
class ContextView:
    parts: list[ContextPart]
    measured: str | None = None
    """The agent whose request was captured, or None for an estimate."""
    notes: list[str] = field(default_factory=list)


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
    details: dict[str, Details] = field(default_factory=dict)
    tests: dict[str, Tests] = field(default_factory=dict)
    context: ContextView | None = None
    rules: list[Rule] = field(default_factory=list)
    sandbox: SandboxView | None = None
    requests: list[ChangeFacts] = field(default_factory=list)
    history: list[ChangeFacts] = field(default_factory=list)
    agents: list[AgentFacts] = field(default_factory=list)


def encode(value: object) -> bytes:
    """A value of these types as JSON. A file name that is not Unicode must not break the comm."""
    return json.dumps(value, default=_fields, ensure_ascii=False).encode(errors="replace")


def _fields(value: Any) -> dict[str, object]:
    """What `dataclasses.asdict` gives, without its slow copying."""
    return {name: getattr(value, name) for name in value.__dataclass_fields__}
