"""What is particular to sources in a database."""

import json
import os
import socket
import sqlite3
from base64 import encodebytes
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from jupyter_skills import SkillError, Workspace
from jupyter_skills.catalog.backend_view import BackendView
from jupyter_skills.errors import NotFoundError
from jupyter_skills.skill.files import File
from jupyter_skills.sources.databases import file_rows
from jupyter_skills.sources.databases.blobs import PIECE_BYTES
from tests.support import make_skill, manifest, write
from tests.support.postgres import PASSWORD

in_stores = pytest.mark.parametrize("configure", ["sqlite", "postgres"], indirect=True)
MIXED = "sources: {local: {path: skills}, team: {store: $SKILLS_DB, scope: org}}"


@in_stores
def test_no_user_is_shown_anothers_skills(root, configure, monkeypatch):
    users = ["ada", "Ada", "ada.l@example.org", "ada.l", "ada~2el", "张三", "a_a", "%", "'; --"]
    for expected in ([], ["mine"]):
        for user in users:
            monkeypatch.setenv("JUPYTER_SKILLS_USER", user)
            with Workspace.open(root) as ws:
                assert [name for name in ws.skills if name != "ours"] == expected
                if expected:
                    assert ws.skills["mine"].body == user
                    assert len(ws.history("mine")) == 1
                    assert "ours" in ws.skills
                else:
                    ws.write("/skills/personal/mine/SKILL.md", manifest("mine", body=user))
                    ws.write("/skills/shared/ours/SKILL.md", manifest("ours"))


@in_stores
def test_a_teammates_change_shows_at_once(ws, root, configure):
    with Workspace.open(root) as teammate:
        for take in range(3):
            revision = ws.library.revision()
            teammate.write("/skills/shared/tide/SKILL.md", manifest("tide", body=str(take)))
            assert ws.library.revision() != revision
            assert ws.find("tide").body == ws.skills["tide"].body == str(take)
        assert ws.library.revision() == ws.library.revision()


@in_stores
def test_stock_backends_read_what_we_write_and_we_read_theirs(ws, root, configure):
    from deepagents.backends import CompositeBackend, StateBackend, StoreBackend
    from langgraph.store.postgres import PostgresStore
    from langgraph.store.sqlite import SqliteStore

    image = b"\x89PNG\x00\xff"
    ws.write("/skills/personal/ours/SKILL.md", manifest("ours", body="潮汐\n"))
    ws.write("/skills/personal/ours/logo.png", image)
    if ws.library.sources["shared"].kind == "sqlite":
        opened = SqliteStore.from_conn_string(str(root / ".jupyter-skills/store.sqlite"))
    else:
        opened = PostgresStore.from_conn_string(os.environ["SKILLS_DB"])
    with opened as store:
        routes = {
            f"{source.path}/": StoreBackend(store=store, namespace=lambda _, s=source: s.namespace)
            for source in ws.library.sources.values()
        }
        stock = CompositeBackend(default=StateBackend(), routes=routes)
        assert "潮汐" in stock.read("/skills/personal/ours/SKILL.md").file_data["content"]
        assert stock.download_files(["/skills/personal/ours/logo.png"])[0].content == image
        assert list(BackendView(stock, ["/skills/personal/"]).catalog()) == ["ours"]

        stock.write("/skills/shared/theirs/SKILL.md", manifest("theirs", body="One."))
        stock.upload_files([("/skills/shared/theirs/logo.png", image)])
        assert ws.skills["theirs"].files.read("logo.png").data == image
        stock.edit("/skills/shared/theirs/SKILL.md", "One.", "Two.")
        assert ws.skills["theirs"].body == "Two."
        store.put(ws.library.sources["shared"].namespace, "/odd/SKILL.md", {"other": 1})
        assert [problem.code for problem in ws.problems] == ["unreadable"]


