"""Runs and their traces, and the verbs `agents`, `context` and `resume`."""

import json
import threading

import pytest
from langgraph.types import interrupt

from jupyter_skills.commands.cli import main
from jupyter_skills.commands.traces import Traces
from jupyter_skills.commands.verbs.agents import tree
from jupyter_skills.commands.verbs.context import measure
from jupyter_skills.errors import ConflictError, NotFoundError, UnavailableError
from jupyter_skills.testing import ScriptedModel, call
from tests.support import make_skill, write
from tests.support.agent import NOTE, configure, furnish, play, task, write_file
from tests.support.provider import serving
from tests.support.sandbox import Sleepers, wait_until

LONG = "/skills/personal/long/SKILL.md"


@pytest.fixture(autouse=True)
def _furnished(root, monkeypatch):
    furnish(root)
    monkeypatch.chdir(root)


def test_the_trace_tells_what_was_done_and_which_skills_were_used(ws):
    ws.load("notes")
    trace = play(
        ws,
        ["Let me look.", call("read_file", file_path="/skills/shared/tide/SKILL.md")],
        task("reviewer"),
        call("eval", code='(await import("@/skills/tide")).next(1)'),
        "It is 13.",
        call("read_file", file_path="/skills/shared/tide/missing.md"),
    )
    assert trace.text().splitlines() == [
        "Let me look.",
        "> read_file /skills/shared/tide/SKILL.md  [reads the skill tide]",
        "> task reviewer",
        '    > eval (await import("@/skills/tide")).next(1)  [uses the skill tide]',
        "        13",
        "    It is 13.",
        "> read_file /skills/shared/tide/missing.md  [failed]",
        "    Error: /skills/shared/tide/missing.md: There is no such file.",
        "Done.",
        "",
        "Used the skill tide: SKILL.md, index.ts; imported; by main, reviewer",
        "Loaded in the prompt: notes",
        "Finished · 6 model calls · scripted replies, not a model's choices",
    ]


@pytest.mark.parametrize(
    ("line", "windows", "partly"),
    [
        ("Step.", [{}], "100 of 254 lines"),
        ("Step.", [{"limit": 1000}], None),
        ("Step.", [{}, {"offset": 90, "limit": 200}], None),
        ("Step.", [{}, {"offset": 200}], "154 of 254 lines"),
        ("Step. " * 100, [{"limit": 1000}], "136 of 254 lines"),  # cut for its size
    ],
    ids=["default", "whole", "in two", "with a gap", "cut"],
)
def test_it_says_whether_a_manifest_was_only_partly_read(ws, root, line, windows, partly):
    make_skill(root / "personal", "long", body=f"{line}\n" * 250)
    trace = play(ws, *(call("read_file", file_path=LONG, **window) for window in windows))
    assert trace.skills["long"].partly == partly
    assert ("only partly read" in trace.text()) == bool(partly)


def test_text_from_a_model_or_a_skill_stays_text(ws, root):
    markup = "<img src=x onerror=alert(1)>"
    make_skill(root / "personal", "odd", description=f"'{markup}'", body=markup)
    write(root, {"AGENTS.md": markup})
    trace = play(ws, [markup, call(markup, **{markup: markup}), call("grep", pattern=markup)])
    assert trace.status == "finished"
    for result in (Traces([trace], [markup]), measure(ws)):
        assert "<img" not in result.html()
        assert "&lt;img" in result.html()


def test_a_run_starts_with_files_and_ends_with_them(ws):
    files = {"/in.csv": b"a,b\n", "/in.bin": b"\xff\x00"}
    trace = play(ws, call("read_file", file_path="/in.csv"), write_file("/out.md"), files=files)
    assert "a,b" in trace.steps[0].text
    assert trace.files == {**files, "/out.md": b"Hello.\n"}


def test_a_script_that_runs_out_and_a_foreign_interrupt_fail_the_run(ws):
    def ask() -> str:
        """Asks a person."""
        return interrupt("Well?")

    assert "no reply left for the agent main" in ws.agents.run("Go.", model=ScriptedModel()).error
    assert "an interrupt of its own" in play(ws, call("ask"), tools=[ask]).error


