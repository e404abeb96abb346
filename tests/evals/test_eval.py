"""`eval` on the real agent, with a model whose choices follow from what it is sent."""

import _thread
import json
import re
import subprocess
import threading
import time

import psutil
import pytest
from langchain_core.messages import AIMessage

from jupyter_skills import SkillError
from jupyter_skills.errors import UnavailableError
from jupyter_skills.sandbox.manager import Sandboxes
from jupyter_skills.testing import call
from tests.support import make_skill, manifest, write
from tests.support.agent import NOTE, configure, write_file
from tests.support.evals import (
    NOTES,
    TIDE,
    cases,
    evaluate,
    model,
    queries,
    read,
    read_tide_if_listed,
    verb,
)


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
    assert "+100 points" in result.html()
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
    assert ws.gate.files(NOTE) == ws.history() == []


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


def test_the_command_line_needs_a_model_and_a_skill_that_the_agent_is_offered(root, cli):
    write(
        root, {"shared/tide/evals/triggers.json": json.dumps(queries(a=True)).encode("utf-8-sig")}
    )
    assert "Runs of the agent: 3" in cli("eval tide --dry-run")
    assert "No model is set" in cli("eval tide", 1)
    make_skill(root / "personal", "tide")
    assert "has the same name" in cli("eval /skills/shared/tide", 1)


def test_runs_that_fail_unevenly_make_no_gain(ws):
    failures = {("hard", True): iter([1, 1]), ("easy", False): iter([1, 1])}

    def agent(prompt, system):
        if next(failures.get((prompt, TIDE in system), iter(())), 0):
            raise ConnectionError("HTTP 500")
        return "moon" if prompt == "easy" else "sun"

    result = evaluate(ws, cases("easy", "hard"), agent, "--runs 3")
    assert result.results.statuses == {"finished": 8, "failed": 4}
    facts = result.json()
    assert [rate["value"] for rate in facts["pass_rates"].values()] == [0.5, 0.5]
    assert facts["gain"]["low"] < facts["gain"]["value"] == 0 < facts["gain"]["high"]
    assert "No clear difference, over 2 cases. About" in result.text()


def test_a_gain_in_every_case_is_clear(ws):
    result = evaluate(ws, cases(*"abcdef"), read_tide_if_listed)
    assert "A clear gain, over 6 cases." in result.text()
    assert not ws.model.requests[-1][0].text.startswith("You grade")
    assert result.results.grader is None


def test_a_query_ends_as_soon_as_its_outcome_is_known(ws):
    def agent(messages):
        return read(TIDE) if messages[1].text == "taken" else call("ls", path="/skills")

    entries = queries(taken=True, wanders=False)
    result = evaluate(ws, entries, None, "--runs 1 --steps 3", reply=agent)
    assert [messages[1].text for messages in ws.model.requests].count("taken") == 1
    assert len(ws.model.requests) == 1 + 3
    assert result.ok
    assert "did not take the skill in 3 replies (`--steps`): 1" in result.text()


def test_a_sandbox_that_does_not_start_counts_for_nothing(ws, monkeypatch):
    def refuse(*args):
        raise UnavailableError("No sandbox.")

    monkeypatch.setattr(Sandboxes, "_start", refuse)
    entries = [*queries(a=False), *cases("b")]
    results = evaluate(ws, entries, lambda *_: call("execute", command="true"), "--runs 1").results
    assert (results.statuses, results.errors) == ({"failed": 3}, {"No sandbox.": 3})


def test_an_eval_leaves_no_sandbox_running(ws):
    before = set(psutil.Process().children())
    result = evaluate(ws, cases("a"), lambda *_: call("execute", command="true"), "--runs 2")
    assert result.results.statuses == {"finished": 4}
    assert set(psutil.Process().children()) <= before


@pytest.mark.parametrize(
    ("name", "mode"),
    [("", 0o700), ("..", 0o700), ("evals", 0o700), ("index.ts", 0o640), ("index.ts", 0o644)],
)
def test_the_results_are_as_private_as_the_skill(ws, root, name, mode):
    (root / "shared/tide/evals").mkdir()
    (root / "shared/tide" / name).chmod(mode)
    evaluate(ws, cases("a"), read_tide_if_listed)
    kept = (root / ".jupyter-skills/evals/tide/iteration-1").stat().st_mode
    assert kept & 0o044 == mode & 0o044


