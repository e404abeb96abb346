"""Stands in for `python -m venv` and `uv venv`. Its environment sees the kernel's packages.

An empty one could not be filled without the network, and a skill's packages need those below them.
"""

import argparse
import os
import shlex
import sys
import venv
from pathlib import Path


def create(folder: Path) -> None:
    venv.create(folder, symlinks=True)
    sites = [place for place in sys.path if place.endswith("-packages")]
    lines = "".join(f"import site; site.addsitedir({place!r})\n" for place in sites)
    for own in folder.glob("lib/*/site-packages"):
        (own / "jupyter-skills.pth").write_text(lines)
    python = shlex.quote(os.path.abspath(folder / "bin/python"))
    launch = f'JUPYTER_SKILLS_PYTHON={python} exec "$JUPYTER_SKILLS_KIT/bin/python" -m pip "$@"'
    for pip in (folder / "bin/pip", folder / "bin/pip3"):
        pip.write_text(f"#!/bin/sh\n{launch}\n")
        pip.chmod(0o755)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="venv", allow_abbrev=False)
    parser.add_argument("folder", nargs="?", default=".venv", type=Path)
    parser.add_argument("-p", "--python", "--prompt", help="has no effect")
    try:
        create(parser.parse_known_args()[0].folder)
    except OSError as error:
        sys.exit(f"venv: {error}")
