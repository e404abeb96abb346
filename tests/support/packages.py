"""A folder of wheels and an npm registry on the loopback address, with packages made to order."""

import base64
import hashlib
import io
import json
import os
import tarfile
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

import pytest

from tests.support import program


class WheelFolder:
    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()

    def add(self, name, version="1.0", files=None, requires=(), program=None):
        """Make a wheel whose module has its `VERSION`, and return the wheel's hash."""
        module = name.replace("-", "_")
        info = f"{module}-{version}.dist-info"
        metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
        files = {
            f"{module}/__init__.py": f"VERSION = {version!r}\ndef main(): print(VERSION)\n",
            f"{info}/METADATA": metadata + "".join(f"Requires-Dist: {r}\n" for r in requires),
            f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
            **(files or {}),
        }
        if program:
            files[f"{info}/entry_points.txt"] = f"[console_scripts]\n{program} = {module}:main\n"
        files[f"{info}/RECORD"] = "".join(f"{path},,\n" for path in [*files, f"{info}/RECORD"])
        wheel = self.folder / f"{module}-{version}-py3-none-any.whl"
        with zipfile.ZipFile(wheel, "w") as archive:
            for path, text in files.items():
                archive.writestr(path, text)
        return f"sha256:{hashlib.sha256(wheel.read_bytes()).hexdigest()}"


@pytest.fixture
def index(tmp_path, monkeypatch):
    """The user's only package index, with an empty cache of environments."""
    wheels = WheelFolder(tmp_path / "wheels")
    for name in [name for name in os.environ if name.startswith(("PIP_", "UV_"))]:
        monkeypatch.delenv(name)
    (tmp_path / "uv.toml").write_text(f"no-index = true\nfind-links = [{str(wheels.folder)!r}]")
    monkeypatch.setenv("UV_CONFIG_FILE", str(tmp_path / "uv.toml"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return wheels


def tarball(files):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for path, text in files.items():
            member = tarfile.TarInfo(path)
            member.size = len(text.encode())
            archive.addfile(member, io.BytesIO(text.encode()))
    return buffer.getvalue()


class Registry(ThreadingHTTPServer):
    """Serves npm's two kinds of request, and notes every path that is asked for."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _RegistryHandler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.asked, self.files, self._versions = [], {}, {}

    def add(self, name, version="1.0.0", files=None, **fields):
        """Publish a package that exports its `version`, and return its integrity."""
        manifest = {"name": name, "version": version, **fields}
        files = {"index.js": f"exports.version = {version!r};", **(files or {})}
        files["package.json"] = json.dumps(manifest)
        path = f"/{name}/-/{name}-{version}.tgz"
        self.files[path] = tarball({f"package/{file}": text for file, text in files.items()})
        integrity = "sha512-" + base64.b64encode(hashlib.sha512(self.files[path]).digest()).decode()
        versions = self._versions.setdefault(name, {})
        versions[version] = {
            **manifest,
            "dist": {"tarball": self.url + path, "integrity": integrity},
        }
        listing = {"name": name, "versions": versions, "dist-tags": {"latest": version}}
        self.files[f"/{name}"] = json.dumps(listing).encode()
        return integrity


class _RegistryHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(path := unquote(self.path))
        body = self.server.files.get(path)
        self.send_response(200 if body else 404)
        self.send_header("Content-Length", str(len(body or b"")))
        self.end_headers()
        self.wfile.write(body or b"")

    def log_message(self, *args):
        pass


@pytest.fixture
def registry(tmp_path, monkeypatch):
    """The user's npm registry, with an empty cache of environments."""
    program("npm")
    with Registry() as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        monkeypatch.setenv("npm_config_registry", server.url)
        monkeypatch.setenv("npm_config_cache", str(tmp_path / "npm"))
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
        yield server
        server.shutdown()
