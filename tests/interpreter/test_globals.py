"""`Intl`, `URL` and the other globals that are added to the engine."""

import json
import os
import re
import subprocess
from decimal import Decimal
from pathlib import Path

import psutil
import pytest

from jupyter_skills.interpreter.errors import ScriptError
from tests.support import program


@pytest.fixture
def answers(ws, monkeypatch):
    """Make the calls in Node and here. Gives those that differ, each with the two answers."""
    code = Path(__file__).with_name("locale_calls.js").read_text("utf-8")
    plain = os.environ | {"TZ": "UTC", "LC_ALL": "en_US.UTF-8"}
    theirs = json.loads(subprocess.check_output([program("node"), "-p", code], env=plain))
    assert len(theirs) > 1300
    monkeypatch.setenv("TZ", "Asia/Tokyo")  # the machine's own settings must not count
    monkeypatch.setenv("LC_ALL", "de_DE.UTF-8")

    def differences():
        ours = json.loads(ws.interpreter.cells.run(code, timeout=200))
        return {name: (ours[name], text) for name, text in theirs.items() if ours[name] != text}

    return differences


def test_the_answers_are_nodes(answers):
    assert answers() == {}


def test_without_node_they_differ_only_by_the_release_of_the_locale_data(answers, monkeypatch):
    monkeypatch.setenv("PATH", "")
    differences = answers()
    assert len(differences) < 100
    for ours, theirs in differences.values():
        assert re.findall(r"[1-9\u0661-\u0669]", ours) == re.findall(r"[1-9\u0661-\u0669]", theirs)


def test_what_cannot_be_honoured_raises_at_the_authors_line(load):
    tide = load("""
export const spell = (n: number, locale: string, options?: object) =>
  n.toLocaleString(locale, options);""")
    assert tide.spell(Decimal("12345678901234567890.1"), "de") == "12.345.678.901.234.567.890,1"
    with pytest.raises(ScriptError, match=r'index\.ts:3: RangeError: .* for the locale "tlh"'):
        tide.spell(1, "tlh")
    with pytest.raises(ScriptError, match='no numberingSystem "roman"'):
        tide.spell(1, "en", {"numberingSystem": "roman"})


def test_only_code_that_needs_locale_data_loads_it(ws):
    def has_data():
        [worker] = set(psutil.Process().children()) - set(old)
        return bool(worker.children())

    program("node")
    old, run = psutil.Process().children(), ws.interpreter.cells.run
    assert run("const URL = 'mine'; [URL, 'a'.localeCompare('B')]") == ["mine", -1]
    assert not has_data()
    assert run("(1234.5).toLocaleString('de-DE', { style: 'currency', currency: 'EUR' })") == (
        "1.234,50\xa0€"
    )
    assert has_data()
