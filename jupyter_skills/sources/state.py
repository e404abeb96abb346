"""`.jupyter-skills/`, where a workspace keeps its local state."""

from pathlib import Path

from jupyter_skills.errors import UnavailableError
from jupyter_skills.sources.disk import write_whole

CONFIG = "skills.yaml"
STATE = ".jupyter-skills"
FORMAT = 2


def state_folder(root: Path) -> Path:
    """Return the folder for writing. The first need of it makes it, in the present format."""
    folder = root / STATE
    if state_format(root) < FORMAT:
        try:
            folder.mkdir(exist_ok=True)
            write_whole(folder / ".gitignore", b"*\n")
            write_whole(folder / "format", f"{FORMAT}\n".encode())
        except OSError as error:
            message = f"Cannot keep state here: {error.strerror}. Use a folder that you can write."
            raise UnavailableError(message, path=str(folder)) from None
    return folder


def state_format(root: Path) -> int:
    """The format of the folder, or 0 if there is none. This writes nothing."""
    try:
        return check_format((root / STATE / "format").read_text().strip(), STATE)
    except (FileNotFoundError, NotADirectoryError):
        return 0


def check_format(version: object, where: str) -> int:
    """Return a stored format's number. Refuse a later one, which this release might damage."""
    if str(version) not in map(str, range(1, FORMAT + 1)):
        message = f"This is in format {version}, and this release reads up to format {FORMAT}."
        raise UnavailableError(f"{message} Upgrade jupyter-skills.", path=where)
    return int(str(version))
