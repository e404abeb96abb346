"""Virtual paths: `/skills/<source>/...` and `/memory/...`."""

import posixpath
import re
import unicodedata

from jupyter_skills.errors import DeniedError

SKILLS = "/skills"
MEMORY = "/memory"
MAX_PATH_BYTES = 1024

UNSPELLABLE = re.compile(r"[\x00-\x1f\\\ud800-\udfff]")
"""What no name in a virtual path holds."""


def normalise(path: str) -> str:
    """Give the one spelling of a path: from the root, and with no `..` or doubled slash."""
    path = posixpath.normpath("/" + path.replace("\\", "/").lstrip("/"))
    if UNSPELLABLE.search(path):
        raise DeniedError(f"The path {path!r} holds a control character. Remove it.")
    if len(path.encode()) > MAX_PATH_BYTES:
        raise DeniedError(f"The path is past the limit of {MAX_PATH_BYTES:,} bytes. Shorten it.")
    return path


def fold(path: str) -> str:
    """Spell a path as a disk that ignores case and Unicode form compares it."""
    return unicodedata.normalize("NFC", path).casefold()


def join(folder: str, name: str) -> str:
    """Join two parts, of which either may be empty."""
    return f"{folder}/{name}" if folder and name else folder or name


def relative(path: str, folder: str) -> str | None:
    """Return the rest of `path` below `folder`: "" for the folder itself, None if outside it."""
    if not folder:
        return path
    if path == folder:
        return ""
    prefix = folder.rstrip("/") + "/"
    return path[len(prefix) :] if path.startswith(prefix) else None


def within(path: str, folder: str) -> bool:
    """Whether `path` is `folder` or lies below it."""
    return relative(path, folder) is not None


def parents(name: str) -> list[str]:
    """The folders above a relative name, outermost first, beginning with ""."""
    parts = name.split("/") if name else []
    return ["/".join(parts[:count]) for count in range(len(parts))]
