"""The sandbox backend of a plain Deep Agent, as a place to run Python entrypoints."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from deepagents.backends.protocol import SandboxBackendProtocol

from jupyter_skills.catalog.view import SkillView
from jupyter_skills.config import SandboxConfig
from jupyter_skills.errors import UnavailableError
from jupyter_skills.interpreter.packages import Packages
from jupyter_skills.sandbox.lease import Lease
from jupyter_skills.sandbox.mirror import copy_path
from jupyter_skills.sandbox.providers.remote import RemoteSandbox
from jupyter_skills.sandbox.run import Command, ScriptResult, Status

# Runs a command in the folder where the backend's own commands start.
_FROM_FOLDER = ["sh", "-c", 'cd "$0" && exec "$@"']


class BackendShell:
    """`backend` gives the sandbox of the agent that is calling, if it has one."""

    def __init__(
        self,
        backend: Callable[[], SandboxBackendProtocol | None],
        view: SkillView,
        packages: Packages,
    ) -> None:
        self._backend = backend
        self._view = view
        self._packages = packages
        self._sandboxes: dict[int, tuple[RemoteSandbox, threading.Lock]] = {}
        self._folders: dict[object, str] = {}

    @contextmanager
    def lease(self) -> Iterator[Lease]:
        if (backend := self._backend()) is None:
            raise UnavailableError("The skill is Python, and there is no sandbox to run it in.")
        new = RemoteSandbox(backend), threading.Lock()
        sandbox, lock = self._sandboxes.setdefault(id(backend), new)
        with lock:
            if sandbox not in self._folders:
                self._folders[sandbox] = backend.execute("pwd").output.strip().partition("\n")[0]
            status = Status(type(backend).__name__, None)
            environments = self._packages.environments().for_target(sandbox.target)
            yield Lease(sandbox, SandboxConfig(), status, environments)

    def places(self, lease: Lease) -> dict[str, str]:
        base = lease.sandbox.base
        return {skill.path: base + copy_path(skill.path) for skill in self._view.catalog().all}

    def run(self, lease: Lease, command: Command) -> ScriptResult:
        argv = [*_FROM_FOLDER, self._folders[lease.sandbox], *command.argv]
        return lease.run([skill for skill, _ in command.scripts], replace(command, argv=argv)).run

    def close(self) -> None:
        """Remove the copies of skills from the sandboxes."""
        while self._sandboxes:
            self._sandboxes.popitem()[1][0].close()
        self._folders.clear()
