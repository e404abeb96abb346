"""A real PostgreSQL server on loopback, started by the tests that need it."""

import glob
import os
import shutil
import socket
import subprocess
import tempfile
import uuid
from pathlib import Path

import pytest

from tests.support import program

PASSWORD = "tide-s3cret"


class Server:
    def __init__(self):
        folders = [*glob.glob("/usr/lib/postgresql/*/bin"), os.environ["PATH"]]
        self.bin = Path(program("pg_ctl", path=os.pathsep.join(folders))).parent
        self.folder = Path(tempfile.mkdtemp(prefix="skills-postgres-"))
        self.owner = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
        if self.owner:
            shutil.chown(self.folder, self.owner)
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        (self.folder / "password").write_text(PASSWORD)
        options = ["--username=skills", "--pwfile=password", "--auth=scram-sha-256"]
        self._call("initdb", "data", "--encoding=UTF8", "--no-sync", *options)

    def start(self):
        options = f"-h 127.0.0.1 -p {self.port} -k {self.folder} -F"
        self._call("pg_ctl", "start", "-D", "data", "-l", "log", "-o", options)

    def stop(self):
        self._call("pg_ctl", "stop", "-D", "data", "-m", "fast")

    def new_database(self):
        import psycopg

        url = f"postgresql://skills:{PASSWORD}@127.0.0.1:{self.port}"
        name = f"test_{uuid.uuid4().hex}"
        with psycopg.connect(f"{url}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{url}/{name}"

    def _call(self, name, *args):
        command = [self.bin / name, *args]
        subprocess.run(command, cwd=self.folder, user=self.owner, check=True, capture_output=True)


@pytest.fixture(scope="session")
def postgres_server():
    server = Server()
    server.start()
    yield server
    server.stop()
    shutil.rmtree(server.folder)


@pytest.fixture
def postgres(postgres_server, monkeypatch):
    """The URL of an empty database, which is also in `$SKILLS_DB`."""
    url = postgres_server.new_database()
    monkeypatch.setenv("SKILLS_DB", url)
    return url


@pytest.fixture(params=["sqlite", "postgres"])
def store(request):
    """The value of `store:` in skills.yaml, for each kind of database in turn."""
    if request.param == "sqlite":
        return "sqlite"
    request.getfixturevalue("postgres")
    return "$SKILLS_DB"
