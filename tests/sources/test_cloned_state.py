"""A clone can bring `.jupyter-skills/`. Looking at it writes nothing, runs nothing and names it."""

import base64
import json
import os
import shutil
import sqlite3
import struct
from contextlib import closing

import pytest

from jupyter_skills import SkillError, Workspace
from jupyter_skills.commands.cli import main
from jupyter_skills.sandbox import transfers
from jupyter_skills.sources.journal import Journal
from jupyter_skills.testing import ScriptedModel
from tests.support import make_skill, manifest, write

CONFIG = """\
sources: {project: {path: skills}, personal: {store: sqlite}}
permissions: [{operations: [write], paths: ["/skills/*/asked.md"], mode: interrupt}]
"""
LOOKS = ["list", "check", "show tide", "history", "pending", "conversations", "recover --dry-run"]
THREAD = {"configurable": {"thread_id": "t"}}


@pytest.fixture
def state(root, cli):
    """The state folder of a workspace that has been worked in."""
    make_skill(root / "skills", "tide", {"a.md": "Old."})
    write(root, {"skills.yaml": CONFIG, "../outside/kept": "Kept."})
    with Workspace.open(root) as ws:
        ws.write("/skills/project/tide/b.md", "B.")
        ws.write("/skills/project/asked.md", "Asked.")
        ws.write("/skills/personal/mine/SKILL.md", manifest("mine"))
    return root / ".jupyter-skills"


def snapshot(folder):
    paths = [path for path in folder.rglob("*") if not path.is_symlink()]
    return {path: path.is_file() and path.read_bytes() for path in paths}


def gaps(root):
    with Workspace(root) as ws:
        return ws.gaps


def look(root, cli):
    """Run each verb that only looks. Returns the paths of the problems that `list` names."""
    before = snapshot(root.parent)
    listing = cli("list --json", int(any(gap.severity == "error" for gap in gaps(root))))
    assert {main(line.split()) for line in LOOKS} <= {0, 1}
    assert snapshot(root.parent) == before
    assert "tide" in [skill["name"] for skill in listing["skills"]]
    return " ".join(f"{p['path']} {p['message']}" for p in listing["problems"])


def alter(file, sql, *parameters):
    with closing(sqlite3.connect(file)) as database, database:
        database.execute(sql, parameters)


def journal(path, folders=()):
    old = [base64.b64encode(b"Planted.").decode(), True, False]
    return json.dumps([{"path": path, "old": old, "new": None, "folders": folders}])


