"""`tune`, on an agent that takes the first skill whose description has a word of the request."""

import json
import re

import pytest

from jupyter_skills import SkillError
from jupyter_skills.agent.running.agents import Agents
from jupyter_skills.evals.suite import Query
from jupyter_skills.evals.tuning.neighbours import Neighbours
from jupyter_skills.evals.tuning.parts import split
from tests.support import make_skill, write
from tests.support.agent import configure
from tests.support.evals import NOTES, model, queries, read, verb

BETTER = "Keeps notes and minutes."


def by_words(prompt, system):
    for name in ("notes", "diary"):
        listed = re.search(rf"\b{name}\W+ (Keeps .*)", system)
        if listed and prompt.split()[0] in listed[1]:
            return read(f"/skills/personal/{name}/SKILL.md")
    return "No."


def trigger_set(each_kind):
    wanted = {f"minutes {n}": True for n in range(each_kind)}
    return queries(**wanted, **{f"weather {n}": False for n in range(each_kind)})


def tune(ws, options="", each_kind=2, proposer=None):
    if each_kind:
        write(ws.root, {"personal/notes/evals/triggers.json": json.dumps(trigger_set(each_kind))})
    ws.model = model(by_words, proposer=proposer or json.dumps({"description": BETTER}))
    return verb(ws, f"tune notes --runs 1 {options}")


def test_the_proposer_sees_only_training_and_the_figure_is_from_a_third_part(ws, capsys):
    result = tune(ws, each_kind=10)
    assert "Estimated tokens sent" in "".join(capsys.readouterr())
    facts = result.json()
    best = facts["best"]
    assert (best["description"], best["origin"], facts["optimistic"]) == (BETTER, "model", False)
    training, validation, test = ({q["query"] for q in best[p]} for p in best["scores"])
    assert len(training | validation | test) == len(training) + len(validation) + len(test) == 20
    [sent] = [m[-1].text for m in ws.model.requests if "Write a better" in m[0].text]
    assert set(re.findall(r"(?:minutes|weather) \d", sent)) == {q for q in training if "min" in q}
    assert (facts["gain"]["value"], facts["gain"]["cases"]) == (0.5, len(test))
    assert "had no part in the choice" in result.text()
    assert (ws.find("notes").description, ws.history()) == ("Keeps notes.", [])
    asked = len(ws.model.requests)
    assert "+description: Keeps notes and minutes." in result.apply().text()
    assert (ws.find("notes").description, len(ws.model.requests)) == (BETTER, asked)


def test_failures_reach_the_proposer_wherever_the_split_put_them(ws, root):
    entries = trigger_set(4)
    parts = split([Query(each["query"], each["should_trigger"]) for each in entries], trains=True)
    hard = [query.text for query in parts.validation if query.should_trigger]
    write(root, {"personal/notes/evals/triggers.json": json.dumps(entries)})

    def agent(prompt, system):
        is_taken = "minutes" in prompt and (prompt not in hard or BETTER in system)
        return read(NOTES) if is_taken else "No."

    ws.model = model(agent, proposer=json.dumps({"description": BETTER}))
    assert verb(ws, "tune notes --runs 1 --apply").json()["best"]["description"] == BETTER
    [sent] = [m[-1].text for m in ws.model.requests if "Write a better" in m[0].text]
    assert [query in sent for query in hard] == [True, False]
    assert "fails no training query" in verb(ws, "tune notes --runs 1").text()


def test_with_few_queries_the_figure_is_said_to_be_optimistic(ws):
    result = tune(ws, f"--candidate 'Keeps minutes, weather.' '{BETTER}' --apply")
    assert [c["origin"] for c in result.json()["candidates"]] == ["current", "given", "given"]
    assert "optimistic" in result.text()
    assert "optimistic" in result.html()
    assert ws.find("notes").description == BETTER
    assert len(ws.history()) == 1


def test_a_gain_is_not_stolen_from_a_neighbour(ws, root):
    theirs = {"evals/triggers.json": json.dumps(queries(secrets=True))}
    make_skill(root / "personal", "diary", theirs, description="Keeps notes of secrets.")
    result = tune(ws, f"--candidate 'Keeps minutes and secrets.' '{BETTER}' --apply")
    assert "It takes the query 'secrets' from diary." in result.text()
    assert ws.find("notes").description == BETTER


@pytest.mark.parametrize("how", ["--candidate 'Keeps minutes, passwords.'", "--rounds 1"])
def test_a_skill_that_overlap_does_not_name_is_guarded_at_the_cost_shown(ws, root, how):
    theirs = queries(**{f"other {n}": True for n in range(3)}, passwords=True)
    files = {"evals/triggers.json": json.dumps(theirs)}
    make_skill(root / "personal", "diary", files, description="Hides what is private.")
    write(root, {"personal/notes/evals/triggers.json": json.dumps(trigger_set(2))})

    def agent(prompt, system):
        is_ours = prompt.split()[0] in re.search(r"\bnotes\W+ (Keeps .*)", system)[1]
        return read(NOTES) if is_ours else read("/skills/personal/diary/SKILL.md")

    ws.model = model(agent, proposer='{"description": "Keeps minutes, passwords."}')
    forecast = verb(ws, f"tune notes --runs 1 {how} --dry-run")
    result = verb(ws, f"tune notes --runs 1 --steps 1 {how} --apply")
    assert "It takes the query 'passwords' from diary." in result.text()
    assert ws.history() == []
    runs = [m for m in ws.model.requests if len(m) == 2 and "Write a better" not in m[0].text]
    assert len(runs) == forecast.runs == 2 * (4 + 4)


