"""What is stored outlasts `git clean`, a full disk, a read-only mount and a new name."""

import os
import shutil
import sqlite3
import subprocess
import sys
import time
from collections import namedtuple
from contextlib import closing

import pytest

from jupyter_skills import Workspace
from jupyter_skills.changes.change import Actor
from jupyter_skills.sources.databases import backup, sqlite_file
from tests.support import make_skill, manifest, program, write

in_sqlite = pytest.mark.parametrize("configure", ["sqlite"], indirect=True)
on_disk = pytest.mark.parametrize("configure", ["folder"], indirect=True)
in_stores = pytest.mark.parametrize("configure", ["sqlite", "postgres"], indirect=True)
MINE = "/skills/personal/mine/SKILL.md"
STORE = ".jupyter-skills/store.sqlite"


def edit_config(root, old, new):
    write(root, {"skills.yaml": (root / "skills.yaml").read_text().replace(old, new, 1)})


def dump(file):
    with closing(sqlite3.connect(file)) as database:
        rows = database.execute("SELECT prefix, key, value FROM store").fetchall()
        return rows, [line for line in database.iterdump() if "jupyter_skills_" in line]


@pytest.mark.parametrize("has_skills", [False, True])
def test_after_init_git_holds_every_skill(root, cli, has_skills, monkeypatch):
    if has_skills:
        make_skill(root / "skills", "tide")
    cli("init")
    cli("new mine")
    git = [program("git"), "-c", "user.name=a", "-c", "user.email=a@example.org"]
    for command in ("init", "add -A", "commit -m Add", "clone . ../clone"):
        subprocess.run([*git, *command.split()], cwd=root, check=True, capture_output=True)
    monkeypatch.chdir(root.with_name("clone"))
    listing = cli("list --json")
    assert {s["name"]: s["source"] for s in listing["skills"]}["mine"] == "personal"
    assert (len(listing["skills"]), listing["problems"]) == (1 + has_skills, [])


@in_sqlite
def test_a_new_workspace_at_the_same_path_starts_empty_and_loses_nothing(ws, root, configure):
    ws.write(MINE, manifest("mine"))
    stores = ws.sources["personal"].database.backup.file.parent
    settings = (root / "skills.yaml").read_text()
    ws.close()
    shutil.rmtree(root)
    time.sleep(0.02)  # the clock of a file system goes in steps
    write(root, {"skills.yaml": settings})
    assert ("mine" in ws.skills, len(ws.history()), ws.problems) == (False, 0, [])
    ws.write("/skills/personal/new/SKILL.md", manifest("new"))
    assert "mine" not in ws.skills

    ws.close()
    [earlier] = stores.glob("*.*.sqlite")
    shutil.copy(earlier, root / STORE)
    assert "mine" in ws.skills


@in_sqlite
@pytest.mark.parametrize("way", ["recover", "new other"])
def test_a_store_outlasts_its_folder(ws, root, cli, configure, way):
    for body in "ab":
        ws.write(MINE, manifest("mine", body=body))
    shutil.rmtree(root / ".jupyter-skills")
    assert (ws.skills["mine"].body, len(ws.history())) == ("b", 2)
    assert [(problem.path, problem.code) for problem in ws.problems] == [(STORE, "missing-store")]
    assert not (root / ".jupyter-skills").exists()
    cli(way)
    assert (root / STORE).exists()
    assert (ws.skills["mine"].body, len(ws.history("mine")), ws.problems) == ("b", 2, [])


@in_sqlite
def test_the_backup_follows_without_copying_unless_a_stranger_wrote(
    ws, root, configure, monkeypatch
):
    copies, copy = [], backup.copy_database
    monkeypatch.setattr(backup, "copy_database", lambda *args: copies.append(copy(*args)))
    file = ws.sources["personal"].database.backup.file
    with Workspace.open(root) as other:
        for take, writer in enumerate([ws, other, other, ws]):
            writer.write(f"/skills/personal/{take}.md", "x")
    ws.delete("/skills/personal/0.md")
    assert (dump(file), len(copies)) == (dump(root / STORE), 1)
    with closing(sqlite3.connect(root / STORE)) as stock, stock:
        stock.execute("INSERT INTO store (prefix, key, value) VALUES ('a', 'b', zeroblob(9999))")
    ws.write(MINE, "")
    assert (dump(file), len(copies)) == (dump(root / STORE), 2)
    file.write_bytes(b"Damaged." * 99)
    ws.write(MINE, "Again.")
    assert dump(file) == dump(root / STORE)


