"""The two ways to confine a process on this machine."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Iterable, Mapping
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from jupyter_skills.errors import UnavailableError
from jupyter_skills.sandbox.allowlist import ReadAllowlist
from jupyter_skills.sandbox.guest.protocol import KIT, SKILLS, TEMP, WORK

GUEST = (sys.executable, "-E", "-S", "-B", "-m", "guest", "serve")

_NAMESPACES = ("--unshare-all", "--cap-drop", "ALL", "--new-session", "--as-pid-1")
_DEVICES = ("/dev/null", "/dev/zero", "/dev/random", "/dev/urandom")
_MACHINE_FACTS = ("/proc/cpuinfo", "/proc/meminfo", "/proc/stat", "/sys/devices/system/cpu")
_WAYS_OUT = {
    "bubblewrap": "install bubblewrap (`apt install bubblewrap`) and allow user namespaces",
    "nono": "`pip install nono-py` on macOS, or on Linux 5.13 or later with Landlock",
}


def choose(provider: str) -> str:
    """Name the first local provider that `provider` admits and that works here."""
    obstacles = {}
    for name in _WAYS_OUT if provider == "local" else [provider]:
        obstacle = _try_bwrap(shutil.which("bwrap")) if name == "bubblewrap" else _try_nono()
        if obstacle is None:
            return name
        obstacles[name] = obstacle
    causes = " ".join(f"{name}: {obstacle.rstrip('.')}." for name, obstacle in obstacles.items())
    ways = "; or ".join(_WAYS_OUT[name] for name in obstacles)
    other = "daytona" if provider == "local" else "local"
    raise UnavailableError(
        f"Scripts run only in a sandbox, and there is none. {causes} To get one, {ways}; "
        f"or set `sandbox: {{provider: {other}}}` in skills.yaml."
    )


def under_bubblewrap(folder: Path, reach: ReadAllowlist, network: bool) -> list[str]:
    """The command that starts the guest as the first process of new namespaces."""
    return [
        *(shutil.which("bwrap") or "bwrap", *_NAMESPACES, *["--share-net"] * network),
        *("--proc", "/proc", "--dev", "/dev"),
        *_mounts("--bind", {TEMP: f"{folder}{TEMP}", "/dev/shm": f"{folder}{TEMP}"}),
        *_mounts("--bind", {WORK: f"{folder}{WORK}"}),
        *_mounts("--ro-bind", {SKILLS: f"{folder}{SKILLS}", KIT: f"{folder}{KIT}"}),
        *_mounts("--ro-bind", {str(path): str(path) for path in reach.paths}),
        *_mounts("--symlink", {str(link): target for link, target in reach.links.items()}),
        *_mounts("--symlink", {"/node_modules": str(reach.node_modules)} if reach.node else {}),
        *("--remount-ro", "/dev", "--remount-ro", "/", "--chdir", KIT),
        *(*GUEST, ""),
    ]


def under_nono(folder: Path, reach: ReadAllowlist, network: bool) -> list[str]:
    """The command that starts a guest which confines each of its children."""
    import nono_py

    read = [f"{folder}{SKILLS}", f"{folder}{KIT}", *map(str, reach.paths), *_MACHINE_FACTS]
    grants = {
        "nono_py": os.path.dirname(nono_py.__file__),
        "read": [path for path in read if os.path.exists(path)],
        "write": [f"{folder}{WORK}", f"{folder}{TEMP}", *_DEVICES],
        "network": network,
    }
    return [*GUEST, str(folder), json.dumps(grants)]


def _mounts(option: str, sources: Mapping[str, str]) -> Iterable[str]:
    return (word for place, source in sources.items() for word in (option, source, place))


@cache
def _try_bwrap(program: str | None) -> str | None:
    """Say what keeps bubblewrap from working, if anything does."""
    if program is None:
        return "bwrap is not installed"
    mounts = ("--ro-bind", "/", "/", "--proc", "/proc", "--dev", "/dev")
    trial = subprocess.run(
        [program, *_NAMESPACES, *mounts, "/bin/sh", "-c", ":"],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    return (trial.stderr.strip() or "bwrap fails") if trial.returncode else None


def _try_nono() -> str | None:
    if find_spec("nono_py") is None:
        return "nono-py is not installed"
    import nono_py

    return None if nono_py.is_supported() else nono_py.support_info().details
