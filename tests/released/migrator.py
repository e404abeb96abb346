"""The child processes of test_migrations.py, which make a first write to a database."""

import os
import signal
import sys
from pathlib import Path

from jupyter_skills.sources.databases import schema
from jupyter_skills.sources.databases.postgres import Postgres
from jupyter_skills.sources.databases.sqlite import Sqlite


def open_database(kind, root):
    return Postgres("SKILLS_DB") if kind == "postgres" else Sqlite(root, "store.sqlite", store=True)


def die_halfway(kind):
    """The server ends the session, or the process is killed, after the first statement."""
    if kind == "postgres":
        schema.MIGRATIONS[2].insert(1, "SELECT pg_terminate_backend(pg_backend_pid())")
        return

    def kill(frame, event, function):
        if event == "c_call" and frame.f_locals.get("sql") == schema.MIGRATIONS[2][1]:
            os.kill(os.getpid(), signal.SIGKILL)

    sys.setprofile(kill)


if __name__ == "__main__":
    kind, fate = sys.argv[1:]
    database = open_database(kind, Path.cwd())
    print(database.version(), flush=True)
    sys.stdin.readline()
    if fate == "die":
        die_halfway(kind)
    with database.transaction("scope"):
        print(database.version())
    database.close()
