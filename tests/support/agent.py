"""What the agent's tests share."""

from jupyter_skills.testing import ScriptedModel, call
from tests.support import make_skill, write

CONFIG = """\
sources:
  shared: {{path: shared}}
  personal: {personal}
permissions:
  - {{operations: [write], paths: ["/skills/shared/**"], mode: deny}}
  - {{operations: [write], paths: ["/skills/personal/**"], mode: {mode}}}
{rules}
subagents:
  - name: reviewer
    description: Reviews reports.
    system_prompt: Check every figure.
    skills: [/skills/shared/]
  - {{name: clerk, description: Files things., skills: [/skills/personal/]}}
  - {{name: blank, description: Has no skills.}}
{more}
"""
NOTE = "/skills/personal/notes/note.md"


def configure(root, *, mode="allow", hidden=(), personal="{path: personal}", more=""):
    """Write a skills.yaml in which `mode` rules the personal source."""
    rules = f"  - {{operations: [read], paths: {list(hidden)}, mode: deny}}" if hidden else ""
    text = CONFIG.format(mode=mode, rules=rules, personal=personal, more=more)
    write(root, {"skills.yaml": text})


def furnish(root, **settings):
    """Give a workspace memory, a shared skill `tide` with a helper, and a personal one, `notes`."""
    configure(root, **settings)
    write(root, {"AGENTS.md": "Times are in UTC.\n"})
    files = {
        "index.ts": "/** The next high tide. */\nexport const next = (at: number) => at + 12;\n",
        "references/ports.md": "Brest\nCork\n",
    }
    tide = {"description": "Tells the tides.", "body": "Ask the moon.\n", "entrypoint": "index.ts"}
    make_skill(root / "shared", "tide", files, **tide)
    make_skill(root / "personal", "notes", description="Keeps notes.", body="Be brief.\n")


def play(ws, *replies, **options):
    """Run the agent on these replies, and a last one that ends the run."""
    return ws.agents.run("Go.", model=ScriptedModel([*replies, "Done."]), **options)


def use(ws, tool, agent="main", **arguments):
    """Have an agent call one tool, and return that step."""
    trace = play(ws, call(tool, **arguments), agent=agent)
    assert trace.status == "finished", trace.error
    return trace.steps[0]


def write_file(path=NOTE, content="Hello.\n"):
    return call("write_file", file_path=path, content=content)


def task(agent):
    return call("task", description="Do it.", subagent_type=agent)
