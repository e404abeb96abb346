"""The real langchain-daytona over a fake service, whose every method has the SDK's signature."""

import shutil
import subprocess
import sys
from pathlib import Path
from unittest.mock import create_autospec

import daytona
import pytest
from daytona._sync.filesystem import FileSystem
from daytona._sync.process import Process
from daytona.common.process import SessionCommandLogsResponse, SessionExecuteResponse
from daytona_toolbox_api_client import Command

from jupyter_skills.errors import UnavailableError
from tests.support import make_skill, write
from tests.support.sandbox import configure, run_code


def held_to(sdk_class, fake, *methods):
    """An instance of the SDK's class whose `methods` check their arguments and call the fake's."""
    instance = create_autospec(sdk_class, instance=True)
    for name in methods:
        getattr(instance, name).side_effect = getattr(fake, name)
    return instance


class Machine:
    """One sandbox of the service. It runs commands here, to their end."""

    def __init__(self, params):
        self.params, self.uploaded, self.deleted = params, [], False
        self.sdk = create_autospec(daytona.Sandbox, instance=True)
        self.sdk.id, self.sdk.state = "fake", daytona.SandboxState.STARTED
        self.sdk.fs = held_to(FileSystem, self, "upload_files", "download_files")
        session = ("execute_session_command", "get_session_command", "get_session_command_logs")
        self.sdk.process = held_to(Process, self, *session)

    def execute_session_command(self, session_id, req, timeout):
        self.done = subprocess.run(req.command, shell=True, capture_output=True, text=True)
        return SessionExecuteResponse(cmd_id="1")

    def get_session_command(self, session_id, command_id, request_timeout):
        return Command(id=command_id, command=self.done.args, exit_code=self.done.returncode)

    def get_session_command_logs(self, session_id, command_id, request_timeout):
        return SessionCommandLogsResponse(stdout=self.done.stdout, stderr=self.done.stderr)

    def upload_files(self, files):
        for file in files:
            self.uploaded.append(file.destination)
            Path(file.destination).write_bytes(file.source)

    def download_files(self, files):
        return [
            daytona.FileDownloadResponse(source=file.source, result=Path(file.source).read_bytes())
            for file in files
        ]


class Service:
    def __init__(self):
        self.machines = []

    def create(self, params):
        self.machines.append(Machine(params))
        return self.machines[-1].sdk

    def delete(self, sandbox):
        [machine] = [machine for machine in self.machines if machine.sdk is sandbox]
        machine.deleted = True
        shutil.rmtree(machine.uploaded[0].partition("/.kit/")[0])


@pytest.fixture
def service(ws, monkeypatch):
    service = Service()
    client = held_to(daytona.Daytona, service, "create", "delete")
    monkeypatch.setattr(daytona, "Daytona", create_autospec(daytona.Daytona, return_value=client))
    configure(ws, provider="daytona")
    return service


def test_created_on_first_use_reused_and_deleted_on_close(ws, service):
    for name in ("one", "two"):
        make_skill(ws.root / "skills", name, {"a.sh": 'cat; echo "$1" >&2; touch made; exit 3'})
    assert ws.sandboxes.status().describe() == "daytona, no network"
    assert service.machines == []

    run = ws.run_script("one", "a.sh", "$HOME; 'x'", stdin=b"\xff")
    assert (run.stdout_bytes, run.stderr, run.exit_code) == (b"\xff", "$HOME; 'x'\n", 3)
    assert list(run.files) == ["made"]
    ws.run_script("two", "a.sh")
    [machine] = service.machines
    machine.uploaded[1:] = []
    ws.run_script("two", "a.sh")
    assert len(machine.uploaded) == 1

    params = machine.params
    assert params.network_block_all
    assert (params.auto_stop_interval, params.auto_delete_interval) == (15, 0)
    assert not machine.deleted
    ws.close()
    assert machine.deleted


def test_one_that_stopped_while_idle_is_replaced(ws, service):
    run_code(ws, "")
    service.machines[0].sdk.state = daytona.SandboxState.STOPPED
    run_code(ws, "")
    service.machines[1].sdk.refresh_data.side_effect = daytona.DaytonaNotFoundError("gone")
    assert run_code(ws, "print('ran')").stdout == "ran\n"
    assert [machine.deleted for machine in service.machines] == [True, True, False]


def test_a_named_variable_is_on_no_command_line(ws, service, monkeypatch):
    monkeypatch.setenv("SHOP_KEY", "hush")
    configure(ws, provider="daytona", env=["SHOP_KEY"], network=True)
    run_code(ws, "")
    assert run_code(ws, "").sandbox.describe() == "daytona, network allowed, given SHOP_KEY"
    [machine] = service.machines
    assert "hush" not in machine.done.args
    assert not machine.params.network_block_all


def test_a_failure_of_the_service_is_one_message(ws, service):
    daytona.Daytona.side_effect = daytona.DaytonaAuthenticationError("No API key.")
    with pytest.raises(UnavailableError, match=r"No API key\. Check DAYTONA_API_KEY"):
        run_code(ws, "")


def test_without_the_extra(ws, monkeypatch):
    monkeypatch.setitem(sys.modules, "langchain_daytona", None)
    write(ws.root, {"skills.yaml": "sandbox: {provider: daytona}"})
    with pytest.raises(UnavailableError, match="pip install langchain-daytona"):
        run_code(ws, "")
