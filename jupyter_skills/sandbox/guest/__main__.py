"""`python -m guest serve BASE [GRANTS]` in a local sandbox, and `once BASE` in a remote one."""

from __future__ import annotations

import hashlib
import json
import os
import resource
import select
import signal
import sys
import threading
from collections.abc import Callable
from importlib import import_module
from pathlib import Path

from . import folders, processes
from .protocol import ENVIRONMENTS, HOME, KIT, MAX_WRITTEN_BYTES, SKILLS, TEMP, WORK, GuestJob
from .supervisor import Supervisor, emit


def serve(base: str, grants: str | None = None) -> None:
    """Do a job for each line of standard input. Its end, as when the kernel dies, ends the job."""
    confine = _nono(base, grants) if grants else None
    temp = Path(base + TEMP)
    furniture = os.listdir(temp)
    for line in sys.stdin:
        task = json.loads(line)["task"]
        if task["work"]["clear"]:
            folders.clear(temp, keep=furniture)
        Supervisor(task, Path(base + WORK), _input_ended, confine).run()


def once(base: str) -> None:
    """Do the one job on standard input. A SIGTERM to the process in the file `pid` ends it."""
    terminated = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: terminated.set())
    job: GuestJob = json.load(sys.stdin)
    skills, seal = Path(base + SKILLS), Path(base + KIT, "seal")
    for folder in (SKILLS, WORK, HOME):
        os.makedirs(base + folder, exist_ok=True)
    is_spoilt = _drop_changed_environments(Path(base + ENVIRONMENTS))
    if is_spoilt or (not job["skills"]["clear"] and seal.read_text() != _fingerprint(skills)):
        emit({"event": "stale"})
        return
    if job["skills"]["clear"]:
        folders.furnish(Path(base + KIT))
    if job["skills"]["clear"] or job["skills"]["files"]:
        folders.apply(skills, job["skills"])
        for name in folders.survey(skills):
            (skills / name).chmod((skills / name).stat().st_mode & 0o555)
        seal.write_text(_fingerprint(skills))
    if "task" not in job:
        emit({"event": "exit", "code": 0, "stopped": None, "left": 0, "temporary": []})
        return
    if job["task"]["work"]["clear"]:
        folders.clear(Path(base + TEMP))
        os.mkdir(base + HOME)
    pid = Path(base + KIT, "pid")
    pid.write_text(str(os.getpid()))
    Supervisor(job["task"], Path(base + WORK), terminated.is_set).run()
    pid.unlink()
    Path(base + KIT, "stdin").unlink(missing_ok=True)


def _drop_changed_environments(top: Path) -> bool:
    """Seal each environment that is new, and remove any that a command has changed since."""
    dropped = False
    for folder in [folder for folder in top.glob("*") if not folder.suffix]:
        seal, fingerprint = folder.with_suffix(".seal"), _fingerprint(folder)
        if not seal.exists():
            seal.write_text(fingerprint)
        elif seal.read_text() != fingerprint:
            folders.apply(top, {"clear": False, "files": {folder.name: None, seal.name: None}})
            dropped = True
    return dropped


def _input_ended() -> bool:
    return bool(select.select([sys.stdin], [], [], 0)[0])


def _fingerprint(folder: Path) -> str:
    return hashlib.sha256(json.dumps(folders.survey(folder)).encode()).hexdigest()


def _nono(base: str, grants: str) -> Callable[[], None]:
    """Return what confines a child. The guest itself stays outside, beyond a script's signals."""
    allowed = json.loads(grants)
    # The native module alone, as the package around it takes a quarter of a second to import.
    sys.path.append(allowed["nono_py"])
    nono_py = import_module("_nono_py")
    capabilities = nono_py.CapabilitySet()
    modes = {"read": nono_py.AccessMode.READ, "write": nono_py.AccessMode.READ_WRITE}
    for kind, mode in modes.items():
        for path in allowed[kind]:
            allow = capabilities.allow_path if os.path.isdir(path) else capabilities.allow_file
            allow(path, mode)
    if not allowed["network"]:
        capabilities.block_network()

    if sys.platform != "linux":
        return lambda: nono_py.apply(capabilities)
    from .nono.broker import Broker
    from .nono.seccomp import drop_privileges

    drop_privileges()
    broker = Broker(base + WORK, base + TEMP, allowed["network"])

    def confine() -> None:
        capabilities.allow_path("/proc/self", modes["read"])
        nono_py.apply_seccomp(capabilities)  # Landlock alone lets UDP through
        broker.confine()

    return confine


def _lower_limit(kind: int, most: int) -> None:
    current = resource.getrlimit(kind)[0]
    if current == resource.RLIM_INFINITY or current > most:
        resource.setrlimit(kind, (most, most))


if __name__ == "__main__":
    processes.take_charge()
    _lower_limit(resource.RLIMIT_CORE, 0)
    _lower_limit(resource.RLIMIT_FSIZE, MAX_WRITTEN_BYTES)
    (serve if sys.argv[1] == "serve" else once)(*sys.argv[2:])
