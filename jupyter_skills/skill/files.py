"""A skill's files, wherever they are kept."""

import hashlib
from collections.abc import Collection, Hashable
from typing import NamedTuple, Protocol

from jupyter_skills.errors import LimitError, SkillError

MANIFEST = "SKILL.md"
MAX_FILE_BYTES = 50 * 2**20

Fingerprint = Hashable
"""Equal fingerprints mean that a file is unchanged. Unequal ones mean that it may have changed."""

_UNLISTED_NAMES = frozenset(
    {
        ".ds_store",
        ".env",
        ".git",
        ".ipynb_checkpoints",
        ".mypy_cache",
        ".pytest_cache",
        ".ruff_cache",
        ".venv",
        "__pycache__",
        "node_modules",
    }
)
_UNLISTED_PREFIXES = (".env.", ".jupyter-skills", ".~", "._")
_ENV_TEMPLATES = frozenset({".env.example", ".env.sample", ".env.template"})


class File(NamedTuple):
    """The content of one file."""

    data: bytes
    executable: bool = False
    link: bool = False
    """Whether `data` is a link's target. Only history holds links; reading follows them."""
    mode: int | None = None
    """The permissions that it had on disk, if it was there. Comparing files ignores them."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, File) and self[:3] == other[:3]

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash(self[:3])

    @property
    def is_private(self) -> bool:
        """Whether its mode kept users outside its group from reading it."""
        return self.mode is not None and not self.mode & 0o004

    @property
    def version(self) -> str:
        """Names this content, for a later write to say what it expects to replace."""
        return hashlib.sha256(self.data).hexdigest()[:16]


class SkillFiles(Protocol):
    """A live view of one skill's folder. Names are relative to it, with forward slashes."""

    def fingerprints(self) -> dict[str, Fingerprint]:
        """List the files, less unlisted ones, links that lead out, and skills nested inside."""

    def fingerprint(self, name: str) -> Fingerprint | None:
        """Fingerprint one file cheaply, or return None if it is gone."""

    def read(self, name: str, limit: int = MAX_FILE_BYTES) -> File:
        """Read a file. Raises `NotFoundError`, `DeniedError`, or `LimitError` past `limit`."""


class PluginFiles(Protocol):
    """What a plugin keeps beside its skills."""

    @property
    def skills(self) -> str:
        """The path of the skill's source from the plugin's top, such as `skills`."""

    @property
    def folder(self) -> str:
        """The plugin's top on disk."""

    @property
    def is_workspace(self) -> bool:
        """Whether the plugin is the workspace itself."""

    def only(self, entries: Collection[str]) -> SkillFiles:
        """The files in these entries of the plugin's top, by their paths from there."""


def is_unlisted(name: str) -> bool:
    """Whether a file or folder of this name is never listed, watched, synced or packed."""
    name = name.lower()
    return (
        name in _UNLISTED_NAMES
        or name.endswith(".pyc")
        or (name.startswith(_UNLISTED_PREFIXES) and name not in _ENV_TEMPLATES)
    )


def is_manifest(name: str) -> bool:
    """Whether a file of this name makes its folder a skill."""
    return name.lower() == "skill.md"


def check_size(size: int, limit: int, path: str) -> None:
    """Refuse a file of `size` bytes if it is past `limit`."""
    if size > limit:
        message = f"The file is past the limit of {limit / 2**20:g} MiB. Split it or move it out."
        raise LimitError(message, path=path)


def decode(data: bytes, path: str) -> str:
    """Return the text of a UTF-8 file, less any byte-order mark."""
    try:
        return data.decode().removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        message = "The file's encoding is not UTF-8. If it is text, save it as UTF-8."
        raise SkillError(message, path=path, line=data.count(b"\n", 0, error.start) + 1) from None
