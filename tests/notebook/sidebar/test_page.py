"""The calls of a skill's page and of the dialog Install Skill, on a real kernel."""

import json

import pytest

from jupyter_skills.changes.change import Actor
from jupyter_skills.notebook.page.proposals import MAX_OPEN
from tests.support import make_skill, manifest, write
from tests.support.evals import KERNEL_MODEL, queries
from tests.support.sidebar import Sidebar

TIDE, MINE = "/skills/shared/tide", "/skills/personal/tide"
CONFIG = "sources: {shared: {path: shared}, personal: {store: sqlite, scope: user}}"
ECHO = """import pathlib, sys
print(sys.argv[1:], sys.stdin.read(), pathlib.Path("sales.csv").read_text())
pathlib.Path("out.txt").write_text("made")
"""
WAIT = "import time\nprint('waiting', flush=True)\ntime.sleep(600)\n"


@pytest.fixture
def tide(root):
    write(root, {"skills.yaml": CONFIG})
    return make_skill(root / "shared", "tide", body="<script>a</script> **Bold**\n")


@pytest.fixture
def page(root, tide, kernel):
    return Sidebar(kernel.client, root)


def carry_out(page, action, subject, **params):
    return page.ask(
        "confirm", id=page.ask("propose", action=action, subject=subject, **params)["id"]
    )


def spend(page, action):
    return page.ask("confirm", id=page.ask("propose_trials", path=TIDE, action=action)["id"])


def test_looking_fixing_and_restoring(root, tide, page):
    html = page.ask("skill_card", path=TIDE, verb="show")["html"]
    assert "&lt;script&gt;a&lt;/script&gt; <strong>Bold" in html
    write(tide, {"scripts/a.sh": "echo\r\n", "scripts/b.py": "import pypdf\n"})
    summary = page.ask("skill_summary", path=TIDE)
    assert (summary["is_fixable"], summary["fork_targets"]) == (True, ["personal"])
    assert "Declare pypdf" in page.ask("skill_card", path=TIDE, verb="deps")["html"]
    assert not (root / ".jupyter-skills").exists()

    assert "shell-line-ends" in page.ask("fix_skill", path=TIDE)["html"]
    assert "Wrote" in page.ask("declare_packages", path=TIDE)["html"]
    assert not page.ask("skill_summary", path=TIDE)["is_fixable"]
    write(tide, {"SKILL.md": "Broken."})
    assert page.ask("skill_summary", path=TIDE)["is_broken"]
    assert "frontmatter" in page.ask("skill_card", path=TIDE, verb="check")["html"]

    carry_out(page, "remove", TIDE)
    assert page.ask("skill_summary", path=TIDE) is None
    history = page.ask("skill_card", path=TIDE, verb="history")["html"]
    carry_out(page, "restore", history.split('data-subject="')[1][:8])
    assert (tide / "SKILL.md").read_text() == "Broken."


def test_only_a_command_says_what_to_type_next(page, cli):
    for verb in ("remove", "restore"):
        html = carry_out(page, verb, TIDE)["card"]["html"]
        assert f"{verb.capitalize()}d" in html
        assert "undoes" not in html
    for verb in ("remove", "restore"):
        assert "undoes this" in cli(f"{verb} tide")


def test_a_proposal_is_carried_out_once_and_only_as_it_was_shown(ws, tide, page):
    assert page.ask("fork_skill", path=TIDE, to="personal") == MINE
    assert page.ask("propose", action="publish", subject=MINE)["id"] is None
    ws.gate.write(f"{MINE}/a.py", "print('read')\n", actor=Actor("main", "agent"))
    review = page.ask("propose", action="trust", subject=MINE)
    assert "print(&#39;read&#39;)" in review["card"]["html"]
    ws.gate.write(f"{MINE}/a.py", "print('unread')\n", actor=Actor("main", "agent"))
    assert "just changed" in page.call("confirm", id=review["id"])["message"]
    assert "no longer open" in page.call("confirm", id=review["id"])["message"]
    assert page.ask("skill_summary", path=MINE)["unreviewed"] == ["a.py"]

    harmless = page.ask("propose", action="publish", subject=MINE)
    write(tide, {"theirs.md": "A teammate's."})
    assert harmless["loss"] is None
    assert page.call("confirm", id=harmless["id"])["kind"] == "failure"
    assert "changed since the fork" in page.ask("propose", action="publish", subject=MINE)["loss"]
    carry_out(page, "update", MINE)
    carry_out(page, "publish", MINE)
    assert sorted(file.name for file in tide.iterdir()) == ["SKILL.md", "a.py", "theirs.md"]
    assert page.ask("skill_summary", path=MINE)["fork"]["state"] == "same"


