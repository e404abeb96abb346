"""A workspace's sandboxes: which provider is in force, and who gets which sandbox."""

import os
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, NamedTuple, Protocol

from jupyter_skills.cancel import Cancelled, CancelScope
from jupyter_skills.catalog.view import SkillView
from jupyter_skills.config import SandboxConfig
from jupyter_skills.context import RunContext
from jupyter_skills.errors import ConfigError, NotFoundError, SkillError, UnavailableError
from jupyter_skills.resources import Resources
from jupyter_skills.sandbox import scripts, transfers
from jupyter_skills.sandbox.base import CommandOutcome, Sandbox
from jupyter_skills.sandbox.environments import Environments
from jupyter_skills.sandbox.hints import explain
from jupyter_skills.sandbox.lease import Lease
from jupyter_skills.sandbox.pool import SandboxPool, Slot
from jupyter_skills.sandbox.providers import choice
from jupyter_skills.sandbox.providers.local import LocalSandbox
from jupyter_skills.sandbox.run import Command, OutputHandler, ScriptResult, Status
from jupyter_skills.sandbox.shell.locator import SkillFile, SkillLocator, neighbours
from jupyter_skills.sandbox.shell.plugins import PLUGINS
from jupyter_skills.skill.model import Skill
from jupyter_skills.sources.paths import join

if TYPE_CHECKING:
    from deepagents.backends.protocol import SandboxBackendProtocol

_DAYTONA = 'In the kernel\'s environment, run `pip install langchain-daytona "daytona<1"`.'


class SandboxUser(Protocol):
    """A workspace, as its sandboxes see it. Its properties follow edits, so none is kept."""

    @property
    def resources(self) -> Resources: ...

    @property
    def context(self) -> RunContext: ...

    def update_context(self, change: Callable[[RunContext], RunContext]) -> None: ...


class Tenant(NamedTuple):
    """Who uses a sandbox. Nothing that one tenant leaves in a work folder reaches another."""

    agent: str | None
    """None for the person."""
    purpose: Hashable
    """A skill's path, a conversation, or whatever else tells the agent's tenants apart."""


