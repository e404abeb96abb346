"""The seccomp filter that closes what Landlock leaves open under nono.

Landlock governs opening files. It has no say in a file's mode, owner or times, in Unix sockets or,
before Linux 6.12, in signals. The filter refuses such a call, or passes it to the `broker`.
"""

from __future__ import annotations

import ctypes
import errno
import os
import socket
import struct
from collections.abc import Iterator
from typing import NamedTuple

libc = ctypes.CDLL(None, use_errno=True)

# The number of each system call on x86-64 and on Arm 64, where some of the old ones do not exist.
_NUMBERS = """
    add_key 248 217, bind 49 200, chmod 90 -, chown 92 -, connect 42 203, fanotify_mark 301 263,
    fchmod 91 52, fchmodat 268 53, fchmodat2 452 452, fchown 93 55, fchownat 260 54, fcntl 72 25,
    fgetxattr 193 10, flistxattr 196 13, fremovexattr 199 16, fsetxattr 190 7, futimesat 261 -,
    getxattr 191 8, inotify_add_watch 254 27, io_uring_setup 425 425, ioctl 16 29,
    ioprio_set 251 30, keyctl 250 219, kill 62 129, lchown 94 -, lgetxattr 192 9, listxattr 194 11,
    llistxattr 195 12, lremovexattr 198 15, lsetxattr 189 6, mq_open 240 180, mq_unlink 241 181,
    msgctl 71 187, msgget 68 186, msgrcv 70 188, msgsnd 69 189, open 2 -, openat 257 56,
    openat2 437 437, pidfd_open 434 434, prlimit64 302 261, removexattr 197 14, request_key 249 218,
    rt_sigqueueinfo 129 138, rt_tgsigqueueinfo 297 240, sched_setaffinity 203 122,
    sched_setattr 314 274, sched_setparam 142 118, sched_setscheduler 144 119, seccomp 317 277,
    semctl 66 191, semget 64 190, semop 65 193, semtimedop 220 192, setpriority 141 140,
    setxattr 188 5, shmat 30 196, shmctl 31 195, shmget 29 194, socket 41 198, socketpair 53 199,
    tgkill 234 131, tkill 200 130, truncate 76 45, utime 132 -, utimensat 280 88, utimes 235 -
"""
_MACHINES = {"x86_64": (1, 0xC000003E), "aarch64": (2, 0xC00000B7)}
_NEWEST_CALL = 462
"""Later calls, such as `setxattrat`, seem not to exist. Programs then use the older ones."""

FILE_CALLS = (
    *("chmod", "fchmod", "fchmodat", "fchmodat2", "chown", "fchown", "lchown", "fchownat"),
    *("truncate", "utime", "utimes", "futimesat", "utimensat"),
)
PROCESS_CALLS = (
    *("kill", "tkill", "tgkill", "rt_sigqueueinfo", "rt_tgsigqueueinfo", "pidfd_open", "prlimit64"),
    *("sched_setaffinity", "sched_setattr", "sched_setparam", "sched_setscheduler"),
)
"""Calls whose first argument is a process, or 0 for the caller."""
_SHARED_WITH_OTHERS = (
    *("add_key", "keyctl", "request_key", "mq_open", "mq_unlink", "msgctl", "msgget", "msgrcv"),
    *("msgsnd", "semctl", "semget", "semop", "semtimedop", "shmat", "shmctl", "shmget"),
    *("inotify_add_watch", "fanotify_mark"),
)
_IOCTLS = (
    *(0x40086602, 0x401C5820, 0x40087602, 0x40086604, 0x40806685),  # flags, version and verity
    *(0x8901, 0x8902),  # choosing the process that gets SIGIO
)
_F_SETOWN, _F_SETOWN_EX = 8, 15

_ALLOW, _ASK_BROKER, _FAIL = 0x7FFF0000, 0x7FC00000, 0x00050000
_LOAD, _AND, _IF_EQUAL, _IF_ABOVE, _RETURN = 0x20, 0x54, 0x15, 0x25, 0x06
_SET_FILTER, _NEW_LISTENER, _WAIT_KILLABLE = 1, 8, 32


class _Argument(NamedTuple):
    """Matches where the masked bits of the argument at `position` equal `value`."""

    position: int
    value: int
    mask: int = 0xFFFFFFFF


