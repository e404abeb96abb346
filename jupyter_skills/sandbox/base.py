"""What every sandbox does, wherever it is."""

import os
import re
from abc import ABC, abstractmethod
from base64 import b64decode
from collections.abc import Generator, Iterable, Sequence
from contextlib import closing
from functools import cache
from pathlib import Path
from typing import NamedTuple

from jupyter_skills import observation
from jupyter_skills.config import SandboxConfig
from jupyter_skills.errors import UnavailableError
from jupyter_skills.sandbox.environments.target import Target
from jupyter_skills.sandbox.guest.protocol import (
    HOME,
    KIT,
    MAX_PROCESSES,
    MAX_WRITTEN_BYTES,
    SKILLS,
    TEMP,
    Exit,
    FileChanges,
    Link,
    MadeFile,
    Opened,
    Output,
    PackedFile,
    Task,
)
from jupyter_skills.sandbox.mirror import Mirror, pack
from jupyter_skills.sandbox.run import Command, ScriptResult, Status
from jupyter_skills.skill.files import File
from jupyter_skills.skill.model import Skill

Events = Generator[Output | MadeFile | Opened | Exit, None, None]

GRACE_SECONDS = 60
"""How long past a command's timeout we wait for the guest before we take it for dead."""

_SCRATCH = re.compile(
    r"tmp\w{8}\b|tmp\.\w{10}$|lu\w+\.tmp$|pymp-|psm_|sem\.|hsperfdata|node-compile|OSL_PIPE|pip-"
    r"|pytest-of-"
)
"""The names under which programs keep files for themselves."""

_OFFLINE = {"PIP_NO_INDEX": "1", "UV_OFFLINE": "1", "npm_config_offline": "true"}
"""Spares an installer the wait for a network that is not there."""


class CommandOutcome(NamedTuple):
    run: ScriptResult
    files: dict[str, bytes | None]
    """The files of the work folder that changed, with None for those that were removed."""


class Sandbox(ABC):
    """Holds copies of skills and a work folder, and runs one command at a time."""

    base: str
    """What a command puts before `/skills` and `/sandbox` to reach them."""
    python: str

    def __init__(self) -> None:
        self.mirror = Mirror()
        self._work: dict[str, str] | None = None

    @property
    @abstractmethod
    def alive(self) -> bool: ...

    @abstractmethod
    def target(self) -> Target:
        """The Python and the machine that packages must suit."""

    @abstractmethod
    def stop(self) -> None:
        """End the running command and its whole tree. Any thread may call this."""

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def _exchange(self, skills: Sequence[Skill], task: Task, command: Command) -> Events:
        """Sync the skills, lay out standard input, and have the guest do the task."""

    def forget(self) -> None:
        """Have the next command start in an empty work folder."""
        self._work = None

    def run(
        self, skills: Sequence[Skill], command: Command, config: SandboxConfig, status: Status
    ) -> CommandOutcome:
        """Bring the copies of `skills` up to date, drop any others, and run the command."""
        try:
            task = self._task(command, config, status)
            with closing(self._exchange(skills, task, command)) as events:
                outcome = _collect(events, command, config, status)
        except BaseException:
            self.mirror, self._work = Mirror(), None
            self.stop()
            raise
        if self._work is not None:
            for name, data in outcome.files.items():
                self._work.pop(name, None)
                if data is not None:
                    self._work[name] = File(data).version
        return outcome

    def _task(self, command: Command, config: SandboxConfig, status: Status) -> Task:
        env = {
            "HOME": self.base + HOME,
            "TMPDIR": self.base + TEMP,
            "MPLBACKEND": "Agg",
            "PYTHONDONTWRITEBYTECODE": "1",
            "PYTHONUNBUFFERED": "1",
            "JUPYTER_SKILLS_KIT": self.base + KIT,
            "JUPYTER_SKILLS_NETWORK": "" if status.network is False else "1",
            **(_OFFLINE if status.network is False else {}),
            **command.env,
        }
        paths = {"PYTHONPATH": [f"{self.base}{KIT}/site"], **command.search_paths}
        paths["PATH"] = [f"{self.base}{KIT}/bin", *paths.get("PATH", [])]
        return {
            "argv": command.argv,
            "env": env,
            "search_paths": paths,
            "secrets": {name: os.environ[name] for name in status.env},
            "stdin": None if command.stdin is None else f"{self.base}{KIT}/stdin",
            "merge_streams": command.merge_streams,
            "seconds": command.seconds,
            "memory_bytes": int(config.memory_mb * 2**20),
            "output_bytes": int(config.output_kb * 2**10),
            "disk_bytes": MAX_WRITTEN_BYTES,
            "returned_bytes": command.returned_mb * 2**20,
            "returned_files": command.returned_files,
            "work": self._work_changes(command),
            "lent": dict(command.lent),
            "watch": self.base + SKILLS if observation.current.get() else None,
        }

    def _work_changes(self, command: Command) -> FileChanges:
        clear = command.fresh or self._work is None
        old = {} if clear else self._work or {}
        new = {name: File(data).version for name, data in command.files.items()}
        changed: dict[str, PackedFile | Link | None] = dict.fromkeys(old.keys() - new.keys())
        for name, data in command.files.items():
            if old.get(name) != new[name]:
                changed[name] = pack(File(data, data.startswith(b"#!")))
        self._work = None if command.fresh else new
        return {"clear": clear, "files": changed}


