"""What the sandbox's tests share."""

import time
import uuid

import psutil
from deepagents.backends import LocalShellBackend

from jupyter_skills.errors import UnavailableError
from jupyter_skills.sandbox.providers import choice
from tests.support import make_skill, missing, write

LOCAL_PROVIDERS = ["bubblewrap", "nono"]
GO = {"messages": "Go."}
THREAD = {"configurable": {"thread_id": "1"}}


def configure(ws, **settings):
    """Put these under `sandbox` in skills.yaml, and skip if the provider does not work here."""
    write(ws.root, {"skills.yaml": f"sandbox: {settings}\n"})
    if (provider := ws.config.sandbox.provider) != "daytona":
        require(provider)


def require(provider):
    """Skip if a local provider does not work here."""
    try:
        choice.choose(provider)
    except UnavailableError as error:
        missing(str(error))


def run_code(ws, code, *args, name="main.py", **options):
    """Make `code` a script of the skill `lab`, and run it."""
    make_skill(ws.root / "skills", "lab", {f"scripts/{name}": code})
    return ws.run_script("lab", f"scripts/{name}", *args, **options)


def add_settings(ws, text):
    with (ws.root / "skills.yaml").open("a") as file:
        file.write(text)


def results(state):
    """What the tools answered in an agent's conversation."""
    return [message.text for message in state["messages"] if message.type == "tool"]


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "waited a minute in vain"
        time.sleep(0.02)


class Sleepers:
    """A shell script that starts children which try to outlive it, and a way to count them."""

    def __init__(self):
        self._mark = f"600.{uuid.uuid4().int % 10**12}"
        detach = f"import os; os.setsid(); os.execvp('sleep', ['sleep', '{self._mark}'])"
        self.leave = f'sleep {self._mark} &\n(python3 -c "{detach}" &)\n'
        self.script = f"{self.leave}trap '' TERM INT\nsleep {self._mark}\n"

    def count(self):
        lines = (process.info["cmdline"] for process in psutil.process_iter(["cmdline"]))
        return sum(line == ["sleep", self._mark] for line in lines)


class CountingShell(LocalShellBackend):
    """A real Deep Agents sandbox object, on this machine, that notes what is uploaded."""

    def __init__(self, folder):
        super().__init__(root_dir=folder, virtual_mode=False, inherit_env=True)
        self.uploads = []

    def upload_files(self, files):
        self.uploads += files
        return super().upload_files(files)
