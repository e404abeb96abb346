"""Answers the system calls that the `seccomp` filter passes on: those on a script's own things.

A script could change a path after we looked at it. So no call is let through because of its path:
the broker opens the file, checks where the open file is, and makes the call on that.
"""

from __future__ import annotations

import errno
import fcntl
import os
import select
import socket
import struct
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from ctypes import c_int, get_errno
from pathlib import Path

from .. import processes
from .seccomp import PROCESS_CALLS, SyscallFilter, libc

_RECEIVE, _SEND, _ADD_DESCRIPTOR = 0xC0502100, 0xC0182101, 0x40182103
_NOTIFICATION = struct.Struct("QIIiIQ6Q")
_AT_CWD, _AT_NO_FOLLOW, _AT_EMPTY_PATH = -100, 0x100, 0x1000


class _Syscall:
    """One call, whose caller waits for the answer."""

    def __init__(self, listener: int, names: dict[int, str]) -> None:
        notification = bytearray(_NOTIFICATION.size)
        fcntl.ioctl(listener, _RECEIVE, notification)
        self.id, self.pid, _, number, _, _, *self.args = _NOTIFICATION.unpack(notification)
        self.name = names[number]
        self.listener = listener

    def read(self, address: int, size: int) -> bytes:
        with open(f"/proc/{self.pid}/mem", "rb", buffering=0) as memory:
            return os.pread(memory.fileno(), size, address)

    def path(self, address: int) -> str:
        return os.fsdecode(self.read(address, 4096).partition(b"\0")[0])

    def socket_path(self) -> str:
        """The path that `bind` or `connect` was given; "" for any other kind of address."""
        address = self.read(self.args[1], min(c_int(self.args[2]).value, 110))
        is_unix = struct.unpack_from("H", address)[0] == socket.AF_UNIX
        return os.fsdecode(address[2:].partition(b"\0")[0]) if is_unix else ""

    @contextmanager
    def new_socket(self) -> Iterator[socket.socket]:
        """A Unix socket that takes the place of the caller's after the block."""
        descriptor = c_int(self.args[0]).value
        facts = Path(f"/proc/{self.pid}/fdinfo/{descriptor}").read_text().split()
        flags = int(facts[facts.index("flags:") + 1], 8)
        with socket.socket(socket.AF_UNIX) as new:
            new.setblocking(not flags & os.O_NONBLOCK)
            yield new
            swap = struct.pack("QIIII", self.id, 1, new.fileno(), descriptor, flags & os.O_CLOEXEC)
            fcntl.ioctl(self.listener, _ADD_DESCRIPTOR, swap)

    def answer(self, error: int = 0, let_through: bool = False) -> None:
        with suppress(OSError):  # the caller has ended
            fcntl.ioctl(self.listener, _SEND, struct.pack("QqiI", self.id, 0, -error, let_through))


