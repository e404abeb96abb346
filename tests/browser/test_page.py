"""A skill's page and the dialog Install Skill, in JupyterLab."""

import json
import os
import re

from playwright.sync_api import expect

from jupyter_skills import Workspace
from jupyter_skills.changes.change import Actor
from tests.browser.axe import assert_accessible
from tests.browser.lab import button, make_notebook
from tests.support import make_skill, manifest, write
from tests.support.evals import KERNEL_MODEL, queries

CONFIG = "sources: {shared: {path: shared}, personal: {store: sqlite, scope: user}}"
FILES = {
    "references/ports.md": "Dover\n",
    "scripts/report.py": """import pathlib, sys
print(sys.argv[2:])
pathlib.Path("report.txt").write_text("Sold: " + pathlib.Path(sys.argv[1]).read_text())
""",
    "scripts/wait.py": "import time\nprint('waiting', flush=True)\ntime.sleep(600)\n",
    "tests/test_port.py": """def test_port():
    try:
        {}["port"]
    except KeyError:
        raise ValueError("no such port")
""",
}
PAGE = ".jp-SkillPage:has(.jp-SkillPage-body:visible)"
BODY = "# Tides\n\nRead [the ports](references/ports.md), and run `scripts/report.py`.\n"


def open_page(lab, root, name):
    lab.open(make_notebook(root / "notes.ipynb"))
    lab.skill(name).get_by_text(name, exact=True).click()
    page = lab.page.locator(PAGE)
    expect(page.get_by_role("tablist")).to_be_visible()
    return page


def tab(page, name):
    return page.get_by_role("tab", name=name)


def check(lab, state):
    if folder := os.environ.get("SKILLS_SCREENSHOTS"):
        lab.page.screenshot(path=f"{folder}/page-{state}.png")
    assert_accessible(lab.page, ".jp-SkillInstall" if "install" in state else ".jp-SkillPage")


def close_editor(lab):
    lab.command("application:close")
    expect(lab.editor).to_have_count(0)


def test_run_test_and_fork(lab, root):
    write(root, {"skills.yaml": CONFIG, "sales.csv": "kippers"})
    tide = make_skill(root / "shared", "tide", FILES, body=BODY)
    page = open_page(lab, root, "tide")
    expect(page.get_by_role("link", name="scripts/report.py")).to_have_count(2)
    check(lab, "overview")
    page.get_by_role("link", name="the ports").click()
    expect(lab.editor).to_have_text("Dover")
    close_editor(lab)

    tab(page, "Overview").focus()
    for _ in range(3):
        lab.page.keyboard.press("ArrowRight")
    button(page, "Add Files…").press("Enter")
    lab.dialog.get_by_text("sales.csv").click()
    button(lab.dialog, "Select").click()
    page.get_by_label("Arguments").fill('sales.csv "what sold best?" $HOME')
    page.get_by_label("Arguments").press("Enter")
    expect(page).to_contain_text("['what sold best?', '$HOME']")
    made = page.get_by_role("link", name="report.txt")
    expect(made).to_be_visible()
    check(lab, "run")
    made.press("Enter")
    expect(lab.editor).to_have_text("Sold: kippers")
    close_editor(lab)

    page.get_by_label("Script").select_option("scripts/wait.py")
    button(page, "Run").click()
    expect(page.locator(".jp-SkillPage-output")).to_have_text("waiting")
    check(lab, "running")
    button(page, "Stop").click()
    expect(page.get_by_role("region", name="Result")).to_have_text("Stopped.waitingClose")

    # Stop is never offered while it would interrupt a cell.
    lab.open(root / "notes.ipynb")
    with lab.busy():
        lab.command("jupyter-skills:open-skill", name="tide", tab="tests", action="test")
        expect(page).to_contain_text("Waiting until the kernel is free")
        expect(button(page, "Stop")).to_have_count(0)
        check(lab, "queued")
    expect(tab(page, "Tests")).to_have_text("Tests 1 failed")
    expect(page.locator("summary:visible")).to_have_text("ValueError: no such port")
    expect(page.locator("pre:visible")).to_contain_text("KeyError: 'port'")
    expect(page.get_by_role("link", name="shared/tide/tests/test_port.py:5")).to_be_visible()
    check(lab, "tests")
    write(tide, {"tests/test_port.py": "def test_port(): ...\n"})
    expect(tab(page, "Tests")).to_have_text("Tests changed since")
    button(page, "Run Tests").click()
    expect(tab(page, "Tests")).to_have_text("Tests 1 passed")

    button(page, "Edit").click()
    lab.type_over(manifest("tide", "Not saved yet.", body=BODY))
    lab.command("jupyter-skills:open-skill", name="tide")
    expect(page).to_contain_text("You have unsaved edits in SKILL.md.")
    button(page, "Remove…").click()
    review = page.get_by_role("region", name="Remove")
    expect(review).to_contain_text("You have unsaved edits in SKILL.md.")
    check(lab, "unsaved")
    button(review, "Save").click()
    expect(tab(page, "Tests")).to_have_text("Tests changed since")
    button(review, "Cancel").click()
    expect(page).not_to_contain_text("unsaved edits")
    assert "Not saved yet." in (tide / "SKILL.md").read_text()

    button(page, "Fork").click()
    expect(page).to_contain_text("the same as its original")
    expect(tab(page, "Tests")).to_have_text("Tests")
    write(tide, {"references/ports.md": "Calais\n"})
    expect(page).to_contain_text("The original, /skills/shared/tide, has changed")
    check(lab, "fork")
    button(page, "Update Fork…").click()
    expect(page.get_by_role("region", name="Update")).to_contain_text("+Calais")
    button(page, "Update").click()
    button(page, "Remove Fork…").click()
    button(page, "Remove").click()
    expect(page).to_contain_text("has been removed")
    restore = page.get_by_role("button", name="Restore to before remove")
    expect(restore).to_be_visible()
    button(page, "Undo…").click()
    expect(page.get_by_role("region", name="Restore")).to_contain_text("to before the remove")
    button(page, "Cancel").click()
    check(lab, "removed")
    restore.click()
    button(page, "Restore").click()
    expect(page).to_contain_text("the same as its original")


