"""Rules and writes, on folders and on both stores."""

import os
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from jupyter_skills import SkillError
from jupyter_skills.changes.change import Actor
from jupyter_skills.errors import ConflictError, LimitError
from jupyter_skills.skill.files import File
from jupyter_skills.sources import disk
from tests.support import make_skill, manifest, write

on_disk = pytest.mark.parametrize("configure", ["folder"], indirect=True)
NOTES = "/skills/personal/tide/notes.md"


def test_what_is_written_is_found_and_read(ws, configure):
    change = ws.write("/skills/personal/潮汐/SKILL.md", manifest("潮汐"))
    for data in [b"\xff\x00", b"a\x00b", b""]:
        ws.write("/skills/personal/潮汐/assets/it's 100%_.bin", data)
        assert ws.skills["潮汐"].files.read("assets/it's 100%_.bin").data == data
    assert (change.status, ws.skills["潮汐"].source) == ("applied", "personal")
    ws.delete("/skills/personal/潮汐")
    assert (list(ws.skills), ws.library.gate.files("/skills")) == ([], [])


def test_a_denial_names_the_rule_and_the_way_forward(ws, configure):
    configure(shared="deny")
    with pytest.raises(PermissionError, match=r"rule 1 .*skills.yaml:5.*fork") as caught:
        ws.write("/skills/shared/tide/SKILL.md", "")
    assert isinstance(caught.value, SkillError)
    assert ws.history() == []


def test_the_first_rule_that_matches_decides(ws, configure):
    rule = "  - {operations: [write], paths: ['/skills/shared/*/notes.md'], mode: allow}\n"
    configure(shared="deny", rules=rule)
    assert ws.can("write", "/skills/shared/tide/notes.md").rule.number == 1
    assert ws.can("write", "/skills/shared/tide/SKILL.md").rule.number == 2
    reading = ws.can("read", "/skills/shared/tide/SKILL.md")
    assert (reading.mode, reading.rule) == ("allow", None)


@on_disk
@pytest.mark.parametrize(
    "path",
    [
        "/skills/shared/.x/SKILL.md",
        "/skills/personal/../shared/x",
        "//skills//shared/./x",
        "\\skills\\shared\\x",
        "skills/shared/x",
        "/skills/shared",
        "/skills/personal/KEPT/x",
        "/skills/personal/linked/SKILL.md",
        "/skills/personal/lent/SKILL.md",
    ],
)
def test_no_spelling_gets_round_a_rule(ws, root, configure, path):
    rule = "  - {operations: [write], paths: ['/skills/personal/kept/**'], mode: deny}\n"
    configure(shared="deny", rules=rule)
    (root / "personal/linked").symlink_to(make_skill(root / "shared", "tide"))
    (root / "shared/lent").symlink_to(make_skill(root / "personal", "lent"))
    assert ws.can("write", path).mode == "deny"
    for act in (lambda: ws.write(path, ""), lambda: ws.delete(path)):
        with pytest.raises(PermissionError):
            act()


def test_deleting_a_parent_obeys_the_rules_of_its_files(ws, configure):
    ws.write(NOTES, "")
    for mode in ("deny", "interrupt"):
        configure(rules=f"  - {{operations: [write], paths: ['/**/notes.md'], mode: {mode}}}\n")
        for parent in ["/skills/personal/tide", "/skills/personal/", "/skills", "/"]:
            with suppress(PermissionError):
                assert ws.delete(parent).status == "pending"
    assert ws.read(NOTES) == ""


PARTS = ["..", ".", "", "skills", "shared", "SHARED", "personal", "tide", "link", "up", "SKILL.md"]
PARTS += [".x", "memory", "skills.yaml", ".jupyter-skills", "a\0", "%2e%2e", "*", "~", "ſhared"]


