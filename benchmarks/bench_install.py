"""`install --all` beside `npx skills add --all`, and the memory that a large skill takes."""

import itertools
import json
import os
import random
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Ratio, make_skills, manifest, medians

COUNT = 100
NPX_SKILLS = "skills@>=1.5.18 <=1.7.4"  # npm takes the newest that runs on this Node
FILE_MIB = 48
OURS = [sys.executable, "-c", "import sys, jupyter_skills.commands.cli as c; sys.exit(c.main())"]


def run(folder: Path) -> Iterator[Ratio]:
    environment = os.environ | {"DISABLE_TELEMETRY": "1", "DO_NOT_TRACK": "1"}
    environment |= {"JUPYTER_DATA_DIR": str(folder / "data"), "GIT_ALLOW_PROTOCOL": "file"}
    numbers = itertools.count()

    def call(where: Path, *words: str | Path) -> float:
        """Run a command, and return its peak memory in MB."""
        quiet = subprocess.DEVNULL
        process = subprocess.Popen(words, cwd=where, env=environment, stdin=quiet, stdout=quiet)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        assert process.returncode == 0, words
        return usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)

    def workspace() -> Path:
        made = folder / f"workspace-{next(numbers)}"
        (made / ".git").mkdir(parents=True)
        return made

    origin = folder / "origin"
    make_skills(origin / "skills", COUNT)
    git = ["git", "-c", "user.name=a", "-c", "user.email=a@example.org"]
    for words in (["init", "-qb", "main"], ["add", "."], ["commit", "-qm", "Add"]):
        call(origin, *git, *words)
    call(folder, "npm", "install", "--silent", "--ignore-scripts", "--prefix", folder, NPX_SKILLS)

    def ours() -> None:
        call(where := workspace(), *OURS, "install", origin.as_uri(), "--all")
        assert len(os.listdir(where / "skills")) == COUNT

    def theirs() -> None:  # started directly, which spares it the time of npx itself
        program = folder / "node_modules/.bin/skills"
        call(where := workspace(), program, "add", origin.as_uri(), "--all")
        assert len(os.listdir(where / ".agents/skills")) == COUNT

    times = medians(ours, theirs, rounds=3)
    version = json.loads((folder / "node_modules/skills/package.json").read_text())["version"]
    against = f"`npx skills add --all`, {version}"
    yield Ratio(f"Install {COUNT} skills from git", times[0], times[1], against, faster=1)

    def peaks(mebibytes: int) -> list[float]:
        author, users = workspace(), [workspace(), workspace()]
        (users[1] / "skills.yaml").write_text("sources: {team: {store: sqlite}}")
        skill = author / "skills/skill-0"
        skill.mkdir(parents=True)
        (skill / "SKILL.md").write_text(manifest(0))
        found = []
        for options in ([], ["--force"]):
            with (skill / "data.bin").open("wb") as stream:
                stream.writelines(random.randbytes(2**20) for _ in range(mebibytes))
            packing = call(author, *OURS, "pack", "skill-0")
            found += (call(u, *OURS, "install", author / "skill-0.skill", *options) for u in users)
        return [packing, *found]

    skill = f"a skill of {FILE_MIB} MiB"
    places = ["in a folder", "in SQLite"]
    names = [f"pack {skill}", *(f"{v} {skill} {p}" for v in ("install", "replace") for p in places)]
    for name, large, small in zip(names, peaks(FILE_MIB), peaks(0), strict=True):
        size = FILE_MIB * 2**20 / 1e6
        yield Ratio(f"Memory to {name}", large - small, size, "its size", at_most=5, unit="MB")
