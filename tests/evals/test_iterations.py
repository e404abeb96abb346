"""What an iteration keeps: to go on after a stop, to be shown again, and to be compared."""

import _thread
import json
import shutil
import signal
import subprocess
import sys
import threading

import pytest

from jupyter_skills import SkillError
from jupyter_skills.evals.results import count_errors
from jupyter_skills.testing import call
from tests.support import manifest, write
from tests.support.agent import configure, write_file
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

CHECK = "evals/checks.py:holds"
KILLED = f"""
import os, pathlib, signal, time
from jupyter_skills import Workspace
from jupyter_skills.commands import parser, verbs
from jupyter_skills.testing import ScriptedModel, call

def die(messages):
    results = pathlib.Path(".jupyter-skills/evals/tide/iteration-1/results.json")
    while '"triggered": 1' not in results.read_text():
        time.sleep(0.01)
    os.kill(os.getpid(), signal.SIGKILL)

ws = Workspace.open(".")
ws.model = ScriptedModel([call("read_file", file_path="{TIDE}"), die])
args = parser.VerbParser("", verbs).parse_verb("eval tide --runs 1 --jobs 1".split())
args.run(ws, args)
"""


def prompts(ws):
    """The prompts for which the agent was run."""
    firsts = (m for m in ws.model.requests if len(m) == 2 and not m[0].text.startswith("You grade"))
    return [messages[1].text for messages in firsts]


def edit(root, description="Tells the tides.", body="Ask the moon.\n"):
    write(root, {"shared/tide/SKILL.md": manifest("tide", description, body, "index.ts")})


def test_an_iteration_keeps_its_time_model_skill_and_traces(ws, root):
    result = evaluate(ws, cases("When?"), read_tide_if_listed)
    edit(root, body="Changed.")
    kept = verb(ws, "eval tide --show 1")
    assert kept.json() == result.json()
    assert (kept.results.model, kept.results.at[:2]) == ("ScriptedModel", "20")
    assert b"Ask the moon." in kept.iteration.skill()["SKILL.md"].data
    case = kept.results.cases[0]
    trace = kept.iteration.run(case.runs[0], case.id).trace()
    assert (trace.steps[0].args, trace.skills["tide"].files) == ({"file_path": TIDE}, ["SKILL.md"])


def test_the_layout_is_what_skill_creators_scripts_read(ws, root):
    def agent(prompt, system):
        return write_file("/sandbox/out/a.txt") if TIDE in system else "No."

    folder = root / evaluate(ws, cases("When?"), agent).results.folder / "eval-1"
    for place in (folder, folder / "with_skill"):
        about = json.loads((place / "eval_metadata.json").read_text())
        assert (about["eval_id"], about["prompt"]) == (1, "When?")
    assert {f.name for f in folder.glob("with_skill/run-1/outputs/*")} == {"answer.md", "out_a.txt"}
    assert (folder / "without_skill/run-1/outputs/answer.md").read_text() == "No."
    timing = json.loads((folder / "with_skill/run-1/timing.json").read_text())
    assert timing["total_duration_seconds"] > 0


def test_a_number_is_not_used_again_below_the_newest(ws, root):
    first, _ = (evaluate(ws, queries(a=True), read_tide_if_listed, "--runs 1") for _ in range(2))
    shutil.rmtree(root / first.results.folder)
    assert verb(ws, "eval tide --runs 1").iteration.number == 3


def test_a_stopped_eval_goes_on_without_paying_twice(ws, root):
    released = threading.Event()

    def agent(prompt, system):
        if prompt == "third":
            _thread.interrupt_main()
            released.wait(60)
        return read(TIDE)

    entries = [*queries(first=True), *cases("second", "third")]
    assert evaluate(ws, entries, agent, "--runs 1 --jobs 1").results.stopped
    released.set()
    assert evaluate(ws, entries, agent, "--runs 1 --resume --dry-run").runs == 2
    result = evaluate(ws, entries, read_tide_if_listed, "--runs 1 --resume")
    assert prompts(ws) == ["third", "third"]
    assert (result.iteration.number, result.results.statuses) == (1, {"finished": 5})
    assert not result.results.stopped
    with pytest.raises(SkillError, match="`--steps` was 6, and then 2"):
        verb(ws, "eval tide --runs 1 --steps 2 --resume")
    edit(root, body="Changed.")
    with pytest.raises(SkillError, match=r"iteration 1 cannot be mixed .* The skill changed"):
        verb(ws, "eval tide --runs 1 --resume")


def test_a_killed_eval_shows_and_keeps_what_had_finished(root, ws, cli):
    entries = queries(first=True, second=True)
    write(root, {"shared/tide/evals/triggers.json": json.dumps(entries)})
    assert subprocess.run([sys.executable, "-c", KILLED], cwd=root).returncode == -signal.SIGKILL
    assert cli("eval tide --show --json", 1)["statuses"]["finished"] == 1
    ws.model = model(read_tide_if_listed)
    assert verb(ws, "eval tide --runs 1 --resume").ok
    assert prompts(ws) == ["second"]


