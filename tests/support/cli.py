"""The command line, run in the test's workspace."""

import json
import shlex

import pytest

from jupyter_skills.commands.cli import main


@pytest.fixture
def cli(root, monkeypatch, capsys):
    """Run a command, assert its exit code, and return its JSON or all that it printed."""
    monkeypatch.chdir(root)

    def run(line, code=0):
        status = main(shlex.split(line))
        shown = capsys.readouterr()
        assert status == code, shown
        return json.loads(shown.out) if "--json" in line else shown.out + shown.err

    return run
