"""Saving a run as a case, in a real kernel."""

import json

import pytest

from jupyter_skills.evals.appending import with_entries


def test_a_run_becomes_a_case_or_a_query_that_eval_runs(root, kernel):
    kernel.run("%load_ext jupyter_skills")
    assert "No agent has run yet" in kernel.run("%skills case notes", fails=True).error
    kernel.run(
        "from itertools import repeat\n"
        "from jupyter_skills import current_workspace\n"
        "from jupyter_skills.testing import ScriptedModel\n"
        "current_workspace().model = ScriptedModel(repeat('At six.'))"
    )
    kernel.run("%%skill_agent -o first\nWhen is the meeting?")
    kernel.run("%skills case notes --contains six")
    kernel.run("%%skill_agent --new\nWill it rain?")
    kernel.run("%skills case notes --trigger no")
    assert "already" in kernel.run("%skills case notes --trigger no", fails=True).error
    shown = kernel.run("%skills eval notes --runs 1")
    assert "Runs: 3 finished" in shown.text
    assert "side by side: When is the meeting?" in shown.html
    kernel.run("%skills case notes first")
    assert json.loads((root / "personal/notes/evals/evals.json").read_text())["evals"] == [
        {"id": 1, "prompt": "When is the meeting?", "assertions": [{"contains": "six"}]},
        {"id": 2, "prompt": "When is the meeting?", "expected_output": "At six."},
    ]
    for text in ("a,1", "b,2"):
        (root / "e.csv").write_text(text)
        kernel.run("%%skill_agent --new --input e.csv\nTotal /sandbox/e.csv.")
        kernel.run("%skills case notes")
    kernel.run("%%skill_agent\nAnd in euros?")
    assert "followed earlier turns" in kernel.run("%skills case notes", fails=True).error
    kernel.run("%skills case notes --alone")
    *_, first, second, alone = json.loads((root / "personal/notes/evals/evals.json").read_text())[
        "evals"
    ]
    assert first["prompt"] == "Total /sandbox/evals/files/e.csv."
    names = [*first["files"], *second["files"]]
    assert [(root / "personal/notes" / name).read_text() for name in names] == ["a,1", "b,2"]
    assert alone["prompt"] == "And in euros?"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("[]\n", '[\n  {\n    "id": 2\n  }\n]\n'),
        ('[{"id":1}]', '[{"id":1}, {"id": 2}]'),
        ('\ufeff[\n {"a": "\\u00e9]"}\n]', '\ufeff[\n {"a": "\\u00e9]"},\n {"id": 2}\n]'),
        (
            '{"a": [], "evals": [\n\t{\n\t\t"id": 1\n\t}\n], "z": 0}',
            '{"a": [], "evals": [\n\t{\n\t\t"id": 1\n\t},\n\t{\n\t\t"id": 2\n\t}\n], "z": 0}',
        ),
        ('{"prompt": "a"}', '[\n{"prompt": "a"},\n{"id": 2}\n]\n'),
    ],
)
def test_an_entry_is_added_in_the_files_own_layout(before, after):
    assert with_entries(before, [{"id": 2}]) == after
