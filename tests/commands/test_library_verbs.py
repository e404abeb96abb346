"""The verbs that look at, settle and move skills, from the command line."""

import json
import subprocess
import sys

import pytest

from jupyter_skills.changes.change import Actor
from jupyter_skills.commands import verbs
from jupyter_skills.commands.parser import VerbParser
from tests.support import make_skill, manifest, write

MINE = "/skills/personal/tide"


@pytest.fixture
def tide(root, cli):
    folder = make_skill(root / "skills/shared", "tide", {"old.md": "Old.\n", ".env": "KEY=1"})
    cli("init")
    return folder


def test_jupyter_finds_the_command(root):
    make_skill(root / "skills", "tide")
    write(root, {"skills/bad/SKILL.md": ""})
    command = [sys.executable, "-m", "jupyter", "skills", "list", "--json"]
    listing = json.loads(subprocess.check_output(command, cwd=root))
    facts = {"name": "tide", "description": "Does one thing.", "source": "project"}
    assert listing["skills"][0].items() >= {**facts, "path": "/skills/project/tide"}.items()
    assert list(listing["problems"][0]) == ["path", "line", "code", "severity", "message"]


def test_an_empty_workspace_says_how_to_begin(cli):
    assert "%skills new" in cli("")


def test_exit_codes(cli, tide):
    assert "Did you mean 'list'" in cli("lisst", 2)
    assert "usage" in cli("show", 2)
    assert "Did you mean 'tide'" in cli("show tid", 1)
    assert "not loaded" in cli("unload tide", 1)
    assert cli("can write /skills/shared/tide --json", 1)["rule"]["number"] == 1
    assert cli(f"can write {MINE} --json")["mode"] == "allow"
    assert [source["write"] for source in cli("can --json")["sources"]] == ["deny", "allow"]


def test_a_skill_that_is_denied_for_reading_is_marked(cli, root):
    make_skill(root / "skills", "tide")
    write(root, {"skills.yaml": "permissions: [{operations: [read], paths: ['/**'], mode: deny}]"})
    assert "hidden from agents" in cli("list")
    assert cli("show tide --json")["hidden"]


@pytest.mark.parametrize("line", ["list", "show tide", "history", "pending"])
def test_a_skills_text_stays_text(ws, cli, tide, root, line):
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
    assert "\x1b" not in cli(line)


def test_init_keeps_the_skills_that_were_found_and_overwrites_nothing(ws, cli, root):
    make_skill(root / "skills", "tide")
    make_skill(root / ".claude/skills", "wind")
    cli("init")
    assert {name: skill.source for name, skill in ws.skills.items()} == {
        "tide": "shared",
        "wind": "claude",
    }
    assert "exists already" in cli("init", 1)


def test_requests_are_settled_and_undone(ws, cli, root, tide):
    write(root, {"skills.yaml": (root / "skills.yaml").read_text().replace("# - {", "- {")})
    yes, no = ws.write(f"{MINE}/yes.md", "Yes.\n"), ws.write(f"{MINE}/no.md", "No.\n")
    assert [change["id"] for change in cli("pending --json")["changes"]] == [yes.id, no.id]
    assert "+Yes." in cli(f"approve {yes.id}")
    assert "rejected by ada: wrong" in cli(f"reject {no.id} -m wrong")
    assert "already applied" in cli(f"approve {yes.id}", 1)
    assert "replaced nothing" in cli(f"restore {no.id}", 1)
    assert "-Yes." in cli(f"restore {yes.id}")
    assert len(cli("history tide --json")["changes"]) == 3


def test_trust_shows_the_difference(ws, cli, tide):
    cli("fork tide")
    ws.library.gate.write(f"{MINE}/a.py", "x = 1\n", actor=Actor("main", "agent"))
    assert "+x = 1" in cli("trust tide --dry-run")
    assert cli("show tide --json")["untrusted"] == ["a.py"]
    assert "+x = 1" in cli("trust tide")
    assert "needs no trust" in cli("trust tide")


def test_fork_edit_publish_and_undo(ws, cli, tide):
    assert "shadows /skills/shared/tide" in cli("fork tide")
    assert "shadowed by /skills/personal/tide" in cli("list")
    assert "exists already" in cli("fork /skills/shared/tide", 1)
    ws.delete(f"{MINE}/old.md")
    ws.write(f"{MINE}/new.md", "New.\n")
    assert "+New." in cli("publish tide --dry-run")
    assert not (tide / "new.md").exists()
    assert "-Old." in cli("publish tide")
    assert sorted(file.name for file in tide.iterdir()) == [".env", "SKILL.md", "new.md"]
    ws.write(f"{MINE}/new.md", "Newer.\n")
    [change] = cli("publish tide --json")["changes"]
    cli(f"restore {change['id']}")
    assert (tide / "new.md").read_text() == "New.\n"


def test_publish_refuses_a_changed_target_and_a_broken_skill(ws, cli, tide):
    cli("fork tide")
    (tide / "old.md").write_text("A teammate's.\n")
    assert "changed since the fork" in cli("publish tide", 1)
    ws.write(f"{MINE}/SKILL.md", "Broken.")
    assert "no frontmatter" in cli("publish tide --force", 1)
    assert (tide / "old.md").read_text() == "A teammate's.\n"
    cli(f"restore {MINE}/SKILL.md")
    cli("publish tide --force")
    assert (tide / "old.md").read_text() == "Old.\n"


def test_publish_does_not_replace_an_unrelated_skill_unasked(ws, cli, tide):
    ws.write(f"{MINE}/SKILL.md", manifest("tide", body="Mine."))
    assert "no fork of it" in cli("publish tide", 1)


@pytest.mark.parametrize("folder", ["local", "/skills/local/", "../elsewhere"])
def test_publish_moves_a_folder_of_skills_into_a_store(ws, cli, root, store, folder):
    write(root, {"skills.yaml": f"sources: {{local: {{path: local}}, team: {{store: {store}}}}}"})
    home = root / folder.removeprefix("/skills/")
    make_skill(home, "wind")
    (make_skill(home, "tide", {"run.sh": b"\xff"}) / "run.sh").chmod(0o755)
    cli(f"publish {folder} --to team")
    assert {skill.source for skill in ws.skills.values()} == {"team"}
    assert ws.skills["tide"].files.read("run.sh")[:2] == (b"\xff", True)
    make_skill(home, "wind", body="Later.")
    assert len(cli(f"publish {folder} --to team --json")["changes"]) == 1
    assert ws.skills["wind"].body == "Later."


def test_tutorial_overwrites_nothing(cli, root):
    write(root, {"course/AGENTS.md": "Mine."})
    assert "(1) are left" in cli("tutorial course")
    assert (root / "course/AGENTS.md").read_text() == "Mine."
    assert (root / "course/skills.yaml").exists()
