"""`eval` on the real agent, with a model whose choices follow from what it is sent."""

import _thread
import json
import threading
import time
from itertools import repeat

import pytest

from jupyter_skills import SkillError
from jupyter_skills.commands import verbs
from jupyter_skills.commands.parser import VerbParser
from jupyter_skills.testing import ScriptedModel, call
from tests.support import make_skill, write
from tests.support.agent import NOTE, configure, furnish, write_file

TIDE = "/skills/shared/tide/SKILL.md"
NOTES = "/skills/personal/notes/SKILL.md"


@pytest.fixture(autouse=True)
def _workspace(root, monkeypatch):
    furnish(root)
    monkeypatch.chdir(root)


def evaluate(ws, entries, agent, options="", grader=None):
    """Evaluate `tide`. `agent` makes each first reply from the prompt and the system prompt."""

    def reply(messages):
        if messages[-1].type == "tool":
            return f"It says: {messages[-1].text}"
        return agent(messages[-1].text, messages[0].text)

    text = entries if isinstance(entries, str) else json.dumps(entries)
    write(ws.root, {"shared/tide/evals/evals.json": text})
    ws.model = ScriptedModel({"main": repeat(reply), "grader": repeat(grader or look_for_words)})
    args = VerbParser("skills", verbs).parse_verb(f"eval tide {options}".split())
    return args.run(ws, args)


def look_for_words(messages):
    record = json.loads(messages[-1].text)
    passed = (text.split()[-1] in record["answer"] for text in record["assertions"])
    return json.dumps([{"passed": each, "evidence": "<i>Seen.</i>"} for each in passed])


def read(path):
    return call("read_file", file_path=path)


def read_tide_if_listed(prompt, system):
    return read(TIDE) if TIDE in system else "I do not know."


def queries(**should_trigger):
    return [{"query": text, "should_trigger": should} for text, should in should_trigger.items()]


def test_triggers_say_how_often_and_what_was_taken_instead(ws, capsys):
    replies = {"ebb": read(TIDE), "flood": read(NOTES), "hello": "Hello."}
    entries = queries(ebb=True, flood=True, hello=False)
    result = evaluate(ws, entries, lambda prompt, _: replies[prompt], "--runs 2")
    assert "Runs of the agent: 6 (3 queries × 2)" in "".join(capsys.readouterr())
    assert [(t.triggered, t.finished, t.passed, t.instead) for t in result.results.triggers] == [
        (2, 2, True, {}),
        (0, 2, False, {"notes": 2}),
        (0, 2, True, {}),
    ]
    assert not result.ok
    assert "scripted replies" in result.text()


@pytest.mark.parametrize(
    "entries",
    [
        {"skill_name": "tide", "evals": [{"id": 7, "prompt": "When?", "assertions": ["Has moon"]}]},
        {"evals": [{"id": 7, "prompt": "When?", "expectations": ["Has moon"], "files": []}]},
        [{"id": 7, "question": "When?", "ground_truth": "A", "expected_behavior": ["Has moon"]}],
    ],
)
def test_cases_run_with_the_skill_and_without(ws, root, entries):
    result = evaluate(ws, entries, read_tide_if_listed)
    total = result.results.total
    assert (total.with_skill.pass_rate, total.without_skill.pass_rate) == (1, 0)
    assert total.with_skill.tokens is None  # a script reports none, and none is made up
    assert result.ok
    assert "model-graded" in result.text()
    assert '<meter value="1.000"' in result.html()
    assert "<i>" not in result.html()
    file = root / result.results.folder / "eval-7/with_skill/run-1/grading.json"
    grading = json.loads(file.read_text())
    assert grading["expectations"] == [
        {"text": "Has moon", "passed": True, "evidence": "<i>Seen.</i>"}
    ]
    assert grading["summary"] == {"passed": 1, "failed": 0, "total": 1, "pass_rate": 1}


