"""Reads the `skills-lock.json` of `npx skills`, so that `update` can take its skills over."""

import hashlib
import json
import posixpath
import re
import unicodedata
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from jupyter_skills.changes.lock.file import read_text
from jupyter_skills.distribution.origins.origin import SkillOrigin, parse_origin
from jupyter_skills.errors import ConfigError, SkillError
from jupyter_skills.skill.files import File

NPX_LOCK = "skills-lock.json"
NOT_COPIED = "metadata.json"
"""`npx skills` counts a file of this name in its hash, but does not install it."""

_PUNCTUATION = " _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$"


class NpxEntry(NamedTuple):
    """One skill as `npx skills` recorded it. It records no commit."""

    name: str
    address: str
    kind: str
    ref: str | None
    folder: str | None
    """The skill's folder in the origin, if that was recorded."""
    hash: str

    @property
    def installed_as(self) -> str:
        return re.sub(r"[^a-z0-9._]+", "-", self.name.lower()).strip(".-")

    def parse_origin(self, root: Path) -> SkillOrigin:
        if self.kind in ("node_modules", "well-known"):
            message = f"{self.name!r} came from a {self.kind} source. Update it with `npx skills`."
            raise SkillError(message, path=NPX_LOCK)
        is_short = self.kind in ("github", "gitlab") and ":" not in self.address
        return parse_origin(f"{self.kind}:" * is_short + self.address, self.ref, root)


def read_npx_lock(root: Path) -> list[NpxEntry]:
    """The entries of the workspace's `skills-lock.json`. There are none if there is no file."""
    try:
        skills = json.loads(read_text(root, NPX_LOCK) or '{"skills": {}}')["skills"]
        return [_entry(name, values) for name, values in skills.items()]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        message = f"This is not as `npx skills` writes it ({error}). Take an earlier one from git."
        raise ConfigError(message, path=NPX_LOCK) from None


def npx_hash(files: Mapping[str, File]) -> str:
    """The `computedHash` of a folder."""
    digest = hashlib.sha256()
    for name in sorted(files, key=_collation_key):
        digest.update(name.encode(errors="replace"))
        digest.update(files[name].data)
    return digest.hexdigest()


def _entry(name: str, values: dict[str, object]) -> NpxEntry:
    address = values.get("sourceUrl") or values["source"]
    ref, manifest = values.get("ref"), values.get("skillPath")
    folder = posixpath.dirname(str(manifest).replace("\\", "/")) if manifest else None
    kind, hash = str(values.get("sourceType")), str(values.get("computedHash"))
    return NpxEntry(name, str(address), kind, str(ref) if ref else None, folder, hash)


def _collation_key(name: str) -> tuple[list[int], str]:
    """JavaScript's `localeCompare`: punctuation, then digits, then letters, whatever their case."""
    letters = (
        c for c in unicodedata.normalize("NFD", name.lower()) if not unicodedata.combining(c)
    )
    return [
        _PUNCTUATION.find(c) if c in _PUNCTUATION else 100 + ord(c) for c in letters
    ], name.swapcase()
