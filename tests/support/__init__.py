"""What tests of every layer share."""

import os
import shutil
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).parents[2]


def missing(reason):
    """Skip for a user who lacks something; fail in CI, which must have everything."""
    if os.environ.get("CI") == "true":
        pytest.fail(reason)
    pytest.skip(reason)


def program(*names, path=None):
    """Return the first of these programs that is installed."""
    for name in names:
        if found := shutil.which(name, path=path):
            return found
    return missing(f"{names[0]} is not installed")


def write(folder, files):
    """Write a mapping of relative paths to text or bytes, exactly as given."""
    for name, content in files.items():
        file = Path(folder, name)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())


def manifest(name, description="Does one thing.", body="Body.\n", entrypoint=None):
    """The text of a clean SKILL.md."""
    metadata = f"metadata:\n  entrypoint: {entrypoint}\n" if entrypoint else ""
    return f"---\nname: {name}\ndescription: {description}\n{metadata}---\n{body}"


def make_skill(source, name, files=None, **fields):
    """Write a skill into the folder `source`, and return the skill's folder."""
    write(source / name, {"SKILL.md": manifest(name, **fields), **(files or {})})
    return source / name
