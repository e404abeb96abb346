"""`.jupyter-skills/`, where a workspace keeps its local state."""

import os
from pathlib import Path

from jupyter_skills.errors import UnavailableError

CONFIG = "skills.yaml"
STATE = ".jupyter-skills"
FORMAT = 1


def state_folder(root: Path) -> Path:
    """Return the folder, and make it if this is the first need of it."""
    folder = root / STATE
    if not (folder / "format").exists():
        try:
            folder.mkdir(exist_ok=True)
            (folder / ".gitignore").write_text("*\n")
            draft = folder / f"format.{os.urandom(4).hex()}"
            draft.write_text(f"{FORMAT}\n")
            draft.replace(folder / "format")
        except OSError as error:
            message = f"Cannot keep state here: {error.strerror}. Use a folder that you can write."
            raise UnavailableError(message, path=str(folder)) from None
    check_format((folder / "format").read_text().strip(), STATE)
    return folder


def check_format(version: object, where: str) -> None:
    """Refuse state that a later release wrote, which this one might damage."""
    if str(version) != str(FORMAT):
        message = f"This is in format {version}, and this release reads format {FORMAT}."
        raise UnavailableError(f"{message} Upgrade jupyter-skills.", path=where)
