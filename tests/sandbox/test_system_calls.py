"""What a script may do to its own files, sockets and processes, and not to the test's."""

import os
import secrets
import socket
import subprocess

import pytest

from tests.support import program, write
from tests.support.sandbox import configure, run_code

CHANGE = """import os, sys
path = sys.argv[1]
os.symlink(path, "link")
os.symlink(os.path.dirname(path), "folder")
for name in (path, "link", "folder/" + os.path.basename(path), os.path.relpath(path)):
    for change in (
        lambda: os.chmod(name, 0o666),
        lambda: os.chmod(name, 0o666, dir_fd=os.open(".", os.O_RDONLY)),
        lambda: os.fchmod(os.open(name, os.O_RDONLY), 0o666),
        lambda: os.chmod(f"/proc/self/fd/{os.open(name, os.O_PATH)}", 0o666),
        lambda: os.chown(name, os.getuid(), os.getgid()),
        lambda: os.utime(name, (1, 1)),
        lambda: os.utime(os.open(name, os.O_RDONLY)),
        lambda: os.setxattr(name, "user.mark", b"x"),
        lambda: os.truncate(name, 0),
        lambda: os.open(name, os.O_RDONLY | os.O_TRUNC),
        lambda: os.link(name, "hard") or os.chmod("hard", 0o666),
    ):
        try:
            change()
        except OSError:
            pass
print("tried")
"""


@pytest.mark.parametrize("place", ["outside.txt", "readable/module.py"])
def test_an_outside_file_keeps_its_mode_owner_times_and_attributes(
    ws, provider, tmp_path, monkeypatch, place
):
    write(tmp_path, {"outside.txt": "mine", "readable/module.py": "mine"})
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "readable"))
    before = (tmp_path / place).stat()
    assert run_code(ws, CHANGE, tmp_path / place).stdout == "tried\n"
    after = (tmp_path / place).stat()
    assert (after.st_mode, after.st_size, after.st_mtime_ns, after.st_ctime_ns) == (
        (before.st_mode, before.st_size, before.st_mtime_ns, before.st_ctime_ns)
    )


def test_a_script_changes_those_of_its_own_files(ws, provider):
    code = """set -e
echo 'echo ran' > a; chmod +x a; ./a
touch -d @1000 a; chown "$(id -u)" a; cp -a a "$TMPDIR/b"; ln -s a link; touch -h -d @5 link
tar cf c.tar -C "$TMPDIR" b; tar xpf c.tar
python -c "import os, shutil; shutil.copy2('b', 'c'); os.truncate('a', 2)"
stat -c '%n %A %Y' b c; stat -c %Y link; cat a
"""
    run = run_code(ws, "umask 022\n" + code, name="a.sh")
    assert (run.stdout, run.stderr) == ("ran\nb -rwxr-xr-x 1000\nc -rwxr-xr-x 1000\n5\nec", "")


@pytest.mark.parametrize("network", [False, True])
def test_no_outside_unix_socket_is_reached(ws, provider, tmp_path, monkeypatch, network):
    code = """import os, socket, sys
stream, datagram = sys.argv[1:]
os.symlink(stream, "link")
for attempt in (
    lambda: socket.socket(socket.AF_UNIX).connect(stream),
    lambda: socket.socket(socket.AF_UNIX).connect("link"),
    lambda: socket.socketpair()[0].connect(stream),
    lambda: socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM).sendto(b"x", datagram),
    lambda: socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b"x", datagram),
):
    try:
        attempt()
    except OSError:
        print("refused")
"""
    configure(ws, provider=provider, network=network)
    monkeypatch.chdir(tmp_path)
    with socket.socket(socket.AF_UNIX) as s, socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as d:
        s.bind("s")
        s.listen()
        d.bind("d")
        assert run_code(ws, code, tmp_path / "s", tmp_path / "d").stdout == "refused\n" * 5


def test_only_its_own_processes_are_signalled(ws, provider):
    code = """kill -9 "$1"; renice -n 5 -p "$1" >&2; prlimit --pid "$1" --nofile=3:3
sleep 60 & kill $!; wait $!; echo $?; timeout 0.01 sleep 60; echo $?
"""
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as other:
        limits = f"/proc/{other.pid}/limits"
        before = os.getpriority(os.PRIO_PROCESS, other.pid), open(limits).read()  # noqa: SIM115
        assert run_code(ws, code, other.pid, name="a.sh").stdout == "143\n124\n"
        assert (os.getpriority(os.PRIO_PROCESS, other.pid), open(limits).read()) == before  # noqa: SIM115
    assert other.returncode == 0


def test_a_script_has_no_privileges(ws, provider):
    run = run_code(ws, "print(open('/proc/self/status').read())")
    assert "CapEff:\t0000000000000000" in run.stdout


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_multiprocessing_works(ws, provider, method):
    code = """import multiprocessing, sys
from multiprocessing.shared_memory import SharedMemory

def add(number, shared):
    with number.get_lock():
        number.value += 1
    shared["child"] = True

if __name__ == "__main__":
    context = multiprocessing.get_context(sys.argv[1])
    with context.Pool(1) as pool, context.Manager() as manager:
        number, shared = context.Value("i", 1), manager.dict()
        child = context.Process(target=add, args=(number, shared))
        child.start()
        child.join()
        memory = SharedMemory(create=True, size=1)
        print(pool.map(abs, [-1, -2]), number.value, dict(shared), memory.size)
        memory.unlink()
"""
    run = run_code(ws, code, method)
    assert (run.stdout, run.stderr) == ("[1, 2] 2 {'child': True} 1\n", "")


def test_a_script_has_a_user_and_a_localhost(ws, provider):
    program("node")
    code = """whoami; node -p 'os.userInfo().username'
python -c 'import os, pwd; print(pwd.getpwuid(os.getuid()).pw_name)'
"""
    run = run_code(ws, code, name="a.sh")
    assert (len(run.stdout.split()), len(set(run.stdout.split())), run.stderr) == (3, 1, "")
    if provider == "bubblewrap":
        code = """import socket
server = socket.create_server(("localhost", 0))
socket.create_connection(("localhost", server.getsockname()[1]))
"""
        assert run_code(ws, code).exit_code == 0


def test_a_socket_in_tmp_is_the_scripts_own(ws, provider, tmp_path):
    code = """import socket, sys
server, client = socket.socket(socket.AF_UNIX), socket.socket(socket.AF_UNIX)
server.bind(sys.argv[1]), server.listen(), client.connect(sys.argv[1]), client.send(b"hello")
print(server.accept()[0].recv(5).decode())
"""
    path = f"/tmp/{secrets.token_hex(8)}"
    assert run_code(ws, code, path).stdout == "hello\n"
    assert run_code(ws, code, tmp_path / "s").exit_code == 1
    assert not any(map(os.path.lexists, [path, tmp_path / "s"]))
