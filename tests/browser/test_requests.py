"""Settling requests from the sidebar."""

from playwright.sync_api import expect

from tests.browser.lab import button, make_notebook
from tests.support import manifest, write

CONFIG = """\
sources:
  personal: {store: sqlite, scope: user}
  team: {store: $NO_SUCH_DATABASE, scope: org}
permissions:
  - {operations: [write], paths: ["/skills/personal/**"], mode: interrupt}
"""


def test_approve_one_and_reject_another(lab, root, ws):
    write(root, {"skills.yaml": CONFIG})
    lab.open(make_notebook(root / "requests.ipynb"))
    expect(lab.sidebar).to_contain_text("The source 'team' is unavailable")
    lab.run(f"%%skill_write /skills/personal/kept/SKILL.md\n{manifest('kept')}")
    ws.write("/skills/personal/dropped/SKILL.md", manifest("dropped", body="<b>No</b>\n"))
    expect(lab.tab).to_have_attribute("data-requests", "2")

    dropped = lab.sidebar.get_by_role("article", name="dropped")
    for fact in ("ada asks to write /skills/personal/dropped/SKILL.md", "rule 1", "+<b>No</b>"):
        expect(dropped).to_contain_text(fact)
    dropped.get_by_label("Reason for rejecting").fill("Too vague")
    button(dropped, "Reject").click()
    expect(lab.tab).to_have_attribute("data-requests", "1")

    kept = lab.sidebar.get_by_role("article", name="kept")
    with lab.busy():
        button(kept, "Approve").dblclick()
        expect(kept).to_contain_text("Queued")
        assert "kept" not in ws.skills
    expect(lab.skill("kept")).to_be_visible()
    expect(lab.tab).not_to_have_attribute("data-requests", "1")
    expect(lab.dialog).to_have_count(0)

    assert list(ws.skills) == ["kept"]
    outcomes = {change.status: change.message for change in ws.history()}
    assert outcomes == {"applied": None, "rejected": "Too vague"}
    history = lab.section("History").locator("summary")
    expect(history.filter(has_text="dropped")).to_contain_text("rejected")
    expect(history.filter(has_text="kept")).to_contain_text("write by ada")
