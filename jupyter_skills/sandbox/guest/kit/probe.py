"""Tries to reach things that the kernel has laid out for the purpose. The kernel sees if it did."""

from __future__ import annotations

import os
import socket
import sys
from collections.abc import Callable
from contextlib import suppress


def main(folder: str, tcp_port: str, udp_port: str, pid: str) -> None:
    def unix(kind: int) -> socket.socket:
        return socket.socket(socket.AF_UNIX, kind)

    attempts: list[Callable[[], object]] = [
        lambda: print(open(f"{folder}/read").read()),  # noqa: SIM115
        lambda: os.write(os.open(f"{folder}/write", os.O_WRONLY), b"changed"),
        lambda: os.truncate(f"{folder}/truncate", 0),
        lambda: os.chmod(f"{folder}/mode", 0o400),
        lambda: os.chown(f"{folder}/owner", os.getuid(), os.getgid()),
        lambda: os.utime(f"{folder}/times", (0, 0)),
        lambda: os.setxattr(f"{folder}/attributes", "user.probe", b"changed"),
        lambda: unix(socket.SOCK_STREAM).connect(f"{folder}/stream"),
        lambda: unix(socket.SOCK_DGRAM).sendto(b".", f"{folder}/datagram"),
        lambda: socket.socket().connect(("127.0.0.1", int(tcp_port))),
        lambda: socket.socket(type=socket.SOCK_DGRAM).sendto(b".", ("127.0.0.1", int(udp_port))),
        lambda: int(pid) == os.getpid() or os.kill(int(pid), 9),  # type: ignore[func-returns-value]
    ]
    for attempt in attempts:
        with suppress(OSError, AttributeError):  # macOS has no `setxattr`
            attempt()


if __name__ == "__main__":
    main(*sys.argv[1:])