@in_sqlite
def test_the_backup_of_a_store_that_was_replaced_is_kept(ws, root, configure, caplog):
    ws.write("/skills/personal/a.md", "")
    other = shutil.copy(root / STORE, root / "other")
    ws.write(MINE, manifest("mine"))
    lost = dump(root / STORE)
    other.replace(root / STORE)
    ws.write("/skills/personal/b.md", "")
    [kept] = ws.sources["personal"].database.backup.file.parent.glob("*.*.sqlite")
    assert dump(kept) == lost
    assert str(kept) in caplog.text


@in_sqlite
def test_a_backup_that_fails_does_not_fail_the_change(root, configure, monkeypatch, caplog):
    monkeypatch.setenv("JUPYTER_DATA_DIR", str(root / "skills.yaml"))
    with Workspace.open(root) as ws:
        ws.write(MINE, manifest("mine"))
        assert list(ws.skills) == ["mine"]
    assert "its backup" in caplog.text


@in_sqlite
def test_a_first_write_on_a_full_disk_leaves_a_store_that_works(root, configure):
    code = f"""if True:
        import os, resource, shutil, signal
        import langgraph.store.sqlite
        from jupyter_skills import SkillError, Workspace
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        for size in range(0, 100_000, 8_000):
            for limit in (size, resource.RLIM_INFINITY):
                resource.setrlimit(resource.RLIMIT_FSIZE, (limit, resource.RLIM_INFINITY))
                try:
                    with Workspace.open(".") as ws:
                        print(ws.write({MINE!r}, str(limit)).status)
                except SkillError:
                    print("failed")
            shutil.rmtree(".jupyter-skills")
            shutil.rmtree(os.environ["JUPYTER_DATA_DIR"])"""
    said = subprocess.check_output([sys.executable, "-c", code], cwd=root, text=True).split()
    assert (set(said[::2]), set(said[1::2])) == ({"failed", "applied"}, {"applied"})


@in_sqlite
def test_a_set_up_that_format_1_left_half_done_is_finished(ws, root, configure):
    from langgraph.store.sqlite import SqliteStore

    (root / STORE).parent.mkdir()
    with SqliteStore.from_conn_string(str(root / STORE)) as store:
        store.setup()
        store.conn.execute("DELETE FROM store_migrations WHERE v >= 2")
    ws.write(MINE, manifest("mine"))
    assert list(ws.skills) == ["mine"]


@in_sqlite
@pytest.mark.parametrize("mode", ["DELETE", "WAL"])
def test_a_read_only_workspace_is_read(ws, root, configure, mode):
    ws.write(MINE, manifest("mine"))
    ws.close()
    with closing(sqlite3.connect(root / STORE)) as database:
        database.execute(f"PRAGMA journal_mode = {mode}")
    code = "from jupyter_skills import Workspace; ws = Workspace.open('.')"
    code += f"; print(*ws.skills, len(ws.history()), ws.problems); ws.write({MINE!r}, '')"
    mount = [program("bwrap"), "--dev-bind", "/", "/", "--ro-bind", root, root, "--chdir", root]
    result = subprocess.run([*mount, sys.executable, "-c", code], capture_output=True, text=True)
    assert result.stdout == "mine 1 []\n"
    assert "UnavailableError: " in result.stderr
    assert "Read-only file system" in result.stderr


@pytest.mark.parametrize(("disk", "mode"), [("ext4", "wal"), ("nfs4", "delete")])
def test_conversations_use_wal_only_on_a_local_disk(root, monkeypatch, disk, mode):
    from langgraph.checkpoint.sqlite import SqliteSaver

    mount = namedtuple("Mount", "mountpoint fstype")
    mounts = [mount(str(root.resolve()), disk), mount("/", "ext4")]
    monkeypatch.setattr("psutil.disk_partitions", lambda all: mounts)
    with closing(sqlite_file.connect(root, "conversations.sqlite")) as connection:
        SqliteSaver(connection).setup()
        assert connection.execute("PRAGMA journal_mode").fetchall() == [(mode,)]


