"""Installing Python packages with uv: wheels only, and from the user's own index."""

import json
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from jupyter_skills.sandbox.environments.cache import Build, cache_folder, digest
from jupyter_skills.sandbox.environments.declarations import PythonDeclaration
from jupyter_skills.sandbox.environments.pip_settings import pip_settings
from jupyter_skills.sandbox.environments.target import Target

_BORROWED = ".borrowed.json"
"""Lists the packages that an environment leaves to the Python below it, with their versions."""
_UV_INDEX = ("UV_INDEX", "UV_INDEX_URL", "UV_DEFAULT_INDEX", "UV_EXTRA_INDEX_URL", "UV_FIND_LINKS")
_UV_INDEX_KEY = re.compile(r"^\s*(?:\[*(?:pip\.)?index|extra-index|find-links|no-index)", re.M)


def lacking(declaration: PythonDeclaration, target: Target) -> list[Requirement]:
    """The requirements that the target's own packages do not meet."""
    needed = [each for each in declaration.requirements if target.needs(each)]
    for pin in (pin.requirement for pin in declaration.pins):
        is_there = canonicalize_name(pin.name) in target.installed
        if is_there and target.needs(pin) and not target.has(pin):
            return needed
    return [each for each in needed if each.extras or not target.has(each)]


def cache_key(declaration: PythonDeclaration, target: Target) -> str:
    pins = [(str(pin.requirement), pin.hashes, pin.foreign) for pin in declaration.pins]
    requirements = sorted(map(str, declaration.requirements))
    return f"python-{digest([requirements, sorted(pins), target.python, target.platform])}"


def find(key: str, target: Target) -> Path | None:
    """A built environment that has all that it needs below it in this target."""
    for record in sorted(cache_folder().glob(f"{key}-*/{_BORROWED}")):
        if json.loads(record.read_bytes()).items() <= target.installed.items():
            return record.parent
    return None


def install(build: Build, key: str, declaration: PythonDeclaration, target: Target) -> Path:
    """Choose versions, the target's own where they will do, and install those that it lacks."""
    wanted = lacking(declaration, target)
    met = [r for r in declaration.requirements if target.needs(r) and r not in wanted]
    pins = [pin for pin in declaration.pins if target.needs(pin.requirement)]
    limits = [*met, *(pin.requirement for pin in pins)]
    lists = {
        "wanted.txt": map(_without_marker, wanted),
        "limits.txt": map(_without_marker, limits),
        # uv prefers the versions that its output file already has.
        "chosen.txt": (f"{name}=={v.partition('+')[0]}" for name, v in target.installed.items()),
    }
    for name, lines in lists.items():
        (build.scratch / name).write_text("".join(f"{line}\n" for line in lines))
    for name in {_name(pin.requirement) for pin in pins if pin.foreign} & {*map(_name, wanted)}:
        raise build.failure(f"{name} is locked to a URL, git or a folder.")
    uv = _Uv(build, target)
    uv.run("compile", "wanted.txt", "-c", "limits.txt", "-o", "chosen.txt", "--no-header")
    chosen = dict(
        re.findall(r"^([\w.-]+)==(\S+)", (build.scratch / "chosen.txt").read_text(), re.M)
    )

    by_name = {canonicalize_name(pin.requirement.name): pin for pin in pins}
    borrowed = {name: target.installed[name] for name in map(_name, met) if name not in chosen}
    to_install = []
    for name, version in chosen.items():
        pin = by_name.get(canonicalize_name(name))
        if target.has(Requirement(f"{name}=={version}")):
            borrowed[name] = target.installed[name]
        elif pin and pin.foreign:
            raise build.failure(f"{name} is locked to a URL, git or a folder.")
        else:
            hashes = "".join(f" --hash={each}" for each in pin.hashes) if pin else ""
            to_install.append(f"{name}=={version}{hashes}\n")
    (build.scratch / "install.txt").write_text("".join(to_install))
    folder = build.scratch / "packages"
    folder.mkdir()
    # The folder is read-only later, so Python could never keep its bytecode.
    compiling = ["--compile-bytecode"] * ("--python-version" not in target.uv_options())
    uv.run("install", "-r", "install.txt", "--no-deps", "--target", folder.name, *compiling)
    _free_programs(folder / "bin")
    (folder / _BORROWED).write_text(json.dumps(borrowed))
    if added := [f"{name} {version}" for name, version in chosen.items() if name not in borrowed]:
        build.say(f"Installed {', '.join(added)}.")
    return build.finish(folder, f"{key}-{digest(borrowed)[:8]}")


class _Uv:
    def __init__(self, build: Build, target: Target) -> None:
        from uv import find_uv_bin

        self._build = build
        self._program = find_uv_bin()
        self._options = ["--python", sys.executable, "--only-binary", ":all:", "--color", "never"]
        self._options += target.uv_options()
        self._env = {"UV_PYTHON_DOWNLOADS": "never"}
        if not _uv_has_an_index():
            self._follow_pip(pip_settings())

    def run(self, *words: str) -> None:
        self._build.run([self._program, "pip", *words, *self._options], self._env)

    def _follow_pip(self, settings: dict[str, str]) -> None:
        """Use the index that pip would. A URL can hold a password, so it is no argument."""
        for key, variable in {"index-url": "UV_DEFAULT_INDEX", "cert": "SSL_CERT_FILE"}.items():
            if key in settings:
                self._env[variable] = os.path.expanduser(settings[key])
        if extra := list(_places(settings.get("extra-index-url", ""))):
            self._env["UV_EXTRA_INDEX_URL"] = " ".join(extra)
            self._env["UV_INDEX_STRATEGY"] = "unsafe-best-match"  # as pip chooses among several
        if links := list(_places(settings.get("find-links", ""))):
            self._env["UV_FIND_LINKS"] = ",".join(links)
        if settings.get("no-index", "").lower() in ("1", "true", "yes", "on"):
            self._options.append("--no-index")
        for host in settings.get("trusted-host", "").split():
            self._options += ["--allow-insecure-host", host]


def _uv_has_an_index() -> bool:
    home = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
    files = [os.environ.get("UV_CONFIG_FILE", ""), f"{home}/uv/uv.toml", "/etc/uv/uv.toml"]
    texts = (Path(file).read_text(errors="replace") for file in filter(os.path.isfile, files))
    return any(map(os.environ.get, _UV_INDEX)) or any(map(_UV_INDEX_KEY.search, texts))


def _places(setting: str) -> Iterator[str]:
    """The URLs and folders of a setting. pip passes over a folder that is not there; uv fails."""
    for place in setting.split():
        path = os.path.expanduser(place.removeprefix("file://"))
        if "://" in path:
            yield place
        elif os.path.exists(path):
            yield Path(path).absolute().as_uri()


def _free_programs(folder: Path) -> None:
    """Have the packages' programs start whichever Python a sandbox has, not the builder's."""
    for file in folder.iterdir() if folder.is_dir() else []:
        data = file.read_bytes() if file.is_file() and file.stat().st_size < 2**20 else b""
        if start := re.match(rb"#!\S*python\S*\n|#!/bin/sh\n'''exec' .*\n' '''\n", data):
            file.unlink()  # it may be a link into uv's cache
            file.write_bytes(b"#!/usr/bin/env python3\n" + data[start.end() :])
            file.chmod(0o755)


def _name(requirement: Requirement) -> str:
    return canonicalize_name(requirement.name)


def _without_marker(requirement: Requirement) -> str:
    extras = f"[{','.join(sorted(requirement.extras))}]" if requirement.extras else ""
    return f"{requirement.name}{extras}{requirement.specifier}"