def test_a_watcher_can_stop_a_run(ws):
    read = call("read_file", file_path="/skills/shared/tide/SKILL.md")
    trace = play(ws, read, write_file(), watch=lambda trace: "tide" in trace.skills)
    assert (trace.status, ws.history()) == ("stopped", [])


def stop_when(ws, condition):
    threading.Thread(target=lambda: (wait_until(condition), ws.agents.stop())).start()


@pytest.mark.parametrize("before", [[], [task("clerk")]], ids=["main", "subagent"])
def test_nothing_is_written_after_a_stop(ws, before):
    threads, stopped = [], threading.Event()

    def slow_reply(messages):
        threads.append(threading.current_thread())
        stopped.wait(60)
        return write_file()

    stop_when(ws, lambda: threads)
    trace = play(ws, *before, slow_reply)
    later = play(ws, conversation=trace.conversation)
    stopped.set()
    threads[0].join(60)
    assert (trace.status, later.status, ws.history()) == ("stopped", "finished", [])
    model = ScriptedModel(["."])
    ws.agents.run("Last.", model=model, conversation=trace.conversation)
    assert [message.text for message in model.requests[0][-2:]] == ["Done.", "Last."]


def test_a_stop_ends_a_function_a_loop_and_a_command(ws):
    sleepers, threads = Sleepers(), []
    has_sandbox = not ws.sandboxes.status().problem

    def spin() -> str:
        """Never returns."""
        threads.append(threading.current_thread())
        wait_until(lambda: False)
        ws.write(NOTE, "Too late.")

    stop_when(ws, lambda: threads and (sleepers.count() or not has_sandbox))
    calls = [call("spin"), call("eval", code="for (;;);"), call("execute", command=sleepers.script)]
    trace = play(ws, calls, tools=[spin])
    threads[0].join(20)
    assert trace.status == "stopped"
    assert not threads[0].is_alive()
    wait_until(lambda: not sleepers.count())
    again = play(ws, call("eval", code="1 + 1"), conversation=trace.conversation)
    assert again.steps[0].text == "2"


class TestResume:
    @pytest.fixture(autouse=True)
    def _interrupt(self, root, _furnished):
        configure(root, mode="interrupt")

    def test_requests_of_several_agents_are_waited_for_together(self, ws):
        paths = [f"/skills/personal/notes/{name}.md" for name in "abc"]
        model = ScriptedModel(
            {
                "main": [[write_file(paths[0]), task("clerk"), task("general-purpose")], "Done."],
                "clerk": [write_file(paths[1]), "Filed."],
                "general-purpose": [write_file(paths[2]), "Not allowed."],
            }
        )
        trace = ws.agents.run("Go.", model=model)
        ids = {request.path: request.id for request in ws.pending}
        assert (trace.status, sorted(trace.requests)) == ("paused", sorted(ids.values()))
        ws.approve(ids[paths[0]])
        ws.approve(ids[paths[1]])
        assert ws.agents.waits_for(trace) == [ids[paths[2]]]
        ws.reject(ids[paths[2]])
        trace = ws.agents.resume(trace.conversation, model=model)
        states = {step.agent: step.state for step in trace.steps if step.request}
        assert states == {"main": "applied", "clerk": "applied", "general-purpose": "rejected"}
        assert (trace.answer, trace.calls, len(trace.steps)) == ("Done.", 6, 8)
        with pytest.raises(NotFoundError, match="no longer paused"):
            ws.agents.resume(trace.conversation, model=model)

    def test_it_names_what_is_missing_and_survives_a_failure(self, ws):
        def depth(port: str) -> int:
            """The depth of a port."""

        trace = play(ws, write_file(), tools=[depth])
        ws.approve(*trace.requests)
        with pytest.raises(UnavailableError, match=r"a ScriptedModel.*the tool depth"):
            ws.agents.resume(trace.conversation)
        ws.tools.append(depth)
        assert ws.agents.resume(trace.conversation, model=ScriptedModel()).status == "failed"
        assert ws.agents.resume(trace.conversation, model=ScriptedModel(["Yes."])).answer == "Yes."
        assert len(ws.history()) == 1

    def test_only_one_takes_a_run_up(self, ws):
        trace = play(ws, write_file())
        ws.approve(*trace.requests)

        def meanwhile(messages):
            with pytest.raises(ConflictError, match="running already"):
                ws.agents.resume(trace.conversation, model=ScriptedModel(["Twice."]))
            return "Once."

        assert ws.agents.resume(trace.conversation, model=ScriptedModel([meanwhile])).answer

    def test_the_command_line_resumes_a_run_whose_model_has_a_name(self, ws, monkeypatch, capsys):
        with serving(monkeypatch) as server:
            server.replies = [write_file(), "Saved."]
            (id,) = ws.agents.run("Go.", model="anthropic:claude-sonnet-4-6").requests
            assert main(["resume"]) == 0
            assert f"still waits for {id}" in capsys.readouterr().out
            assert main(["approve", id]) == 0
            capsys.readouterr()
            assert main(["resume", "--json"]) == 0
        (run,) = json.loads(capsys.readouterr().out)["runs"]
        assert (run["answer"], run["input_tokens"]) == ("Saved.", 200)

    def test_a_damaged_record_is_named(self, ws, root, capsys):
        play(ws, write_file())
        (record,) = root.glob(".jupyter-skills/paused/*/*.json")
        record.write_text("{")
        assert main(["resume"]) == 1
        assert f"{record.name}: This record of a paused run is damaged" in capsys.readouterr().err


