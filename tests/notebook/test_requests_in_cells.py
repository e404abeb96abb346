"""`%%skill_write`, the request card and the panel, on a real kernel."""

import pytest

from tests.support import make_skill, write

CONFIG = """\
sources: {shared: {path: shared}, personal: {store: sqlite}}
permissions:
  - {operations: [write], paths: ["/skills/shared/**"], mode: deny}
  - {operations: [write], paths: ["/skills/personal/asks/**"], mode: interrupt}
"""


@pytest.fixture(autouse=True)
def _workspace(root):
    write(root, {"skills.yaml": CONFIG})
    make_skill(root / "shared", "tide")


def widgets(cell):
    """The id and first state of each widget that the cell made."""
    opened = (m["content"] for m in cell.messages if m["msg_type"] == "comm_open")
    return {content["comm_id"]: content["data"]["state"] for content in opened}


def send(kernel, cell, data, **state):
    """Do what a front end does to the widget that has this state, and wait for the kernel."""
    [id] = [id for id, has in widgets(cell).items() if has.items() >= state.items()]
    message = kernel.client.session.msg("comm_msg", {"comm_id": id, "data": data})
    kernel.client.shell_channel.send(message)
    replies = []
    while not replies or replies[-1].get("execution_state") != "idle":
        reply = kernel.client.get_iopub_msg(timeout=60)
        if reply["parent_header"].get("msg_id") == message["header"]["msg_id"]:
            replies.append(reply["content"])
    return str(replies)


def click(kernel, cell, label):
    return send(
        kernel, cell, {"method": "custom", "content": {"event": "click"}}, description=label
    )


def test_each_mode_of_a_write(ws, kernel):
    denied = kernel.run("%%skill_write /skills/shared/tide/a.md\nHigh.", fails=True)
    assert "rule 1" in denied.error
    assert "Traceback" not in denied.error

    allowed = kernel.run("%%skill_write /skills/personal/wind/SKILL.md\nNo {front} $matter.")
    assert ws.read("/skills/personal/wind/SKILL.md") == "No {front} $matter.\n"
    assert "no frontmatter" in allowed.html

    asked = kernel.run("%%skill_write /skills/personal/asks/a.md\n<b>High.</b>")
    for fact in ["ada", "/skills/personal/asks/a.md", "rule 2", "+&lt;b&gt;High."]:
        assert fact in asked.html
    assert "approved by ada" in click(kernel, asked, "Approve")
    click(kernel, asked, "Approve")
    assert [change.status for change in ws.history("asks")] == ["applied"]


def test_a_request_outlives_its_kernel(ws, start_kernel):
    first = start_kernel()
    first.run("%%skill_write /skills/personal/asks/a.md\nHigh.")
    first.manager.signal_kernel(9)
    [request] = ws.pending
    second = start_kernel()
    assert request.id in second.run("%skills pending").html
    second.run(f"%skills approve {request.id}")
    assert ws.read(request.path) == "High.\n"


def test_the_panel_names_a_source_whose_requests_it_cannot_read(root, kernel):
    write(root, {".jupyter-skills/store.sqlite": "damaged" * 999})
    chosen = {"method": "update", "state": {"selected_index": 3}}
    shown = send(kernel, kernel.run("%skills panel"), chosen, _model_name="TabModel")
    assert "source-unavailable" in shown
    assert "No request is open" not in shown


def test_the_panel_loads_decides_and_settles(ws, kernel):
    panel = kernel.run("%skills panel")
    assert "tide" in panel.html
    assert "loaded" in click(kernel, panel, "Load")
    assert (
        kernel.run("import jupyter_skills as js; js.current_workspace().loaded").text == "('tide',)"
    )

    typed = {"method": "update", "state": {"value": "/skills/shared/x"}}
    assert "denied under rule 1" in send(kernel, panel, typed, _model_name="TextModel")

    ws.write("/skills/personal/asks/a.md", "Spring tide.")
    for index, fact in enumerate(
        ["memory", "deny", "Spring tide.", "general-purpose", "history"], 1
    ):
        chosen = {"method": "update", "state": {"selected_index": index}}
        assert fact in send(kernel, panel, chosen, _model_name="TabModel")