def test_install_trust_fix_and_reload(lab, root, tmp_path):
    write(root, {"skills.yaml": CONFIG})
    make_skill(root / "shared", "tide")
    code = "".join(f"x = {line}\n" for line in range(300))
    files = {"scripts/a.py": f"import pypdf\n{code}", "scripts/b.sh": "echo\r\n"}
    make_skill(tmp_path / "origin/skills", "wind", files, description="Tells the <b>wind</b>.")
    make_skill(tmp_path / "origin/skills", "rain")
    page = open_page(lab, root, "tide")

    lab.choose("Install Skill")
    address = lab.dialog.get_by_label("Where is the skill?")
    address.fill(str(tmp_path / "nowhere"))
    address.press("Enter")
    expect(lab.dialog.get_by_role("alert")).to_contain_text("nowhere")
    expect(address).to_have_value(str(tmp_path / "nowhere"))
    check(lab, "install-address")
    address.fill(str(tmp_path / "origin"))
    address.press("Enter")
    lab.dialog.get_by_label("Tells the <b>wind</b>.").check()
    lab.dialog.get_by_label("Install into").select_option("shared")
    check(lab, "install-choice")
    lab.dialog.get_by_label("Tells the").press("Enter")
    expect(lab.dialog).to_contain_text("Scripts: scripts/a.py, scripts/b.sh")
    check(lab, "install-preview")
    assert not (root / "shared/wind").exists()
    button(lab.dialog, "Install").click()
    expect(button(lab.dialog, "Open wind")).to_be_visible()
    expect(button(lab.dialog, "Undo…")).to_be_visible()
    expect(lab.skill("wind")).to_contain_text("not reviewed")
    button(lab.dialog, "Review wind…").click()
    button(page.get_by_role("region", name="Review this code"), "Cancel").click()
    assert sorted(each.name for each in (root / "shared").iterdir()) == ["tide", "wind"]

    expect(page.get_by_role("heading", name="wind", exact=True)).to_be_visible()
    tab(page, "Problems").click()
    button(page, "Review and Trust…").press("Enter")
    expect(page.get_by_role("heading", name="Review this code")).to_be_focused()
    expect(page.locator("pre:visible")).to_contain_text("+x = 299")
    expect(button(page, "Trust This Code")).not_to_be_in_viewport()
    check(lab, "trust")
    lab.page.keyboard.press("Escape")
    expect(button(page, "Review and Trust…")).to_be_focused()
    lab.page.keyboard.press("Enter")
    expect(button(page, "Trust This Code")).to_be_visible()
    with Workspace(root) as ws:
        ws.gate.write(
            "/skills/shared/wind/scripts/a.py", "import pypdf\n", actor=Actor("a", "agent")
        )
    button(page, "Trust This Code").click()
    expect(page.get_by_role("alert")).to_contain_text("just changed")
    button(page, "Review and Trust…").click()
    button(page, "Trust This Code").click()
    expect(page).to_contain_text("wind is now trusted")
    expect(page).to_contain_text("[shell-line-ends]")
    check(lab, "problems")
    button(page, "Fix").click()
    expect(page).not_to_contain_text("[shell-line-ends]")
    expect(page.locator(".jp-SkillPage-body")).to_be_focused()
    tab(page, "Dependencies").click()
    expect(button(page, "Declare pypdf")).to_be_visible()
    check(lab, "dependencies")

    # The page stays with its own workspace, whichever notebook is in front, and over a reload.
    other = root.with_name(f"{root.name}-other")
    write(other, {".git/HEAD": "", "skills/wind/SKILL.md": manifest("wind", "Another wind.")})
    lab.open(make_notebook(other / "other.ipynb"))
    expect(lab.skill("tide")).to_have_count(0)
    titles = lab.page.locator("#jp-main-dock-panel .lm-TabBar-tab", has_text="wind")
    for _ in "opened", "opened again":
        lab.expand("wind")
        expect(titles).to_have_text([f"wind ({root.name})", f"wind ({other.name})"])
        titles.last.locator(".lm-TabBar-tabCloseIcon").click()
        expect(titles).to_have_text(["wind"])
        lab.open(other / "other.ipynb")
    titles.click()
    tab(page, "Overview").click()
    expect(page).to_contain_text("Tells the <b>wind</b>.")
    lab.reload()
    expect(page).to_contain_text("Tells the <b>wind</b>.")
    lab.shut_down_kernels()
    expect(page).to_contain_text("No kernel")
    expect(page.get_by_text("Tells the")).to_be_hidden()
    check(lab, "no-kernel")


