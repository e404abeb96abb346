"""What confinement and packages add to a run, and what an unchanged skill costs to sync."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from deepagents.backends import LocalShellBackend
from deepagents.backends.protocol import FileUploadResponse
from uv import find_uv_bin

from benchmarks.harness import Ratio, make_skills, medians
from jupyter_skills import Workspace

SCRIPT = "scripts/report.py"
DECLARING = """\
# /// script
# dependencies = ["humanize==4.11.0"]
# ///
import humanize
print(humanize.naturalsize(1234))
"""


class CountingSandbox(LocalShellBackend):
    uploaded = 0

    def upload_files(self, files: list[tuple[str, bytes]]) -> list[FileUploadResponse]:
        self.uploaded += sum(len(data) for _, data in files)
        return super().upload_files(files)


def warm_run(ws: Workspace, provider: str, count: int) -> Ratio:
    def confined() -> None:
        assert ws.run_script("skill-0", SCRIPT).stdout == "report\n"

    def unconfined() -> None:
        script = ws.root / "skills/skill-0" / SCRIPT
        subprocess.run([sys.executable, script], capture_output=True, check=True)

    confined()
    ours, baseline = medians(confined, unconfined, rounds=41)
    name = f"A warm run of a Python script under {provider}, {count:,} skills"
    return Ratio(name, ours, baseline, "unconfined", at_most=2)


def beside_uv(ws: Workspace, provider: str) -> Ratio:
    """Both have built the script's environment, which needs the package index once."""
    script = ws.root / "skills/skill-0/scripts/size.py"
    script.write_text(DECLARING)

    def ours() -> None:
        assert ws.run_script("skill-0", "scripts/size.py").stdout.strip() == "1.2 kB"

    def uv_run() -> None:
        command = [find_uv_bin(), "run", "--quiet", "--python", sys.executable, str(script)]
        subprocess.run(command, capture_output=True, check=True)

    ours()
    uv_run()
    name = f"A warm run of a script that declares a package, under {provider}"
    ours_seconds, baseline = medians(ours, uv_run, rounds=41)
    return Ratio(name, ours_seconds, baseline, "`uv run`", at_most=1)


def second_upload(ws: Workspace) -> Ratio:
    sandbox = CountingSandbox(root_dir=ws.root, virtual_mode=False, inherit_env=True)
    ws.sandboxes.use(sandbox)
    ws.run_script("skill-0", SCRIPT)
    first = sandbox.uploaded
    ws.run_script("skill-0", SCRIPT)
    name = "Uploaded to run an unchanged skill again"
    return Ratio(name, sandbox.uploaded - first, first, "the first run", at_most=0, unit="B")


def run(folder: Path) -> Iterator[Ratio]:
    for count in (10, 1000):
        root = folder / str(count)
        make_skills(root / "skills", count)
        for provider in ("bubblewrap", "nono"):
            (root / "skills.yaml").write_text(f"sandbox: {{provider: {provider}}}\n")
            with closing(Workspace.open(root)) as ws:
                if ws.sandboxes.status().provider:
                    yield warm_run(ws, provider, count)
                    if count == 10:
                        yield beside_uv(ws, provider)
    with closing(Workspace.open(root)) as ws:
        yield second_upload(ws)
