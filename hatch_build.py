"""Builds the sidebar's bundle, unless the one at hand was made from these very sources.

So an sdist, which holds the bundle, installs without Node, and an old bundle is never shipped.
"""

import hashlib
import shutil
import subprocess
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

INPUTS = ("package.json", "package-lock.json", "tsconfig.json", "src/**/*", "style/**/*")
NO_NODE = (
    "Node.js 20.19 or later, with npm, is needed to build the jupyter-skills sidebar from source. "
    "Install it (https://nodejs.org), or install jupyter-skills from a wheel or an sdist."
)


class BundleHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        sources = Path(self.root, "labextension")
        fingerprint = Path(self.root, "jupyter_skills", "labextension", "sources.sha256")
        digest = fingerprint(sources)
        if fingerprint.is_file() and fingerprint.read_text() == digest:
            return
        npm = shutil.which("npm")
        if not npm or not shutil.which("node"):
            raise SystemExit(NO_NODE)
        install = ["ci", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund"]
        subprocess.run([npm, *install], cwd=sources, check=True)
        subprocess.run([npm, "run", "build"], cwd=sources, check=True)
        fingerprint.write_text(digest)


def fingerprint(sources: Path) -> str:
    """Hash the names and the contents of all that the bundle is made from."""
    digest = hashlib.sha256()
    files = {f.relative_to(sources).as_posix(): f for glob in INPUTS for f in sources.glob(glob)}
    for name, file in sorted(files.items()):
        if file.is_file() and "/." not in name:  # an editor's litter is not in the sdist
            digest.update(name.encode() + b"\0" + file.read_bytes() + b"\0")
    return digest.hexdigest()
