from contextlib import closing

import pytest

from tests.browser.lab import Lab, Server, chromium


@pytest.fixture(scope="package")
def server(tmp_path_factory):
    with closing(Server(tmp_path_factory.mktemp("lab"))) as started:
        yield started


@pytest.fixture(scope="package")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def root(server, tmp_path):
    """An empty workspace folder under the server's root."""
    folder = server.root / tmp_path.name
    (folder / ".git").mkdir(parents=True)
    return folder


@pytest.fixture
def lab(browser, server):
    tab = Lab(browser, server).visit()
    yield tab
    tab.shut_down_kernels()
    tab.page.close()
    assert not tab.errors
