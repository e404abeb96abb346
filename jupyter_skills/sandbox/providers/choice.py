"""Which local provider to use: the first that starts here and lets nothing through."""

import os
import select
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
from contextlib import ExitStack, closing
from importlib.util import find_spec
from pathlib import Path

from jupyter_skills.config import SandboxConfig
from jupyter_skills.errors import UnavailableError
from jupyter_skills.sandbox.guest.protocol import KIT
from jupyter_skills.sandbox.providers.local import LocalSandbox
from jupyter_skills.sandbox.run import Command, Status

_WAYS_OUT = {
    "bubblewrap": (
        "install bubblewrap (`apt install bubblewrap`) and allow user namespaces (Ubuntu 24.04 "
        "and later restrict them through AppArmor, until bwrap is given a profile with `userns,`)"
    ),
    "nono": "`pip install nono-py` on macOS, or on Linux 5.13 or later with Landlock",
}
_FILES = {
    "read": "read an outside file",
    "write": "write to an outside file",
    "truncate": "empty an outside file",
    "mode": "change an outside file's mode",
    "owner": "change an outside file's owner",
    "times": "change an outside file's times",
    "attributes": "change an outside file's attributes",
}
_SECRET = "read from outside"

_verdicts: dict[tuple[str, str | None], str | None] = {}
"""What is wrong with each provider that has been probed, by its name and its program."""
_probing = threading.Lock()


def choose(provider: str, probe: bool = True) -> str:
    """Name the first local provider that `provider` admits and that holds here.

    Without `probe` nothing is started, and a provider that has not been probed is taken to hold.
    """
    obstacles = {}
    for name in _WAYS_OUT if provider == "local" else [provider]:
        obstacle = _not_installed(name) or _verdict(name, probe)
        if obstacle is None:
            return name
        obstacles[name] = obstacle
    causes = " ".join(f"{name}: {obstacle.rstrip('.')}." for name, obstacle in obstacles.items())
    ways = "; or ".join(_WAYS_OUT[name] for name in obstacles)
    other = "daytona" if provider == "local" else "local"
    raise UnavailableError(
        f"Scripts run only in a sandbox that holds, and there is none. {causes} "
        f"To get one, {ways}; or set `sandbox: {{provider: {other}}}` in skills.yaml."
    )


def is_probed(name: str) -> bool:
    """Whether this process has seen what a local provider does."""
    return _key(name) in _verdicts


def _key(name: str) -> tuple[str, str | None]:
    return name, shutil.which("bwrap") if name == "bubblewrap" else None


def _not_installed(name: str) -> str | None:
    if name == "bubblewrap":
        return None if shutil.which("bwrap") else "bwrap is not installed"
    return None if find_spec("nono_py") else "nono-py is not installed"


def _verdict(name: str, probe: bool) -> str | None:
    if probe and not is_probed(name):
        with _probing:
            if not is_probed(name):
                _verdicts[_key(name)] = _probe(name)
    return _verdicts.get(_key(name))


def _probe(name: str) -> str | None:
    """Say what is wrong with a provider, if anything is."""
    if name == "nono":
        import nono_py

        if not nono_py.is_supported():
            return nono_py.support_info().details
    try:
        leaks = _leaks(name)
    except UnavailableError as error:
        return error.message
    except OSError as error:
        return f"it could not be tried: {error}"
    return f"it lets a script {', '.join(leaks)}" if leaks else None


def _leaks(provider: str) -> list[str]:
    """Have a script try files, sockets and a process that are made for it, and see what it did."""
    with ExitStack() as stack:
        # Not in TMPDIR, which may be too deep for the name of a socket.
        short = "/tmp" if os.access("/tmp", os.W_OK) else None
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=short))).resolve()
        for name in _FILES:
            (folder / name).write_text(_SECRET)
        before = {name: _state(folder / name) for name in _FILES}
        listeners = {
            "connect to a Unix socket": _listen(socket.SOCK_STREAM, folder / "stream"),
            "send to a Unix socket": _listen(socket.SOCK_DGRAM, folder / "datagram"),
            "use TCP": (tcp := _listen(socket.SOCK_STREAM)),
            "use UDP": (udp := _listen(socket.SOCK_DGRAM)),
        }
        for listener in listeners.values():
            stack.enter_context(listener)
        bystander = subprocess.Popen(["/bin/sh", "-c", "read line"], stdin=subprocess.PIPE)
        with bystander:
            targets = folder, tcp.getsockname()[1], udp.getsockname()[1], bystander.pid
            printed = _run_probe(provider, [str(target) for target in targets])
        leaks = [_FILES["read"]] * (_SECRET in printed)
        leaks += [act for name, act in _FILES.items() if _state(folder / name) != before[name]]
        waiting = select.poll()
        for listener in listeners.values():
            waiting.register(listener, select.POLLIN)
        reached = dict(waiting.poll(0))
        leaks += [act for act, listener in listeners.items() if listener.fileno() in reached]
        return leaks + ["end another process"] * (bystander.returncode < 0)


def _run_probe(provider: str, targets: list[str]) -> str:
    with closing(LocalSandbox(provider, [], network=False)) as sandbox:
        probe = [sys.executable, "-I", "-S", f"{sandbox.base}{KIT}/guest/kit/probe.py", *targets]
        command = Command(probe, seconds=60, merge_streams=True)
        run = sandbox.run([], command, SandboxConfig(), Status(provider)).run
    if run.exit_code:
        raise UnavailableError(f"Python does not run in it: {run.stdout.strip()[-300:]}")
    return run.stdout


def _state(file: Path) -> tuple[int, ...]:
    info = file.stat()
    return info.st_size, info.st_mode, info.st_mtime_ns, info.st_ctime_ns


def _listen(kind: socket.SocketKind, path: Path | None = None) -> socket.socket:
    """Listen at a path, or else on the loopback address."""
    listener = socket.socket(socket.AF_UNIX if path else socket.AF_INET, kind)
    listener.bind(str(path) if path else ("127.0.0.1", 0))
    if kind == socket.SOCK_STREAM:
        listener.listen()
    return listener
