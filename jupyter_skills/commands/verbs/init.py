"""Write a commented skills.yaml, with a read-only shared source and a writable personal one."""

from argparse import Namespace

from jupyter_skills.commands.result import Message
from jupyter_skills.errors import ConflictError
from jupyter_skills.sources.disk import write_whole
from jupyter_skills.sources.paths import within
from jupyter_skills.sources.spec import SourceSpec, for_user
from jupyter_skills.sources.state import CONFIG
from jupyter_skills.workspace import Workspace

_TEXT = """\
# Each source is mounted at /skills/<name>/. When two skills have one name, the later source wins.
sources:
{others}  shared: {{path: {shared}}}
  # With `scope: user`, each user has a folder of their own in it.
  personal: {{path: {personal}, scope: user}}
  # Or, to keep personal skills out of git, in a database with a backup in your data folder:
  # personal: {{store: sqlite, scope: user}}
  # A team's database. The variable holds its whole URL.
  # team: {{store: $SKILLS_DB, scope: org}}

# The first rule that matches decides, and what no rule matches is allowed.
permissions:
  - {{operations: [write], paths: ["/skills/shared/**"], mode: deny}}
  # To approve each change before it is made:
  # - {{operations: [write], paths: ["/skills/personal/**"], mode: interrupt}}
  - {{operations: [write], paths: ["/skills/personal/**"], mode: allow}}

# Files that are always in the agent's prompt. Without this key: AGENTS.md, if it exists.
# memory: [AGENTS.md]

# The model of %%skill_agent: any name that LangChain's init_chat_model takes.
# model: anthropic:claude-sonnet-4-6

# sandbox: {{provider: local, network: false, timeout: 60}}
"""


def run(workspace: Workspace, args: Namespace) -> Message:
    from jupyter_skills.config.writer import source_lines

    file = workspace.root / CONFIG
    if file.exists():
        raise ConflictError("This exists already, and is left as it is.", path=CONFIG)
    # The skills that are found today must still be found.
    shared = "skills/shared"
    homes = [skill.home for skill in workspace.skills.everything]
    if any(home.source == "project" and not within(home.location, shared) for home in homes):
        shared = "skills"
    others = {name: spec for name, spec in workspace.config.sources.items() if name != "project"}
    lines = source_lines(others)
    personal = "personal-skills" if shared == "skills" else "skills/personal"
    own = for_user({"personal": SourceSpec(personal, scope="user")}, workspace.user)["personal"]
    for folder in (workspace.root / shared, workspace.root / str(own.path)):
        folder.mkdir(parents=True, exist_ok=True)
        if not any(folder.iterdir()):
            (folder / ".gitkeep").touch()  # or a clone would lack the source's folder
    write_whole(file, _TEXT.format(others=lines, shared=shared, personal=personal).encode())
    workspace.notify()
    also = f" It also names the sources that were found: {', '.join(others)}." * bool(others)
    where = f"Shared skills go in {shared}/, and yours in {own.path}/."
    return Message(f"Wrote {CONFIG}. {where}{also}")
