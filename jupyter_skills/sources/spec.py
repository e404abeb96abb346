"""How a source is described, in `skills.yaml` or by what was found."""

import hashlib
import posixpath
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal

from jupyter_skills.skill.files import is_unlisted

_PLAIN_USER = re.compile(r"[a-z0-9]([a-z0-9._@-]{0,62}[a-z0-9])?")


@dataclass(frozen=True)
class SourceSpec:
    """A folder at `path`, or a `store`: `sqlite`, or `$NAME` of a variable that holds a URL."""

    path: str | None = None
    store: str | None = None
    scope: Literal["org", "user"] | None = None
    """Whether each user has their own. By default that is so of a store, and not of a folder."""
    shallow: bool = False
    """Whether a folder holds only the skills directly in it, and none of the files beside them."""
    plugin: str | None = None
    """The plugin that its skills belong to, so that `plugin:name` means one of them."""
    optional: bool = False
    """Whether a folder that does not exist is no problem."""
    private: tuple[str, ...] = ()
    """The folders, from the root, that hold users' own skills. It leaves out those inside it."""


def user_folders(specs: Mapping[str, SourceSpec]) -> tuple[str, ...]:
    """The paths of the sources that hold a folder for each user."""
    return tuple(spec.path for spec in specs.values() if spec.path and spec.scope == "user")


def for_user(specs: Mapping[str, SourceSpec], user: str) -> dict[str, SourceSpec]:
    """The sources as one user has them: with their own folders, and with no other user's."""
    private = user_folders(specs)

    def own(spec: SourceSpec) -> SourceSpec:
        if spec.path and spec.scope == "user":
            return replace(spec, path=posixpath.join(spec.path, _folder_name(user)))
        return replace(spec, private=private) if spec.path else spec

    return {name: own(spec) for name, spec in specs.items()}


def _folder_name(user: str) -> str:
    """Name a user's folder so that no two users share one, also where letter case is ignored."""
    if _PLAIN_USER.fullmatch(user) and not is_unlisted(user) and user != "skill.md":
        return user
    stem = re.sub(r"[^a-z0-9]+", "-", user.lower()).strip("-")[:32] or "user"
    return f"{stem}~{hashlib.sha256(user.encode()).hexdigest()[:16]}"
