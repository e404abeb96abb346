"""The real SDK and langchain-daytona, against a stand-in for the service's HTTP API."""

import sys
from types import ModuleType

import pytest

from jupyter_skills.errors import UnavailableError
from tests.support import make_skill, write
from tests.support.sandbox import configure, run_code


def test_created_on_first_use_reused_and_deleted_on_close(ws, service):
    for name in ("one", "two"):
        make_skill(ws.root / "skills", name, {"a.sh": 'cat; echo "$1" >&2; touch made; exit 3'})
    assert ws.sandboxes.status().describe() == "daytona, no network"
    assert service.machines == []

    run = ws.run_script("one", "a.sh", "$HOME; 'x'", stdin=b"\xff")
    assert (run.stdout_bytes, run.stderr, run.exit_code) == (b"\xff", "$HOME; 'x'\n", 3)
    assert (list(run.files), run.notes) == (["made"], [])
    ws.run_script("two", "a.sh")
    [machine] = service.machines
    machine.uploaded[1:] = []
    ws.run_script("two", "a.sh")
    assert len(machine.uploaded) == 1

    asked = machine.asked
    assert (asked["networkBlockAll"], asked["snapshot"]) == (True, "daytona-medium")
    assert (asked["autoStopInterval"], asked["autoDeleteInterval"]) == (15, 0)
    assert not machine.deleted
    ws.close()
    assert machine.deleted


def test_declared_packages_are_uploaded(ws, service, index):
    index.add("tide")
    files = {"requirements.txt": "tide", "a.py": "import tide; tide.main()"}
    make_skill(ws.root / "skills", "lab", files)
    assert ws.run_script("lab", "a.py").stdout == "1.0\n"


def test_one_that_stopped_while_idle_is_replaced(ws, service):
    run_code(ws, "")
    service.machines[0].state = "stopped"
    run_code(ws, "")
    service.faults.append(("GET /sandbox/", 404, "gone"))
    assert run_code(ws, "print('ran')").stdout == "ran\n"
    assert [machine.deleted for machine in service.machines] == [True, True, False]


def test_a_named_variable_is_on_no_command_line(ws, service, monkeypatch):
    monkeypatch.setenv("SHOP_KEY", "hush")
    configure(ws, provider="daytona", env=["SHOP_KEY"], network=True)
    run_code(ws, "")
    assert run_code(ws, "").sandbox.describe() == "daytona, network allowed, given SHOP_KEY"
    [machine] = service.machines
    assert not any("hush" in done.args for done in machine.commands)
    assert "networkBlockAll" not in machine.asked


def test_a_bad_gateway_is_retried_but_no_command_runs_twice(ws, service):
    run_code(ws, "")
    [machine] = service.machines
    before = len(machine.commands)
    for request in ("GET /sandbox/", r"/command/\d+$", "/logs", "bulk-upload", "bulk-download"):
        service.faults.append((request, 502, "Bad Gateway"))
    assert run_code(ws, "print('ran')").stdout == "ran\n"
    assert (service.faults, len(machine.commands)) == ([], before + 1)

    service.faults.append(("/exec", 502, "Bad Gateway"))
    with pytest.raises(UnavailableError, match=r"Bad Gateway\. Try again"):
        run_code(ws, "")


@pytest.mark.parametrize(
    ("flaw", "cause"),
    [({"first_state": "error"}, "no runner"), ({"can_block": False}, "did not block the network")],
)
def test_one_that_does_not_start_as_asked_is_deleted(ws, service, flaw, cause):
    vars(service).update(flaw)
    with pytest.raises(UnavailableError, match=cause):
        run_code(ws, "")
    assert [(each.deleted, each.commands) for each in service.machines] == [(True, [])]


def test_less_memory_than_the_limit_is_said(ws, service):
    service.faults.append(("POST /sandbox", 400, "Snapshot daytona-medium not found"))
    assert "has 1 GiB of memory" in run_code(ws, "").notes[0]
    configure(ws, provider="daytona", memory_mb=16384)
    assert "has 8 GiB of memory" in run_code(ws, "").notes[0]


def test_a_refusal_names_the_way_out(ws, service):
    for status, message, way in [
        (401, "Invalid credentials", "Check DAYTONA_API_KEY"),
        (400, "Total CPU limit exceeded. Maximum allowed: 10", "Run fewer at once"),
        (400, "Network access cannot be overridden at the sandbox level", "network: true"),
    ]:
        service.faults.append(("POST /sandbox", status, message))
        with pytest.raises(UnavailableError, match=f"{message}.*{way}"):
            run_code(ws, "")


@pytest.mark.parametrize("module", ["langchain_daytona", "daytona"])
def test_without_the_extra_or_with_another_sdk(ws, monkeypatch, module):
    for name in list(sys.modules):
        if name.startswith(("daytona.", "langchain_daytona")) or name.endswith("providers.daytona"):
            monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, module, ModuleType(module) if module == "daytona" else None)
    write(ws.root, {"skills.yaml": "sandbox: {provider: daytona}"})
    with pytest.raises(UnavailableError, match='pip install langchain-daytona "daytona<1"'):
        run_code(ws, "")
