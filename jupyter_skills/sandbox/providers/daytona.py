"""A sandbox at Daytona, which we create and delete."""

import atexit
import logging
import re
import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

import daytona
import tenacity
from langchain_daytona import DaytonaSandbox  # type: ignore[import-untyped]

from jupyter_skills.config import SandboxConfig
from jupyter_skills.errors import UnavailableError
from jupyter_skills.sandbox.base import CommandOutcome
from jupyter_skills.sandbox.environments.target import Target
from jupyter_skills.sandbox.providers.remote import RemoteSandbox
from jupyter_skills.sandbox.run import Command, Status
from jupyter_skills.skill.model import Skill

IDLE_MINUTES = 15
"""After this the service stops and deletes a sandbox, such as one whose kernel died."""

_SNAPSHOTS = {1024: None, 4096: "daytona-medium", 8192: "daytona-large"}
"""The service's own snapshots by their MiB of memory. None is its default."""
_WAYS_OUT = {
    "cannot be overridden": (
        "Your Daytona tier has a fixed network policy, so scripts cannot be kept offline. "
        "`sandbox: {network: true}` in skills.yaml accepts that policy"
    ),
    "limit exceeded|quota": (
        "Your Daytona tier has no room for another sandbox. Run fewer at once, or set "
        "`sandbox: {memory_mb: 1024}` for smaller ones"
    ),
}

_log = logging.getLogger(__name__)


def _is_temporary(error: BaseException) -> bool:
    if isinstance(error, daytona.DaytonaTimeoutError):  # the caller's time is used up
        return False
    response = getattr(error.__cause__, "response", error)  # only this has a download's status
    status = getattr(response, "status_code", None)
    return isinstance(error, daytona.DaytonaConnectionError) or status in (429, 500, 502, 503, 504)


_retrying = tenacity.retry(
    retry=tenacity.retry_if_exception(_is_temporary),
    stop=tenacity.stop_after_attempt(5),
    wait=tenacity.wait_exponential(0.25),
    before_sleep=tenacity.before_sleep_log(_log, logging.DEBUG),
    reraise=True,
)


class ManagedDaytona(RemoteSandbox):
    """The smallest of the service's sandboxes that has `memory_mb`, or else its largest."""

    def __init__(self, network: bool, memory_mb: int) -> None:
        # By its name we can delete a sandbox whose creation failed halfway.
        self._name = f"jupyter-skills-{secrets.token_hex(8)}"
        with _explained():
            self._client = daytona.Daytona()
        atexit.register(self.close)
        try:
            with _explained():
                self._sandbox = sandbox = self._create(network, memory_mb)
            if not network and not sandbox.network_block_all:
                way = _WAYS_OUT["cannot be overridden"]
                raise UnavailableError(f"Daytona did not block the network. {way}.")
        except BaseException:
            self.close()
            raise
        # Only these calls do no harm if they arrive twice. A command is never started again.
        for part, methods in (
            (sandbox.process, ("get_session_command", "get_session_command_logs")),
            (sandbox.fs, ("upload_files", "download_files")),
        ):
            for method in methods:
                setattr(part, method, _retrying(getattr(part, method)))
        super().__init__(DaytonaSandbox(sandbox=sandbox))

    @property
    def alive(self) -> bool:
        with _explained(), suppress(daytona.DaytonaNotFoundError):
            _retrying(self._sandbox.refresh_data)()
            return self._sandbox.state == daytona.SandboxState.STARTED
        return False

    def target(self) -> Target:
        with _explained():
            return super().target()

    def run(
        self, skills: Sequence[Skill], command: Command, config: SandboxConfig, status: Status
    ) -> CommandOutcome:
        with _explained():
            outcome = super().run(skills, command, config, status)
        if self._sandbox.memory * 1024 < config.memory_mb:
            outcome.run.notes.append(
                f"This Daytona sandbox has {self._sandbox.memory} GiB of memory, which is less "
                "than sandbox.memory_mb."
            )
        return outcome

    def close(self) -> None:
        atexit.unregister(self.close)
        try:
            _retrying(lambda: self._client.get(self._name).delete())()
        except daytona.DaytonaError as error:  # then the idle stop deletes it
            _log.debug("The sandbox %s was not deleted: %s", self._name, error)

    def _create(self, network: bool, memory_mb: int) -> daytona.Sandbox:
        size = min((size for size in _SNAPSHOTS if size >= memory_mb), default=max(_SNAPSHOTS))
        params = daytona.CreateSandboxFromSnapshotParams(
            name=self._name,
            snapshot=_SNAPSHOTS[size],
            labels={"made-by": "jupyter-skills"},
            network_block_all=None if network else True,
            auto_stop_interval=IDLE_MINUTES,
            auto_delete_interval=0,
        )
        try:
            return self._client.create(params)
        except (daytona.DaytonaNotFoundError, daytona.DaytonaBadRequestError) as error:
            if not params.snapshot or params.snapshot not in str(error):
                raise
            _log.debug("This service has only its default snapshot: %s", error)
            return self._client.create(params.model_copy(update={"snapshot": None}))


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except daytona.DaytonaError as error:
        cause = str(error).partition("\n")[0].rstrip(".")
        ways = (way for sign, way in _WAYS_OUT.items() if re.search(sign, cause, re.IGNORECASE))
        is_key = isinstance(error, daytona.DaytonaAuthenticationError)
        way = next(ways, "Check DAYTONA_API_KEY" if is_key else "Try again")
        raise UnavailableError(
            f"Daytona failed: {cause}. {way}. `sandbox: {{provider: local}}` runs scripts here."
        ) from error
