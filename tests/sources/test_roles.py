"""A team's database keeps users apart, whatever SQL they send."""

import shlex
import uuid
from contextlib import contextmanager
from urllib.parse import urlsplit

import psycopg
import pytest
from psycopg.errors import InsufficientPrivilege

from jupyter_skills import SkillError, Workspace
from jupyter_skills.changes.change import Actor
from jupyter_skills.testing import ScriptedModel
from tests.support import make_skill, manifest, write

CONFIG = """\
org: {org}
sources:
  shared: {{store: $SKILLS_DB, scope: org}}
  personal: {{store: $SKILLS_DB, scope: user}}
conversations: $SKILLS_DB
permissions: [{{operations: [write], paths: ["/skills/shared/**"], mode: interrupt}}]
"""
THREAD = {"configurable": {"thread_id": "t"}}
KEYS = {
    "store": "prefix",
    **{f"jupyter_skills_{name}": "scope" for name in ("changes", "edits", "marks", "forks")},
    **dict.fromkeys(["checkpoints", "checkpoint_blobs", "checkpoint_writes"], "thread_id"),
}


@pytest.fixture
def org(root):
    """A name of its own for each test, as roles belong to the whole server."""
    name = f"org-{uuid.uuid4().hex[:8]}"
    write(root, {"skills.yaml": CONFIG.format(org=name)})
    return name


@pytest.fixture
def owner(postgres, org, monkeypatch):
    """The URL of the database's owner, who can make roles but is no superuser."""
    url = urlsplit(postgres)
    with psycopg.connect(postgres, autocommit=True) as admin:
        admin.execute(f"CREATE ROLE \"{org}\" LOGIN CREATEROLE PASSWORD 'owners-secret'")
        admin.execute(f'ALTER DATABASE {url.path[1:]} OWNER TO "{org}"')
        admin.execute(f'ALTER SCHEMA public OWNER TO "{org}"')
    owner = f"postgresql://{org}:owners-secret@127.0.0.1:{url.port}{url.path}"
    monkeypatch.setenv("SKILLS_DB", owner)
    return owner


@pytest.fixture
def grant(owner, cli):
    return lambda line: {g["user"]: g["url"] for g in cli(f"grant {line} --json")["grants"]}


@pytest.fixture
def login(root, monkeypatch):
    @contextmanager
    def login(user, url):
        with monkeypatch.context() as patch:
            patch.setenv("SKILLS_DB", url)
            patch.setenv("JUPYTER_SKILLS_USER", user)
            with Workspace.open(root) as ws:
                yield ws

    return login


def test_the_second_user_cannot_reach_the_firsts_rows(grant, login, cli, org, owner, tmp_path):
    urls = grant("ada ad")
    with login("ada", urls["ada"]) as ada:
        cli(f"publish {make_skill(tmp_path, 'tide')} --to shared")
        cli("fork tide")
        ada.gate.write("/skills/personal/tide/a.py", "MARKER", actor=Actor("main", "agent"))
        ada.create_agent(ScriptedModel(["Noted."])).invoke({"messages": "MARKER"}, THREAD)
    own = f"skills.{org}.user.ada.%"
    with (
        psycopg.connect(urls["ad"], autocommit=True) as second,
        psycopg.connect(owner, autocommit=True) as admin,
    ):
        tables = admin.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
        public = {"store_migrations", "checkpoint_migrations", "jupyter_skills_format"}
        assert {name for (name,) in tables} == {*KEYS, *public, "jupyter_skills_access"}
        for table, key in KEYS.items():
            hers = f"{table} WHERE {key} LIKE %s"
            [row, *_] = admin.execute(f"SELECT to_json({table})::text FROM {hers}", [own])
            assert second.execute(f"SELECT * FROM {hers}", [own]).fetchall() == []
            assert second.execute(f"DELETE FROM {hers}", [own]).rowcount == 0
            assert (
                second.execute(f"UPDATE {table} SET {key} = '' WHERE {key} LIKE %s", [own]).rowcount
                == 0
            )
            copy = f"INSERT INTO {table} SELECT * FROM json_populate_record(NULL::{table}, %s)"
            with pytest.raises(InsufficientPrivilege):
                second.execute(copy, row)
        for sql in [
            f"UPDATE store SET prefix = 'skills.{org}.user.ada.personal.files', key = '/x'",
            "TRUNCATE store",
            "ALTER TABLE store DISABLE ROW LEVEL SECURITY",
            "INSERT INTO jupyter_skills_access VALUES (session_user, '', true)",
            "UPDATE jupyter_skills_access SET prefix = ''",
            "UPDATE jupyter_skills_format SET version = 9",
            "CREATE TABLE planted ()",
            f'SET ROLE "{org}.ada"',
            "SET row_security = off; SELECT * FROM store",
        ]:
            with pytest.raises(InsufficientPrivilege):
                second.execute(sql)
        assert second.execute("SELECT key FROM store").fetchall() == [("/tide/SKILL.md",)]
        roles = second.execute("SELECT DISTINCT role FROM jupyter_skills_access").fetchall()
        assert roles == [(f"{org}.ad",)]


