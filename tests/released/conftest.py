"""What users stored with each released format, laid out as a workspace."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

FORMAT_1 = Path(__file__).with_name("format1")


def lay_out(recorded, root):
    shutil.copytree(recorded, root, dirs_exist_ok=True)
    state = (root / "state").rename(root / ".jupyter-skills")
    for dump in state.glob("*.sql"):
        with closing(sqlite3.connect(dump.with_suffix(".sqlite"))) as database:
            database.execute("PRAGMA journal_mode=WAL")
            database.executescript(dump.read_text())
        dump.unlink()


@pytest.fixture(params=["sqlite", "postgres"])
def format1(request, root):
    """The workspace that `record.py` made as the user ada, with each kind of database."""
    if request.param == "postgres":
        import psycopg

        with psycopg.connect(request.getfixturevalue("postgres"), autocommit=True) as database:
            database.execute((FORMAT_1 / "postgres.sql").read_text())
    lay_out(FORMAT_1 / request.param, root)
    return request.param
