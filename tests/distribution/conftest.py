"""Origins on this machine: git repositories, and a web server on the loopback address."""

import shutil
import subprocess
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.support import program, write

CONFIG = "sources: {team: {store: sqlite}, here: {path: skills}}"


class GitRepository:
    def __init__(self, folder):
        self.folder, self.url = folder, folder.as_uri()
        folder.mkdir(parents=True, exist_ok=True)
        self.git("init", "-b", "main")

    def git(self, *words):
        who = ["-c", "user.name=a", "-c", "user.email=a@example.org"]
        command = [program("git"), "-C", self.folder, *who, *words]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()

    def commit(self, files=None, remove=()):
        for name in remove:
            path = self.folder / name
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        write(self.folder, files or {})
        self.git("add", "-A")
        self.git("commit", "-m", "Change")
        return self.git("rev-parse", "HEAD")


@pytest.fixture(autouse=True)
def _setting(root, tmp_path, monkeypatch):
    """Git reaches local folders alone. github.com and the SSH alias `work` lead to `hub/`."""
    write(root, {"skills.yaml": CONFIG})
    (root / "skills").mkdir()
    hosts = ["https://github.com/", "https://ada:hunter2@github.com/", "git@github.com:", "work:"]
    lines = "".join(f"insteadOf = {host}\n" for host in hosts)
    write(tmp_path, {"gitconfig": f'[url "{(tmp_path / "hub").as_uri()}/"]\n{lines}'})
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "file")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture
def make_repository():
    return GitRepository


@pytest.fixture
def repository(tmp_path):
    """The empty repository acme/sea."""
    return GitRepository(tmp_path / "hub/acme/sea")


class _Handler(SimpleHTTPRequestHandler):
    def do_GET(self):
        self.server.seen.append((self.path, self.headers["Authorization"]))
        if self.path.startswith(("/huge", "/cut")):
            self.send_response(200)
            self.send_header("Content-Length", 2**40 if "huge" in self.path else 100)
            self.end_headers()
        elif self.path.startswith("/stall"):
            self.rfile.read(1)
        else:
            super().do_GET()

    def log_message(self, *args):
        pass


@pytest.fixture
def server(tmp_path):
    """Serves `tmp_path` at `server.url`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Handler, directory=tmp_path)) as server:
        server.url, server.seen = f"http://127.0.0.1:{server.server_port}", []
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()