def test_running_and_stopping(root, tide, kernel, page):
    write(root, {"data/sales.csv": "a,1"})
    write(tide, {"scripts/echo.py": ECHO, "scripts/wait.py": WAIT})
    run = {"path": TIDE, "script": "scripts/echo.py", "inputs": ["data/sales.csv"], "stdin": "<i>"}
    card = page.ask("run_script", **run, arguments='"what sold best?" $HOME {x} --help')
    printed = "['what sold best?', '$HOME', '{x}', '--help'] &lt;i&gt; a,1"
    assert printed.replace("'", "&#39;") in card["html"]
    assert "double quotes" in page.call("run_script", **run, arguments="what's new")["message"]

    asked = "%skill_run --input data/sales.csv tide echo.py what sold best?"
    for cell in asked, f"if True:\n    result = {asked}":
        assert "['what', 'sold', 'best?']" in kernel.run(cell).text
    kernel.run(f'text = """\n{asked}\n"""\nassert text.endswith("best?\\n")')

    call = page.start("run_script", **run | {"script": "wait.py"}, arguments="")
    page.until(lambda _: "waiting" in page.progress[-1]["output"])
    kernel.manager.interrupt_kernel()
    assert page.answer(call)["message"] == "Stopped."

    def stop_once_begun(message):
        shown.append(message["content"])
        if "waiting" in message["content"].get("text", ""):
            kernel.manager.interrupt_kernel()

    shown = []
    kernel.client.execute_interactive("%skill_run tide wait.py", output_hook=stop_once_begun)
    assert [each["traceback"] for each in shown if "traceback" in each] == [["Stopped."]]


def test_money_is_spent_only_after_its_estimate(tide, kernel, page):
    write(tide, {"evals/triggers.json": json.dumps(queries(ebb=True, gale=False))})
    assert "model" in page.call("propose_trials", path=TIDE, action="eval")["message"]
    kernel.run(KERNEL_MODEL)
    first = page.ask("propose_trials", path=TIDE, action="eval")
    assert "Estimated tokens sent: about" in first["card"]["html"]
    write(
        tide,
        {"evals/triggers.json": json.dumps(queries(ebb=True, flood=True, gale=False, hail=False))},
    )
    assert "cost has changed" in page.call("confirm", id=first["id"])["message"]
    kernel.run("assert not calls")

    spend(page, "eval")
    assert page.progress[-1] == {"output": "", "done": 12, "total": 12}
    tuned = spend(page, "tune")
    assert "Use for ebb and flood." not in (tide / "SKILL.md").read_text()
    for _ in range(MAX_OPEN + 1):
        page.ask("propose", action="remove", subject=TIDE)
    assert page.ask("last_tuning", path=TIDE) == tuned
    saved = page.ask("confirm", id=tuned["next"])
    assert saved["undo"]
    assert "restore" not in saved["card"]["html"]
    assert page.ask("last_tuning", path=TIDE) is None
    assert "Use for ebb and flood." in (tide / "SKILL.md").read_text()
    spend(page, "eval")
    rows = page.ask("eval_history", path=TIDE)
    assert [(row["number"], row["is_current"]) for row in rows] == [(2, True), (1, False)]
    assert "better" in page.ask("eval_card", path=TIDE, iteration=2, against=1)["html"]


def test_a_draft_is_saved_on_request_and_a_stopped_eval_resumes(tide, kernel, page):
    draft = json.dumps({"queries": queries(ebb=True, flood=True, gale=False, hail=False)})
    kernel.run(f"{KERNEL_MODEL}\ncurrent_workspace().model = model(agent, proposer={draft!r})")
    drafted = spend(page, "tune")
    assert not (tide / "evals").exists()
    page.ask("confirm", id=drafted["next"])

    kernel.run("free.clear()")
    call = page.start("confirm", id=page.ask("propose_trials", path=TIDE, action="eval")["id"])
    page.until(lambda _: page.progress[-1]["done"] == 9)
    page.progress.clear()
    page.until(lambda _: page.progress)
    assert page.progress[0]["done"] == 9, "it is said again, for a page that has just come"
    kernel.manager.interrupt_kernel()
    page.answer(call)
    assert [row["is_finished"] for row in page.ask("eval_history", path=TIDE)] == [False]
    kernel.run("free.set()")
    spend(page, "resume")
    assert page.progress[-1]["total"] == 3
    assert [row["is_finished"] for row in page.ask("eval_history", path=TIDE)] == [True]


def test_an_install_brings_what_it_showed(tmp_path, ws, page):
    origin = tmp_path / "origin"
    wind = make_skill(origin / "skills", "wind", {"scripts/a.py": "print(1)\n"})
    write(origin, {"skills/bad/SKILL.md": "", "skills/rain/SKILL.md": manifest("rain")})
    offered = page.ask("list_origin", origin=f" {origin}\n")
    assert {s["name"]: s["loads"] for s in offered} == {"bad": False, "rain": True, "wind": True}
    choice = {"origin": str(origin), "skills": ["skills/wind"], "source": "shared"}
    proposal = page.ask("propose_install", **choice, replace=False)
    assert "scripts/a.py" in proposal["card"]["html"]
    assert "wind" not in ws.skills
    write(wind, {"scripts/b.py": "print(2)\n"})
    installed = page.ask("confirm", id=proposal["id"])
    assert installed["unreviewed"] == ["/skills/shared/wind"]
    assert "read and trusted it.</p>" in installed["card"]["html"]
    page.until(lambda state: state["skills"][-1]["unreviewed"])
    summary = page.ask("skill_summary", path="/skills/shared/wind")
    assert (summary["unreviewed"], summary["can_update"]) == (["scripts/a.py"], True)
    updated = carry_out(page, "update", "/skills/shared/wind")
    assert "b.py" in updated["card"]["html"]
    carry_out(page, "trust", "/skills/shared/wind")
    page.until(lambda state: not state["skills"][-1]["unreviewed"])

    removed = carry_out(page, "remove", "/skills/shared/wind")
    assert removed["undo"]
    assert "restore" not in removed["card"]["html"]
    nothing = page.ask("propose", action="restore", subject=installed["undo"])
    assert (nothing["id"], "Nothing to undo" in nothing["card"]["html"]) == (None, True)
