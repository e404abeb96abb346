"""The agent and `eval` on a real model, which `llama-server` serves.

The model is far too small to choose well. These test the protocol, and hold whatever it says.
"""

import json
import socket
import subprocess
from pathlib import Path

import httpx
import pytest

from jupyter_skills.agent.reporting.steps import Step
from jupyter_skills.agent.reporting.trace import Trace
from jupyter_skills.evals.asking import record_of
from jupyter_skills.evals.grading.grader import Grader
from jupyter_skills.evals.suite import read_suite
from tests.integration.small_model import write_gguf
from tests.support import make_skill, program, write
from tests.support.evals import verb
from tests.support.sandbox import wait_until

pytestmark = pytest.mark.timeout(1800)

SUITE = [
    {"query": "When is high tide?", "should_trigger": True},
    {"prompt": "Say hello.", "assertions": [{"regex": r"\w"}]},
]


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    server_program, folder = program("llama-server"), tmp_path_factory.mktemp("llama")
    write_gguf(folder / "small.gguf")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = f"--model small.gguf --host 127.0.0.1 --port {port} --ctx-size 8192 --parallel 1"
    template = ["--jinja", "--chat-template-file", Path(__file__).with_name("chat.jinja")]
    with (folder / "server.log").open("w") as log:
        command = [server_program, *options.split(), *template]
        server = subprocess.Popen(command, cwd=folder, stdout=log, stderr=log)

    def is_up():
        assert server.poll() is None, (folder / "server.log").read_text()
        try:
            return httpx.get(f"http://127.0.0.1:{port}/health", trust_env=False).is_success
        except httpx.TransportError:
            return False

    try:
        wait_until(is_up)
        yield f"http://127.0.0.1:{port}/v1"
    finally:
        server.kill()
        server.wait()


@pytest.fixture(autouse=True)
def configure(root, address, monkeypatch):
    """Sets the model in `skills.yaml` alone, with no key."""
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    files = {"evals/evals.json": json.dumps(SUITE)}
    make_skill(root / "skills", "tide", files, description="Tells the tides.")

    def configure(**options):
        model = {"name": "openai:small", "base_url": address, "temperature": 0, "max_tokens": 80}
        write(root, {"skills.yaml": json.dumps({"model": model | {"max_retries": 0} | options})})

    configure()
    return configure


def is_the_models_fault(error):
    """The reply was cut off or empty, or the server could not parse the model's tool call."""
    return "The reply of openai:small" in error or "parse" in error.lower()


def test_a_reply_that_ends_finishes_the_run_with_its_tokens(ws, configure):
    configure(stop=[".", "!", "\n"], extra_body={"tool_choice": "none"})
    trace = ws.agents.run("Say hello.")
    print(trace)
    assert (trace.status, trace.error) == ("finished", None)
    assert trace.answer
    assert trace.input_tokens > 1_000 > trace.output_tokens > 0


def test_a_reply_that_is_cut_off_fails_the_run(ws, configure):
    configure(max_tokens=2, extra_body={"tool_choice": "none", "ignore_eos": True})
    trace = ws.agents.run("Say hello.")
    print(trace.error)
    assert (trace.status, trace.answer) == ("failed", "")
    assert "cut off" in trace.error


def test_a_tool_call_is_run_and_its_result_is_sent_back(ws, configure):
    """The server is offered one call. The model must make it, or talk until it is cut off."""
    only = record_of(file_path={"enum": ["/skills/project/tide/SKILL.md"]})
    tool = {"name": "read_file", "description": "Reads a file.", "parameters": only}
    tools = [{"type": "function", "function": tool}]
    held = {"tools": tools, "tool_choice": "required", "parallel_tool_calls": False}
    configure(extra_body=held | {"chat_template_kwargs": {"brief": True}})
    trace = ws.agents.run(
        "Use read_file. Reply with <tool_call> only.", watch=lambda trace: trace.calls > 1
    )
    print(trace, trace.error)
    assert is_the_models_fault(trace.error) if trace.error else trace.calls == 2
    assert ("tide" in trace.skills) == (trace.calls > 0)


def test_the_grader_gets_structured_output(ws, root, configure):
    configure(max_tokens=400)
    write(root, {"skills/tide/evals/evals.json": '[{"prompt": "Hi.", "assertions": ["Greets."]}]'})
    skill = ws.find("tide")
    suite = read_suite(skill)
    trace = Trace(
        "Hi.", "main", "", "", status="finished", steps=[Step("1", "main", text="Hello.")]
    )
    grader = Grader(ws, skill, suite, ws.agents.check_model(None))
    [grade] = grader.grade(suite.cases[0], trace, {})
    print(grade)
    assert (grade.text, grade.by) == ("Greets.", "model")


def test_eval_counts_the_runs_that_finish_and_explains_the_others(ws, configure):
    configure(stop=[".", "!"])
    result = verb(ws, "eval tide --runs 1 --jobs 1 --steps 2")
    print(result)
    results = result.results
    failed = results.statuses.get("failed", 0)
    assert results.statuses.get("finished", 0) + failed == 3
    assert sum(results.errors.values()) == failed
    assert all(map(is_the_models_fault, results.errors))
    for run in results.cases[0].runs:
        assert bool(run.grades) == (run.status == "finished")
        assert run.status == "failed" or run.tokens > 1_000
    assert not results.scripted