@settings(
    derandomize=True,
    max_examples=150,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(
    start=st.sampled_from(["/skills/personal", "/skills/shared", "/skills/personal/link", ""]),
    parts=st.lists(
        st.tuples(st.sampled_from(["/", "//", "\\"]), st.sampled_from(PARTS)), max_size=4
    ),
    deleting=st.booleans(),
)
def test_no_generated_path_changes_a_denied_source(ws, root, configure, start, parts, deleting):
    if "tide" not in ws.skills:
        ws.write("/skills/shared/tide/SKILL.md", manifest("tide"))
        configure(shared="deny")
    for name, target in [("link", "../shared/tide"), ("up", "..")]:
        with suppress(OSError):
            (root / "personal" / name).symlink_to(target)
    before = (root / "skills.yaml").read_bytes(), ws.library.sources["shared"].contents("")
    path = start + "".join(map("".join, parts))
    with suppress(SkillError):
        ws.delete(path) if deleting else ws.write(path, "changed")
    assert (
        (root / "skills.yaml").read_bytes(),
        ws.library.sources["shared"].contents(""),
    ) == before


@pytest.mark.parametrize("path", ["/tmp/x", "/skills/projct/x", "/skills", "/memory/README.md"])
def test_a_path_under_no_source_is_an_error(ws, root, path):
    write(root, {"AGENTS.md": "", "README.md": ""})
    with pytest.raises(SkillError, match=r"source|memory file"):
        ws.write(path, "")


@pytest.mark.parametrize("name", ["skills.yaml", "Skills.YAML", ".git/config", ".jupyter-skills/x"])
def test_no_mount_reaches_the_workspace_itself(ws, root, name):
    write(root, {"skills.yaml": f"sources: {{all: {{path: .}}}}\nmemory: [{name}]"})
    for path in (f"/skills/all/{name}", f"/memory/{name}"):
        for act in (ws.read, ws.delete, lambda path: ws.write(path, "")):
            with pytest.raises(PermissionError):
                act(path)


def test_an_agent_cannot_start_a_workspace_inside_a_skill(ws):
    with pytest.raises(PermissionError, match="would configure"):
        ws.library.gate.write("/skills/project/tide/skills.yaml", "", actor=Actor("main", "agent"))


def test_memory_passes_the_gate_under_each_of_its_names(ws, root):
    write(root, {"AGENTS.md": "Old."})
    change = ws.write("/memory/AGENTS.md", "New.")
    assert (root / "AGENTS.md").read_text() == "New."
    ws.restore(change.id)
    assert ws.read("/memory/AGENTS.md") == "Old."
    rule = "{operations: [write], paths: ['/memory/**'], mode: deny}"
    write(root, {"skills.yaml": f"sources: {{all: {{path: .}}}}\npermissions: [{rule}]"})
    assert ws.can("write", "/skills/all/AGENTS.md").mode == "deny"


def test_a_write_keeps_the_run_bit_and_the_line_ends(ws, configure):
    gate = ws.library.gate
    gate.replace("/skills/personal/tide", {"notes.md": File(b"a\r\n", True)}, action="new")
    ws.write(NOTES, "b\nc\n")
    assert gate.read(NOTES) == File(b"b\r\nc\r\n", executable=True)


@on_disk
def test_a_write_keeps_the_mode(ws, root, configure):
    ws.write(NOTES, "a")
    (root / "personal/tide/notes.md").chmod(0o640)
    ws.write(NOTES, "b")
    assert (root / "personal/tide/notes.md").stat().st_mode & 0o777 == 0o640


def test_a_write_that_cannot_be_made_loses_nothing(ws, configure):
    version = ws.write(NOTES, "Old.") and ws.version(NOTES)
    ws.write(NOTES, "Theirs.", expected=version)
    for path, text, options, error in [
        (NOTES, "Mine.", {"expected": version}, ConflictError),
        (NOTES, "\ud800", {}, SkillError),
        (NOTES, b"x" * (50 * 2**20 + 1), {}, LimitError),
        (NOTES + "/below", "", {}, SkillError),
        ("/skills/personal/tide", "", {}, SkillError),
        ("/skills/personal/tide/.env", "", {}, PermissionError),
    ]:
        with pytest.raises(error):
            ws.write(path, text, **options)
    assert ws.read(NOTES) == "Theirs."
    assert (ws.library.gate.files("/skills"), len(ws.history())) == ([NOTES], 2)


@on_disk
def test_a_full_disk_half_way_leaves_the_skill_as_it_was(ws, root, configure, monkeypatch):
    make_skill(root / "personal", "tide", {"a.md": "Old.", "gone.md": "Old."})
    before, put = ws.library.sources["personal"].contents(""), disk.put

    def put_until_full(path, file):
        if path.endswith("z.md"):
            raise OSError(28, os.strerror(28))
        put(path, file)

    monkeypatch.setattr(disk, "put", put_until_full)
    files = {name: File(b"New.") for name in ["SKILL.md", "a.md", "new/b.md", "z.md"]}
    with pytest.raises(SkillError, match="No space"):
        ws.library.gate.replace("/skills/personal/tide", files, action="install")
    assert (ws.library.sources["personal"].contents(""), ws.history()) == (before, [])
    assert sorted(os.listdir(root / "personal/tide")) == ["SKILL.md", "a.md", "gone.md"]


@on_disk
def test_deleting_a_link_spares_its_target(ws, root, tmp_path, configure):
    (root / "personal/tide").symlink_to(make_skill(tmp_path, "tide"))
    ws.delete("/skills/personal/tide")
    assert list(ws.skills) == []
    assert (tmp_path / "tide/SKILL.md").exists()
    ws.restore("/skills/personal/tide")
    assert (root / "personal/tide").readlink() == tmp_path / "tide"


def test_several_skills_are_replaced_or_removed_as_one_change(ws, configure):
    a, b, c = (f"/skills/personal/{name}" for name in "abc")
    for path in (a, b):
        ws.write(f"{path}/old.md", "Old.")
    before, folders = ws.gate.files("/skills"), {a: {"new.md": File(b"New.")}, b: None}
    with pytest.raises(ConflictError):
        ws.gate.replace_all({**folders, c: {}}, action="install", expected={c: "other"})
    assert ws.gate.files("/skills") == before
    change = ws.gate.replace_all(folders, action="install", origin={"url": "x"})
    assert ws.gate.files("/skills") == [f"{a}/new.md"]
    assert (ws.history()[0], ws.history()[0].origin) == (change, {"url": "x"})
    ws.restore("b")
    assert ws.gate.files("/skills") == [f"{a}/new.md", f"{b}/old.md"]
