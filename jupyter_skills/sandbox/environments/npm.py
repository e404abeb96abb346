"""Installing npm packages: with no install scripts, and from the user's own registry."""

import json
import os
import shutil
from pathlib import Path

from jupyter_skills.errors import UnavailableError
from jupyter_skills.sandbox.environments.cache import Build, digest
from jupyter_skills.sandbox.environments.locks import foreign_in_npm_lock
from jupyter_skills.sandbox.environments.package_json import NodeDeclaration
from jupyter_skills.sandbox.environments.target import Target

_OPTIONS = (
    *("--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier", "--loglevel=error"),
    *("--prefix=.", "--no-global", "--package-lock", "--lockfile-version=3", "--color=false"),
    f"--git={os.devnull}",
)
# As variables, which an npm before version 11 passes over.
_ONLY_THE_REGISTRY = {
    f"npm_config_allow_{k}": "none" for k in ("git", "remote", "file", "directory")
}
_GIVE_UP_SOON = {"npm_config_fetch_retries": "1", "npm_config_fetch_retry_mintimeout": "1000"}


def cache_key(declaration: NodeDeclaration, target: Target) -> str:
    return f"node-{digest([declaration.manifest, declaration.lock, target.platform])}"


def install(build: Build, key: str, declaration: NodeDeclaration, target: Target) -> Path:
    npm = shutil.which("npm")
    if npm is None:
        raise UnavailableError(f"Installing {build.subject} needs npm. Install Node.js.")
    manifest, lock = build.scratch / "package.json", build.scratch / "package-lock.json"
    manifest.write_text(json.dumps({"private": True, **declaration.manifest}))
    if declaration.lock:
        lock.write_text(json.dumps(declaration.lock))
    patience = {name: os.environ.get(name, value) for name, value in _GIVE_UP_SOON.items()}
    build.run([npm, "install", *_OPTIONS, *target.npm_options()], patience | _ONLY_THE_REGISTRY)
    installed = json.loads(lock.read_bytes())["packages"]
    for package in installed.values():
        package.pop("resolved", None)  # the user's registry spells its addresses as it likes
    for name in foreign_in_npm_lock({"packages": installed}):
        raise build.failure(f"One of them needs {name} from a URL, git or a folder.")
    folder = build.scratch / "packages"
    folder.mkdir()
    (build.scratch / "node_modules").mkdir(exist_ok=True)
    (build.scratch / "node_modules/.package-lock.json").unlink(missing_ok=True)  # has addresses
    (build.scratch / "node_modules").rename(folder / "node_modules")
    versions = {name: installed.get(f"node_modules/{name}") for name in declaration.names}
    names = [f"{name} {package['version']}" for name, package in versions.items() if package]
    build.say(f"Installed {', '.join(names)}.")
    return build.finish(folder, key)
