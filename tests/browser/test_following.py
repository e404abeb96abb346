"""The sidebar keeps up with notebooks, kernels and pages as they come and go."""

import json
import sys

from playwright.sync_api import expect

from tests.browser.lab import Lab, button, make_notebook
from tests.support import make_skill, manifest, write

WITHOUT_THE_PACKAGE = (
    "import sys; sys.modules['jupyter_skills'] = None; "
    "from ipykernel import kernelapp; kernelapp.launch_new_instance()"
)
FLOOD = """\
import time
from jupyter_skills import current_workspace
print("x" * 5_000_000, flush=True)
current_workspace().load("winds")
time.sleep(0.5)
"""


def test_switch_reload_second_tab_and_restart(lab, root, browser, server):
    make_skill(root / "north/skills", "tides")
    make_skill(root / "south/skills", "winds")
    expect(lab.sidebar).to_contain_text("Open a notebook")
    north = make_notebook(root / "north/north.ipynb")
    lab.open(north)
    button(lab.skill("tides"), "Load").click()
    expect(lab.skill("tides")).to_contain_text("loaded")
    lab.open(make_notebook(root / "south/south.ipynb"))
    expect(lab.sidebar.locator(".jp-Skills-name")).to_have_text(["winds"])
    lab.open(north)
    expect(lab.sidebar.locator(".jp-Skills-name")).to_have_text(["tides"])

    lab.reload()
    expect(lab.skill("tides")).to_contain_text("loaded")
    other = Lab(browser, server).visit()
    other.open(north)
    button(other.skill("tides"), "Unload").click()
    expect(lab.skill("tides")).not_to_contain_text("loaded")
    comms = "[c.target_name for c in get_ipython().kernel.comm_manager.comms.values()]"
    expect(lab.run(f"{comms}.count('jupyter-skills') * 111")).to_contain_text("111")

    button(other.skill("tides"), "Load").click()
    expect(lab.skill("tides")).to_contain_text("loaded")
    lab.page.evaluate("jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
    make_skill(root / "north/skills", "waves")
    for tab in (lab, other):
        expect(tab.skill("waves")).to_be_visible()
        expect(tab.skill("tides")).not_to_contain_text("loaded")
    other.page.close()

    lab.command("kernelmenu:shutdown")
    expect(lab.sidebar).to_contain_text("No kernel")
    expect(lab.sidebar.locator(".jp-Skills-whose b")).to_contain_text("north")


def test_it_stays_on_the_workspace_of_the_file_in_front(lab, root):
    for side, name in {"a": "tides", "b": "winds"}.items():
        make_skill(root / side / "proj/skills", name)
        write(root, {f"{side}/proj/skills.yaml": ""})
        lab.open(make_notebook(root / side / "proj/work.ipynb"))
        expect(lab.skill(name)).to_be_visible()
    whose = lab.sidebar.locator(".jp-Skills-whose b")
    expect(whose).to_have_text(f"{root.name}/b/proj")
    lab.command("docmanager:open", path=f"{root.name}/a/proj/skills/tides/SKILL.md")
    expect(whose).to_have_text(f"{root.name}/a/proj")

    lab.reload()
    button(lab.sidebar, "New Skill…").click()
    lab.dialog.get_by_label("Name").fill("waves")
    button(lab.dialog, "Create").click()
    expect(lab.skill("waves")).to_be_visible()
    assert (root / "a/proj/skills/waves").is_dir()

    # The server drops messages in a flood, and says so under a name of its own.
    expect(lab.editor).to_contain_text("name: waves")
    lab.open(root / "b/proj/work.ipynb")
    expect(lab.skill("winds")).to_be_visible()
    lab.sidebar.evaluate(
        """panel => new MutationObserver(() => {
            window.absence ??= panel.querySelector('.jp-Skills-absence')?.textContent;
        }).observe(panel, { childList: true, subtree: true })"""
    )
    expect(lab.run(FLOOD)).to_contain_text("IOPub data rate exceeded")
    expect(lab.skill("winds")).to_contain_text("loaded")
    assert lab.page.evaluate("window.absence") is None


def test_a_kernel_without_the_package_then_a_busy_one(lab, root, server):
    argv = [sys.executable, "-c", WITHOUT_THE_PACKAGE, "-f", "{connection_file}"]
    spec = {"argv": argv, "display_name": "bare", "language": "python"}
    write(server.home, {"data/kernels/bare/kernel.json": json.dumps(spec)})
    lab.page.evaluate("jupyterapp.serviceManager.kernelspecs.refreshSpecs()")
    lab.open(make_notebook(root / "bare.ipynb", kernel="bare"))
    expect(lab.sidebar).to_contain_text("This kernel lacks jupyter-skills")

    lab.run("import sys\ndel sys.modules['jupyter_skills']\n%load_ext jupyter_skills")
    button(lab.sidebar, "Try Again").click()
    expect(lab.sidebar).to_contain_text("No skills yet")

    with lab.busy():
        expect(lab.sidebar).to_contain_text("Kernel busy")
        expect(lab.sidebar).to_contain_text(root.name)
        make_skill(root / "skills", "tides")
        expect(lab.skill("tides")).to_be_visible()
    expect(lab.sidebar).not_to_contain_text("Kernel busy")


def test_two_notebooks_on_one_workspace_agree(lab, root):
    rule = "{operations: [write], paths: [/skills/**], mode: interrupt}"
    write(root, {"skills.yaml": f"sources: {{mine: {{store: sqlite}}}}\npermissions: [{rule}]"})
    first, second = (make_notebook(root / name) for name in ("first.ipynb", "below/second.ipynb"))
    lab.open(first)
    card = lab.run(f"%%skill_write /skills/mine/tides/SKILL.md\n{manifest('tides')}")
    expect(button(card, "Approve")).to_be_visible()
    lab.open(second)
    expect(lab.sidebar).to_contain_text("second.ipynb")
    button(lab.sidebar, "Approve").click()
    expect(lab.skill("tides")).to_be_visible()
    lab.open(first)
    expect(lab.sidebar).to_contain_text("first.ipynb")
    expect(lab.skill("tides")).to_be_visible()
    expect(lab.sidebar.get_by_role("article")).to_have_count(0)
    expect(card).to_contain_text("approved")
