"""What the kernel and the guest say to each other: one job in, then events out, as JSON lines."""

from __future__ import annotations

from typing import Literal, TypedDict

# The folders of a sandbox, below its base. Under bubblewrap the base is the root.
SKILLS = "/skills"
WORK = "/sandbox"
TEMP = "/tmp"
HOME = "/tmp/home"
KIT = "/.kit"
ENVIRONMENTS = "/.kit/environments"

MAX_PROCESSES = 512
MAX_WRITTEN_BYTES = 2**31
"""For one file, and for the work folder and the temporary folder together."""

Stream = Literal["stdout", "stderr"]
Stop = Literal["timeout", "memory", "output", "processes", "disk", "interrupt"]


class PackedFile(TypedDict):
    """A file to write. Here and below, bytes travel as base64."""

    data: str
    executable: bool


class Link(TypedDict):
    """A symbolic link to make."""

    target: str


class Loan(TypedDict):
    """What the work folder shows during one command: a link to `source`, or a copy of it."""

    source: str
    copy: bool


class FileChanges(TypedDict):
    """Files to write into a folder or, where the content is None, to remove from it."""

    clear: bool
    files: dict[str, PackedFile | Link | None]


class Task(TypedDict):
    """A command and its limits."""

    argv: list[str]
    env: dict[str, str]
    search_paths: dict[str, list[str]]
    """The folders to put first in variables such as `PATH`."""
    secrets: dict[str, str]
    """The variables that `skills.yaml` hands in."""
    stdin: str | None
    """The path of the file to read from."""
    merge_streams: bool
    seconds: float
    memory_bytes: int
    output_bytes: int
    disk_bytes: int
    returned_bytes: int
    returned_files: int
    work: FileChanges
    lent: dict[str, Loan]
    watch: str | None
    """The folder in which to note the files that the command opens."""


class GuestJob(TypedDict, total=False):
    skills: FileChanges
    task: Task


class Output(TypedDict):
    event: Literal["output"]
    stream: Stream
    data: str


class MadeFile(TypedDict):
    """A file of the work folder that the command wrote or, if `data` is None, removed."""

    event: Literal["file"]
    name: str
    data: str | None


class Opened(TypedDict):
    """The files that the command opened in the folder `watch`, or None if that is not known."""

    event: Literal["opened"]
    names: list[str] | None


class Exit(TypedDict):
    """The last event of a job."""

    event: Literal["exit"]
    code: int
    stopped: Stop | None
    left: int
    """How many files did not come back, being too many or too large."""
    temporary: list[str]
    """Some of the files that the command left in the temporary folder."""


class Stale(TypedDict):
    """The copies of the skills are not as the last job left them, so nothing was done."""

    event: Literal["stale"]
