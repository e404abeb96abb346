"""Settling requests, and what becomes of the runs that wait for them."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.lab import button, make_notebook
from tests.browser.looking import look
from tests.support import manifest, write
from tests.support.provider import serving

CONFIG = """\
sources:
  personal: {store: sqlite, scope: user}
  team: {store: $NO_SUCH_DATABASE, scope: org}
subagents:
  - {name: reviewer, description: Reviews., skills: [/skills/team/]}
permissions:
  - {operations: [write], paths: ["/skills/personal/**"], mode: interrupt}
"""
ADD_CELL = """source => {
    const { content } = jupyterapp.shell.currentWidget;
    content.model.sharedModel.addCell({ cell_type: 'code', source });
    content.activeCellIndex = content.widgets.length - 1;
}"""


@pytest.fixture
def provider(monkeypatch):
    with serving(monkeypatch) as server:
        yield server


def ask(ws, name, **fields):
    return ws.write(f"/skills/personal/{name}/SKILL.md", manifest(name, **fields))


def test_only_what_was_read_is_approved(lab, root, ws):
    write(root, {"skills.yaml": CONFIG})
    lab.open(make_notebook(root / "requests.ipynb"))
    expect(lab.sidebar.locator(".jp-Skills-origin")).to_contain_text("team is unavailable")
    expect(lab.section("Skills")).to_contain_text("The source 'team' is unavailable")
    ask(ws, "first")
    ask(ws, "second")
    expect(lab.tab).to_have_attribute("data-requests", "2")
    first, second = (lab.sidebar.get_by_role("article", name=n) for n in ("first", "second"))

    # The second slides under the pointer, and is clicked in the very frame in which it does.
    second.scroll_into_view_if_needed()
    expect(button(second, "Approve")).to_be_enabled()
    first.evaluate(
        """first => new MutationObserver((_, observer) => {
            observer.disconnect();
            document.querySelector('.jp-Skills-request [data-look=primary]').click();
        }).observe(first.parentNode, { childList: true })"""
    )
    button(first, "Approve").dblclick()
    expect(first).to_have_count(0)
    expect(button(second, "Approve")).to_be_enabled()
    assert [request.path for request in ws.pending] == ["/skills/personal/second/SKILL.md"]

    second.get_by_label("Reason for rejecting").fill("Too vague")
    lab.page.keyboard.press("Enter")
    expect(lab.skill("first")).to_be_visible()
    outcomes = {change.status: change.message for change in ws.history()}
    assert outcomes == {"applied": None, "rejected": "Too vague"}

    ask(ws, "long", body="<b>A line</b>\n" * 60)
    long = lab.sidebar.get_by_role("article", name="long")
    for fact in ("ada asks to write /skills/personal/long/SKILL.md", "rule 1", "+<b>A line</b>"):
        expect(long).to_contain_text(fact)
    expect(button(long, "Reject")).to_be_enabled()
    expect(button(long, "Approve")).to_be_in_viewport()
    expect(button(long, "Approve")).to_be_disabled()
    long.get_by_role("button", name="Read to the end").click()
    long.locator(".jp-Skills-end").scroll_into_view_if_needed()
    with lab.busy():
        button(long, "Approve").click()
        expect(long).to_contain_text("Queued")
        assert "long" not in ws.skills
    expect(lab.skill("long")).to_be_visible()

    request = ask(ws, "chosen", body="Shown first.\n")
    expect(lab.tab).to_have_attribute("data-requests", "1")
    lab.choose("Approve Skill Request", f"ada: write {request.path} ({request.id})")
    expect(lab.dialog).to_contain_text("+Shown first.")
    button(lab.dialog, "Approve").click()
    expect(lab.skill("chosen")).to_be_visible()

    history = lab.section("History")
    expect(history.locator("summary", has_text="second")).to_contain_text("rejected")
    history.locator("summary", has_text="chosen").click()
    button(history, "Restore").click()
    expect(lab.dialog).to_contain_text("-Shown first.")
    look(lab, "restore", ".jp-Dialog-content")
    button(lab.dialog, "Restore").click()
    expect(history).to_contain_text("restore by ada")
    assert list(ws.skills) == ["first", "long"]

    agents = lab.section("Agents")
    expect(agents).to_contain_text("general-purpose sees 2 skills")
    agents.get_by_text("reviewer").click()
    agents.get_by_text("Does not see 2 skills").click()
    expect(agents).to_contain_text("/skills/personal/first: not named")


def test_a_paused_run_ends_in_its_cell(lab, root, ws, provider):
    model = f'model: {{name: "openai:m", base_url: "{provider.url}", api_key: unused}}\n'
    write(root, {"skills.yaml": CONFIG + model, "AGENTS.md": "Answer in French."})
    for name in ("tides", "waves", "winds"):
        args = {"file_path": f"/skills/personal/{name}/SKILL.md", "content": manifest(name)}
        provider.replies += [{"name": "write_file", "args": args}, f"Saved {name}."]
    lab.open(make_notebook(root / "agent.ipynb"))
    trace = lab.run("%%skill_agent\nKeep what you learned about tides.")
    expect(trace).to_contain_text("Paused")
    expect(lab.sidebar.get_by_role("article")).to_contain_text("ada's agent main asks to write")
    counted = lab.section("Context").get_by_role("row", name="Provider’s count")
    expect(counted.get_by_role("cell")).to_have_text("100")
    expect(counted).not_to_contain_text("changed since")
    write(root, {"AGENTS.md": "Answer in German."})
    expect(counted).to_contain_text("changed since")
    look(lab, "counted")

    lab.save_notebook()
    lab.reload()
    button(lab.sidebar, "Approve").click()
    expect(trace).to_contain_text("Saved tides.")
    expect(trace).to_contain_text("Finished")
    expect(trace).not_to_contain_text("Paused")

    # The notebook is saved before the run begins, so the reload loses the cell's output.
    lab.page.evaluate(ADD_CELL, "%%skill_agent\nKeep what you learned about waves.")
    lab.save_notebook()
    lab.command("notebook:run-cell")
    expect(lab.cells.last).to_contain_text("Paused")
    with lab.busy():
        lab.reload()
        expect(lab.sidebar).to_contain_text("The kernel is busy")
        look(lab, "busy")
    expect(lab.cells.last).to_contain_text("Paused")
    button(lab.sidebar, "Approve").click()
    expect(lab.cells.last).to_contain_text("Saved waves.")
    expect(trace).not_to_contain_text("waves")

    # Somebody else approves, and then the kernel is lost.
    trace = lab.run("%%skill_agent\nKeep what you learned about winds.")
    expect(trace).to_contain_text("Paused")
    # An approval that comes before the cell has ended needs no Resume.
    expect(lab.cells.last.locator(".jp-InputPrompt")).to_have_text(re.compile(r"\[\d+\]"))
    ws.approve(ws.pending[0].id)
    expect(trace).to_contain_text("Press Resume")
    expect(button(lab.sidebar, "Resume")).to_be_visible()
    look(lab, "resume")
    lab.page.evaluate("jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
    button(lab.sidebar, "Resume").click()
    expect(lab.cells.last).to_contain_text("Saved winds.")
    expect(lab.cells.last).to_contain_text("Finished")
    expect(trace).to_contain_text("It went on in the cell that ran %skills resume.")
    expect(trace).not_to_contain_text("Finished")
    expect(trace).to_contain_text("was approved")
    expect(button(lab.sidebar, "Resume")).to_be_hidden()

    # A card whose kernel is lost points to the sidebar, and follows what is done there.
    args = {"file_path": "/skills/personal/gales/SKILL.md", "content": manifest("gales")}
    provider.replies.append({"name": "write_file", "args": args})
    trace = lab.run("%%skill_agent\nKeep what you learned about gales.")
    expect(button(trace, "Approve")).to_be_visible()
    lab.page.evaluate("jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
    expect(trace).to_contain_text("Answer it in the sidebar")
    expect(button(trace, "Approve")).to_have_count(0)
    button(lab.sidebar, "Approve").click()
    expect(trace).to_contain_text("was approved")
