"""`%%skill_agent` in a real kernel."""

import os
import signal

import ipykernel
import pytest

from tests.support.agent import NOTE, furnish
from tests.support.kernel import Cell

SET_UP = f"""
import pathlib, time
from jupyter_skills import current_workspace
from jupyter_skills.testing import ScriptedModel, call
ws = current_workspace()
save = call("write_file", file_path="{NOTE}", content="Hello.")
def depth(port: str) -> int:
    "The depth of a port."
    return len(port)
def slow(messages):
    while not pathlib.Path("go").exists():
        time.sleep(0.01)
    return call("write_file", file_path="/memory/AGENTS.md", content="Too late.")
"""


@pytest.fixture(autouse=True)
def _furnished(root):
    furnish(root, mode="interrupt")


def displays(cell):
    """The id and the text of each drawing of a trace."""
    contents = (message["content"] for message in cell.messages)
    return [
        (content["transient"]["display_id"], content["data"]["text/plain"])
        for content in contents
        if content.get("transient", {}).get("display_id")
    ]


def listen(kernel, until):
    """Gather what the kernel shows by itself, until it has shown the given text."""
    cell = Cell()
    while until not in cell.text + cell.error:
        cell.add(kernel.client.get_iopub_msg(timeout=60))
    return cell


def click(kernel, cell, label):
    """Press a button of the card in a cell, as a browser does."""
    opened = (m["content"] for m in cell.messages if m["msg_type"] == "comm_open")
    button = next(c for c in opened if c["data"]["state"].get("description") == label)
    data = {"method": "custom", "content": {"event": "click"}}
    message = kernel.client.session.msg("comm_msg", {"comm_id": button["comm_id"], "data": data})
    kernel.client.shell_channel.send(message)


def test_cells_make_one_conversation_and_options_change_that(kernel):
    kernel.run(SET_UP)
    refusal = kernel.run("%%skill_agent\nHello.", fails=True).error
    assert "No model is set" in refusal
    assert "\n" not in refusal
    for line, words in [
        ("--agent reviwer", "Did you mean"),
        ("-t dept", "'depth'"),
        ("-o 1", "one"),
    ]:
        assert words in kernel.run(f"%%skill_agent {line}\nHello.", fails=True).error

    kernel.run("""
count = lambda messages: f"{len(messages) - 1} messages"
ws.model = ScriptedModel([call("depth", port="Cork"), count, count, count, count])
""")
    first = kernel.run("%%skill_agent --tool depth -o trace\nHow deep is {Cork}, $ws?")
    assert "Running" in displays(first)[0][1]
    assert displays(first)[-1][1].startswith('> depth port="Cork"\n    4\n3 messages')
    assert "scripted replies" in first.html
    assert kernel.run("trace.prompt, trace.answer").text == str(
        ("How deep is {Cork}, $ws?", "3 messages")
    )
    for line, count in [("", 5), ("--agent reviewer", 1), ("--new", 1)]:
        assert f"{count} messages" in kernel.run(f"%%skill_agent {line}\nAnd?").text
    failure = kernel.run("%%skill_agent\nAnd?", fails=True)
    assert "no reply left" in failure.error
    assert "no reply left" not in failure.text


def test_the_trace_goes_on_in_its_cell_however_the_request_is_settled(kernel, ws):
    kernel.run(SET_UP)
    kernel.run('ws.model = ScriptedModel([save, save, "Saved.", save, "Fine.", save, "Again."])')
    cell = kernel.run("%%skill_agent -o trace\nSave it.")
    output, text = displays(cell)[-1]
    assert "Paused for the approval of" in text

    click(kernel, cell, "Reject")
    second = listen(kernel, until="+Hello.")
    cards = [m for m in second.messages if m["msg_type"] == "display_data"]
    if ipykernel.version_info >= (7,):  # before that, a thread cannot choose its output's cell
        assert [m["parent_header"] for m in cards] == [cell.messages[0]["parent_header"]]
    click(kernel, second, "Approve")
    id, text = displays(listen(kernel, until="Finished"))[-1]
    assert id == output
    assert text.index("[rejected]") < text.index("[approved]") < text.index("Saved.")
    assert ws.read(NOTE) == "Hello."

    output = displays(kernel.run("%%skill_agent -o trace\nOnce more."))[-1][0]
    assert displays(kernel.run("%skills approve {ws.pending[0].id}"))[-1][0] == output
    assert kernel.run("trace.answer").text == "'Fine.'"

    output = displays(kernel.run("%%skill_agent\nAnd again."))[-1][0]
    assert "still waits" in kernel.run("%skills resume").text
    ws.approve(ws.pending[0].id)  # in another process, as on the command line
    shown = dict(displays(kernel.run("%skills resume")))
    assert "It went on in the cell that ran %skills resume." in shown.pop(output)
    assert ["Again." in text for text in shown.values()] == [True]


def test_a_run_that_paused_in_a_subagent_outlives_a_killed_kernel(start_kernel, ws):
    kernel = start_kernel()
    kernel.run(SET_UP)
    kernel.run("""
ws.tools.append(depth)
ws.model = ScriptedModel([call("task", description="File it.", subagent_type="clerk"), save])
""")
    kernel.run("%%skill_agent\nSave it.")
    os.kill(kernel.manager.provisioner.pid, signal.SIGKILL)

    kernel = start_kernel()
    kernel.run(f"%skills approve {ws.pending[0].id}")
    missing = kernel.run("%skills resume", fails=True).error
    assert "a ScriptedModel" in missing
    assert "the tool depth" in missing
    kernel.run(SET_UP)
    kernel.run("""
ws.tools.append(depth)
ws.model = ScriptedModel(["Filed.", "Done.", lambda messages: messages[1].text])
""")
    text = displays(kernel.run("%skills resume"))[-1][1]
    assert text.startswith(f"> task clerk\n    > write_file {NOTE}  [approved]\n    Filed.\nDone.")
    assert len(ws.history()) == 1
    assert "Save it." in kernel.run("%%skill_agent\nWhat did I ask?").text


def test_the_stop_button_ends_a_run_in_a_cell_or_between_cells(kernel, ws, root):
    kernel.run(SET_UP)
    kernel.run('ws.model = ScriptedModel([["Wait.", call("ls", path="/")], slow])')
    kernel.client.execute("%%skill_agent\nGo.", stop_on_error=False)
    listen(kernel, until="/memory/")
    kernel.manager.interrupt_kernel()
    cell = listen(kernel, until="writes nothing more")
    assert "Stopped ·" in cell.text
    assert "\n" not in cell.error

    kernel.run("ws.model = ScriptedModel([save, slow])")
    click(kernel, kernel.run("%%skill_agent\nGo."), "Approve")
    listen(kernel, until="[approved]")
    kernel.run("pass")
    kernel.manager.interrupt_kernel()
    listen(kernel, until="Stopped ·")

    (root / "go").touch()
    kernel.run("""
import threading
[thread.join(60) for thread in threading.enumerate() if "(run)" in thread.name]
""")
    assert ws.read("/memory/AGENTS.md") == "Times are in UTC.\n"
