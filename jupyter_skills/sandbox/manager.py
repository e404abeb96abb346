"""A workspace's sandboxes: which provider is in force, and who gets which sandbox."""

import os
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, NamedTuple

from jupyter_skills.catalog.view import SkillView
from jupyter_skills.config import SandboxConfig
from jupyter_skills.errors import SkillError, UnavailableError
from jupyter_skills.sandbox import confinement, scripts, transfers
from jupyter_skills.sandbox.base import CommandOutcome, Sandbox
from jupyter_skills.sandbox.hints import missing_dependency
from jupyter_skills.sandbox.local import LocalSandbox
from jupyter_skills.sandbox.mirror import copy_path
from jupyter_skills.sandbox.run import Command, OutputHandler, ScriptResult, Status
from jupyter_skills.skill.model import Skill

if TYPE_CHECKING:
    from deepagents.backends.protocol import SandboxBackendProtocol

MAX_IDLE = 8
"""How many sandboxes stay up between commands."""


class Tenant(NamedTuple):
    """Who uses a sandbox. Nothing that one tenant leaves in a work folder reaches another."""

    agent: str | None
    """None for the person."""
    purpose: Hashable
    """A skill's path, a conversation, or whatever else tells the agent's tenants apart."""


@dataclass
class _Slot:
    lock: threading.Lock = field(default_factory=threading.Lock)
    users: int = 0
    sandbox: Sandbox | None = None
    tenant: Tenant | None = None

    def close(self) -> None:
        with self.lock:
            if self.sandbox:
                self.sandbox.close()
            self.sandbox = None


@dataclass
class Lease:
    """One sandbox, for one tenant alone until it is given back."""

    sandbox: Sandbox
    config: SandboxConfig
    status: Status

    def run(self, skills: Sequence[Skill], command: Command) -> CommandOutcome:
        outcome = self.sandbox.run(skills, command, self.config, self.status)
        for path, reason in self.sandbox.mirror.skipped.items():
            if len(skills) == 1 or outcome.run.exit_code:
                outcome.run.notes.append(f"{path} is not in the sandbox. {reason}")
        return outcome


class Sandboxes:
    """Starts sandboxes when they are first needed, and keeps them for the next command.

    `sources` gives the folders that hold skills, which are kept from scripts as `root` is.
    """

    def __init__(
        self,
        root: Path,
        config: Callable[[], SandboxConfig] = SandboxConfig,
        sources: Callable[[], Iterable[Path]] = tuple,
    ) -> None:
        self._root = root
        self._sources = sources
        self._config = config
        self._passed_in: SandboxBackendProtocol | None = None
        self._slots: OrderedDict[Hashable, _Slot] = OrderedDict()
        self._lock = threading.Lock()
        self._interrupts = 0

    def use(self, sandbox: "SandboxBackendProtocol | None") -> None:
        """Run everything in this Deep Agents sandbox from now on, or with None as before."""
        if sandbox is not None and not hasattr(sandbox, "execute"):
            name = type(sandbox).__name__
            raise SkillError(f"A {name} cannot run commands. Pass a Deep Agents sandbox backend.")
        self.close()
        self._passed_in = sandbox

    def status(self) -> Status:
        """Say which provider is or would be in force."""
        try:
            return self._status(self._config())
        except SkillError as error:
            return Status(None, problem=str(error))

    def run_script(
        self,
        view: SkillView,
        name: str,
        script: str,
        *args: object,
        timeout: float | None = None,
        stdin: str | bytes | BinaryIO | None = None,
        inputs: transfers.Inputs = (),
        on_output: OutputHandler | None = None,
    ) -> ScriptResult:
        """Run one of a skill's scripts in an empty work folder, to which `inputs` are copied."""
        if timeout is not None and not timeout > 0:
            raise SkillError(f"The timeout must be a number of seconds above 0, not {timeout}.")
        skill = view.find(name)
        found = scripts.find_script(skill, script)
        words = scripts.arguments(args)
        files = transfers.read_inputs(inputs)
        with self.lease(Tenant(None, skill.path)) as lease:
            folder = lease.sandbox.base + copy_path(skill.path)
            command = Command(
                [*found.interpreter(lease.sandbox.python), f"{folder}/{found.name}", *words],
                timeout or lease.config.timeout,
                env={"SKILL_DIR": folder},
                stdin=transfers.standard_input(stdin),
                files=files,
                on_output=on_output,
            )
            run, made = lease.run([skill], command)
        run.files = transfers.keep(self._root, made)
        if run.exit_code:
            run.notes += missing_dependency(run.stderr, run.sandbox)
        return run

    @contextmanager
    def lease(self, tenant: Tenant) -> Iterator[Lease]:
        """Wait for the tenant's sandbox, and start it if it is not up."""
        config, interrupts = self._config(), self._interrupts
        status = self._status(config)
        with self._slot(self._key(tenant, status)) as slot:
            if slot.sandbox and not slot.sandbox.alive:
                slot.sandbox.close()
                slot.sandbox = None
            slot.sandbox = slot.sandbox or self._start(status)
            if interrupts != self._interrupts:
                raise SkillError("Interrupted before the command began.")
            if slot.tenant != tenant:
                slot.tenant = tenant
                slot.sandbox.forget()
            yield Lease(slot.sandbox, config, status)

    def interrupt(self) -> None:
        """End every command that is running or waiting to run."""
        with self._lock:
            self._interrupts += 1
            busy = [slot.sandbox for slot in self._slots.values() if slot.users and slot.sandbox]
        for sandbox in busy:
            sandbox.stop()

    def close(self) -> None:
        """End every sandbox. The next command starts a new one."""
        self.interrupt()
        with self._lock:
            slots, self._slots = self._slots, OrderedDict()
        for slot in slots.values():
            slot.close()

    def _status(self, config: SandboxConfig) -> Status:
        env = tuple(name for name in config.env if name in os.environ)
        if self._passed_in is not None:
            return Status(type(self._passed_in).__name__, None, env)
        if config.provider != "daytona":
            return Status(confinement.choose(config.provider), config.network, env)
        if find_spec("langchain_daytona") is None:
            raise UnavailableError(
                "skills.yaml asks for Daytona, which is an extra. Install it in the kernel's "
                'environment: pip install langchain-daytona "daytona<1"'
            )
        return Status("daytona", config.network, env)

    def _key(self, tenant: Tenant, status: Status) -> Hashable:
        """Tenants share a sandbox only as far as sandboxes are scarce."""
        if self._passed_in is not None:
            return None
        return (status, tenant, *self._sources()) if status.local else (status, tenant.agent)

    def _start(self, status: Status) -> Sandbox:
        if self._passed_in is not None:
            from jupyter_skills.sandbox.remote import RemoteSandbox

            return RemoteSandbox(self._passed_in)
        if status.provider == "daytona":
            from jupyter_skills.sandbox.daytona import ManagedDaytona

            return ManagedDaytona(bool(status.network))
        private = [self._root, *self._sources()]
        return LocalSandbox(str(status.provider), private, bool(status.network))

    @contextmanager
    def _slot(self, key: Hashable) -> Iterator[_Slot]:
        with self._lock:
            slot = self._slots.setdefault(key, _Slot())
            self._slots.move_to_end(key)
            slot.users += 1
            idle = [other for other in self._slots if not self._slots[other].users]
            surplus = [self._slots.pop(other) for other in idle[: -MAX_IDLE + 1]]
        try:
            for old in surplus:
                old.close()
            with slot.lock:
                yield slot
        finally:
            with self._lock:
                slot.users -= 1
