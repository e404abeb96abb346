"""The folder of built environments. One is there whole or not at all, and never changes."""

import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import platformdirs

from jupyter_skills.cancel import CancelScope
from jupyter_skills.errors import UnavailableError

_CAUSES = {
    r"Failed to fetch|error sending request|ECONN|ENOTFOUND|EAI_AGAIN|ETIMEDOUT|\bE?40[13] ": (
        "The first run needs your package index, which did not answer or refused the request."
    ),
    r"no usable wheels|no wheels|building from source": (
        "There is no wheel, and only ready-built packages are used. Install it in the kernel's "
        "environment yourself."
    ),
    r"there (?:is|are) no versions? of|only \S+ (?:is|are) available|ETARGET": (
        "Your package index has no such version."
    ),
    r"not found in the|E404": "Your package index has no such package.",
    r"No solution found|ERESOLVE": "The versions that are asked for conflict.",
}
"""What an installer's words come to. The first that is found counts."""


def cache_folder() -> Path:
    return platformdirs.user_cache_path("jupyter-skills", appauthor=False) / "environments"


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:20]


class Build:
    """The making of one environment, in a `scratch` folder. `subject` says whose it is."""

    def __init__(self, scratch: Path, subject: str, cancel: CancelScope) -> None:
        self.scratch = scratch
        self.subject = subject
        self._cancel = cancel

    def say(self, line: str) -> None:
        print(line, file=sys.stderr, flush=True)

    def run(self, command: Sequence[str], env: Mapping[str, str]) -> None:
        """Run an installer, and pass on what it says of its downloads."""
        lines = []
        with subprocess.Popen(
            command,
            cwd=self.scratch,
            env={**os.environ, **env},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
            errors="replace",
        ) as process:
            try:
                with self._cancel.stopping(process.kill):
                    for line in filter(None, map(str.strip, process.stderr or [])):
                        if "does not contain any dependencies" not in line:  # of a list of ours
                            lines.append(line)
                        if line.startswith("Downloading "):
                            self.say(f"  {line}")
            except BaseException:
                process.kill()
                raise
        self._cancel.check()
        if process.returncode:
            words = " ".join(lines)
            causes = [cause for sign, cause in _CAUSES.items() if re.search(sign, words)]
            said = "\n".join(lines[-12:])[-1500:]
            raise self.failure(" ".join([*causes[:1], f"The installer said:\n{said}"]))

    def failure(self, cause: str) -> UnavailableError:
        return UnavailableError(f"Could not install {self.subject}. {cause}")

    def finish(self, built: Path, name: str) -> Path:
        """Put a folder in the cache, in one step."""
        return built.rename(cache_folder() / name)


@contextmanager
def building(key: str, subject: str, cancel: CancelScope | None) -> Iterator[Build]:
    """Wait for any other process that builds `key`, and clear away what a killed one left."""
    from filelock import FileLock, Timeout

    cancel = cancel or CancelScope()
    yard = cache_folder().with_name("building")
    try:
        for folder in (cache_folder(), yard):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = FileLock(yard / f"{key}.lock")
        while not lock.is_locked:
            cancel.check()
            with suppress(Timeout):
                lock.acquire(timeout=0.2)
        try:
            for remains in yard.glob(f"{key}-*"):
                shutil.rmtree(remains, ignore_errors=True)
            with tempfile.TemporaryDirectory("", f"{key}-", yard, True) as scratch:
                yield Build(Path(scratch), subject, cancel)
        finally:
            lock.release()
    except OSError as error:
        raise UnavailableError(
            f"Could not install {subject} into {cache_folder()}: {error.strerror or error}. "
            "XDG_CACHE_HOME chooses another folder."
        ) from error
