"""The child processes of test_durability.py. Each prints what it has been told is done."""

import contextlib
import itertools
import os
import random
import signal
import sys
import time

from jupyter_skills import Workspace
from jupyter_skills.distribution.transfer import plan_publish, publish
from jupyter_skills.errors import ConflictError
from jupyter_skills.skill.files import File


def files_of(take):
    """A skill whose every file, and even whose list of files, tells which take it is."""
    text = f"---\nname: tide\ndescription: Take {take}\n---\n"
    names = ["SKILL.md", "a.md", "scripts/b.py", f"only-{take % 3}/c.md"]
    return {name: File((text + "x" * 20_000).encode()) for name in names}


def change_for_ever(ready):
    ws = Workspace.open(".")
    for take in itertools.count(random.randrange(10**6)):
        ws.gate.replace("/skills/personal/tide", files_of(take), action="install")
        copies = plan_publish(ws, "/skills/personal/tide")
        os.write(ready, b".")
        publish(copies, force=True)
        ws.write("/skills/personal/notes.md", str(take % 10) * 100_000)


def kill():
    """For each line of input, fork a writer and kill it in mid-work. Forking saves the imports."""
    chance = random.Random(0)
    with Workspace.open(".") as ws:
        ws.can("write", "/skills/shared")
    for _ in sys.stdin:
        waiting, ready = os.pipe()
        if not (child := os.fork()):
            change_for_ever(ready)
        os.close(ready)
        os.read(waiting, 1)
        time.sleep(chance.uniform(0, 0.03))
        os.kill(child, signal.SIGKILL)
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
        os.close(waiting)


def race(name):
    ws = Workspace.open(".")
    print("ready", flush=True)
    sys.stdin.readline()
    for number in range(10):
        print("wrote", ws.write("/skills/shared/same.md", f"{name} {number}").id)
        print("asked", ws.write(f"/skills/personal/{name}-{number}.md", name).id)
        for request in ws.pending:
            with contextlib.suppress(ConflictError):
                print("approved", ws.approve(request.id).id)
        while True:
            with contextlib.suppress(ConflictError):
                count = ws.library.sources["shared"].current("count")
                new = str(int(count.data) + 1 if count else 1)
                ws.write("/skills/shared/count", new, expected=count.version if count else "")
                break


if __name__ == "__main__":
    {"kill": kill, "race": race}[sys.argv[1]](*sys.argv[2:])
