"""Many threads on one PostgreSQL database."""

import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from jupyter_skills.errors import UnavailableError
from jupyter_skills.sources.databases.pool import MAX_CONNECTIONS
from jupyter_skills.sources.databases.postgres import Postgres

ADD = "INSERT INTO jupyter_skills_forks VALUES (?, ?, '/skills/a/b', '')"
COUNT = "SELECT count(*) FROM jupyter_skills_forks WHERE scope = ?"


@pytest.fixture
def database(postgres):
    with closing(Postgres("SKILLS_DB")) as database:
        yield database


def test_a_transaction_belongs_to_its_thread(database):
    def other():
        with database.transaction("bob"):
            database.execute(ADD, "bob", "x")
        return database.is_writing(), database.execute(COUNT, "ada")

    def fail(threads):
        with database.transaction("ada"):
            database.execute(ADD, "ada", "x")
            assert threads.submit(other).result() == (False, [(0,)])
            assert (database.is_writing(), database.execute(COUNT, "ada")) == (True, [(1,)])
            raise KeyboardInterrupt

    with ThreadPoolExecutor() as threads, pytest.raises(KeyboardInterrupt):
        fail(threads)
    assert [database.execute(COUNT, user) for user in ("ada", "bob")] == [[(0,)], [(1,)]]


def test_thirty_writers_share_few_connections_and_leave_some_for_readers(database):
    start = threading.Barrier(30)
    sessions = set()

    def write(number):
        scope = f"user-{number % 15}"
        start.wait()
        with database.transaction(scope):
            [(count,)] = database.execute(COUNT, scope)
            sessions.update(readers.submit(database.execute, "SELECT pg_backend_pid()").result())
            sessions.update(database.execute("SELECT pg_backend_pid()"))
            database.execute(ADD, scope, str(count))  # a clash, unless the scope was locked

    with ThreadPoolExecutor(30) as readers, ThreadPoolExecutor(30) as writers:
        list(writers.map(write, range(30)))
    assert database.execute("SELECT count(*) FROM jupyter_skills_forks") == [(30,)]
    assert 1 < len(sessions) <= MAX_CONNECTIONS


def test_checkpoint_tables_are_made_once_by_many(database):
    with closing(Postgres("SKILLS_DB")) as other, ThreadPoolExecutor(4) as threads:
        list(threads.map(Postgres.set_up_checkpoints, [database, other] * 2))
    with database.connection() as connection:
        assert connection.execute("SELECT count(*) FROM checkpoints").fetchall() == [(0,)]


def test_a_connection_that_the_server_ends_is_replaced(database):
    with pytest.raises(UnavailableError, match="terminating connection"):
        database.execute("SELECT pg_terminate_backend(pg_backend_pid())")
    assert database.execute("SELECT 1") == [(1,)]


def test_a_program_that_never_closes_exits_quietly(postgres):
    code = "from jupyter_skills.sources.databases.postgres import Postgres"
    code += "\nkept = Postgres('SKILLS_DB'); kept.version(); Postgres('SKILLS_DB').version()"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