def test_of_many_queries_of_other_skills_the_closest_are_guarded(ws, root):
    theirs = queries(**{f"other {n}": True for n in range(30)}, passwords=True)
    files = {"evals/triggers.json": json.dumps(theirs)}
    make_skill(root / "personal", "diary", files, description="Hides what is private.")
    neighbours = Neighbours(ws, ws.find("notes"), ["Keeps notes."])
    chosen = neighbours.queries("Keeps passwords.")["diary"]
    assert (chosen[0].text, len(chosen), neighbours.count()) == ("passwords", 20, 20)
    assert neighbours.notes("Keeps passwords.")[-1].endswith("not run: 11.")


def test_the_command_line_advises_no_python(ws, cli, monkeypatch):
    tune(ws, "--dry-run")
    monkeypatch.setattr(Agents, "choose", lambda *_: ws.model)
    text = cli(f"tune notes --runs 1 --candidate '{BETTER}'")
    assert "with `--apply`" in text
    assert "apply()" not in text


def test_a_description_that_is_no_better_is_not_applied(ws):
    result = tune(ws, "--candidate 'Keeps lists.' --apply")
    assert "The current description stays" in result.text()
    assert ws.history() == []


def test_the_change_goes_through_the_gate(ws, root):
    configure(root, mode="deny")
    with pytest.raises(SkillError, match=r"(?i)den(y|ie)|rule"):
        tune(ws, "--apply")
    assert not ws.model.requests


def test_an_edit_that_was_made_meanwhile_is_not_lost(ws):
    result = tune(ws)
    ws.write(NOTES, ws.read(NOTES) + "More.\n")
    assert not result.apply().ok
    assert ws.read(NOTES).endswith("More.\n")
    assert "Nothing was changed" in result.text()


def test_only_the_description_changes(ws, root):
    text = "\ufeff---\nname: notes # mine\ndescription: >\n  Keeps\n  notes.\n\nx: 1\n---\nHi"
    text = text.replace("\n", "\r\n")
    write(root, {"personal/notes/SKILL.md": text})
    tune(ws, "--candidate 'Keeps minutes: all.' --apply")
    changed = text.replace(">\r\n  Keeps\r\n  notes.", "'Keeps minutes: all.'")
    assert (root / "personal/notes/SKILL.md").read_bytes() == changed.encode()


def test_a_folder_in_no_source_is_evaluated_compared_and_tuned(ws, tmp_path):
    files = {"evals/triggers.json": json.dumps(trigger_set(2))}
    folder = make_skill(tmp_path / "elsewhere", "diary", files, description="Keeps days.")

    def agent(prompt, system):
        is_wanted = "minutes" in prompt and BETTER in system
        return read(re.search(r"/skills/\S+diary/SKILL.md", system)[0]) if is_wanted else "No."

    ws.model = model(agent)
    verb(ws, f"eval {folder} --runs 1")
    assert verb(ws, f"tune {folder} --runs 1 --candidate '{BETTER}'").apply().ok
    assert BETTER in (folder / "SKILL.md").read_text()
    assert verb(ws, f"eval {folder} --runs 1 --baseline previous").json()["gain"]["value"] == 0.5
    assert len(verb(ws, f"compare {folder}").json()["changed"]) == 2


def test_a_dry_run_shows_the_cost_and_calls_no_model(ws):
    forecast = tune(ws, "--dry-run --rounds 2")
    assert (forecast.runs, forecast.tokens > 0, ws.model.requests) == (3 * 4, True, [])


def test_a_proposal_that_no_skill_may_have_is_reported(ws):
    result = tune(ws, "--rounds 1 --apply", proposer=json.dumps({"description": "x" * 2000}))
    assert "1 to 1024 characters, not 2000" in result.text()
    assert (result.ok, ws.history()) == (False, [])


def test_runs_that_fail_choose_nothing(ws):
    def fail(prompt, system):
        raise ConnectionError("No route.")

    tune(ws, "--dry-run")
    ws.model = model(fail)
    result = verb(ws, f"tune notes --runs 1 --candidate '{BETTER}' --apply")
    assert "No route" in result.text()
    assert (result.ok, ws.history(), len(ws.model.requests)) == (False, [], 4)


def test_a_draft_is_marked_as_model_written(ws, root):
    result = tune(ws, each_kind=0, proposer=json.dumps({"queries": trigger_set(2)}))
    file = root / "personal/notes/evals/triggers.json"
    assert "model-written draft" in result.text()
    assert not file.exists()
    result.apply()
    assert json.loads(file.read_text()) == [q | {"written_by": "model"} for q in trigger_set(2)]
    for line in ("eval notes", f"tune notes --candidate '{BETTER}'"):
        assert "not yet reviewed: 4" in verb(ws, f"{line} --runs 1").text()


def test_the_parts_do_not_depend_on_the_order_and_need_both_kinds():
    each = [Query(entry["query"], entry["should_trigger"]) for entry in trigger_set(10)]
    assert split(each, trains=True) == split(each[::-1], trains=True)
    with pytest.raises(SkillError, match="near misses"):
        split(each[:10], trains=True)
