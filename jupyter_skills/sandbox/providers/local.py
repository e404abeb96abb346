"""A sandbox on this machine. Its guest stays up between runs, so that a run costs one fork."""

import json
import os
import select
import shlex
import site
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from jupyter_skills.errors import UnavailableError
from jupyter_skills.sandbox.base import GRACE_SECONDS, Events, Sandbox, guest_files
from jupyter_skills.sandbox.environments.cache import cache_folder
from jupyter_skills.sandbox.environments.target import Target
from jupyter_skills.sandbox.guest import folders
from jupyter_skills.sandbox.guest.protocol import (
    ENVIRONMENTS,
    HOME,
    KIT,
    SKILLS,
    WORK,
    GuestJob,
    Task,
)
from jupyter_skills.sandbox.providers import confinement
from jupyter_skills.sandbox.providers.allowlist import ReadAllowlist
from jupyter_skills.sandbox.run import Command, readable
from jupyter_skills.skill.model import Skill

# A shell outlives the guest and removes its folder, even if the kernel was killed.
_THEN_REMOVE_FOLDER = '"$@"; chmod -R u+rwX "$0"; rm -rf "$0"'


class LocalSandbox(Sandbox):
    """Confined by `provider`, which is `bubblewrap` or `nono`, and kept out of `private`.

    It takes over a `spare` sandbox's copies of the skills, which no command can have changed.
    """

    def __init__(
        self,
        provider: str,
        private: Sequence[Path],
        network: bool,
        tools: Sequence[Path] = (),
        spare: Sandbox | None = None,
    ) -> None:
        super().__init__()
        reach = ReadAllowlist(private, network, tools)
        with suppress(OSError):  # then nothing can be built, and the builder says why
            cache_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        self._cache = _cache_identity()
        self._provider = provider
        self._folder = _new_folder()
        self._stopped = False
        self._furnish(reach)
        if isinstance(spare, LocalSandbox) and spare.alive:
            spare._path(SKILLS).replace(self._path(SKILLS))
            self.mirror = spare.mirror
        self.python = sys.executable
        if provider == "bubblewrap":
            self.base, start = "", confinement.under_bubblewrap
        else:
            self.base, start = str(self._folder), confinement.under_nono
        guest = start(self._folder, reach, network)
        self._socket, theirs = socket.socketpair()
        self._events = self._socket.makefile("rb")
        with theirs:
            self._process = subprocess.Popen(
                ["/bin/sh", "-c", _THEN_REMOVE_FOLDER, str(self._folder), *guest],
                cwd=self._path(KIT),
                env=self._environment(reach, network),
                stdin=theirs.fileno(),
                stdout=theirs.fileno(),
                stderr=subprocess.PIPE,
                start_new_session=True,
            )

    @property
    def alive(self) -> bool:
        is_up = not self._stopped and self._process.poll() is None and self._path(KIT).exists()
        return is_up and self._cache == _cache_identity()

    def target(self) -> Target:
        return Target.kernel()

    def stop(self) -> None:
        self._stopped = True
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_WR)

    def close(self) -> None:
        self._hang_up()

    def _hang_up(self) -> str:
        """End the guest, and return its last words."""
        self.stop()
        self._events.close()
        self._socket.close()
        with suppress(subprocess.TimeoutExpired, ValueError):
            return readable(self._process.communicate(timeout=10)[1]).strip()
        return ""

    def _exchange(self, skills: Sequence[Skill], task: Task, command: Command) -> Events:
        folders.apply(self._path(SKILLS), self.mirror.changes(skills, command.links))
        job: GuestJob = {"task": task}
        with self._standard_input(command.stdin), suppress(ConnectionError, TimeoutError):
            self._socket.settimeout(min(command.seconds + GRACE_SECONDS, threading.TIMEOUT_MAX))
            self._socket.sendall(json.dumps(job).encode() + b"\n")
            for line in self._events:
                yield json.loads(line)
        cause = self._hang_up().rpartition("\n")[2] or "it was ended"
        raise UnavailableError(f"The {self._provider} sandbox failed: {cause}")

    @contextmanager
    def _standard_input(self, source: bytes | BinaryIO | None) -> Iterator[None]:
        """Offer bytes as a file and a stream as a pipe. A script never holds our descriptor."""
        file, ended = self._path(f"{KIT}/stdin"), threading.Event()
        if isinstance(source, bytes):
            file.write_bytes(source)
        elif source is not None:
            os.mkfifo(file)
            threading.Thread(target=_feed, args=[source, file, ended], daemon=True).start()
        try:
            yield
        finally:
            ended.set()
            file.unlink(missing_ok=True)

    def _path(self, path: str) -> Path:
        return Path(f"{self._folder}{path}")

    def _furnish(self, reach: ReadAllowlist) -> None:
        for folder in (SKILLS, WORK, HOME, f"{KIT}/packages"):
            self._path(folder).mkdir(parents=True)
        for path, data in guest_files().items():
            self._path(path).parent.mkdir(parents=True, exist_ok=True)
            self._path(path).write_bytes(data)
        folders.furnish(self._path(KIT))
        if self._provider == "bubblewrap":
            self._path(ENVIRONMENTS).mkdir()
        else:
            self._path(ENVIRONMENTS).symlink_to(cache_folder())
        for name, package in reach.packages.items():
            link = self._path(f"{KIT}/packages/{name}")
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(package)
        if reach.node and reach.node_modules:
            self._path(f"{KIT}/bin/node").symlink_to(reach.node)
            self._path("/node_modules").symlink_to(reach.node_modules)

    def _environment(self, reach: ReadAllowlist, network: bool) -> dict[str, str]:
        kit = self.base + KIT
        env = {
            "PATH": os.pathsep.join(reach.programs),
            "PYTHONPATH": os.pathsep.join([*reach.python_path, f"{kit}/packages"]),
            "PYTHONUSERBASE": site.getuserbase(),
            "LANG": "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8",
            "USER": confinement.USER,
            "GIT_CONFIG_NOSYSTEM": "1",  # git gives up on a file that it is refused
        }
        if self._provider == "nono" and sys.platform == "linux":
            env["JUPYTER_SKILLS_NO_SHM"] = "1"
        if not network:  # npm gives up on a file of certificates that this machine's settings name
            env["npm_config_globalconfig"] = f"{kit}/npmrc"
        if libraries := os.environ.get("LD_LIBRARY_PATH"):  # some builds of Python need it
            env["LD_LIBRARY_PATH"] = libraries
        return env


def _cache_identity() -> tuple[Path, int] | None:
    """Changes if the folder of environments is made anew, which a mount does not follow."""
    folder = cache_folder()
    return (folder, folder.stat().st_ino) if os.path.isdir(folder) else None


def _new_folder() -> Path:
    """Make a private folder whose path can stand unquoted in a command."""
    temp = os.path.realpath(tempfile.gettempdir())
    parent = temp if shlex.quote(temp) == temp else os.path.realpath("/tmp")
    return Path(tempfile.mkdtemp(prefix="jupyter-skills-", dir=parent))


def _feed(source: BinaryIO, fifo: Path, ended: threading.Event) -> None:
    """Copy input as it comes, and take none after the run: it may be a terminal's."""
    with suppress(OSError), open(os.open(fifo, os.O_WRONLY), "wb") as pipe:
        while not ended.is_set():
            if select.select([source], [], [], 0.05)[0] and not ended.is_set():
                if not (data := os.read(source.fileno(), 2**16)):
                    return
                pipe.write(data)
                pipe.flush()
