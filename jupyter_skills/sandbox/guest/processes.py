"""The tree of processes below the guest."""

from __future__ import annotations

import ctypes
import os
import re
import signal
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_PR_SET_DUMPABLE = 4
_PR_SET_CHILD_SUBREAPER = 36


def take_charge() -> None:
    """On Linux, inherit orphans so that none leaves the tree, and keep scripts from tracing us."""
    if sys.platform == "linux":
        prctl = ctypes.CDLL(None).prctl
        prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
        prctl(_PR_SET_DUMPABLE, 0, 0, 0, 0)


def tree() -> dict[int, int]:
    """Map each living descendant to its resident memory in bytes."""
    children = defaultdict(list)
    for pid, parent, resident in _linux_table() if sys.platform == "linux" else _ps_table():
        children[parent].append((pid, resident))
    found, parents = {}, [os.getpid()]
    while parents:
        for pid, resident in children.pop(parents.pop(), []):
            found[pid] = resident
            parents.append(pid)
    return found


def in_tree(target: int) -> bool:
    """Whether a process or thread is a descendant. As for `kill`, a negative one is a group."""
    with suppress(OSError, IndexError):  # it has ended
        if target < -1:
            return any(-target == int(row[2]) and in_tree(pid) for pid, row in _linux_rows())
        while target > 1:
            if (target := int(_linux_row(target)[1])) == os.getpid():
                return True
    return False


def exceeds(processes: dict[int, int], limit: int) -> bool:
    """Whether they hold more memory than `limit`, with pages that they share counted once."""
    if sum(processes.values()) <= limit:
        return False
    return sum(_share(pid, resident) for pid, resident in processes.items()) > limit


def kill(leader: int) -> None:
    """Kill the command's process group and every other descendant."""
    descendants = tree()
    with suppress(OSError):
        os.killpg(leader, signal.SIGKILL)
    for pid in descendants:
        with suppress(OSError):
            os.kill(pid, signal.SIGKILL)


def wait(leader: int) -> int:
    """Wait for the command, then end what it left behind. Returns its code as a shell would."""
    pid, status = os.wait()
    while pid != leader:
        pid, status = os.wait()
    with suppress(OSError):
        os.killpg(leader, signal.SIGKILL)
    with suppress(ChildProcessError):
        while True:
            if os.waitpid(-1, os.WNOHANG)[0] == 0:
                kill(leader)
                time.sleep(0.001)
    return 128 + os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status)


def _linux_table() -> Iterator[tuple[int, int, int]]:
    page = os.sysconf("SC_PAGE_SIZE")
    return ((pid, int(row[1]), int(row[21]) * page) for pid, row in _linux_rows())


def _linux_rows() -> Iterator[tuple[int, list[bytes]]]:
    for pid in map(int, filter(str.isdigit, os.listdir("/proc"))):
        with suppress(OSError):  # the process ended meanwhile
            if row := _linux_row(pid):
                yield pid, row


def _linux_row(pid: int) -> list[bytes]:
    """The fields of a process that follow its name: its state, its parent, its group, and more."""
    return Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()


def _ps_table() -> Iterator[tuple[int, int, int]]:
    for line in subprocess.check_output(["/bin/ps", "-axo", "pid=,ppid=,rss="]).splitlines():
        pid, parent, kilobytes = map(int, line.split())
        yield pid, parent, kilobytes * 1024


def _share(pid: int, resident: int) -> int:
    with suppress(OSError):
        if found := re.search(r"Pss:\s+(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_text()):
            return int(found[1]) * 1024
    return resident
