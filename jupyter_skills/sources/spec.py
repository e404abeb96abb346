"""How a source is described, in `skills.yaml` or by what was found."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class SourceSpec:
    """A folder at `path`, or a `store`: `sqlite`, or `$NAME` of a variable that holds a URL."""

    path: str | None = None
    store: str | None = None
    scope: Literal["org", "user"] | None = None
    """Whose a store is: each user's own, unless it is `org`."""
    shallow: bool = False
    """Whether a folder holds only the skills directly in it, and none of the files beside them."""
    plugin: str | None = None
    """The plugin that its skills belong to, so that `plugin:name` means one of them."""
    optional: bool = False
    """Whether a folder that does not exist is no problem."""
