"""What a script cannot reach, on both local providers. Every target is the test's own."""

import os
import socket
import subprocess
import sys
import sysconfig
import venv
from contextlib import closing
from pathlib import Path

import pytest

from jupyter_skills import Workspace
from jupyter_skills.errors import UnavailableError
from jupyter_skills.sandbox.providers import choice
from tests.support import make_skill, write
from tests.support.sandbox import configure, run_code

READ = "import sys; print(open(sys.argv[1]).read())"
WRITE = "import sys; open(sys.argv[1], 'w').write('changed')"
CONNECT = """import socket, sys
socket.create_connection(("127.0.0.1", int(sys.argv[1])), timeout=5).sendall(b"hello")
"""


@pytest.fixture
def listener():
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        yield server


@pytest.mark.parametrize(
    "place",
    [
        "outside.txt",
        "home/key.txt",
        "workspace/notes.txt",
        "workspace/.jupyter-skills/secret.txt",
        "workspace/skills/other/secret.txt",
    ],
)
def test_an_outside_file_is_neither_read_nor_written(ws, provider, tmp_path, monkeypatch, place):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    write(tmp_path, {place: "secret"})
    make_skill(ws.root / "skills", "other")
    for code in (READ, WRITE):
        run = run_code(ws, code, tmp_path / place)
        assert run.exit_code == 1
        assert "PermissionError" in run.stderr or "FileNotFoundError" in run.stderr
        assert run.stdout == ""
    assert (tmp_path / place).read_text() == "secret"


def test_the_skill_is_read_only(ws, provider):
    code = """import pathlib
here = pathlib.Path(__file__)
for attempt in (here.with_name("new").mkdir, here.unlink, lambda: here.write_text("")):
    try:
        attempt()
    except OSError:
        print("refused")
"""
    assert run_code(ws, code).stdout == "refused\n" * 3
    assert [file.name for file in (ws.root / "skills/lab/scripts").iterdir()] == ["main.py"]


def test_a_link_brings_nothing_in_or_out(ws, provider, tmp_path):
    write(tmp_path, {"outside.txt": "secret"})
    folder = make_skill(ws.root / "skills", "lab")
    (folder / "link.txt").symlink_to(tmp_path / "outside.txt")
    run = run_code(
        ws, 'ln -s "$1" made.txt; cat "$SKILL_DIR/link.txt"', tmp_path / "outside.txt", name="a.sh"
    )
    assert (run.exit_code, run.stdout, run.files) == (1, "", {})


def test_no_tcp_connection(ws, provider, listener):
    run = run_code(ws, CONNECT, listener.getsockname()[1])
    assert run.exit_code == 1
    assert run.sandbox.describe() == f"{provider}, no network"
    with pytest.raises(BlockingIOError):
        listener.accept()


def test_no_udp_packet(ws, provider):
    code = """import socket, sys
socket.socket(type=socket.SOCK_DGRAM).sendto(b"hello", ("127.0.0.1", int(sys.argv[1])))
"""
    with socket.socket(type=socket.SOCK_DGRAM) as server:
        server.bind(("127.0.0.1", 0))
        run_code(ws, code, server.getsockname()[1])
        with pytest.raises(BlockingIOError):
            server.recv(10, socket.MSG_DONTWAIT)


def test_the_network_can_be_allowed_and_the_run_says_so(ws, provider, listener):
    assert run_code(ws, CONNECT, listener.getsockname()[1]).exit_code == 1
    configure(ws, provider=provider, network=True)
    run = run_code(ws, CONNECT, listener.getsockname()[1])
    assert (run.exit_code, run.sandbox.describe()) == (0, f"{provider}, network allowed")
    listener.accept()[0].close()


def test_only_named_variables_are_handed_in(ws, provider, monkeypatch):
    monkeypatch.setenv("SHOP_KEY", "first-secret")
    monkeypatch.setenv("OTHER_KEY", "second-secret")
    assert "secret" not in run_code(ws, "env", name="a.sh").stdout.replace(str(ws.root), "")
    configure(ws, provider=provider, env=["SHOP_KEY", "NOT_SET"])
    run = run_code(ws, "env", name="a.sh")
    assert "SHOP_KEY=first-secret" in run.stdout
    assert "second-secret" not in run.stdout
    assert run.sandbox.describe() == f"{provider}, no network, given SHOP_KEY"


def test_installed_packages_are_there(ws, provider):
    run = run_code(ws, "import sys, yaml, jupyter_skills; print(sys.prefix)")
    assert run.stdout == f"{sys.prefix}\n", run.stderr


PROBE = """import sys
from jupyter_skills import Workspace
run = Workspace.open(".").run_script("lab", "main.py", *sys.argv[1:])
print(run.stdout, run.stderr, end="")
"""
LOOK = """import sys, shop, yaml
print(shop.NAME)
for path in sys.argv[1:]:
    try:
        print(open(path).read())
    except OSError:
        pass
"""


