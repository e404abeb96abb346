import pytest

from tests.support.daytona import service  # noqa: F401
from tests.support.packages import index, registry  # noqa: F401
from tests.support.sandbox import LOCAL_PROVIDERS, CountingShell, configure


@pytest.fixture(params=LOCAL_PROVIDERS)
def provider(request, ws):
    """Each local provider in turn, forced in the workspace's skills.yaml."""
    configure(ws, provider=request.param)
    return request.param


@pytest.fixture(params=[*LOCAL_PROVIDERS, "passed in"])
def anywhere(request, ws, tmp_path):
    """Each local provider, and a sandbox that is reached only through Deep Agents' protocol."""
    if request.param == "passed in":
        ws.sandboxes.use(CountingShell(tmp_path))
    else:
        configure(ws, provider=request.param)
