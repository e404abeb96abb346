"""The verbs that look at, settle and move skills, from the command line."""

import json
import subprocess
import sys

import pytest

from jupyter_skills.commands import verbs
from jupyter_skills.commands.cli import main
from jupyter_skills.commands.parser import VerbParser
from jupyter_skills.library.change import Actor
from tests.support import make_skill, manifest, write

MINE = "/skills/personal/tide"


@pytest.fixture
def run(root, monkeypatch, capsys):
    """Run a command, assert its exit code, and return its JSON or all that it printed."""
    monkeypatch.chdir(root)

    def run(line, code=0):
        status = main(line.split())
        shown = capsys.readouterr()
        assert status == code, shown
        return json.loads(shown.out) if "--json" in line else shown.out + shown.err

    return run


@pytest.fixture
def tide(root, run):
    folder = make_skill(root / "skills/shared", "tide", {"old.md": "Old.\n", ".env": "KEY=1"})
    run("init")
    return folder


def test_jupyter_finds_the_command(root):
    make_skill(root / "skills", "tide")
    write(root, {"skills/bad/SKILL.md": ""})
    command = [sys.executable, "-m", "jupyter", "skills", "list", "--json"]
    listing = json.loads(subprocess.check_output(command, cwd=root))
    facts = {"name": "tide", "description": "Does one thing.", "source": "project"}
    assert listing["skills"][0].items() >= {**facts, "path": "/skills/project/tide"}.items()
    assert list(listing["problems"][0]) == ["path", "line", "code", "severity", "message"]


def test_an_empty_workspace_says_how_to_begin(run):
    assert "%skills new" in run("")


def test_exit_codes(run, tide):
    assert "Did you mean 'list'" in run("lisst", 2)
    assert "usage" in run("show", 2)
    assert "Did you mean 'tide'" in run("show tid", 1)
    assert "not loaded" in run("unload tide", 1)
    assert run("can write /skills/shared/tide --json", 1)["rule"]["number"] == 1
    assert run(f"can write {MINE} --json")["mode"] == "allow"
    assert [source["write"] for source in run("can --json")["sources"]] == ["deny", "allow"]


def test_a_skill_that_is_denied_for_reading_is_marked(run, root):
    make_skill(root / "skills", "tide")
    write(root, {"skills.yaml": "permissions: [{operations: [read], paths: ['/**'], mode: deny}]"})
    assert "hidden from agents" in run("list")
    assert run("show tide --json")["hidden"]


@pytest.mark.parametrize("line", ["list", "show tide", "history", "pending"])
def test_a_skills_text_stays_text(ws, run, tide, root, line):
    markup = "<img src=x onerror=alert(1)> ![a](http://127.0.0.1/a) `<script>`"
    text = manifest("tide", description=f'"{markup}"', body=markup + "\x1b[2K")
    ws.write(f"{MINE}/SKILL.md", text)
    write(root, {"skills.yaml": (root / "skills.yaml").read_text().replace("# - {", "- {")})
    ws.write(f"{MINE}/<script>.md", text)
    args = VerbParser("skills", verbs).parse_verb(line.split())
    html = args.run(ws, args).html()
    assert "&lt;img" in html
    assert "<img" not in html
    assert "<script" not in html
    assert "\x1b" not in run(line)


def test_init_keeps_the_skills_that_were_found_and_overwrites_nothing(ws, run, root):
    make_skill(root / "skills", "tide")
    make_skill(root / ".claude/skills", "wind")
    run("init")
    assert {name: skill.source for name, skill in ws.skills.items()} == {
        "tide": "shared",
        "wind": "claude",
    }
    assert "exists already" in run("init", 1)


def test_requests_are_settled_and_undone(ws, run, root, tide):
    write(root, {"skills.yaml": (root / "skills.yaml").read_text().replace("# - {", "- {")})
    yes, no = ws.write(f"{MINE}/yes.md", "Yes.\n"), ws.write(f"{MINE}/no.md", "No.\n")
    assert [change["id"] for change in run("pending --json")["changes"]] == [yes.id, no.id]
    assert "+Yes." in run(f"approve {yes.id}")
    assert "rejected by ada: wrong" in run(f"reject {no.id} -m wrong")
    assert "already applied" in run(f"approve {yes.id}", 1)
    assert "replaced nothing" in run(f"restore {no.id}", 1)
    assert "-Yes." in run(f"restore {yes.id}")
    assert len(run("history tide --json")["changes"]) == 3


def test_trust_shows_the_difference(ws, run, tide):
    run("fork tide")
    ws.library.gate.write(f"{MINE}/a.py", "x = 1\n", actor=Actor("main", "agent"))
    assert "+x = 1" in run("trust tide --dry-run")
    assert run("show tide --json")["untrusted"] == ["a.py"]
    assert "+x = 1" in run("trust tide")
    assert "No agent has changed" in run("trust tide")


def test_fork_edit_publish_and_undo(ws, run, tide):
    assert "shadows /skills/shared/tide" in run("fork tide")
    assert "shadowed by /skills/personal/tide" in run("list")
    assert "exists already" in run("fork /skills/shared/tide", 1)
    ws.delete(f"{MINE}/old.md")
    ws.write(f"{MINE}/new.md", "New.\n")
    assert "+New." in run("publish tide --dry-run")
    assert not (tide / "new.md").exists()
    assert "-Old." in run("publish tide")
    assert sorted(file.name for file in tide.iterdir()) == [".env", "SKILL.md", "new.md"]
    ws.write(f"{MINE}/new.md", "Newer.\n")
    [change] = run("publish tide --json")["changes"]
    run(f"restore {change['id']}")
    assert (tide / "new.md").read_text() == "New.\n"


def test_publish_refuses_a_changed_target_and_a_broken_skill(ws, run, tide):
    run("fork tide")
    (tide / "old.md").write_text("A teammate's.\n")
    assert "changed since the fork" in run("publish tide", 1)
    ws.write(f"{MINE}/SKILL.md", "Broken.")
    assert "no frontmatter" in run("publish tide --force", 1)
    assert (tide / "old.md").read_text() == "A teammate's.\n"
    run(f"restore {MINE}/SKILL.md")
    run("publish tide --force")
    assert (tide / "old.md").read_text() == "Old.\n"


def test_publish_does_not_replace_an_unrelated_skill_unasked(ws, run, tide):
    ws.write(f"{MINE}/SKILL.md", manifest("tide", body="Mine."))
    assert "no fork of it" in run("publish tide", 1)


@pytest.mark.parametrize("folder", ["local", "/skills/local/", "../elsewhere"])
def test_publish_moves_a_folder_of_skills_into_a_store(ws, run, root, store, folder):
    write(root, {"skills.yaml": f"sources: {{local: {{path: local}}, team: {{store: {store}}}}}"})
    home = root / folder.removeprefix("/skills/")
    make_skill(home, "wind")
    (make_skill(home, "tide", {"run.sh": b"\xff"}) / "run.sh").chmod(0o755)
    run(f"publish {folder} --to team")
    assert {skill.source for skill in ws.skills.values()} == {"team"}
    assert ws.skills["tide"].files.read("run.sh")[:2] == (b"\xff", True)
    make_skill(home, "wind", body="Later.")
    assert len(run(f"publish {folder} --to team --json")["changes"]) == 1
    assert ws.skills["wind"].body == "Later."


def test_tutorial_overwrites_nothing(run, root):
    write(root, {"course/AGENTS.md": "Mine."})
    assert "(1) are left" in run("tutorial course")
    assert (root / "course/AGENTS.md").read_text() == "Mine."
    assert (root / "course/skills.yaml").exists()