def test_runs_are_graded_again_without_being_made_again(ws):
    entries = [{"prompt": "When?", "assertions": ["Has moon"]}]
    assert evaluate(ws, entries, read_tide_if_listed, grader="Hm.").results.gain is None
    assert evaluate(ws, entries, None, "--resume").results.gain.value == 1
    entries[0]["assertions"] = [{"contains": "know"}]
    assert evaluate(ws, entries, None, "--resume").results.gain.value == -1
    assert not ws.model.requests


def test_compare_shows_the_diff_the_gain_and_what_flipped(ws, root, cli):
    def agent(prompt, system):
        return read(TIDE) if prompt != "ebb" or "ebb" in system else "No."

    edit(root, body="Ask the sun.\n")
    evaluate(ws, [*queries(ebb=True, flood=True), *cases("a", "b")], agent, "--runs 1")
    assert "only one iteration" in cli("compare tide", 1)
    edit(root, "Tells ebb and tides.")
    evaluate(ws, [*queries(ebb=True, flood=True), *cases("new", "b")], agent, "--runs 1")
    facts = cli("compare tide --json")
    assert "-Ask the sun.\n+Ask the moon." in facts["diff"]
    assert (facts["gain"]["value"], facts["gain"]["cases"]) == (1, 1)
    flips = [(flip["text"], flip["before"], flip["after"]) for flip in facts["changed"]]
    assert flips == [("ebb", 0, 1), ("b", 0, 1)]
    assert facts["notes"][0] == "Queries and cases that only one of them has are left out: 2."
    assert cli("compare tide 2 iteration-1 --json")["gain"]["value"] == -1
    assert "There are: 1, 2" in cli("compare tide 1 7", 1)
    text = cli("compare tide --html pages/compared.html")
    assert "Pass rate, iteration 1" in text
    page = (root / "pages/compared.html").read_text()
    assert page.index("Ask the sun.", page.index("side by side")) < page.rindex("Ask the moon.")


def test_compare_names_all_else_that_differs_before_the_gain(ws, root):
    def lookup():
        """Looks up a port."""

    entries = [{"prompt": "When?", "expected_output": "Six", "assertions": [{"python": CHECK}]}]
    write(root, {"shared/tide/evals/checks.py": "def holds(answer): return False\n"})
    evaluate(ws, entries, lambda *_: read(NOTES))
    verb(ws, "eval tide")
    assert verb(ws, "compare tide").json()["notes"] == ["The replies were scripted."]
    write(root, {"shared/tide/evals/checks.py": "def holds(answer): return True\n"})
    write(root, {"personal/notes/more.md": "More."})
    configure(root)
    write(root, {"skills.yaml": (root / "skills.yaml").read_text() + "\nsystem_prompt: Hush.\n"})
    ws.tools.append(lookup)
    entries[0]["expected_output"] = "Seven"
    loaded = evaluate(ws, entries, lambda *_: read(NOTES), "--load").text()
    assert "With `--load`" in loaded
    assert "differs from the last in: --load" in loaded
    above = verb(ws, "compare tide").text().partition("Gain in pass rate")[0]
    for words in (
        "may not come from the skill",
        "`--load` was not given, and then given.",
        "The checks' file evals/checks.py changed.",
        "The files of the skill notes changed.",
        "The system prompt changed.",
        "The tools changed.",
        "The expected output changed, in these cases: 1.",
    ):
        assert words in above


def test_a_page_holds_each_transcript_with_its_prompt(ws, root):
    evaluate(ws, queries(ebb=True), lambda *_: "<i>No idea.", "--runs 1 --html a.html")
    assert "Prompt: ebb\n\n&lt;i&gt;No idea." in (root / "a.html").read_text()


def test_errors_that_differ_only_in_a_number_are_one():
    errors = ["Cut (received 10 bytes).", "Cut (received 25 bytes).", "HTTP 429.", "HTTP 500."]
    counts = {"Cut (received 10 bytes). (The numbers vary.)": 2, "HTTP 429.": 1, "HTTP 500.": 1}
    assert count_errors(errors) == counts


def test_a_page_has_both_sides_pictures_and_steps_and_keeps_text_as_text(ws, root):
    draw = call("execute", command="printf '<svg/>' > chart.svg; echo '<b>x</b>' > '<u>.txt'")
    entries = cases("<script>When?")
    evaluate(ws, entries, lambda _, system: draw if TIDE in system else "<em>No.", "--html a.html")
    page = (root / "a.html").read_text()
    assert 'src="data:image/svg+xml;base64,PHN2Zy8+"' in page
    assert "<b>execute</b>" in page
    for text in ("script>When?", "em>No.", "u>.txt", "b>x"):
        assert f"<{text}" not in page
        assert f"&lt;{text.replace('>', '&gt;')}" in page


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("results.json", "[", "not the JSON that `eval` writes"),
        ("results.json", '{"format": 1, "skill": 3}', "not the JSON that `eval` writes"),
        ("results.json", '{"format": 99}', "Upgrade jupyter-skills"),
        ("skill/SKILL.md.txt", "Edited.", "it has been changed"),
    ],
)
def test_a_damaged_iteration_is_named(ws, root, cli, name, text, message):
    first, _ = (evaluate(ws, queries(a=True), read_tide_if_listed, "--runs 1") for _ in range(2))
    write(root / first.results.folder, {name: text})
    assert message in cli("compare tide", 1)
    assert "Trigger score" in cli("eval tide --show")
