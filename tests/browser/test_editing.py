"""Editing the files that the server cannot serve."""

from playwright.sync_api import expect

from tests.browser.lab import make_notebook
from tests.support import make_skill, manifest, write

CONFIG = """\
sources:
  agents: {path: .agents/skills}
  personal: {store: sqlite, scope: user}
permissions:
  - {operations: [write], paths: ["/skills/agents/locked/**"], mode: deny}
  - {operations: [write], paths: ["/skills/**"], mode: interrupt}
"""
NOTES = "/skills/personal/notes/SKILL.md"


def test_edit_and_save_a_skill_in_a_store(lab, root, ws):
    write(root, {"skills.yaml": CONFIG})
    ws.approve(ws.write(NOTES, manifest("notes", "First.")).id)
    lab.open(make_notebook(root / "editing.ipynb"))
    lab.open_file(ws, NOTES)
    expect(lab.editor).to_contain_text("First.")
    lab.type_over(manifest("notes", "Second."))
    lab.save()
    expect(lab.skill("notes")).to_contain_text("Second.")
    assert ws.read(NOTES) == manifest("notes", "Second.")
    assert "+description: Second." in ws.history()[0].diff()
    assert not ws.pending

    assert "/tree/skills" not in lab.page.url
    lab.reload()
    expect(lab.editor).to_contain_text("Second.")
    ws.approve(ws.write(NOTES, manifest("notes", "Another process.")).id)
    expect(lab.skill("notes")).to_contain_text("Another process.")
    expect(lab.editor).to_contain_text("Another process.")
    lab.type_over(manifest("notes", "Third."))
    lab.save()
    expect(lab.skill("notes")).to_contain_text("Third.")

    lab.shut_down_kernels()
    lab.type_over(manifest("notes", "Fourth."))
    lab.save()
    expect(lab.dialog).to_contain_text("none answered")
    expect(lab.editor).to_contain_text("Fourth.")
    lab.errors.clear()  # JupyterLab shows a failed save, and then throws it
    assert ws.skills["notes"].description == "Third."


def test_a_dot_folder_and_a_deny_rule(lab, root, ws):
    write(root, {"skills.yaml": CONFIG})
    make_skill(root / ".agents/skills", "locked", body="Locked text.\n")
    file = root / ".agents/skills/tides/SKILL.md"
    text = "\ufeff---\r\ndescription: Tides.\r\nname: tide\r\n---\r\n潮汐"
    write(file.parent, {file.name: text})
    lab.open(make_notebook(root / "editing.ipynb"))

    lab.open_file(ws, "/skills/agents/tides/SKILL.md", line=3)
    expect(lab.editor).to_be_focused()
    lab.page.keyboard.press("End")
    lab.page.keyboard.type("s")
    lab.save()
    expect(lab.skill("tides")).to_be_visible()
    assert file.read_bytes() == text.replace("tide", "tides").encode()
    assert [each.name for each in file.parent.iterdir()] == ["SKILL.md"]

    lab.open_file(ws, "/skills/agents/locked/SKILL.md")
    expect(lab.editor).to_contain_text("Locked text.")
    expect(lab.editor).to_have_attribute("aria-readonly", "true")
