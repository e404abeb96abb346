"""The Skills and Permissions sections."""

from playwright.sync_api import expect

from tests.browser.lab import button, make_notebook
from tests.browser.looking import look
from tests.support import make_skill, write

CONFIG = """\
sources:
  shared: {path: shared}
  mine: {path: mine}
permissions:
  - {operations: [write], paths: ["/skills/shared/**"], mode: deny}
  - {operations: [read], paths: ["/skills/mine/secret/**"], mode: deny}
"""
MARKUP = "<img src=x onerror=alert(1)> $a$ <b>整理订单</b>"


def test_shadows_problems_and_permissions(lab, root):
    write(root, {"skills.yaml": CONFIG, "mine/broken/SKILL.md": "No frontmatter."})
    make_skill(root / "shared", "report")
    make_skill(root / "mine", "report")
    make_skill(root / "mine", "secret", description=f'"{MARKUP}"')
    lab.open(make_notebook(root / "rules.ipynb"))

    expect(lab.skill("secret")).to_contain_text(MARKUP)
    expect(lab.skill("secret")).to_contain_text("hidden from agents")
    expect(lab.sidebar.locator("img")).to_have_count(0)
    expect(lab.skill("broken")).to_contain_text("does not load")
    expect(lab.skill("report").first).to_contain_text("shadowed")
    expect(lab.skill("report").last).to_contain_text("shadows")

    permissions = lab.section("Permissions")
    expect(permissions.get_by_role("row", name="shared allow deny")).to_be_visible()
    expect(permissions.get_by_role("row", name="mine/secret deny allow")).to_be_visible()
    rules = permissions.get_by_role("list", name="Rules").get_by_role("listitem")
    expect(rules).to_have_text(["deny write /skills/shared/**", "deny read /skills/mine/secret/**"])
    permissions.get_by_label("Path to check").fill("/skills/shared/.x/SKILL.md")
    expect(permissions.get_by_role("status")).to_contain_text("is denied under rule 1")

    write(root, {"skills.yaml": CONFIG.replace("mode: deny", "mode: Deny", 1)})
    expect(permissions).to_be_hidden()
    look(lab, "wrong-config")
    button(lab.sidebar, "skills.yaml:5").click()
    expect(lab.page.locator("#jp-main-statusbar")).to_contain_text("Ln 5, Col 1")
    lab.type_over(CONFIG.replace("mode: deny", "mode: interrupt", 1))
    lab.save()
    expect(permissions.get_by_role("row", name="shared allow interrupt")).to_be_visible()


def test_loading_tags_and_new_skills(lab, root):
    helper = {"index.ts": "export const rate = 2;"}
    make_skill(root / "skills", "json", helper, entrypoint="index.ts", description="Reads logs.")
    tides = make_skill(root / "skills", "tides", helper, entrypoint="index.ts")
    write(tides, {"tests/test_it.py": "def test_it(): ..."})
    make_skill(root / "vendor/kit", "winds", description="Forecasts the wind.")
    write(root, {"skills.yaml": "sources:\n  project: {path: skills}\n"})
    lab.open(make_notebook(root / "rows.ipynb"))

    lab.run("import json")
    button(lab.skill("json"), "Load").click()
    expect(lab.dialog).to_contain_text("The name json is in use")
    lab.page.keyboard.press("Escape")
    expect(lab.run("json.dumps(111 * 2)")).to_contain_text("'222'")

    row = lab.skill("tides")
    button(row, "Load").click()
    lab.run("%skills test tides")
    expect(row).to_contain_text("1 passed")
    expect(row).not_to_contain_text("problem")
    write(tides, {"index.ts": "export const rate = (;"})
    expect(row).to_contain_text("1 problem")
    expect(row).to_contain_text("changed since tests")
    expect(row).not_to_contain_text("1 passed")
    names = lab.sidebar.locator(".jp-Skills-name")
    button(lab.sidebar, "Problems").click()
    expect(names).to_have_text(["tides"])

    button(row, "Unload").click()
    button(row, "Load").click()
    expect(lab.dialog).to_contain_text("index.ts:1")
    lab.page.keyboard.press("Escape")
    button(lab.sidebar, "Loaded").click()
    expect(names).to_have_text(["json"])
    button(lab.sidebar, "Loaded").click()

    expect(lab.sidebar).to_contain_text("Found elsewhere")
    look(lab, "elsewhere")
    button(lab.sidebar, "Add Source vendor/kit").click()
    expect(lab.skill("winds")).to_be_visible()
    expect(lab.sidebar).not_to_contain_text("Found elsewhere")
    assert "vendor/kit" in (root / "skills.yaml").read_text()

    button(lab.sidebar, "New Skill…").click()
    lab.dialog.get_by_label("Name").fill("tides")
    lab.dialog.get_by_label("Start with").select_option("script")
    button(lab.dialog, "Create").click()
    expect(lab.dialog.get_by_role("alert")).to_contain_text("tides")
    lab.page.keyboard.press("End")
    lab.page.keyboard.type("-two\n")
    expect(lab.editor).to_contain_text("name: tides-two")
    assert (root / "skills/tides-two/scripts").is_dir()


def test_a_thousand_skills_by_keyboard(lab, root):
    for number in range(997):
        make_skill(root / "skills", f"a-{number:03}", description=f"Checks syntax {number} 报告.")
    make_skill(root / "skills", "tax", description="Fills in the yearly form.")
    make_skill(root / "skills", "levy", description="Works out the taxes that a shop owes.")
    make_skill(root / "skills", "broken", {"main.py": "def ("}, entrypoint="main.py")
    lab.open(make_notebook(root / "many.ipynb"))
    names = lab.sidebar.locator(".jp-Skills-name")
    expect(names).to_have_count(1000)
    lab.sidebar.locator("summary", has_text="project").click()
    expect(names).to_have_count(0)

    lab.choose("Show Skills")
    search = lab.sidebar.get_by_label("Search skills")
    expect(search).to_be_focused()
    lab.page.keyboard.insert_text("shops owing tax")
    expect(names).to_have_text(["levy", "tax"])
    for key in ("ArrowDown", "End", "ArrowUp", "Tab", "Enter"):
        lab.page.keyboard.press(key)
    expect(button(lab.skill("levy"), "Unload")).to_be_focused()
    lab.choose("Unload Skill", "levy (project)")
    expect(button(lab.skill("levy"), "Load")).to_be_visible()

    with lab.busy():
        search.fill("TAX")
        expect(names.first).to_have_text("tax")
    search.fill("")
    button(lab.sidebar, "Problems").click()
    expect(lab.skill("broken")).to_contain_text("problem")
    button(lab.sidebar, "Problems").click()

    search.fill("tax")
    search.press("Enter")
    expect(lab.page.locator(".jp-SkillPage")).to_contain_text("Fills in the yearly form.")
