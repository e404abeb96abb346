import pytest

from jupyter_skills import Workspace

pytest_plugins = [
    "tests.support.cli",
    "tests.support.kernel",
    "tests.support.postgres",
    "tests.support.sources",
]


@pytest.fixture(autouse=True)
def _user(monkeypatch):
    monkeypatch.setenv("JUPYTER_SKILLS_USER", "ada")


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
