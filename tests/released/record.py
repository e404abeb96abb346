"""Record what this checkout stores, as the fixtures of its format.

Run `python -m tests.released.record FOLDER` on the release that first has a format. Never record a
format twice: its fixtures stand for what users already have.
"""

import os
import re
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import chdir, closing
from pathlib import Path

from jupyter_skills import Workspace
from jupyter_skills.commands.cli import main
from jupyter_skills.testing import ScriptedModel, call
from tests.support import make_skill, manifest, write
from tests.support.postgres import Server

CONFIG = """\
org: acme
sources:
  project: {{path: skills}}
  shared: {{store: {store}, scope: org}}
  personal: {{store: {store}, scope: user}}
conversations: {store}
permissions:
  - {{operations: [write], paths: ["/skills/personal/diary/**"], mode: interrupt}}
"""
THREAD = {"configurable": {"thread_id": "ticket-1"}}


def work(root, store):
    """Leave one of everything that a workspace stores, as the user ada."""
    write(root, {"skills.yaml": CONFIG.format(store=store), "AGENTS.md": "Times are in UTC.\n"})
    files = {
        "index.py": "def high():\n    return 12\n",
        "chart.bin": b"\x00\xff",
        "evals/triggers.json": '[{"query": "When is high tide?", "should_trigger": true}]',
    }
    make_skill(root / "skills", "tide", files, entrypoint="index.py")
    make_skill(root / "skills", "gone")
    with chdir(root), Workspace.open(root) as ws:
        assert main(["publish", "tide", "--to", "shared"]) == 0
        assert main(["fork", "tide"]) == 0
        ws.delete("/skills/project/gone")
        ws.approve(ws.write("/skills/personal/diary/SKILL.md", manifest("diary")).id)
        ws.reject(ws.write("/skills/personal/diary/no.md", "No.\n").id, "Not that.")
        unseen = call("write_file", file_path="/skills/personal/tide/extra.py", content="X = 1\n")
        agent = ws.create_agent(ScriptedModel([unseen, "Noted."]))
        agent.invoke({"messages": [("user", "The harbour is Brest.")]}, THREAD)
        entry = call("write_file", file_path="/skills/personal/diary/day.md", content="Rain.\n")
        assert ws.agents.run("Write my diary.", model=ScriptedModel([entry])).status == "paused"
        read = call("read_file", file_path="/skills/personal/tide/SKILL.md")
        ws.model = ScriptedModel([read, "At noon."])
        if store == "sqlite":
            from jupyter_skills.commands import parser, verbs

            args = parser.VerbParser("", verbs).parse_verb(["eval", "tide", "--runs", "1"])
            assert args.run(ws, args).ok


def keep(root, target):
    """Copy a workspace, with its databases as SQL and its state in a folder that git takes."""
    for database in root.glob(".jupyter-skills/*.sqlite"):
        with closing(sqlite3.connect(database)) as connection:
            database.with_suffix(".sql").write_text("\n".join(connection.iterdump()) + "\n")
    left_out = shutil.ignore_patterns("*.sqlite*", "*.lock", ".gitignore")
    shutil.copytree(root, target, ignore=left_out)
    (target / ".jupyter-skills").rename(target / "state")


def record(target):
    os.environ["JUPYTER_SKILLS_USER"] = "ada"
    server = Server()
    server.start()
    try:
        url = os.environ["SKILLS_DB"] = server.new_database()
        for name, store in [("sqlite", "sqlite"), ("postgres", "$SKILLS_DB")]:
            with tempfile.TemporaryDirectory() as folder:
                work(Path(folder), store)
                keep(Path(folder), target / name)
        command = [server.bin / "pg_dump", "--inserts", "--no-owner", "--no-privileges", url]
        dump = subprocess.check_output(command, text=True)
        (target / "postgres.sql").write_text(re.sub(r"(?m)^(--|\\|$).*\n", "", dump))
    finally:
        server.stop()
        shutil.rmtree(server.folder)


if __name__ == "__main__":
    record(Path(sys.argv[1]).resolve())
