"""A sandbox at Daytona, which we create and delete."""

import atexit
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

import daytona
from langchain_daytona import DaytonaSandbox  # type: ignore[import-untyped]

from jupyter_skills.errors import UnavailableError
from jupyter_skills.sandbox.base import Events
from jupyter_skills.sandbox.guest.protocol import Task
from jupyter_skills.sandbox.providers.remote import RemoteSandbox
from jupyter_skills.sandbox.run import Command
from jupyter_skills.skill.model import Skill

IDLE_MINUTES = 15
"""After this the service stops and deletes a sandbox, such as one whose kernel died."""


class ManagedDaytona(RemoteSandbox):
    def __init__(self, network: bool) -> None:
        params = daytona.CreateSandboxFromSnapshotParams(
            labels={"made-by": "jupyter-skills"},
            network_block_all=not network,
            auto_stop_interval=IDLE_MINUTES,
            auto_delete_interval=0,
        )
        with _explained():
            self._client = daytona.Daytona()
            self._sandbox = self._client.create(params)
        atexit.register(self.close)
        super().__init__(DaytonaSandbox(sandbox=self._sandbox))

    @property
    def alive(self) -> bool:
        with _explained(), suppress(daytona.DaytonaNotFoundError):
            self._sandbox.refresh_data()
            return self._sandbox.state == daytona.SandboxState.STARTED
        return False

    def close(self) -> None:
        atexit.unregister(self.close)
        with suppress(daytona.DaytonaError):  # then the idle stop deletes it
            self._client.delete(self._sandbox)

    def _exchange(self, skills: Sequence[Skill], task: Task, command: Command) -> Events:
        with _explained():
            yield from super()._exchange(skills, task, command)


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except daytona.DaytonaError as error:
        raise UnavailableError(
            f"Daytona failed: {str(error).rstrip('.')}. Check DAYTONA_API_KEY and the connection, "
            "or set `sandbox: {provider: local}` in skills.yaml."
        ) from error
