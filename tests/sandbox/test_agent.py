"""The sandbox under the workspace's own agent."""

import os

from jupyter_skills.testing import ScriptedModel, call
from tests.support import make_skill, manifest, write
from tests.support.sandbox import GO, THREAD, Sleepers, add_settings, results, wait_until

SOURCES = """sources:
  shared: {path: skills}
  personal: {store: sqlite, scope: user}
subagents:
  - {name: reviewer, description: Reviews., system_prompt: Review., skills: [/skills/shared/]}
"""


def test_a_script_written_to_a_store_runs_at_once_and_not_in_a_subagent(ws, anywhere):
    make_skill(ws.root / "skills", "lab")
    add_settings(ws, SOURCES)
    folder = "/skills/personal/mine"
    replies = [
        call("write_file", file_path=f"{folder}/SKILL.md", content=manifest("mine")),
        call("write_file", file_path=f"{folder}/a.py", content="print(6 * 7)"),
        call("execute", command=f"python3 {folder}/a.py"),
    ]
    task = call("task", description="Look.", subagent_type="reviewer")
    looking = [call("execute", command="ls /skills"), lambda messages: messages[-1].text]
    model = ScriptedModel({"main": [replies, task, "Done."], "reviewer": looking})
    *_, ran, seen = results(ws.create_agent(model).invoke(GO, THREAD))
    assert ran.startswith("42\n")
    assert seen.startswith("shared\n[")


def test_a_script_approved_during_a_restart_runs_after_the_resume(ws, provider):
    make_skill(ws.root / "skills", "lab", {"a.sh": "echo old"})
    add_settings(ws, 'permissions: [{operations: [write], paths: ["/**"], mode: interrupt}]')
    edit = call(
        "edit_file", file_path="/skills/project/lab/a.sh", old_string="old", new_string="new"
    )
    run = call("execute", command="sh /skills/project/lab/a.sh")
    ws.create_agent(ScriptedModel([run, [edit, run]])).invoke(GO, THREAD)
    ws.close()
    ws.approve(ws.pending[0].id)
    resumed = ws.create_agent(ScriptedModel([run, "Done."])).invoke(None, THREAD)
    before, _, meanwhile, after = results(resumed)
    assert (before.split()[0], after.split()[0]) == ("old", "new")
    assert "the command did not run" in meanwhile


def test_a_python_entrypoint_runs_in_the_sandbox(ws, provider):
    code = """import os
def look(path):
    try:
        return open(path).read()
    except OSError:
        return f"refused in {os.getpid()}"
"""
    make_skill(ws.root / "skills", "lab", {"index.py": code}, entrypoint="index.py")
    write(ws.root, {"notes.txt": "secret"})
    script = f"""const {{ look }} = await import("@/skills/lab");
const answer = look("{ws.root}/notes.txt");
console.log(answer instanceof Promise, await answer);"""
    model = ScriptedModel([call("eval", code=script), "Done."])
    [result] = results(ws.create_agent(model).invoke(GO, THREAD))
    assert "true refused in " in result
    assert str(os.getpid()) not in result.split()


def test_the_stop_button_ends_an_agents_commands(ws, kernel):
    sleepers = Sleepers()
    kernel.run(f"""from jupyter_skills import current_workspace
from jupyter_skills.testing import ScriptedModel, call
commands = [call("execute", command={sleepers.script!r}) for _ in range(2)]
current_workspace().model = ScriptedModel([commands, "Done."])""")
    write(ws.root, {"skills.yaml": "sandbox: {timeout: 600}"})
    kernel.client.execute("%%skill_agent\nGo.", stop_on_error=False)
    wait_until(lambda: sleepers.count() == 3)
    kernel.manager.interrupt_kernel()
    kernel.run("pass")
    wait_until(lambda: sleepers.count() == 0)