def test_the_tree_says_who_sees_which_skill_and_why(ws, root):
    make_skill(root / "personal", "tide")
    configure(root, hidden=["/skills/personal/notes/**"])
    ws.load("tide")
    main_agent, general, reviewer, _, blank = tree(ws).agents
    assert main_agent.skills == general.skills == ["/skills/personal/tide"]
    assert (main_agent.loaded, general.loaded) == (["tide"], [])
    assert main_agent.unseen == {
        "/skills/shared/tide": "shadowed by /skills/personal/tide",
        "/skills/personal/notes": "a rule denies reading it",
    }
    assert (reviewer.skills, blank.skills) == (["/skills/shared/tide"], [])
    for view in (tree(ws).text(), tree(ws).html()):
        assert "inherits the main agent" in view
        assert "names /skills/shared in skills.yaml" in view


def test_context_sizes_each_part_and_flags_a_large_memory(ws, root, capsys):
    write(root, {"AGENTS.md": "Times are in UTC.\n" * 2000})
    ws.load("tide")
    context = measure(ws)
    parts = {part.label: part for part in context.parts}
    assert "Ask the moon." in parts["Loaded skills"].text
    assert "Keeps notes." in parts["Skill list"].text
    assert "next(at: number)" in parts["Importable skills"].text
    assert parts["Memory"].tokens > 9000
    assert {"Tool eval", "Tool task"} < parts.keys()
    assert [(body.name, body.loaded) for body in context.bodies] == [
        ("notes", False),
        ("tide", True),
    ]
    assert context.saved == parts["Skill notes"].tokens
    assert context.sent + context.saved == sum(part.tokens for part in context.parts)
    for words in (
        "model's own text is missing",
        "/memory/AGENTS.md is large",
        "One action: a tool",
    ):
        assert words in context.text()
    assert not (root / ".jupyter-skills").exists()

    assert main(["context", "--agent", "reviewer", "--full"]) == 0
    shown = capsys.readouterr().out
    assert "Check every figure." in shown
    assert "Tool task" not in shown
    assert main(["context", "--agent", "reviwer"]) == 1
    assert "Did you mean 'reviewer'?" in capsys.readouterr().err


def test_capturing_starts_no_process_and_uses_no_reply(ws, monkeypatch):
    ws.model = ScriptedModel(["Kept."])
    with monkeypatch.context() as patch:
        patch.setattr("subprocess.Popen.__init__", lambda *_, **__: pytest.fail("a process began"))
        measure(ws)
    assert ws.agents.run("Go.").answer == "Kept."
