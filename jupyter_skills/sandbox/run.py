"""A command to run in a sandbox, and what came of it."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

from jupyter_skills.sandbox.guest.protocol import Loan, Stop, Stream
from jupyter_skills.skill.model import Skill

OutputHandler = Callable[[Stream, bytes], None]


@dataclass(frozen=True)
class Status:
    """Which sandbox is in force, and what it lets through."""

    provider: str | None
    """`bubblewrap`, `nono`, `daytona` or the class of a passed-in sandbox; None if none works."""
    network: bool | None = False
    """None where that is up to a passed-in sandbox."""
    env: tuple[str, ...] = ()
    """The names of the variables that are handed in."""
    problem: str | None = None
    """Why there is no provider, and how to get one."""
    tried: bool = True
    """False for a local provider that has not been probed, so that it may yet be refused."""
    tools: tuple[str, ...] = ()
    """The folders of programs that are handed in."""

    @property
    def local(self) -> bool:
        return self.provider in ("bubblewrap", "nono")

    def describe(self) -> str:
        if self.provider is None:
            return "no sandbox"
        reach = {True: "network allowed", False: "no network", None: "no confinement of ours"}
        given = " and ".join([*self.env, *self.tools])
        variables = f", given {given}" if given else ""
        untried = "" if self.tried else ", not tried yet"
        return f"{self.provider}, {reach[self.network]}{variables}{untried}"


@dataclass
class Command:
    argv: list[str]
    seconds: float
    env: Mapping[str, str] = field(default_factory=dict)
    stdin: bytes | BinaryIO | None = None
    files: Mapping[str, bytes] = field(default_factory=dict)
    """What the work folder is to hold."""
    fresh: bool = True
    """Whether to throw away what earlier commands left."""
    merge_streams: bool = False
    returned_mb: int = 100
    returned_files: int = 1000
    on_output: OutputHandler | None = None
    skill: Skill | None = None
    """The skill that `$SKILL_DIR` names. Python can import from its top."""
    scripts: Sequence[tuple[Skill, str]] = ()
    """The files whose packages it gets. The name "" stands for a whole skill."""
    together: Sequence[tuple[Skill, str]] = ()
    """Those of them that one Python imports, which get one set of packages."""
    asked: Collection[str] = ()
    """The names of the packages that it gives to `uv run --with`."""
    plugins: Sequence[Skill] = ()
    """The shared files of the plugins that it names, to be copied as skills are."""
    typescript: bool = False
    """Whether Node is to read TypeScript, even if no script mentions any."""
    lent: Mapping[str, Loan] = field(default_factory=dict)
    """What else the work folder shows while it runs."""
    links: Mapping[str, str] = field(default_factory=dict)
    """The links to make among the copies of the skills."""

    # A `Preparation` works these out.
    environments: Sequence[Path] = ()
    search_paths: Mapping[str, list[str]] = field(default_factory=dict)


@dataclass(repr=False)
class ScriptResult:
    """What a script printed and made, and how it ended."""

    sandbox: Status
    exit_code: int = 0
    """124 after a timeout, and 128 plus the signal's number after any other kill."""
    stdout_bytes: bytes = b""
    stderr_bytes: bytes = b""
    stopped: Stop | None = None
    """Why the run was ended, if it did not end by itself."""
    files: dict[str, Path] = field(default_factory=dict)
    """The files that the script made or changed, by their names in its work folder."""
    notes: list[str] = field(default_factory=list)
    """The limits that it met, what it lacked, and what the sandbox refused it."""

    @property
    def stdout(self) -> str:
        return readable(self.stdout_bytes)

    @property
    def stderr(self) -> str:
        return readable(self.stderr_bytes)

    def __repr__(self) -> str:
        return f"<ScriptResult with exit code {self.exit_code} in {self.sandbox.describe()}>"


def readable(data: bytes) -> str:
    """Decode UTF-8, and spell any other byte as `\\xff`."""
    return data.decode(errors="backslashreplace")