def test_the_baseline_is_not_told_the_name_of_a_skill_in_no_source(ws, tmp_path):
    folder = make_skill(tmp_path, "zebra", {"evals/evals.json": json.dumps(cases("a"))})
    ws.model = model(lambda *_: "No.")
    verb(ws, f"eval {folder} --jobs 1")
    assert ["zebra" in messages[0].text.lower() for messages in ws.model.requests] == [True, False]


def test_a_dry_run_estimates_what_is_sent_and_writes_nothing(ws, root):
    entries = [*queries(a=True), *cases("b")]
    forecast = evaluate(ws, entries, read_tide_if_listed, "--dry-run")
    assert forecast.runs == 3 + 2
    assert 9 * 2_000 < forecast.tokens < 9 * 8_000  # 9 calls, each with the tools and prompt
    assert not ws.model.requests
    assert not (root / ".jupyter-skills/evals").exists()


def test_an_estimate_uses_what_the_last_iteration_counted(ws):
    usage = {"input_tokens": 70_000, "output_tokens": 0, "total_tokens": 70_000}
    evaluate(ws, cases("a"), lambda *_: AIMessage("moon", usage_metadata=usage))
    assert verb(ws, "eval tide --dry-run").tokens == 140_000


def test_memory_is_a_baseline_with_the_text_always_in_the_prompt(ws):
    def agent(prompt, system):
        assert (TIDE in system) != ("Ask the moon." in system)
        return read(TIDE) if TIDE in system else read("/skills/shared/tide/references/ports.md")

    entries = [{"prompt": "Go.", "assertions": [{"contains": "moon"}, {"contains": "Cork"}]}]
    result = evaluate(ws, entries, agent, "--baseline memory")
    verdicts = [[grade.passed for grade in run.grades] for run in result.results.cases[0].runs]
    assert verdicts == [[True, False], [False, True]]
    assert "Is tide better as a skill or as memory?" in result.text()
    assert ws.gate.files("/memory") == ["/memory/AGENTS.md"]


def test_the_cost_of_memory_is_what_a_request_gains(ws, root):
    sizes = []
    write(root, {"skills.yaml": "sources: {shared: {path: shared}}\nmemory: []\n"})

    def agent(prompt, system):
        sizes.append(len(system) / 4)
        return "No."

    [note] = evaluate(ws, cases("Go."), agent, "--baseline memory --jobs 1").results.notes
    as_memory, as_skill = (int(n.replace(",", "")) for n in re.findall(r"about ([\d,]+)", note))
    assert as_memory - as_skill == pytest.approx(sizes[1] - sizes[0], abs=10)
    assert as_memory > 1_000
    assert "Deep Agents' guidelines" in note


@pytest.mark.parametrize("kept_by", ["iteration", "history", "git", "ref"])
def test_an_earlier_version_is_a_baseline(ws, root, kept_by):
    configure(root)
    folder, path = root / "personal/notes", "/skills/personal/notes/SKILL.md"
    entries = json.dumps([*cases("Go."), *queries(note=True)])
    write(folder, {"evals/evals.json": entries, "old.md": "Old."})
    ws.model = model(lambda _, system: read(path) if "Keeps" in system else "No.")
    new = manifest("notes", "Has notes.", "Ask the moon.")
    if kept_by == "iteration":
        verb(ws, "eval notes --runs 1")
    elif kept_by == "history":
        ws.write(path, new)
    else:
        identity = "-c user.name=A -c user.email=a@example.org"
        for line in ("init -q", "add personal", f"{identity} commit -qm First"):
            subprocess.run(["git", *line.split()], cwd=root, check=True)
    write(folder, {"SKILL.md": new, "new.md": "New."})
    result = verb(
        ws, f"eval notes --runs 1 --baseline {'HEAD' if kept_by == 'ref' else 'previous'}"
    )
    now, before = result.results.cases[0].runs
    assert (now.answer, "Be brief." in before.answer) == ("No.", True)
    assert result.results.trigger_gain.value == -1
    assert (root / result.results.folder / "eval-1/old_skill/run-1/grading.json").exists()


@pytest.mark.parametrize(
    ("baseline", "message"), [("previous", "No earlier version"), ("v9", "git has no 'v9'")]
)
def test_a_baseline_that_is_not_there_is_refused(ws, baseline, message):
    with pytest.raises(SkillError, match=message):
        evaluate(ws, cases("a"), read_tide_if_listed, f"--baseline {baseline}")
