"""`%load_skill` and the Load button neither replace a name nor load what is broken."""

from tests.support import make_skill

LOADED = "from jupyter_skills import current_workspace\ncurrent_workspace().loaded"


def test_load_skill_keeps_names_and_refuses_broken_code(root, kernel):
    for name in ("json", "sum"):
        make_skill(root / "skills", name, {"main.py": "RATE = 21"}, entrypoint="main.py")
    make_skill(root / "skills", "broken", {"main.py": "def ("}, entrypoint="main.py")

    assert "`%load_skill json as json_skill`" in kernel.run("import json\n%load_skill json").text
    assert "`sum` is in use" in kernel.run("%load_skill sum").text
    assert kernel.run("json.dumps(sum([1, 2]))").text == "'3'"
    assert kernel.run("%load_skill json as json\njson.RATE").text.endswith("21")
    assert "in use" not in kernel.run("%load_skill json").text

    assert "main.py" in kernel.run("%load_skill broken", fails=True).error
    assert kernel.run(LOADED).text == "('json', 'sum')"

    error = kernel.run("%load_skill", fails=True).error
    assert "required: NAME" in error
    assert "NAME, as ALIAS" not in error
