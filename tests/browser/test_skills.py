"""The Skills, Context and Permissions sections."""

from playwright.sync_api import expect

from tests.browser.lab import button, make_notebook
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
    lab.skill("report").last.get_by_role("button").click()
    expect(lab.skill("report").last).to_contain_text("Shadows /skills/shared/report.")

    permissions = lab.section("Permissions")
    expect(permissions.get_by_role("row", name="shared allow deny")).to_be_visible()
    expect(permissions.get_by_role("row", name="mine/secret deny allow")).to_be_visible()
    rules = permissions.get_by_role("list", name="Rules").get_by_role("listitem")
    expect(rules).to_have_text(["deny write /skills/shared/**", "deny read /skills/mine/secret/**"])
    permissions.get_by_label("Path to check").fill("/skills/shared/.x/SKILL.md")
    expect(permissions.get_by_role("status")).to_contain_text("is denied under rule 1")

    write(root, {"skills.yaml": CONFIG.replace("mode: deny", "mode: Deny", 1)})
    expect(permissions).to_be_hidden()
    button(lab.sidebar, "skills.yaml:5").click()
    expect(lab.page.locator("#jp-main-statusbar")).to_contain_text("Ln 5, Col 1")
    lab.type_over(CONFIG.replace("mode: deny", "mode: interrupt", 1))
    lab.save()
    expect(permissions.get_by_role("row", name="shared allow interrupt")).to_be_visible()


def test_a_thousand_skills_by_keyboard(lab, root):
    for number in range(1000):
        make_skill(root / "skills", f"skill-{number:03}", description=f"Report {number} 报告.")
    lab.open(make_notebook(root / "many.ipynb"))
    rows = lab.sidebar.locator(".jp-Skills-row")
    expect(rows).to_have_count(1000)

    lab.choose("Show Skills")
    expect(lab.sidebar.get_by_label("Search skills")).to_be_focused()
    lab.page.keyboard.insert_text("报告 skill-99")
    expect(rows).to_have_count(10)
    for key in ("Tab", "End", "ArrowUp", "Enter", "Tab"):
        lab.page.keyboard.press(key)
    expect(button(lab.skill("skill-998"), "Load")).to_be_focused()
    lab.page.keyboard.press("Enter")
    expect(button(lab.skill("skill-998"), "Unload")).to_be_focused()

    lab.choose("Unload Skill", "skill-998 (project)")
    expect(button(lab.skill("skill-998"), "Load")).to_be_visible()
