"""How a process that runs tests, pytest's or a notebook's, comes to be in the right workspace."""

import json
import os
from contextlib import chdir

from jupyter_skills.current import current_workspace

JOB = "JUPYTER_SKILLS_TEST"
"""The variable that names the workspace, a skill's folder to mount in it, and the report's file."""


def enter() -> None:
    """Make the workspace the current one. It stays so, as the working folder lies in no other."""
    job = json.loads(os.environ[JOB])
    with chdir(job["root"]):
        workspace = current_workspace()
    if job["mount"]:
        workspace.load(job["mount"])
