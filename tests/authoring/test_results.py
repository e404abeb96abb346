"""A test result belongs to the content that it was made from."""

from jupyter_skills.authoring.testing.results import last_result
from jupyter_skills.authoring.testing.runner import run_tests
from tests.support import make_skill, write


def test_a_result_is_current_only_for_the_files_that_ran(root, ws, cli):
    test = "def test_it():\n    assert '@/skills/moon'\n"
    tide = make_skill(root / "skills/shared", "tide", {"tests/test_it.py": test, "a.txt": "1"})
    moon = make_skill(root / "skills/shared", "moon", {"b.txt": "1"})
    sun = make_skill(root / "skills/shared", "sun")
    cli("init")
    result = run_tests(ws, "tide")
    skill = ws.find("tide")

    write(sun, {"c.txt": "Not imported."})
    assert last_result(ws, skill) == (result, True)
    for folder, name in (tide, "a.txt"), (moon, "b.txt"):
        write(folder, {name: "2"})
        assert last_result(ws, skill) == (result, False)
        write(folder, {name: "1"})
        assert last_result(ws, skill) == (result, True)
    cli("fork tide")
    assert last_result(ws, ws.find("tide")) is None