@cache
def guest_files() -> dict[str, bytes]:
    """The guest program, by path below a sandbox's base."""
    guest = Path(__file__).with_name("guest")
    files = (file for file in guest.rglob("*") if file.suffix in (".py", ".sh", ".mjs"))
    return {
        f"{KIT}/guest/{file.relative_to(guest).as_posix()}": file.read_bytes() for file in files
    }


def is_plain_name(name: str) -> bool:
    """Whether a name is a relative path that stays inside its folder."""
    return "\0" not in name and not {"", ".", ".."} & set(name.split("/"))


def _collect(
    events: Iterable[Output | MadeFile | Opened | Exit],
    command: Command,
    config: SandboxConfig,
    status: Status,
) -> CommandOutcome:
    output = {"stdout": bytearray(), "stderr": bytearray()}
    made: dict[str, bytes | None] = {}
    for event in events:
        if event["event"] == "output":
            data = b64decode(event["data"])
            output[event["stream"]] += data
            if command.on_output:
                command.on_output(event["stream"], data)
        elif event["event"] == "opened":
            _note_opened(event["names"])
        elif event["event"] == "exit":
            code = {None: event["code"], "timeout": 124}.get(event["stopped"], 137)
            run = ScriptResult(status, code, bytes(output["stdout"]), bytes(output["stderr"]))
            run.stopped, run.notes = event["stopped"], _limits_met(event, command, config)
            run.notes += _discarded(event["temporary"], run)
            return CommandOutcome(run, made)
        elif is_plain_name(event["name"]):
            made[event["name"]] = None if event["data"] is None else b64decode(event["data"])
    raise UnavailableError(f"The {status.provider} sandbox ended before the command did.")


def _note_opened(names: list[str] | None) -> None:
    if seen := observation.current.get():
        seen.files += (f"{SKILLS}/{name}" for name in names or () if is_plain_name(name))
        if names is None:
            seen.outage = "The sandbox cannot tell which files were read. Raise inotify's limits."


def _limits_met(end: Exit, command: Command, config: SandboxConfig) -> list[str]:
    stops = {
        "timeout": f"Stopped at the time limit of {command.seconds:g} s (sandbox.timeout).",
        "memory": f"Stopped at the memory limit of {config.memory_mb:g} MiB (sandbox.memory_mb).",
        "output": f"Stopped, and the output cut, at {config.output_kb:g} KiB (sandbox.output_kb).",
        "processes": f"Stopped at the limit of {MAX_PROCESSES} processes.",
        "disk": f"Stopped at the limit of {MAX_WRITTEN_BYTES / 2**30:g} GiB of files.",
        "interrupt": "Interrupted.",
    }
    notes = [stops[end["stopped"]]] if end["stopped"] else []
    if end["left"]:
        notes.append(
            f"{end['left']} of the files made did not come back: the limit is "
            f"{command.returned_files:,} files and {command.returned_mb} MiB."
        )
    return notes


def _discarded(names: Iterable[str], run: ScriptResult) -> list[str]:
    """A note on the files left in the temporary folder, less those that are a program's own."""
    printed = run.stdout_bytes + run.stderr_bytes
    meant = [name for name in names if not _SCRATCH.match(name) or os.fsencode(name) in printed]
    paths = [f"{TEMP}/{name}".replace(f"{HOME}/", "~/") for name in meant[:5]]
    note = (
        f"{', '.join(paths)} did not come back, as {TEMP} and the home folder are the sandbox's "
        "own. Only files in the work folder do: use a relative path."
    )
    return [note] if paths else []
