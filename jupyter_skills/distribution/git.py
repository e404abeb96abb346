"""Fetches a git repository to install from."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from jupyter_skills.errors import UnavailableError

CLONE_SECONDS = 300

_URL = re.compile(r"(?:https?|ssh|git|file)://|\w[\w.-]*@\w[\w.-]*:")


def is_repository(origin: str) -> bool:
    """Whether this is a git URL, or the folder of a bare repository."""
    is_bare = all(os.path.exists(f"{origin}/{name}") for name in ("HEAD", "objects", "refs"))
    return is_bare or bool(_URL.match(origin))


def without_password(text: str) -> str:
    return re.sub(r"(?<=://)[^/@\s]*@", "", text)


def clone(url: str, ref: str | None, folder: Path) -> None:
    """Check out one commit, with no hooks, no submodules, and the line ends that it has."""
    if not shutil.which("git"):
        raise UnavailableError("Installing from a URL needs git. Install it, or give a folder.")
    command = ["git", "-c", f"core.hooksPath={os.devnull}", "-c", "core.autocrlf=false", "clone"]
    command += ["--quiet", "--depth=1", *([f"--branch={ref}"] if ref else []), "--", url]
    try:
        subprocess.run(
            [*command, folder],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            env=os.environ | {"GIT_TERMINAL_PROMPT": "0"},
            timeout=CLONE_SECONDS,
            check=True,
        )
    except subprocess.TimeoutExpired:
        cause = f"it took more than {CLONE_SECONDS} s"
    except subprocess.CalledProcessError as error:
        said = error.stderr.decode(errors="replace")
        cause = next(iter(re.findall(r"fatal: (.*)", said)), said).strip().rstrip(".")
    else:
        return
    message = f"git cannot clone this: {cause}. Check the URL, or clone it and give the folder."
    raise UnavailableError(without_password(message), path=without_password(url))