def test_users_work_together_with_their_own_roles(grant, login, owner):
    names = ["Ada.L@example.org", "张三" * 9, "o'b\"r?%s{}"]
    urls = grant(" ".join(map(shlex.quote, names)))
    assert not any("owners-secret" in url for url in urls.values())
    for number, user in enumerate(names):
        with login(user, urls[user]) as ws:
            for request in ws.pending:
                ws.approve(request.id)
            ws.write("/skills/personal/mine/SKILL.md", manifest("mine", body=user))
            ws.write(f"/skills/shared/s{number}/SKILL.md", manifest(f"s{number}"))
            assert (len(ws.skills), ws.skills["mine"].body, ws.problems) == (number + 1, user, [])
    with login("server", owner) as server:
        assert [server.for_user(user).skills["mine"].body for user in names] == names


def test_another_name_with_ones_own_url_is_a_problem_and_not_an_empty_source(grant, login):
    urls = grant("ada bob")
    with login("ada", urls["bob"]) as ws:
        [problem] = ws.problems
        assert (problem.path, problem.code) == ("/skills/personal", "source-unavailable")
        assert "belongs to 'bob'" in problem.message
        with pytest.raises(SkillError, match="belongs to 'bob'"):
            ws.write("/skills/personal/a.md", "")


def test_a_read_only_user_changes_nothing_shared(grant, login, cli, tmp_path):
    urls = grant("ada") | grant("bob --read-only")
    with login("ada", urls["ada"]) as ada:
        cli(f"publish {make_skill(tmp_path, 'tide')} --to shared")
        request = ada.write("/skills/shared/tide/a.md", "")
    with login("bob", urls["bob"]) as bob:
        cli("fork tide")
        bob.write("/skills/personal/tide/b.md", "")
        for line in ("publish tide", f"reject {request.id}", f"approve {request.id}"):
            assert "may only read" in cli(line, 1)
        assert "a user's URL" in cli("grant bob", 1)
    with psycopg.connect(urls["bob"]) as raw:
        assert raw.execute("DELETE FROM store WHERE prefix LIKE '%.org.%'").rowcount == 0


def test_revoking_keeps_the_rows_and_granting_again_keeps_the_password(grant, login, cli):
    url = grant("ada")["ada"]
    with login("ada", url) as ada:
        ada.write("/skills/personal/mine/SKILL.md", manifest("mine"))
    with psycopg.connect(url, autocommit=True) as session:
        assert "has no role" in cli("revoke ada bob", 1)
        assert session.execute("SELECT count(*) FROM store").fetchall() == [(1,)]
        cli("revoke ada")
        with pytest.raises(InsufficientPrivilege):
            session.execute("SELECT * FROM store")
    assert urlsplit(grant("ada")["ada"]).password is None
    with login("ada", url) as ada:
        assert list(ada.skills) == ["mine"]
    psycopg.connect(grant("ada --new-password")["ada"]).close()
    with pytest.raises(psycopg.OperationalError, match="password"):
        psycopg.connect(url)


def test_a_role_that_would_see_more_is_refused(grant, cli, org):
    grant("ada")
    assert "would not apply" in cli(f"grant bob --role {org}", 1)
    assert "belongs to another user" in cli(f"grant bob --role {org}.ada", 1)
    assert "one user" in cli("grant bob eve --role x", 2)


def test_no_role_is_made_where_anyone_can_create_functions(owner, postgres, cli, org):
    with psycopg.connect(postgres, autocommit=True) as admin:
        admin.execute("ALTER SCHEMA public OWNER TO skills")
        admin.execute("GRANT CREATE ON SCHEMA public TO PUBLIC")
        assert "could create a function" in cli("grant ada", 1)
        assert not admin.execute("SELECT FROM pg_roles WHERE rolname = %s", [f"{org}.ada"]).rowcount


def test_granting_needs_a_database(cli):
    assert "no PostgreSQL database" in cli("grant ada", 1)


def test_another_users_role_shows_nothing_as_empty(grant, login, cli):
    with login("bob", grant("ada")["ada"]) as bob:
        assert "role belongs to 'ada'" in cli("conversations", 1)
        for changes in (bob.pending, bob.history()):
            assert [problem.path for problem in changes.problems] == ["/skills/personal"]