def test_a_run_gets_its_files_and_can_neither_change_the_workspace_nor_read_the_answers(ws, root):
    write(root, {"shared/tide/evals/files/port.csv": "Brest\n"})
    calls = [write_file(), read("/skills/shared/tide/evals/evals.json")]
    entries = [{"prompt": "Go.", "files": ["evals/files/port.csv"], "assertions": ["Has Brest"]}]
    result = evaluate(ws, entries, lambda prompt, _: [*calls, read(prompt.split()[-1])])
    assert result.ok
    transcript = root / result.results.folder / "eval-1/with_skill/run-1/transcript.txt"
    assert "evals.json  [failed]" in transcript.read_text()
    assert ws.library.gate.files(NOTE) == ws.history() == []


def test_failed_paused_and_ungraded_runs_are_neither_misses_nor_passes(ws, root):
    def agent(prompt, system):
        if prompt == "fails":
            raise ConnectionError("No route.")
        return write_file() if prompt == "pauses" else "An answer."

    configure(root, mode="interrupt")
    entries = [*queries(fails=False, pauses=True), {"prompt": "Go.", "assertions": ["Is good"]}]
    result = evaluate(ws, entries, agent, "--runs 1", grader="Looks fine to me!")
    results = result.results
    assert results.statuses == {"failed": 1, "paused": 1, "ungraded": 2}
    assert [trigger.passed for trigger in results.triggers] == [None, None]
    assert (results.cases[0].with_skill.pass_rate, results.total) == (None, None)
    assert "No route" in result.text()
    assert not result.ok
    assert not ws.pending


def test_only_so_many_run_at_once(ws):
    together, at_work, most = threading.Barrier(2), set(), []

    def agent(prompt, system):
        at_work.add(prompt)
        together.wait(60)
        time.sleep(0.1)
        most.append(len(at_work))
        at_work.remove(prompt)
        return "No."

    assert evaluate(ws, queries(**dict.fromkeys("abcdef", False)), agent, "--runs 1 --jobs 2").ok
    assert max(most) == 2


def test_a_stop_keeps_the_finished_runs(ws, root):
    released = threading.Event()

    def agent(prompt, system):
        if prompt == "second":
            _thread.interrupt_main()
            released.wait(60)
        return read(TIDE)

    entries = queries(first=True, second=True, third=True)
    results = evaluate(ws, entries, agent, "--runs 1 --jobs 1").results
    released.set()
    assert results.statuses == {"finished": 1, "stopped": 1, "not run": 1}
    assert [trigger.passed for trigger in results.triggers] == [True, None, None]
    assert json.loads((root / results.folder / "results.json").read_text())["stopped"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[\n{"query": "a", "should_trigger": true},\n]', r"evals.json:\d: This is not JSON"),
        ('[\n{"query": "a",\n"should_trigger": "false"}]', "evals.json:3: .* true or false"),
        ('[{"prompt": "a", "assertion": ["b"]}]', "Did you mean 'assertions'"),
        ('[{"prompt": "a", "files": ["../notes/SKILL.md"]}]', "has no file"),
        ('[{"id": 1, "prompt": "a"}, {"id": 1, "prompt": "b"}]', "Two cases have the id"),
        ("\n", "The file is empty"),
        ("[]", "nothing to run"),
    ],
)
def test_a_bad_file_is_refused_before_any_run(ws, text, message):
    with pytest.raises(SkillError, match=message):
        evaluate(ws, text, read_tide_if_listed)
    assert not ws.model.requests


def test_the_command_line_needs_a_model_and_a_skill_that_the_agent_is_offered(root, cli):
    write(
        root, {"shared/tide/evals/triggers.json": json.dumps(queries(a=True)).encode("utf-8-sig")}
    )
    assert "Runs of the agent: 3" in cli("eval tide --dry-run")
    assert "No model is set" in cli("eval tide", 1)
    make_skill(root / "personal", "tide")
    assert "has the same name" in cli("eval /skills/shared/tide", 1)
