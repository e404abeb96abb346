"""Saving a run as a case, in a real kernel."""

import json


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