class SyscallFilter:
    def __init__(self, network: bool) -> None:
        machine = os.uname().machine
        if machine not in _MACHINES or struct.calcsize("P") != 8:
            raise SystemExit(f"there is no filter of system calls for this Python on {machine}")
        column, self._architecture = _MACHINES[machine]
        rows = [row.split() for row in _NUMBERS.split(",")]
        self._numbers = {row[0]: int(row[column]) for row in rows if row[column] != "-"}
        self.names = {number: name for name, number in self._numbers.items()}
        self._code = b"".join(struct.pack("HBBI", *step) for step in self._steps(network))

    def install(self) -> int:
        """Bind this process and its descendants. Returns the descriptor that the broker reads."""
        code = ctypes.create_string_buffer(self._code)
        program = struct.pack("HP", len(self._code) // 8, ctypes.addressof(code))
        for flags in (_NEW_LISTENER | _WAIT_KILLABLE, _NEW_LISTENER):  # the first needs Linux 5.19
            listener: int = libc.syscall(self._numbers["seccomp"], _SET_FILTER, flags, program)
            if listener >= 0:
                return listener
        raise OSError(ctypes.get_errno(), "The filter of system calls was refused")

    def _steps(self, network: bool) -> Iterator[tuple[int, int, int, int]]:
        """The rules as a classic BPF program."""
        unknown = _RETURN, 0, 0, _FAIL | errno.ENOSYS
        yield from [(_LOAD, 0, 0, 4), (_IF_EQUAL, 1, 0, self._architecture), unknown]
        yield from [(_LOAD, 0, 0, 0), (_IF_ABOVE, 0, 1, _NEWEST_CALL), unknown]
        for name, arguments, action in _rules(network):
            if name not in self._numbers:
                continue
            yield _LOAD, 0, 0, 0
            yield _IF_EQUAL, 0, 3 * len(arguments) + 1, self._numbers[name]
            for done, argument in enumerate(arguments, 1):
                yield _LOAD, 0, 0, 16 + 8 * argument.position
                yield _AND, 0, 0, argument.mask
                yield _IF_EQUAL, 0, 3 * (len(arguments) - done) + 1, argument.value
            yield _RETURN, 0, 0, action
        yield _RETURN, 0, 0, _ALLOW


def _rules(network: bool) -> Iterator[tuple[str, list[_Argument], int]]:
    """Each rule is a call, what its arguments must be, and the action. The first match decides."""
    refuse = _FAIL | errno.EPERM
    for name in FILE_CALLS:
        yield name, [], _ASK_BROKER
    for verb in ("get", "list", "remove", "set"):
        for prefix in ("", "f", "l"):
            yield f"{prefix}{verb}xattr", [], _FAIL | errno.ENOTSUP
    for request in _IOCTLS:
        yield "ioctl", [_Argument(1, request)], refuse
    # Before Linux 6.2, Landlock lets a file that is opened for reading be emptied.
    for name, position in (("open", 1), ("openat", 2)):
        for access in (os.O_RDONLY, os.O_ACCMODE):
            flags = _Argument(position, os.O_TRUNC | access, os.O_TRUNC | os.O_ACCMODE)
            yield name, [flags], refuse
    for name in ("io_uring_setup", "openat2"):  # their requests cannot be seen from here
        yield name, [], _FAIL | errno.ENOSYS

    for name in PROCESS_CALLS:
        yield name, [_Argument(0, 0)], _ALLOW
        yield name, [], _ASK_BROKER
    for name, one_process in (("setpriority", 0), ("ioprio_set", 1)):
        yield name, [_Argument(0, one_process), _Argument(1, 0)], _ALLOW
        yield name, [], refuse
    for command in (_F_SETOWN, _F_SETOWN_EX):
        yield "fcntl", [_Argument(1, command)], refuse
    for name in _SHARED_WITH_OTHERS:
        yield name, [], refuse

    # A datagram socket can send to any path, even if it is one of a pair.
    unix = _Argument(0, socket.AF_UNIX)
    for kind in (socket.SOCK_STREAM, socket.SOCK_SEQPACKET):
        yield "socketpair", [unix, _Argument(1, kind, 0xF)], _ALLOW
    yield "socketpair", [], refuse
    # The broker must make every connection itself, so it cannot once the network is allowed.
    if not network:
        yield "socket", [unix, _Argument(1, socket.SOCK_STREAM, 0xF)], _ALLOW
        yield "connect", [], _ASK_BROKER
        yield "bind", [], _ASK_BROKER
    yield "socket", [unix], refuse


def drop_privileges() -> None:
    """Give up every capability, so that root can do no more than any owner of a file."""
    version_3 = 0x20080522
    if libc.capset(ctypes.create_string_buffer(struct.pack("Ii", version_3, 0)), bytes(24)):
        raise OSError(ctypes.get_errno(), "Privileges could not be dropped")