class Broker:
    """`work` and `temp` are the real paths of the folders that a script may change."""

    def __init__(self, work: str, temp: str, network: bool) -> None:
        self._folders, self._temp = (work, temp), temp
        self._filter = SyscallFilter(network)
        self._ours, self._theirs = socket.socketpair()
        threading.Thread(target=self._serve, daemon=True).start()

    def confine(self) -> None:
        """Put the calling process, a child of the guest, under the filter."""
        listener = self._filter.install()
        socket.send_fds(self._theirs, [b"."], [listener])
        os.close(listener)

    def _serve(self) -> None:
        while True:
            [listener] = socket.recv_fds(self._ours, 1, 1)[1]
            os.set_inheritable(listener, False)
            waiting = select.poll()
            waiting.register(listener, select.POLLIN)
            while not waiting.poll()[0][1] & select.POLLHUP:  # until the command's tree is gone
                with suppress(OSError):  # the caller has ended
                    self._answer(_Syscall(listener, self._filter.names))
            os.close(listener)

    def _answer(self, call: _Syscall) -> None:
        try:
            if call.name in PROCESS_CALLS:
                ours = processes.in_tree(c_int(call.args[0]).value)
                call.answer(0 if ours else errno.ESRCH, let_through=ours)
                return
            if call.name == "bind":
                call.answer(let_through=not self._bind(call))
                return
            if call.name == "connect":
                self._connect(call)
            else:
                self._change_file(call)
            call.answer()
        except OSError as error:
            call.answer(error.errno or errno.EAGAIN)
        except (OverflowError, ValueError, struct.error):
            call.answer(errno.EINVAL)

    def _change_file(self, call: _Syscall) -> None:
        name, args = call.name, call.args
        if name in ("fchmod", "fchown"):
            start, path, values, flags = args[0], "", args[1:], _AT_EMPTY_PATH
        elif name in ("fchmodat", "fchmodat2", "fchownat", "futimesat", "utimensat"):
            start, path, values = args[0], call.path(args[1]) if args[1] else "", args[2:]
            flags = {"fchmodat2": args[3], "fchownat": args[4], "utimensat": args[3]}.get(name, 0)
            flags |= 0 if args[1] else _AT_EMPTY_PATH
        else:
            start, path, values = _AT_CWD, call.path(args[0]), args[1:]
            flags = _AT_NO_FOLLOW if name == "lchown" else 0
        with self._own_file(call, c_int(start).value, path, flags) as file:
            if "chmod" in name:
                os.chmod(file, values[0] & 0o7777)
            elif "chown" in name:
                os.chown(file, c_int(values[0]).value, c_int(values[1]).value)
            elif name == "truncate":
                os.truncate(file, values[0])
            elif libc.utimensat(_AT_CWD, file.encode(), _times(call, values[0]), 0):
                raise OSError(get_errno(), name)

    def _bind(self, call: _Syscall) -> bool:
        """Bind a socket that is meant for /tmp, as LibreOffice's is. Landlock judges any other."""
        path = call.socket_path()
        if is_moved := self._moved(path) != path:
            with suppress(FileNotFoundError):  # the caller could not remove an earlier one
                os.unlink(self._moved(path))
            with call.new_socket() as new:
                new.bind(self._moved(path))
        return is_moved

    def _connect(self, call: _Syscall) -> None:
        if not (path := self._moved(call.socket_path())):
            raise OSError(errno.EPERM, "not a socket of the script's")
        with self._own_file(call, _AT_CWD, path, 0) as file, call.new_socket() as new:
            # Where the server's queue is full, a blocking call waits this long.
            new.setsockopt(socket.SOL_SOCKET, socket.SO_SNDTIMEO, struct.pack("ll", 5, 0))
            new.connect(file)
            new.setsockopt(socket.SOL_SOCKET, socket.SO_SNDTIMEO, struct.pack("ll", 0, 0))

    def _moved(self, path: str) -> str:
        """The place of a socket. The script's temporary folder stands for /tmp."""
        folder, name = os.path.split(path)
        return os.path.join(self._temp, name) if folder == "/tmp" else path

    @contextmanager
    def _own_file(self, call: _Syscall, start: int, path: str, flags: int) -> Iterator[str]:
        """Open what the caller means by `path`, and give a path that stays with that file."""
        caller = f"/proc/{call.pid}"
        folder = f"{caller}/cwd" if start == _AT_CWD else f"{caller}/fd/{start}"
        if not path and flags & _AT_EMPTY_PATH:
            path, flags = folder, 0
        elif path.startswith("/proc/self/"):
            path = caller + path[len("/proc/self") :]
        elif path:
            path = os.path.join(folder, path)
        descriptor = os.open(path, os.O_PATH | (os.O_NOFOLLOW if flags & _AT_NO_FOLLOW else 0))
        try:
            file = f"/proc/self/fd/{descriptor}"
            if not any(f"{os.readlink(file)}/".startswith(f"{own}/") for own in self._folders):
                raise OSError(errno.EPERM, "not a file of the script's")
            yield file
        finally:
            os.close(descriptor)


def _times(call: _Syscall, address: int) -> bytes | None:
    """The two times of a call, as `utimensat` takes them. None stands for now."""
    if not address:
        return None
    if call.name == "utime":
        accessed, modified = struct.unpack("2q", call.read(address, 16))
        return struct.pack("4q", accessed, 0, modified, 0)
    times = list(struct.unpack("4q", call.read(address, 32)))
    if call.name != "utimensat":
        times[1::2] = [microseconds * 1000 for microseconds in times[1::2]]
    return struct.pack("4q", *times)
