import pytest

from tests.support.agent import furnish


@pytest.fixture(autouse=True)
def _workspace(root, monkeypatch):
    furnish(root)
    monkeypatch.chdir(root)
