"""What Claude Code's conventions do to the prompt: skills' keys, and imports in memory."""

import pytest

from jupyter_skills.commands.verbs.context import measure
from jupyter_skills.testing import ScriptedModel
from tests.support import make_skill, write
from tests.support.agent import play, task, use, write_file


def prompt(ws):
    return "".join(text for _, text in ws.agents.capture().system)


def test_a_skill_that_only_a_person_may_choose_is_not_offered(ws, root):
    head = "---\nname: deploy\ndescription: Ships it.\nmetadata: {entrypoint: i.ts}\n"
    files = {
        "deploy/SKILL.md": f"{head}disable-model-invocation: true\n---\nPush the button.\n",
        "deploy/i.ts": "export const ship = () => 1;",
        "tide/SKILL.md": "---\nname: tide\ndescription: Tides.\nwhen_to_use: At sea.\n---\n",
    }
    write(root / "skills", files)
    assert "deploy" not in prompt(ws)
    assert "Tides. At sea." in prompt(ws)
    ws.load("deploy")
    assert "Push the button." in prompt(ws)
    assert "ship()" in prompt(ws)


def test_imports_are_sent_once_and_counted(ws, root):
    text = "See @docs/style.md, and ask @ada. `@docs/code.md`\n\n```\n@docs/code.md\n```\n"
    files = {
        "AGENTS.md": f"\ufeff{text}".replace("\n", "\r\n"),
        "docs/style.md": "OKAPI @../AGENTS.md @my\\ notes_a_.md\n" + "word " * 4000,
        "docs/my notes_a_.md": "ZEBRA",
        "docs/code.md": "HIDDEN",
        "skills.yaml": "memory: [AGENTS.md, CLAUDE.md]",
    }
    write(root, files)
    (root / "CLAUDE.md").symlink_to("AGENTS.md")
    sent = prompt(ws)
    assert [sent.count(word) for word in ("ask @ada", "OKAPI", "ZEBRA", "HIDDEN")] == [1, 1, 1, 0]
    assert ws.problems == []
    assert "/memory/docs/style.md is large" in measure(ws).text()
    write(root, {"docs/style.md": "LLAMA"})
    assert ("LLAMA" in prompt(ws), "ZEBRA" in prompt(ws)) == (True, False)
    assert "LLAMA" in prompt(ws.with_overlay())


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("../secret.md", "leads out of the workspace"),
        ("link.md", "leads out of the workspace"),
        ("~/secret.md", "leads out of the workspace"),
        (".env", "private"),
        (".git/config", "private"),
        ("missing.md", "no such file"),
    ],
)
def test_an_import_that_is_left_out_is_named(ws, root, monkeypatch, path, cause):
    monkeypatch.setenv("HOME", str(root.parent))
    files = dict.fromkeys(["../secret.md", ".env", ".git/config"], "SECRET")
    write(root, {**files, "AGENTS.md": f"Rules.\n\n@{path}\n"})
    (root / "link.md").symlink_to("../secret.md")
    [problem] = ws.problems
    assert (problem.path, problem.line, cause in problem.message) == ("AGENTS.md", 3, True)
    assert "SECRET" not in str(ws.library.agent_memory())


def test_imports_obey_the_rules(ws, root):
    rule = "{operations: [read], paths: [/skills/project/pay/**, /memory/hr/a.md], mode: deny}"
    make_skill(root / "skills", "pay", {"rates.md": "SECRET"})
    files = {
        "hr/a.md": "SECRET @b.md",
        "hr/b.md": "SECRET",
        "skills.yaml": f"permissions: [{rule}]",
    }
    write(root, {**files, "AGENTS.md": "@skills/pay/rates.md @hr/a.md"})
    assert list(ws.library.agent_memory()) == ["/memory/AGENTS.md"]


def test_an_agent_gains_no_file_through_an_import(ws, root):
    make_skill(root / "skills", "tide", {"notes.md": ""})
    write(root, {"AGENTS.md": "@a.md @skills/tide/notes.md\n", "a.md": "A.", "keys": "SECRET"})
    for path, text in [("AGENTS.md", "@keys"), ("AGENTS.md", "@later.json"), ("a.md", "B.")]:
        assert use(ws, "write_file", file_path=f"/memory/{path}", content=text).state == "denied"
    assert use(ws, "delete", file_path="/memory/a.md").state == "denied"
    play(ws, write_file("/skills/project/tide/notes.md", "@../../keys"))
    play(ws, write_file("/memory/AGENTS.md", "@a.md @skills/tide/notes.md Ask @ada.\n"))
    assert "Ask @ada." in prompt(ws)
    assert "SECRET" not in prompt(ws)


def test_a_run_is_one_act_with_its_subagents(ws, root):
    make_skill(root / "skills", "tide")
    a, b, c = (write_file(f"/skills/project/tide/{name}.md") for name in "abc")
    conversation = play(ws, a).conversation
    script = {"main": [b, task("general-purpose"), "Done."], "general-purpose": [c, "Done."]}
    ws.agents.run("More.", model=ScriptedModel(script), conversation=conversation)
    ws.restore("tide")
    assert list(ws.skills["tide"].files.fingerprints()) == ["SKILL.md", "a.md"]


def test_imports_in_chinese_prose_and_a_claude_file_that_is_not_read(ws, root, cli):
    text = "请看 @a.md\u3002另见@说明.md里的规则\uff0c和\uff08@c.md\uff09 ada@d.md"
    write(root, {"CLAUDE.md": text, **dict.fromkeys(["a.md", "说明.md", "c.md", "d.md"], "")})
    assert "set `memory: [CLAUDE.md]`" in cli("list")
    write(root, {"skills.yaml": "memory: [CLAUDE.md]"})
    assert ws.library.memory.names == ["CLAUDE.md", "a.md", "说明.md", "c.md"]
    assert "CLAUDE.md" not in cli("list")
