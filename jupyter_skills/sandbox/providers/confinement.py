"""The two ways to confine a process on this machine."""

import json
import os
import shutil
import socket
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path

from jupyter_skills.sandbox.environments.cache import cache_folder
from jupyter_skills.sandbox.guest.protocol import ENVIRONMENTS, HOME, KIT, SKILLS, TEMP, WORK
from jupyter_skills.sandbox.providers.allowlist import ReadAllowlist

GUEST = (sys.executable, "-E", "-S", "-B", "-m", "guest", "serve")
USER = "sandbox"

_NAMESPACES = ("--unshare-all", "--cap-drop", "ALL", "--new-session", "--as-pid-1")
_DEVICES = ("/dev/null", "/dev/zero", "/dev/random", "/dev/urandom")
_MACHINE_FACTS = ("/proc/cpuinfo", "/proc/meminfo", "/proc/stat", "/sys/devices/system/cpu")
_ACCOUNTS = ("/etc/passwd", "/etc/group", "/etc/nsswitch.conf")


def under_bubblewrap(folder: Path, reach: ReadAllowlist, network: bool) -> list[str]:
    """The command that starts the guest as the first process of new namespaces."""
    etc = {"passwd": f"{USER}:x:{os.getuid()}:{os.getgid()}::{HOME}:/bin/sh\n"}
    etc["group"] = f"{USER}:x:{os.getgid()}:\n"
    if not network:
        etc["hosts"] = f"127.0.0.1 localhost {socket.gethostname()}\n::1 localhost\n"
    for name, text in etc.items():
        (folder / name).write_text(text)
    return [
        *(shutil.which("bwrap") or "bwrap", *_NAMESPACES, *["--share-net"] * network),
        *("--proc", "/proc", "--dev", "/dev"),
        *_mounts("--bind", {TEMP: f"{folder}{TEMP}", "/dev/shm": f"{folder}{TEMP}"}),
        *_mounts("--bind", {WORK: f"{folder}{WORK}"}),
        *_mounts("--ro-bind", {SKILLS: f"{folder}{SKILLS}", KIT: f"{folder}{KIT}"}),
        *_mounts("--ro-bind-try", {ENVIRONMENTS: str(cache_folder())}),
        *_mounts("--ro-bind", {str(path): str(path) for path in reach.paths}),
        *_mounts("--ro-bind", {f"/etc/{name}": str(folder / name) for name in etc}),
        *_mounts("--symlink", {str(link): target for link, target in reach.links.items()}),
        *_mounts("--symlink", {"/node_modules": str(reach.node_modules)} if reach.node else {}),
        *("--remount-ro", "/dev", "--remount-ro", "/", "--chdir", KIT),
        *(*GUEST, ""),
    ]


def under_nono(folder: Path, reach: ReadAllowlist, network: bool) -> list[str]:
    """The command that starts a guest which confines each of its children."""
    import nono_py

    read = [f"{folder}{SKILLS}", f"{folder}{KIT}", *map(str, reach.paths)]
    read += [str(cache_folder()), *_MACHINE_FACTS, *_ACCOUNTS]
    grants = {
        "nono_py": os.path.dirname(nono_py.__file__),
        "read": [path for path in read if os.path.exists(path)],
        "write": [f"{folder}{WORK}", f"{folder}{TEMP}", *_DEVICES],
        "network": network,
    }
    return [*GUEST, str(folder), json.dumps(grants)]


def _mounts(option: str, sources: Mapping[str, str]) -> Iterable[str]:
    return (word for place, source in sources.items() for word in (option, source, place))