def test_an_eval_says_its_cost_first(lab, root):
    write(root, {"skills.yaml": CONFIG})
    triggers = json.dumps(queries(ebb=True, flood=True, gale=False, hail=False))
    tide = make_skill(root / "shared", "tide", {"evals/triggers.json": triggers})
    lab.open(make_notebook(root / "first.ipynb"))
    expect(lab.run(f"{KERNEL_MODEL}\nprint('ready')")).to_contain_text("ready")
    expect(lab.skill("tide")).to_be_visible()
    lab.command("jupyter-skills:open-skill", name="tide", tab="evals")
    page = lab.page.locator(PAGE)

    button(page, "Evaluate…").click()
    expect(page).to_contain_text(re.compile(r"Estimated tokens sent: about [\d,]+\. The model is"))
    check(lab, "cost")
    assert not (root / ".jupyter-skills/evals").exists()
    button(page, "Start").click()
    expect(button(page, "Iteration 1")).to_be_visible()
    expect(page.get_by_text("Does the agent use tide?")).to_have_count(1)
    check(lab, "eval")

    # A reload neither hides a tuning that is under way, nor loses its result.
    hold = root / "hold"
    hold.touch()
    lab.open(root / "first.ipynb")
    wait = (
        f"free.wait = lambda: [time.sleep(0.05) for _ in iter(Path({str(hold)!r}).exists, False)]"
    )
    expect(lab.run(f"import time\nfrom pathlib import Path\n{wait}\nprint('held')")).to_have_text(
        "held"
    )
    lab.save_notebook()
    lab.command("jupyter-skills:open-skill", name="tide")
    button(page, "Tune Description…").click()
    button(page, "Start").click()
    expect(page.get_by_role("progressbar")).to_be_visible()
    lab.reload()
    expect(page).to_contain_text(re.compile(r"tide: Tuning….*of \d+ runs"))
    expect(button(page, "Stop")).to_be_visible()
    expect(lab.sidebar).to_contain_text("tide: Tuning…")
    check(lab, "reloaded")
    hold.unlink()
    expect(button(page, "Save to the Skill")).to_be_visible()
    check(lab, "tuned")
    button(page, "Evaluate…").click()
    button(page, "Cancel").click()
    assert "flood" not in (tide / "SKILL.md").read_text()
    button(page, "Save to the Skill").click()
    expect(page.get_by_role("row", name="Iteration 1").first).to_contain_text("changed since")
    button(page, "Evaluate…").click()
    button(page, "Start").click()
    button(page, "Compare 1 with 2").click()
    expect(page).to_contain_text("+description: Use for ebb and flood.")
    check(lab, "compare")
    page.get_by_role("button", name="Iteration 2").click()
    page.locator("summary", has_text="ranscript").click()
    page.locator("details a").first.click()
    expect(lab.editor).to_contain_text("read_file")
