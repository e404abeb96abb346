"""Builds the sidebar and the engine's libraries, unless those at hand came from these very sources.

So an sdist, which holds the bundles, installs without Node, and an old bundle is never shipped.
"""

import hashlib
import shutil
import subprocess
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

BUNDLES = {
    "labextension": "jupyter_skills/labextension",
    "libraries": "jupyter_skills/interpreter/javascript/runtime/libraries",
}
INPUTS = ("package*.json", "tsconfig.json", "build.js", "src/**/*", "style/**/*")
NO_NODE = (
    "Node.js 20.19 or later, with npm, is needed to build jupyter-skills from source. "
    "Install it (https://nodejs.org), or install jupyter-skills from a wheel or an sdist."
)


class BundleHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        for sources, output in BUNDLES.items():
            build(Path(self.root, sources), Path(self.root, output, "sources.sha256"))


def build(sources: Path, record: Path) -> None:
    """Run a folder's npm build, unless `record` holds the fingerprint of its sources."""
    digest = fingerprint(sources)
    if record.is_file() and record.read_text() == digest:
        return
    npm = shutil.which("npm")
    if not npm or not shutil.which("node"):
        raise SystemExit(NO_NODE)
    install = ["ci", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund"]
    subprocess.run([npm, *install], cwd=sources, check=True)
    subprocess.run([npm, "run", "build"], cwd=sources, check=True)
    record.write_text(digest)


def fingerprint(sources: Path) -> str:
    """Hash the names and the contents of all that the bundle is made from."""
    digest = hashlib.sha256()
    files = {f.relative_to(sources).as_posix(): f for glob in INPUTS for f in sources.glob(glob)}
    for name, file in sorted(files.items()):
        if file.is_file() and "/." not in name:  # an editor's litter is not in the sdist
            digest.update(name.encode() + b"\0" + file.read_bytes() + b"\0")
    return digest.hexdigest()
