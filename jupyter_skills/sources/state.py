"""`.jupyter-skills/`, where a workspace keeps its local state.

A clone can bring this folder, so what is in it may be a stranger's. Take every path in it from
`state_path`, and treat what is read there as input.
"""

import os
import re
import stat
from pathlib import Path

from jupyter_skills.errors import UnavailableError
from jupyter_skills.sources.disk import write_whole

CONFIG = "skills.yaml"
STATE = ".jupyter-skills"
FORMAT = 2


def state_path(root: Path, *names: str) -> Path:
    """Return a path that is truly in the state folder. It need not exist, and nothing is made.

    Raises `UnavailableError` if any part of it is a link, a device or a pipe.

    Args:
        root: The workspace's root.
        names: The way down from the folder, as in `"paused", "a.json"` or `"paused/a.json"`.
    """
    parts = Path(STATE, *names).parts
    if parts[0] != STATE or ".." in parts:
        raise UnavailableError(f"This path leads out of {STATE}/.", path="/".join(names))
    for count in range(1, len(parts) + 1):
        where = "/".join(parts[:count])
        try:
            mode = os.lstat(root / where).st_mode
        except FileNotFoundError:
            break
        except OSError as error:
            raise UnavailableError(f"This cannot be read: {error.strerror}.", path=where) from None
        if stat.S_ISLNK(mode):
            message = "This is a link, and links to state are not followed. Delete the link, or"
            raise UnavailableError(f"{message} move its target here.", path=where)
        is_last = count == len(parts) > 1
        if not stat.S_ISDIR(mode) and not (is_last and stat.S_ISREG(mode)):
            raise damaged(where, "it is not a plain file" if is_last else "it is not a folder")
    return root.joinpath(*parts)


def state_folder(root: Path, *names: str) -> Path:
    """Return the state folder, or the folder `names` in it, for writing. It is made if need be."""
    folder, top = state_path(root, *names), root / STATE
    try:
        is_older = state_format(root) < FORMAT
        if not os.path.lexists(top / ".gitignore"):
            write_whole(top / ".gitignore", b"*\n")
        if is_older:
            write_whole(top / "format", f"{FORMAT}\n".encode())
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        message = f"Cannot keep state here: {error.strerror}. Use a folder that you can write."
        raise UnavailableError(message, path=str(folder)) from None
    return folder


def state_format(root: Path) -> int:
    """The format of the folder, or 0 if there is none. This writes nothing."""
    where = f"{STATE}/format"
    try:
        with state_path(root, "format").open("rb") as file:
            return check_format(file.read(64).decode("utf-8-sig", "replace").strip(), where)
    except FileNotFoundError:
        return 0
    except OSError as error:
        raise damaged(where, f"it cannot be read ({error.strerror})") from None


def check_format(version: object, where: str) -> int:
    """Return a stored format's number. Refuse a later one, which this release might damage."""
    if not re.fullmatch("[1-9][0-9]{0,8}", str(version)):
        raise damaged(where, "it does not say which format it is in")
    if int(str(version)) > FORMAT:
        message = f"This is in format {version}, and this release reads up to format {FORMAT}."
        raise UnavailableError(f"{message} Upgrade jupyter-skills.", path=where)
    return int(str(version))


def damaged(where: str, reason: str) -> UnavailableError:
    """The error for a file in the state folder that jupyter-skills would not have written."""
    message = f"This is damaged, or jupyter-skills did not write it: {reason}."
    return UnavailableError(f"{message} Move it away, or delete it.", path=where)
