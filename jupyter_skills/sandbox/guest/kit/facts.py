"""What an installer must know of a Python. The kernel imports this; a remote sandbox runs it."""

from __future__ import annotations

import json
import os
import platform
import re
import sys
from collections.abc import Iterable
from typing import TypedDict


class PythonFacts(TypedDict):
    version: str
    system: str
    machine: str
    glibc: str
    """Its version, or "" on a system that has another C library."""
    installed: dict[str, str]


def gather(folders: Iterable[str]) -> PythonFacts:
    has_glibc = "CS_GNU_LIBC_VERSION" in getattr(os, "confstr_names", {})
    return {
        "version": platform.python_version(),
        "system": platform.system(),
        "machine": platform.machine(),
        "glibc": platform.libc_ver()[1] if has_glibc else "",
        "installed": installed(folders),
    }


def installed(folders: Iterable[str]) -> dict[str, str]:
    """The version of each package in these folders, by its normalized name. The first one wins."""
    versions: dict[str, str] = {}
    for folder in filter(os.path.isdir, folders):
        for entry in os.listdir(folder) if os.access(folder, os.R_OK) else []:
            if found := re.fullmatch(r"(.+?)-(\d[^-]*)(?:-py[\d.]+)?\.(?:dist|egg)-info", entry):
                versions.setdefault(re.sub(r"[-_.]+", "-", found[1]).lower(), found[2])
    return versions


if __name__ == "__main__":
    print(json.dumps(gather(sys.path)))
