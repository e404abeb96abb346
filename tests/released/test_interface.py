"""Each name, verb, flag and JSON key of a released manual still exists. Only add to this file."""

import inspect

import pytest

import jupyter_skills
from jupyter_skills import testing
from jupyter_skills.commands.cli import main
from tests.support import make_skill, write

VERBS = {
    "agents": "",
    "approve": "",
    "can": "",
    "check": "--fix --strict",
    "context": "--agent --full",
    "eval": "--file --only --runs --jobs --threshold --model --grader --load --output --dry-run",
    "fork": "--to",
    "history": "-n",
    "init": "",
    "install": "--source --skill --ref --force",
    "list": "",
    "new": "--template --source --description",
    "pack": "-o",
    "pending": "",
    "publish": "--to --dry-run --force",
    "reject": "-m",
    "restore": "",
    "resume": "",
    "run": "--input --stdin --timeout",
    "show": "",
    "test": "--timeout",
    "trust": "--dry-run",
    "tutorial": "",
    "unload": "",
}
MAGICS = {
    "%load_skill": "ALIAS",
    "%skill_run": VERBS["run"],
    "%skills": "panel",
    "%%skill_agent": "--new --agent --out --tool --model",
    "%%skill_js": "--in --out --timeout --reset",
    "%%skill_write": "path",
}
PROBLEM = "path line code severity message"


def lacks(thing, names):
    return [name for name in names.split() if not hasattr(thing, name)]


@pytest.mark.parametrize("verb", VERBS)
def test_verbs_and_their_flags(verb, capsys):
    with pytest.raises(SystemExit):
        main([verb, "--help"])
    words = capsys.readouterr().out.replace(",", " ").split()
    assert {"--json", *VERBS[verb].split()} <= set(words)


def test_magics_and_their_flags(kernel):
    for magic, flags in MAGICS.items():
        shown = kernel.run(f"{magic} --help" + "\n." * magic.startswith("%%")).text
        assert [flag for flag in flags.split() if flag not in shown] == []


def test_json_keys(root, cli):
    make_skill(root / "skills", "tide")
    write(root, {"skills/broken/SKILL.md": "No frontmatter."})
    listed, checked = cli("list --json"), cli("check --json", 1)
    refused = cli("show nothing --json", 1)
    assert {"name", "description", "source", "path"} <= listed["skills"][0].keys()
    assert {"name", "path", "meets_spec", "stock", "stock_reason"} <= checked["skills"][0].keys()
    assert checked["fixes"] == []
    assert refused["error"]
    for answer in (listed, checked, refused):
        assert set(PROBLEM.split()) <= answer["problems"][0].keys()


def test_python_names(root, ws):
    exported = "InterpreterMiddleware SkillError SkillSyncMiddleware Workspace current_workspace"
    assert not lacks(jupyter_skills, f"{exported} import_skill")
    assert not lacks(testing, "ScriptedModel call")
    assert not lacks(ws, "open skills problems load unload loaded import_skill can read version")
    assert not lacks(ws, "write delete pending approve reject history run_script model tools")
    assert not lacks(ws, "create_agent close sandboxes")
    assert not lacks(ws.sandboxes, "use status")
    assert not lacks(jupyter_skills.SkillError(""), "path line")

    make_skill(root / "skills", "tide", {"scripts/a.py": "print(1)"})
    write(root, {"skills/broken/SKILL.md": "No frontmatter."})
    assert not lacks(ws.skills["tide"], "name description metadata body source path")
    assert not lacks(ws.problems[0], PROBLEM)
    assert not lacks(ws.can("read", "/skills/project/tide"), "mode rule")
    assert not lacks(ws.write("/skills/project/tide/a.md", "A."), "id status path diff")
    assert not lacks(ws.run_script("tide", "a.py"), "stdout stderr exit_code files")
    model = testing.ScriptedModel(["Done."])
    trace = ws.agents.run("Go.", model=model)
    assert not lacks(trace, "answer steps skills input_tokens output_tokens status")
    assert not lacks(model, "requests")
    assert not lacks(ws.create_agent(model).checkpointer, "delete_thread")


@pytest.mark.parametrize(
    ("function", "arguments"),
    [
        (jupyter_skills.Workspace.write, "path text expected"),
        (jupyter_skills.Workspace.delete, "path expected"),
        (jupyter_skills.Workspace.reject, "id message"),
        (jupyter_skills.Workspace.history, "about limit"),
        (jupyter_skills.Workspace.run_script, "name script timeout stdin inputs"),
        (jupyter_skills.Workspace.create_agent, "model tools middleware checkpointer"),
        (jupyter_skills.InterpreterMiddleware.__init__, "backend sources"),
        (jupyter_skills.SkillSyncMiddleware.__init__, "sandbox backend sources"),
    ],
)
def test_python_arguments(function, arguments):
    inspect.signature(function).bind_partial(None, **dict.fromkeys(arguments.split()))