def test_a_database_that_is_down_is_a_problem_and_recovers(ws, root, postgres, postgres_server):
    write(root, {"skills.yaml": MIXED})
    make_skill(root / "skills", "local")
    ws.write("/skills/team/tide/SKILL.md", manifest("tide"))
    postgres_server.stop()
    try:
        assert (list(ws.skills), ws.pending) == (["local"], [])
        [problem] = ws.problems
        assert (problem.path, problem.code) == ("/skills/team", "source-unavailable")
        assert PASSWORD not in problem.message
        assert ws.write("/skills/local/local/notes.md", "").status == "applied"
        with pytest.raises(SkillError, match="cannot be reached"):
            ws.write("/skills/team/tide/notes.md", "")
    finally:
        postgres_server.start()
    assert (list(ws.skills), ws.problems) == (["local", "tide"], [])
    postgres_server.stop()
    postgres_server.start()
    assert ws.write("/skills/team/tide/notes.md", "").status == "applied"


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("", "not set"),
        ("postgresql://u:s3@cret@127.0.0.1:{port}/x", "not a URL"),
        ("postgresql://u:s3/cret@127.0.0.1:{port}/x", "not a URL"),
        ("postgresql://u:s3%zzcret@127.0.0.1:{port}/x", "not a URL"),
        ("postgresql://u:s3cret@127.0.0.1:{port}/x", "timeout"),
    ],
)
def test_a_bad_url_or_a_silent_server_never_shows_the_password(ws, root, monkeypatch, url, cause):
    write(root, {"skills.yaml": MIXED, "skills/x": ""})
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setenv("SKILLS_DB", url.format(port=silent.getsockname()[1]))
        [problem] = ws.problems
    assert cause in problem.message
    assert "cret" not in problem.message


@pytest.mark.parametrize("configure", ["sqlite"], indirect=True)
def test_a_later_format_is_left_alone(ws, root, configure):
    ws.write("/skills/personal/tide/SKILL.md", manifest("tide"))
    ws.close()
    assert (root / ".jupyter-skills/.gitignore").read_text() == "*\n"
    with closing(sqlite3.connect(root / ".jupyter-skills/store.sqlite")) as database, database:
        database.execute("UPDATE jupyter_skills_format SET version = 3")
    with pytest.raises(SkillError, match=r"format 3.*Upgrade"):
        ws.write("/skills/personal/tide/SKILL.md", "")


@in_stores
def test_a_large_file_goes_in_and_out_in_pieces(ws, root, configure):
    path, pieces = "/skills/personal/tide/data", 2 * PIECE_BYTES
    text = ('潮 "😀",\\u0041\t"content":"\x01\n' * (pieces // 20)).encode()
    contents = [text, os.urandom(pieces + 1), b"small", text + b"\xe6", "潮".encode() * pieces]
    for data in contents:
        ws.write(path, data)
        assert ws.gate.read(path).data == data
    edits = [change.edits()[0] for change in reversed(ws.history())]
    assert [edit.after.data for edit in edits] == contents
    assert [edit.before.data for edit in edits[1:]] == contents[:-1]
    if ws.sources["personal"].kind == "sqlite":  # and so has a backup
        (root / ".jupyter-skills/store.sqlite").unlink()
        assert ws.gate.read(path).data == contents[-1]


def test_a_large_row_is_read_however_its_json_is_spelled():
    text = '潮 "😀"/\\\n' * (PIECE_BYTES // 5)
    for encoding, content in [("utf-8", text), ("base64", encodebytes(text.encode()).decode())]:
        row = json.dumps({"created_at": "then", "encoding": encoding, "content": content}).encode()
        assert (file_rows.decode(row).data, file_rows.created_at(row)) == (text.encode(), "then")
    row = b"".join(file_rows.encode(File(text.encode()), "then", "now"))
    assert json.loads(row)["content"] == text
    with pytest.raises(ValueError, match="end of data"):
        file_rows.decode(row[: PIECE_BYTES + 1000].rpartition(b" ")[0])


def test_a_source_says_when_a_file_was_last_written(configure, ws):
    ws.write("/skills/personal/tide/a.md", "A")
    source = ws.sources["personal"]
    assert abs(source.modified("tide/a.md") - datetime.now(UTC)) < timedelta(minutes=5)
    with pytest.raises(NotFoundError):
        source.modified("tide/b.md")
