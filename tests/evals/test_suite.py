"""Files of queries and cases, in the forms that the guides show and as people save them."""

import json

import pytest

from jupyter_skills import SkillError
from jupyter_skills.evals.suite import Assertion, Query, read_suite
from tests.support import write
from tests.support.evals import evaluate, queries, read_tide_if_listed

CASE = {"id": 1, "prompt": "When?", "expected_output": "At six.", "files": ["evals/files/port.csv"]}
FORMS = {
    "skill-creator": {"skill_name": "tide", "evals": [CASE | {"expectations": ["Says six"]}]},
    "agentskills.io": {"skill_name": "tide", "evals": [CASE | {"assertions": ["Says six"]}]},
    "one to a file": {
        "skills": ["tide"],
        "query": "When?",
        "files": ["files/port.csv"],
        "expected_behavior": ["Says six"],
    },
    "eval_metadata": {
        "eval_id": 1.0,
        "eval_name": "when",
        "prompt": "When?",
        "files": "evals/files/port.csv",
        "assertions": [{"text": "Says six"}],
    },
    "a list": [{"question": "When?", "files": ["files/port.csv"], "expected_behavior": "Says six"}],
}


def suite_of(ws, files):
    write(ws.root / "shared/tide/evals", {"files/port.csv": "Brest\n", **files})
    return read_suite(ws.find("tide"))


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n")])
def test_each_form_gives_the_same_case(ws, form, encoding, newline):
    name = "when.json" if form == "one to a file" else "evals.json"
    data = json.dumps(FORMS[form], indent=2).replace("\n", newline).encode(encoding)
    [case] = suite_of(ws, {name: data, "orders.json": "[1, 2]"}).cases
    assert (case.id, case.prompt, [*case.files.values()]) == ("1", "When?", [b"Brest\n"])
    assert case.assertions == (Assertion("text", "Says six"),)


def test_a_key_that_means_nothing_is_named(ws):
    suite = suite_of(ws, {"evals.json": json.dumps([CASE | {"attachments": [], "eval_name": "a"}])})
    assert suite.notes() == ["Keys in the eval files that are ignored: 'attachments'."]


def test_a_set_that_was_split_for_training_counts_each_query_once(ws):
    files = {
        "eval_queries.json": queries(a=True, b=False),
        "train_queries.json": queries(a=True),
        "validation_queries.json": queries(b=False),
    }
    suite = suite_of(ws, {name: json.dumps(entries) for name, entries in files.items()})
    assert suite.queries == [Query("a", True), Query("b", False)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[\n{"query": "a", "should_trigger": true},\n]', r"evals.json:\d: This is not JSON"),
        ('[\n{"query": "a",\n"should_trigger": "false"}]', "evals.json:3: .* true or false"),
        ('[{"prompt": "a", "assertion": ["b"]}]', "Did you mean 'assertions'"),
        ('[{"prompt": "a", "file": ["files/a.csv"]}]', "Did you mean 'files'"),
        ('[{"prompt": "a", "assertions": [{"regex": "a", "files": "b"}]}]', "Did you mean 'file'"),
        ('[{"prompt": "a", "files": ["../notes/SKILL.md"]}]', "has no file"),
        ('[{"id": 1, "prompt": "a"}, {"id": 1, "prompt": "b"}]', "Two cases have the id"),
        ('[{"prompt": "a", "prompt": "b"}]', "the key 'prompt' twice"),
        ('[{"prompt": "a", "assertions": [{"contain": "b"}]}]', "Did you mean 'contains'"),
        ('[{"prompt": "a", "assertions": [{"contains": 12}]}]', "takes text here"),
        ('[{"prompt": "a", "assertions": [{"regex": "("}]}]', "no regular expression"),
        ('[{"prompt": "a", "assertions": [{"python": "evals/c.py:gud"}]}]', "no function 'gud'"),
        ("\n", "The file is empty"),
        ("[]", "nothing to run"),
    ],
)
def test_a_bad_file_is_refused_before_any_run(ws, text, message):
    write(ws.root, {"shared/tide/evals/c.py": "def good(answer): ...\n"})
    with pytest.raises(SkillError, match=message):
        evaluate(ws, text, read_tide_if_listed)
    assert not ws.model.requests