class Sandboxes:
    """One user's sandboxes. Each starts when it is first needed, and stays for the next command."""

    def __init__(self, user: SandboxUser) -> None:
        self._user = user
        self._root = user.resources.root
        self._pool = user.resources.pool(SandboxPool)

    def use(self, sandbox: "SandboxBackendProtocol | None") -> None:
        """Run this user's code in this Deep Agents sandbox from now on, or with None as before."""
        if sandbox is not None and not hasattr(sandbox, "execute"):
            name = type(sandbox).__name__
            raise SkillError(f"A {name} cannot run commands. Pass a Deep Agents sandbox backend.")
        self._pool.close(self._user.context)
        self._user.update_context(lambda context: replace(context, sandbox=sandbox))

    @property
    def environments(self) -> Environments:
        """Builds the packages that skills declare, for the kernel's Python and this machine."""
        return Environments(self._before_agents, cancel=self._user.context.cancel)

    def status(self) -> Status:
        """Say which provider is or would be in force. This starts nothing."""
        try:
            return self._status(self._config(), probe=False)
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
        _check_timeout(timeout)
        skill, words = view.find(name), scripts.arguments(args)
        skills = [skill, *neighbours(skill, [os.fspath(script), *words], view)]
        locator = self.locator(skills, [skill])
        owner = skill
        if file := locator.at(locator.fill(os.fspath(script))):
            owner, script = file
        found = scripts.find_script(owner, script)
        files = transfers.read_inputs(inputs)
        with self.lease(Tenant(None, skill.path)) as lease:
            before = found.interpreter(lease.sandbox.python)
            seconds = timeout or lease.config.timeout
            builder = lease.builder(locator, files)
            command = builder.script(SkillFile(owner, found.name), before, words, seconds)
            stream = transfers.standard_input(stdin)
            command = replace(command, stdin=stream, files=files, on_output=on_output)
            return self._finish(lease, command, lease.run(skills, command))

    def run_shell(
        self,
        view: SkillView,
        text: str,
        name: str | None = None,
        *,
        timeout: float | None = None,
        inputs: transfers.Inputs = (),
        new: bool = False,
        on_output: OutputHandler | None = None,
    ) -> ScriptResult:
        """Run shell text as an agent's `execute` would. The work folder lasts from call to call.

        Args:
            view: The skills that the sandbox holds.
            text: What bash runs.
            name: The skill that placeholders and paths from a skill's top mean.
            timeout: The seconds that it may take; by default `sandbox.timeout`.
            inputs: Files to copy into the work folder.
            new: Whether to empty the work folder first.
            on_output: Called with "stdout" or "stderr" and the bytes, as the commands print.
        """
        _check_timeout(timeout)
        [text] = scripts.arguments([text])
        skills, owner = view.catalog().all, self._user.context.owner
        locator = self.locator(skills, [view.find(name)] if name else self.loaded(view))
        added = transfers.read_inputs(inputs)
        with self.lease(Tenant(None, "cells")) as lease:
            files = ({} if new else self._pool.cell_files.get(owner, {})) | added
            if new:
                lease.sandbox.forget()
            command = lease.builder(locator, files).shell(text, timeout or lease.config.timeout)
            command = replace(command, files=files, fresh=False, on_output=on_output)
            outcome = lease.run(skills, command)
            left = {**files, **outcome.files}.items()
            self._pool.cell_files[owner] = {key: data for key, data in left if data is not None}
            return self._finish(lease, command, outcome)

    def locator(self, skills: Sequence[Skill], in_use: Iterable[Skill]) -> SkillLocator:
        """What finds the files of these skills, for a command about those that are `in_use`."""
        locator = SkillLocator(skills, self._before_agents)
        locator.use(in_use)
        return locator

    def loaded(self, view: SkillView) -> list[Skill]:
        """The skills of a view that the user has loaded, the latest first."""
        names = self._user.context.loaded[::-1]
        catalog = view.catalog() if names else None
        return [catalog[name] for name in names if catalog and name in catalog]

    @contextmanager
    def lease(self, tenant: Tenant, cancel: CancelScope | None = None) -> Iterator[Lease]:
        """Wait for the tenant's sandbox, and start it if it is not up.

        The command ends if the run is cancelled, or `cancel`, or if the sandbox is closed.
        """
        context, config = self._user.context, self._config()
        status = self._status(config)
        with self._pool.slot(self._key(tenant, status), context.owner) as slot, ExitStack() as held:
            if slot.sandbox and not slot.sandbox.alive:
                slot.sandbox.close()
                slot.sandbox = None
            building = CancelScope()
            try:
                slot.closing.check()
                sandbox = slot.sandbox = slot.sandbox or self._start(status, slot)
                for scope in filter(None, [slot.closing, context.cancel, cancel]):
                    held.enter_context(scope.stopping(sandbox.stop))
                    held.enter_context(scope.stopping(building.cancel))
            except Cancelled:
                raise SkillError("Interrupted before the command began.") from None
            if slot.tenant != (context.owner, tenant):
                slot.tenant = context.owner, tenant
                sandbox.forget()
            environments = Environments(self._before_agents, sandbox.target, building)
            yield Lease(sandbox, config, status, environments)

    def _finish(self, lease: Lease, command: Command, outcome: CommandOutcome) -> ScriptResult:
        run = outcome.run
        run.files = transfers.keep(self._root, outcome.files)
        run.notes += explain(run, command, lease.sandbox.base, for_person=True)
        return run

    def _before_agents(self, skill: Skill) -> dict[str, bytes | None]:
        library = self._user.resources.library(self._user.context)
        if skill.path.startswith(f"{PLUGINS}/"):
            try:
                source, name = library.mounts.locate(str(skill.home.disk_path))
            except NotFoundError:  # an agent writes only to sources
                return {}
            skill = replace(skill, home=replace(skill.home, path=join(source.path, name)))
        unseen = library.trust.unseen(skill)
        return {f.name: f.seen.data if f.seen else None for f in unseen if f.by == "agent"}

    @property
    def _passed_in(self) -> "SandboxBackendProtocol | None":
        return self._user.context.sandbox

    def _config(self) -> SandboxConfig:
        return self._user.resources.config(self._user.context).sandbox

    def _sources(self) -> list[Path]:
        """The folders that hold skills, which are kept from scripts as the root is."""
        return self._user.resources.library(self._user.context).folders

    def _status(self, config: SandboxConfig, probe: bool = True) -> Status:
        env = tuple(name for name in config.env if name in os.environ)
        if self._passed_in is not None:
            return Status(type(self._passed_in).__name__, None, env)
        if config.provider != "daytona":
            provider = choice.choose(config.provider, probe)
            tried = choice.is_probed(provider)
            return Status(provider, config.network, env, tried=tried, tools=self._tools(config))
        if find_spec("langchain_daytona") is None:
            raise UnavailableError(f"skills.yaml asks for Daytona, which is an extra. {_DAYTONA}")
        return Status("daytona", config.network, env)

    def _tools(self, config: SandboxConfig) -> tuple[str, ...]:
        folders = config.tool_folders(self._root)
        private = [path.resolve() for path in (Path.home(), self._root, *self._sources())]
        for folder in folders:
            if not folder.is_dir():
                raise ConfigError(f"`sandbox.tools` names {folder}, which is not a folder.")
            if any(path.is_relative_to(folder.resolve()) for path in private):
                raise ConfigError(
                    f"`sandbox.tools` names {folder}, which holds your home folder, the workspace "
                    "or its skills. Name only the folder that has the programs."
                )
        return tuple(os.path.abspath(folder) for folder in folders)

    def _key(self, tenant: Tenant, status: Status) -> Hashable:
        """Tenants share a sandbox only as far as sandboxes are scarce."""
        context = self._user.context
        user = self._user.resources.config(context).org, context.user
        if self._passed_in is not None:
            return user, context.overlay, id(self._passed_in)
        if status.local:
            return user, context.overlay, status, tenant, *self._sources()
        return user, context.overlay, status, tenant.agent, self._config().memory_mb

    def _start(self, status: Status, slot: Slot) -> Sandbox:
        if self._passed_in is not None:
            from jupyter_skills.sandbox.providers.remote import RemoteSandbox

            return RemoteSandbox(self._passed_in)
        if status.provider == "daytona":
            try:
                from jupyter_skills.sandbox.providers.daytona import ManagedDaytona
            except ImportError as error:
                message = f"This version of Daytona's SDK cannot be used: {error}. {_DAYTONA}"
                raise UnavailableError(message) from error
            return ManagedDaytona(bool(status.network), self._config().memory_mb)
        private = [self._root, *self._sources()]
        tools = [Path(folder) for folder in status.tools]
        context, spare = self._user.context, None
        if context.overlay and context.overlay.base:  # each trial inherits the last one's copies
            slot.passes_to = replace(context, overlay=context.overlay.base).owner
            spare = self._pool.take_spare(slot.passes_to)
        try:
            return LocalSandbox(str(status.provider), private, bool(status.network), tools, spare)
        finally:
            if spare:
                spare.close()


def _check_timeout(timeout: float | None) -> None:
    if timeout is not None and not timeout > 0:
        raise SkillError(f"The timeout must be a number of seconds above 0, not {timeout}.")
