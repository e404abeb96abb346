"""Settling requests from the sidebar."""

from playwright.sync_api import expect

from tests.browser.lab import button, make_notebook
from tests.support import manifest, write

CONFIG = """\
sources:
  personal: {store: sqlite, scope: user}
  team: {store: $NO_SUCH_DATABASE, scope: org}
subagents:
  - {name: reviewer, description: Reviews., skills: [/skills/team/]}
permissions:
  - {operations: [write], paths: ["/skills/personal/**"], mode: interrupt}
"""
AGENT = """\
from jupyter_skills import current_workspace
from jupyter_skills.testing import ScriptedModel, call
write = call("write_file", file_path="/skills/personal/tides/SKILL.md", content={text!r})
current_workspace().model = ScriptedModel([write, "The skill is saved."])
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


def test_approve_an_agents_write_and_see_the_run_finish(lab, root, ws):
    write(root, {"skills.yaml": CONFIG})
    lab.open(make_notebook(root / "agent.ipynb"))
    lab.run(AGENT.format(text=manifest("tides")))
    trace = lab.run("%%skill_agent\nKeep what you learned about tides.")
    expect(trace).to_contain_text("Paused")
    request = lab.sidebar.get_by_role("article")
    expect(request).to_contain_text(
        "ada's agent main asks to write /skills/personal/tides/SKILL.md"
    )
    button(request, "Approve").click()
    expect(trace).to_contain_text("The skill is saved.")
    expect(trace).to_contain_text("Finished")
    assert ws.read("/skills/personal/tides/SKILL.md") == manifest("tides")

    agents = lab.section("Agents")
    expect(agents).to_contain_text("general-purpose sees 1 skill")
    agents.get_by_text("reviewer").click()
    agents.get_by_text("Does not see 1 skill").click()
    expect(agents).to_contain_text("/skills/personal/tides: not named")

    context = lab.section("Context")
    expect(context).to_contain_text("Estimate")
    button(context, "Measure").click()
    expect(context).to_contain_text("Request of main")
    context.get_by_text("Skill list: the text").click()
    expect(context.locator("pre")).to_contain_text("/skills/personal/tides/SKILL.md")
    lab.run("%load_skill tides")
    expect(context).to_contain_text("Estimate")
