"""The panel in a small window, in both themes."""

from playwright.sync_api import expect

from tests.browser.lab import Lab, button, make_notebook
from tests.browser.looking import look
from tests.support import make_skill, manifest, write

CONFIG = """\
sources:
  shared: {path: skills}
  personal: {store: sqlite, scope: user}
  team: {store: $NO_SUCH_DATABASE, scope: org}
subagents:
  - {name: reviewer, description: Reviews., skills: [/skills/team/]}
permissions:
  - {operations: [write], paths: ["/skills/personal/**"], mode: interrupt}
"""
SECTIONS = ("Requests", "Skills", "Context", "Permissions", "Agents", "History")


def look_at_all(lab):
    for name in SECTIONS:
        section = lab.section(name)
        expect(section).not_to_be_empty()
        for other in SECTIONS:
            expect(lab.title(other)).to_be_in_viewport(ratio=0.9)
        if name == "Requests":
            expect(button(section, "Reject").first).to_be_enabled()
            expect(button(section, "Approve").first).to_be_in_viewport(ratio=1)
        elif name == "Context":
            expect(section.get_by_text("≈").first).to_be_in_viewport(ratio=1)
        elif name in ("Agents", "History") and not section.locator("[open]").count():
            section.locator("summary").first.click()
        look(lab, name)
    lab.section("Skills").get_by_label("Search skills").fill("report")
    button(lab.sidebar, "Problems").click()
    expect(lab.skill("report-broken")).to_be_visible()
    look(lab, "search")
    button(lab.sidebar, "Problems").click()
    lab.sidebar.get_by_label("Search skills").press("Escape")
    button(lab.sidebar, "New Skill…").click()
    lab.dialog.get_by_label("Name").fill("Not A Name")
    lab.page.keyboard.press("Enter")
    expect(lab.dialog.get_by_role("alert")).to_contain_text("Not A Name")
    expect(lab.dialog.get_by_label("Source")).to_have_value("personal")  # the last that is up
    look(lab, "new", ".jp-Dialog-content")
    button(lab.dialog, "Cancel").click()


def test_it_opens_once_by_itself_fits_and_is_accessible(browser, server, root, ws):
    write(root, {"skills.yaml": CONFIG, "AGENTS.md": "Answer in few words. " * 30})
    write(root, {"skills/report-broken/SKILL.md": "No frontmatter."})
    for number in range(20):
        make_skill(root / "skills", f"report-{number}", description=f"Tells of region r{number}.")
    make_skill(root / "skills", "a-long-name-that-does-not-fit-on-one-line", entrypoint="gone.py")
    ws.approve(ws.write("/skills/personal/notes/SKILL.md", manifest("notes")).id)
    ws.write("/skills/personal/tides/SKILL.md", manifest("tides", body="A line.\n" * 80))
    lab = Lab(browser, server).visit(show_sidebar=False)
    lab.page.set_viewport_size({"width": 1280, "height": 720})
    lab.open(make_notebook(root / "fit.ipynb"))
    expect(lab.sidebar.get_by_role("article")).to_be_visible()
    assert lab.page.evaluate("!document.activeElement.closest('#jupyter-skills')")
    lab.set_sidebar_width(250)
    lab.run("%load_skill report-0")
    expect(lab.section("Context")).to_contain_text("Estimate for main")

    look_at_all(lab)
    lab.command("apputils:change-theme", theme="JupyterLab Dark")
    try:
        expect(lab.page.locator("body")).to_have_attribute("data-jp-theme-light", "false")
        expect(lab.page.locator("#jupyterlab-splash")).to_have_count(0)
        look_at_all(lab)
    finally:  # the server keeps the theme for the next test
        lab.command("apputils:change-theme", theme="JupyterLab Light")
        expect(lab.page.locator("body")).to_have_attribute("data-jp-theme-light", "true")

    lab.command("filebrowser:activate")
    expect(lab.sidebar).to_be_hidden()
    lab.wait_until_layout_has("filebrowser")
    lab.reload()
    expect(lab.tab).to_have_attribute("data-requests", "1")
    expect(lab.sidebar).to_be_hidden()
    lab.tab.click()
    lab.command("kernelmenu:shutdown")
    expect(lab.sidebar).to_contain_text("No kernel")
    look(lab, "no-kernel")
    lab.page.close()
    assert not lab.errors
