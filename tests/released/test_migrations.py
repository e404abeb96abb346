"""The first write migrates a database, whole or not at all. Looking does not."""

import subprocess
import sys
from contextlib import closing
from dataclasses import replace

import pytest

from jupyter_skills import SkillError
from jupyter_skills.changes.change import Actor
from jupyter_skills.changes.ledger import Ledger
from jupyter_skills.sources.store import StoreSource
from tests.released import migrator


@pytest.fixture
def database(format1, root):
    with closing(migrator.open_database(format1, root)) as database:
        yield database


def start(root, *args):
    command = [sys.executable, migrator.__file__, *args]
    pipe = subprocess.PIPE
    return subprocess.Popen(command, cwd=root, stdin=pipe, stdout=pipe, text=True, bufsize=1)


def test_looking_leaves_format_1(database, ws, root):
    assert (len(ws.skills), len(ws.history()), len(ws.pending)) == (2, 6, 1)
    assert database.version() == 1
    assert (root / ".jupyter-skills/format").read_text() == "1\n"


@pytest.mark.parametrize("format1", ["postgres"], indirect=True)
def test_a_role_that_may_only_read_reads_format_1(database, postgres, ws, monkeypatch):
    database.execute("CREATE ROLE reader")
    database.execute("GRANT SELECT ON ALL TABLES IN SCHEMA public TO reader")
    monkeypatch.setenv("SKILLS_DB", f"{postgres}?options=-crole%3Dreader")
    ws.close()
    assert (len(ws.skills), len(ws.history()), len(ws.pending)) == (2, 6, 1)
    with pytest.raises(SkillError, match="only the owner of its tables"):
        ws.write("/skills/personal/a.md", "")


@pytest.mark.parametrize("format1", ["postgres"], indirect=True)
def test_migrating_gives_each_row_a_time_by_which_a_stock_store_can_page(database):
    shared = "SELECT 1 FROM store GROUP BY prefix, updated_at HAVING count(*) > 1"
    assert database.execute(shared)
    with database.transaction("scope"):
        assert not database.execute(shared)


def test_the_first_write_migrates_under_a_reader(database, ws, root):
    before = ws.history()
    ledger = Ledger(StoreSource("personal", database, ws.config.org, "ada"))
    actor = Actor("main", "agent", "ada")
    with database.transaction(ledger.scope):
        ledger.add(replace(ledger.history()[0], id="new", act="run-1", actor=actor), [])
    [new] = [change for change in ws.history() if change not in before]
    assert (new.act, new.actor, len(ws.history())) == ("run-1", actor, 7)
    assert database.version() == 2


def test_a_migration_that_is_cut_off_is_absent(format1, database, root):
    with start(root, format1, "die") as child:
        assert child.communicate("\n")[0] == "1\n"
    assert child.returncode != 0
    assert database.version() == 1
    rows = database.execute("SELECT id, origin FROM jupyter_skills_changes ORDER BY id")
    with database.transaction("scope"):
        assert database.execute("SELECT id, act FROM jupyter_skills_changes ORDER BY id") == rows
    assert rows


def test_two_processes_migrate_at_once(format1, database, root):
    with start(root, format1, "live") as one, start(root, format1, "live") as two:
        assert one.stdout.readline() == two.stdout.readline() == "1\n"
        one.stdin.write("\n")
        two.stdin.write("\n")
        assert one.stdout.read() == two.stdout.read() == "2\n"
    assert database.execute("SELECT version FROM jupyter_skills_format") == [(2,)]
