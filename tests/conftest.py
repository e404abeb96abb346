import gc
import signal

import pytest

from jupyter_skills import Workspace

pytest_plugins = [
    "tests.support.cli",
    "tests.support.kernel",
    "tests.support.postgres",
    "tests.support.sources",
]


def pytest_configure():
    # A shell's background job ignores interrupts, and several tests press the stop button.
    signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_collection_finish():
    # The imports leave so many objects that looking for garbage took a sixth of the time.
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.fixture(autouse=True)
def _user(monkeypatch):
    monkeypatch.setenv("JUPYTER_SKILLS_USER", "ada")


@pytest.fixture(autouse=True)
def _user_folders(monkeypatch, tmp_path_factory):
    """Each test has its own data folder. They share one cache, which is not the user's."""
    monkeypatch.setenv("JUPYTER_DATA_DIR", str(tmp_path_factory.mktemp("data")))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.getbasetemp() / "cache"))


@pytest.fixture
def root(tmp_path):
    """An empty workspace folder, at which the search for a root ends."""
    folder = tmp_path / "workspace"
    (folder / ".git").mkdir(parents=True)
    return folder


@pytest.fixture
def ws(root):
    """The workspace at `root`. It is never stale, so files can be written after it opens."""
    workspace = Workspace.open(root)
    yield workspace
    workspace.close()