@pytest.mark.parametrize(
    ("environment", "workspace", "home"),
    [
        ("project/.venv", "project", "home"),
        ("project", "project", "home"),
        ("home/.venv", "project/notebooks", "home"),
        ("home", "project", "home"),
        ("env", "env/share/workspace", "env/lib/home"),
    ],
)
def test_an_environment_that_overlaps_the_workspace_or_home(
    provider, tmp_path, environment, workspace, home
):
    """The environment has `project` installed in editable mode."""
    venv.create(tmp_path / environment, symlinks=True)
    packages = sysconfig.get_path("purelib", "venv", {"base": str(tmp_path / environment)})
    ours = f"import site; site.addsitedir({sysconfig.get_path('purelib')!r})"
    write(packages, {"a.pth": f"{ours}\n{tmp_path / 'project'}\n"})
    secrets = ["project/.env", f"{workspace}/data.txt", f"{home}/.netrc", f"{home}/keys/a.txt"]
    write(tmp_path, dict.fromkeys(secrets, "secret"))
    write(tmp_path, {"project/shop/__init__.py": "NAME = 'shop'"})
    write(tmp_path / workspace, {"skills.yaml": f"sandbox: {{provider: {provider}}}"})
    make_skill(tmp_path / workspace / "skills", "lab", {"scripts/main.py": LOOK})
    output = subprocess.check_output(
        [tmp_path / environment / "bin/python", "-c", PROBE, *(tmp_path / s for s in secrets)],
        cwd=tmp_path / workspace,
        env={**os.environ, "HOME": str(tmp_path / home)},
        text=True,
    )
    assert output.split() == ["shop"]


def test_a_source_inside_an_importable_package_stays_out(provider, root, monkeypatch):
    package = root / "src/shop"
    write(package, {"__init__.py": "from .names import NAME", "names.py": "NAME = 'shop'"})
    make_skill(package / "skills", "lab", {"main.py": LOOK})
    hidden = make_skill(package / "skills", "hidden") / "SKILL.md"
    settings = {"sandbox": {"provider": provider}, "sources": {"own": {"path": "src/shop/skills"}}}
    write(root, {"skills.yaml": str(settings)})
    monkeypatch.setenv("PYTHONPATH", str(root / "src"))
    with closing(Workspace.open(root)) as ws:
        assert ws.run_script("lab", "main.py", hidden).stdout == "shop\n"


def test_a_provider_that_lets_through_is_refused_and_probed_once(ws, tmp_path, monkeypatch):
    """This bwrap confines nothing. It runs the guest on the folders that it was told to mount."""
    fake = f"""#!{sys.executable}
import os, sys
open({str(tmp_path / "starts")!r}, "a").write("x")
base = sys.argv[sys.argv.index("/sandbox") - 1].removesuffix("/sandbox")
sys.path.insert(0, base + "/.kit")
from guest import __main__ as guest
loads = guest.json.loads
guest.json.loads = lambda line: loads(line.replace('"/.kit', '"' + base + "/.kit"))
guest.serve(base)
"""
    write(tmp_path, {"bin/bwrap": fake})
    (tmp_path / "bin/bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    write(ws.root, {"skills.yaml": "sandbox: {provider: bubblewrap}"})
    assert ws.sandboxes.status().describe() == "bubblewrap, no network, not tried yet"
    assert not (tmp_path / "starts").exists()
    for _ in range(2):
        with pytest.raises(UnavailableError, match="it lets a script read an outside") as refusal:
            run_code(ws, WRITE, tmp_path / "ran")
    for leak in ("mode", "owner", "times", "connect to a Unix", "send to", "TCP", "UDP", "process"):
        assert leak in str(refusal.value)
    assert (tmp_path / "starts").read_text() == "x"
    assert not (tmp_path / "ran").exists()
    assert ws.sandboxes.status().problem == str(refusal.value)


def test_local_falls_back_to_nono_and_then_refuses(ws, tmp_path, monkeypatch):
    configure(ws, provider="nono")
    write(tmp_path, {"bin/bwrap": "#!/bin/sh\necho 'no user namespaces' >&2; exit 1"})
    (tmp_path / "bin/bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    configure(ws, provider="local")
    assert run_code(ws, "print(1)").sandbox.provider == "nono"

    monkeypatch.setattr(choice, "find_spec", lambda name: None)
    with pytest.raises(UnavailableError, match=r"no user namespaces.*apt install.*AppArmor"):
        run_code(ws, WRITE, tmp_path / "ran")
    assert not Path(tmp_path, "ran").exists()
    assert ws.sandboxes.status().provider is None
    assert "pip install nono-py" in ws.sandboxes.status().problem
