"""What confinement adds to a run, and what an unchanged skill costs to sync."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from deepagents.backends import LocalShellBackend
from deepagents.backends.protocol import FileUploadResponse

from benchmarks.harness import Ratio, make_skills, medians
from jupyter_skills import Workspace

SCRIPT = "scripts/report.py"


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
    with closing(Workspace.open(root)) as ws:
        yield second_upload(ws)