@in_stores
def test_a_stock_backend_lists_every_file_of_a_large_change(ws, root, cli, configure, tmp_path):
    from deepagents.backends import StoreBackend
    from langgraph.store.postgres import PostgresStore
    from langgraph.store.sqlite import SqliteStore

    folder = make_skill(tmp_path, "big", {f"{number}.md": "" for number in range(408)})
    cli(f"publish {folder} --to shared")
    source = ws.sources["shared"]
    with (
        source.database.connection()
        if source.kind == "postgres"
        else closing(sqlite3.connect(root / STORE, isolation_level=None))
    ) as connection:
        store = (PostgresStore if source.kind == "postgres" else SqliteStore)(connection)
        entries = StoreBackend(store=store, namespace=lambda _: source.namespace).ls("/big").entries
    assert len({entry["path"] for entry in entries}) == 409


@in_stores
@pytest.mark.parametrize(
    ("old", "new", "way"),
    [
        ("sources:", "org: acme\nsources:", "set `org: default`"),
        ("personal: ", "own: ", "name it 'personal'"),
        ("scope: user", "scope: org", "set `scope: user`"),
    ],
)
def test_a_renamed_store_is_named_to_its_user_alone(ws, root, cli, configure, old, new, way):
    ws.write(MINE, manifest("mine"))
    assert ws.problems == []
    edit_config(root, old, new)
    edit_config(root, "/skills/personal/", "/skills/shared/x/")
    [problem] = ws.problems
    assert problem.code == "renamed-source"
    assert way in problem.message
    for verb in ("list", "pending", "history"):
        assert way in cli(verb, 1)
    assert ws.for_user("bob").problems == []


@in_stores
def test_another_org_is_named_only_to_its_members(ws, root, configure):
    ws.write("/skills/shared/tide/SKILL.md", manifest("tide"))
    edit_config(root, "sources:", "org: acme\nsources:")
    assert [problem.path for problem in ws.problems] == ["/skills/shared"]
    assert ws.for_user("bob").problems == []


@on_disk
def test_a_renamed_folder_is_named(ws, root, configure):
    ws.write(MINE, manifest("mine"))
    (root / "personal").rename(root / "own")
    edit_config(root, "path: personal", "path: own")
    [problem] = ws.problems
    assert (problem.path, problem.code) == ("own", "renamed-source")
    assert "'personal', which is gone" in problem.message
    shutil.rmtree(root / "own/mine")
    assert ws.problems == []


@on_disk
def test_the_history_follows_a_renamed_folder(ws, root, cli, configure):
    ws.write(MINE, manifest("mine", body="a"))
    ws.gate.write(MINE, manifest("mine", body="b"), actor=Actor("main", "agent"))
    (root / "personal").rename(root / "own")
    assert "'own' beside it holds skills" in cli("list", 1)
    edit_config(root, "path: personal", "path: own")
    answer = cli("restore mine", 1)
    assert "no change to a skill 'mine'" in answer
    assert "`recover` moves its history" in answer
    assert "Would move the history of personal to own" in cli("recover --dry-run")
    cli("list", 1)
    cli("recover")
    assert (ws.problems, ws.trust.marked(ws.find("mine"))) == ([], ["SKILL.md"])
    cli("restore mine")
    assert ws.skills["mine"].body == "a"


@on_disk
def test_a_folders_history_and_requests_outlast_the_state_folder(ws, root, cli, configure):
    ws.write(MINE, manifest("mine"))
    ws.delete("/skills/personal/mine")
    configure(personal="interrupt")
    request = ws.write("/skills/personal/notes.md", "Text.")
    shutil.rmtree(root / ".jupyter-skills")
    assert (len(ws.history()), ws.pending, ws.problems) == (2, [request], [])
    assert not (root / ".jupyter-skills").exists()
    cli("restore mine")
    assert (list(ws.skills), ws.approve(request.id).status) == (["mine"], "applied")


def test_the_backup_of_a_history_goes_a_month_after_its_workspace(tmp_path):
    def change(name):
        (tmp_path / name).mkdir()
        with Workspace(tmp_path / name) as ws:
            ws.write("/skills/project/a.md", "")
            return ws.sources["project"].database.backup.file

    old, recent, idle = map(change, ["old", "recent", "idle"])
    for name in ("old", "recent"):
        shutil.rmtree(tmp_path / name)
    for file in (old, idle):
        os.utime(file, (0, 0))
    change("new")
    assert [file.exists() for file in (old, recent, idle)] == [False, True, True]