def cut_off(root, monkeypatch):
    """Leave a change as a kill would: its files written, and its ledger row not committed."""
    with monkeypatch.context() as patch, Workspace.open(root) as ws:
        patch.setattr(Journal, "recover", lambda self: None)
        patch.setattr("jupyter_skills.changes.ledger.Ledger.add", lambda *args, **more: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            ws.write("/skills/project/tide/a.md", "Half.")
    assert (root / "skills/tide/a.md").read_text() == "Half."


def test_sound_state_has_no_problem(root, cli, state):
    assert look(root, cli) == ""


@pytest.mark.parametrize(
    "text",
    [
        *map(journal, ["../outside/made.sh", ".git/hooks/pre-commit", "skills.yaml", "/", "a\0"]),
        *map(journal, ["skills/tide/.env", "skills/../made.sh", "skills/tide"]),
        *["", "[1]", '{"a": 1}', '[{"path": 1, "old": 2}]', "[" * 5000, "\ufeff\0"],
    ],
    ids=range(14),
)
def test_a_journal_from_a_clone_is_never_obeyed(root, cli, state, text):
    write(state, {"journal/x.json": text})
    assert ".jupyter-skills/journal/x.json" in look(root, cli)
    before = snapshot(root.parent)
    assert "x.json" in cli("recover", 1)
    assert snapshot(root.parent) == before
    with Workspace.open(root) as ws:
        assert ws.write("/skills/project/tide/b.md", "Later.").status == "applied"
    assert (state / "journal/x.json").exists()


def test_a_change_that_was_cut_off_here_is_undone(root, cli, state, monkeypatch):
    cut_off(root, monkeypatch)
    assert cli("list --json")["problems"] == []
    assert (root / "skills/tide/a.md").read_text() == "Old."


def test_in_a_copy_it_is_undone_only_on_request(root, cli, state, monkeypatch):
    cut_off(root, monkeypatch)
    copy = shutil.copytree(root, root.with_name("copy"))
    monkeypatch.chdir(copy)
    assert "-Half.\n" in cli("recover --dry-run")
    assert (copy / "skills/tide/a.md").read_text() == "Half."
    assert "`recover` undoes it" in cli("list")
    cli("recover")
    assert (copy / "skills/tide/a.md").read_text() == "Old."
    assert cli("list --json")["problems"] == []


@pytest.mark.parametrize(
    "name",
    [
        *["", "format", "journal", "journal/seal", "paused", "evals", "runs", "state.sqlite"],
        *["store.sqlite", "store.sqlite-wal", "state.sqlite-journal", "conversations.sqlite"],
    ],
)
def test_no_link_is_followed(root, cli, state, name):
    target = "outside" if name in ("", "journal", "paused", "evals", "runs") else "outside/kept"
    link = state / name
    if link.exists():
        link.rename(root / "moved")
    link.symlink_to(root.parent / target)
    assert f"{link.relative_to(root)}" in look(root, cli)


@pytest.mark.parametrize("name", ["state.lock", "store.lock", ".gitignore", "journal"])
def test_a_write_follows_no_link_either(ws, root, state, name):
    (state / name).rename(root / "moved")
    (state / name).symlink_to(root.parent / "outside" / ("" if name == "journal" else "kept"))
    errors = []
    for source in ("project", "personal"):
        try:
            ws.write(f"/skills/{source}/c.md", "")
        except SkillError as error:
            errors.append(error.path)
    assert errors == [f".jupyter-skills/{name}"] * (name != ".gitignore")
    assert snapshot(root.parent / "outside") == {root.parent / "outside/kept": b"Kept."}


def test_runs_and_evals_are_not_kept_through_a_link(ws, root, state):
    from jupyter_skills.commands import verbs
    from jupyter_skills.commands.parser import VerbParser

    write(root, {"skills/tide/evals/triggers.json": '[{"query": "Q", "should_trigger": true}]'})
    (state / "evals").mkdir()
    for name in ("runs", "evals/tide"):
        (state / name).symlink_to(root.parent / "outside")
    with pytest.raises(SkillError, match="runs: This is a link"):
        transfers.keep(root, {"made": b""})
    ws.model = ScriptedModel(["No."] * 9)
    args = VerbParser("skills", verbs).parse_verb(["eval", "tide"])
    with pytest.raises(SkillError, match="tide: This is a link"):
        args.run(ws, args)
    assert os.listdir(root.parent / "outside") == ["kept"]


@pytest.mark.parametrize("name", ["format", "state.sqlite", "store.sqlite"])
@pytest.mark.parametrize("content", [b"", b"\xff\0" * 999, "folder", "pipe"], ids=range(4))
def test_a_file_of_another_kind_is_named(root, cli, state, name, content):
    (state / name).unlink()
    make = {"folder": os.mkdir, "pipe": os.mkfifo}.get(content)
    make(state / name) if make else (state / name).write_bytes(content)
    assert f".jupyter-skills/{name}" in look(root, cli)


@pytest.mark.parametrize(
    "sql",
    [
        "CREATE TRIGGER t AFTER INSERT ON jupyter_skills_marks BEGIN DELETE FROM store; END",
        "CREATE VIEW v AS WITH r(n) AS (SELECT 1 UNION ALL SELECT n FROM r) SELECT * FROM r",
        "ALTER TABLE jupyter_skills_edits ADD COLUMN big AS (zeroblob(999999999))",
        "DROP TABLE jupyter_skills_edits",
        "ALTER TABLE jupyter_skills_changes RENAME COLUMN actor TO other",
        "UPDATE jupyter_skills_changes SET at = 'noon'",
        "UPDATE jupyter_skills_changes SET at = '2020-01-01'",
        "UPDATE jupyter_skills_changes SET name = x'ff'",
        "UPDATE jupyter_skills_changes SET status = 'odd'",
        "UPDATE jupyter_skills_changes SET undoes = '{\"a\": []}'",
        "UPDATE jupyter_skills_changes SET origin = '['",
        "UPDATE jupyter_skills_edits SET new_data = 9999999999",
        "UPDATE jupyter_skills_format SET version = -1",
        "UPDATE store SET key = x'2f'",
    ],
)
def test_a_crafted_database_is_named(root, cli, state, sql):
    alter(state / "store.sqlite", sql)
    assert ".jupyter-skills/store.sqlite" in look(root, cli)


def test_a_crafted_rollback_journal_deletes_nothing(root, cli, state):
    victim = os.fsencode(root.parent / "outside/kept")
    magic = bytes.fromhex("d9d505f920a163d7")
    head = (magic + struct.pack(">5I", 0, 0, 99, 512, 4096)).ljust(512, b"\0")
    tail = struct.pack(">I", 2**18 + 1) + victim + struct.pack(">2I", len(victim), sum(victim))
    write(state, {"store.sqlite-journal": head + tail + magic})
    assert "store.sqlite-journal" in look(root, cli)


def test_a_request_from_a_clone_stays_in_its_source(ws, root, cli, state):
    make_skill(root, "other")
    alter(state / "state.sqlite", "UPDATE jupyter_skills_edits SET name = '../other/x.md'")
    look(root, cli)
    main(["approve", ws.pending[0].id])
    assert not (root / "other/x.md").exists()


def test_a_checkpoint_from_a_clone_calls_no_function(ws, root, cli, state):
    import ormsgpack

    ws.create_agent(ScriptedModel(["Hello."])).invoke({"messages": "Hi."}, THREAD)
    ws.close()
    call = ormsgpack.Ext(0, ormsgpack.packb(["os", "mkdir", str(root / "ran")]))
    sql = "UPDATE checkpoints SET checkpoint = ?"
    alter(state / "conversations.sqlite", sql, ormsgpack.packb({"channel_values": call}))
    (state / "conversations.lock").unlink()
    look(root, cli)
    assert "conversations.sqlite" in cli("conversations", 1)
    assert not (root / "ran").exists()
