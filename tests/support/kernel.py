"""A real kernel, started in the test's workspace."""

from dataclasses import dataclass, field

import pytest
from jupyter_client.manager import start_new_kernel


@dataclass
class Cell:
    """What running a cell showed."""

    status: str = ""
    text: str = ""
    """Streams, and the plain text of displays and results."""
    html: str = ""
    error: str = ""
    """The traceback as the user sees it."""
    messages: list = field(default_factory=list)

    def add(self, message):
        self.messages.append(message)
        content = message["content"]
        match message["msg_type"]:
            case "stream":
                self.text += content["text"]
            case "display_data" | "update_display_data" | "execute_result":
                self.text += content["data"].get("text/plain", "")
                self.html += content["data"].get("text/html", "")
            case "error":
                self.error += "\n".join(content["traceback"])


class Kernel:
    def __init__(self, folder):
        self.manager, self.client = start_new_kernel(cwd=str(folder), startup_timeout=120)

    def run(self, code, *, fails=False):
        """Run a cell, and assert that it succeeds or, with `fails`, that it does not."""
        cell = Cell()
        reply = self.client.execute_interactive(
            code, output_hook=cell.add, timeout=120, stop_on_error=False
        )
        cell.status = reply["content"]["status"]
        assert cell.status == ("error" if fails else "ok"), cell.error or cell.text
        return cell

    def close(self):
        self.client.stop_channels()
        self.manager.shutdown_kernel(now=True)


@pytest.fixture
def start_kernel(root, tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    kernels = []

    def start():
        kernels.append(Kernel(root))
        return kernels[-1]

    yield start
    for kernel in kernels:
        kernel.close()


@pytest.fixture
def kernel(start_kernel):
    return start_kernel()
