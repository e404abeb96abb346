"""How an organisation, a user and a source are spelled in a database's keys."""

import re
from typing import NamedTuple
from urllib.parse import unquote

_PREFIX = re.compile(r"skills\.([^.]*)\.(?:org|user\.([^.]*))\.([^.]*)\.files")


class Namespace(NamedTuple):
    """Where a source's rows are kept. `user` is None for a source of the whole organisation."""

    org: str
    user: str | None
    source: str

    @property
    def scope(self) -> str:
        return "org" if self.user is None else "user"

    @property
    def prefix(self) -> str:
        """The labels joined by periods. It never begins another, even ignoring case."""
        owner = org_prefix(self.org) if self.user is None else user_prefix(self.org, self.user)
        return f"{owner}{label(self.source)}.files"

    @classmethod
    def parse(cls, prefix: str) -> "Namespace | None":
        """The namespace that has this `prefix`, or None if it is another program's."""
        if not (found := _PREFIX.fullmatch(prefix)):
            return None
        org, user, source = found.groups()
        return cls(_name(org), user and _name(user), _name(source))


def org_prefix(org: str) -> str:
    """What begins the namespace of each source that a whole organisation shares."""
    return f"skills.{label(org)}.org."


def user_prefix(org: str, user: str) -> str:
    """What begins each of a user's keys: a personal source's namespace, and a thread's id."""
    return f"skills.{label(org)}.user.{label(user)}."


def label(name: str) -> str:
    """Spell any name in the few characters that a namespace allows, and no two names alike."""
    return re.sub(r"[^a-z0-9-]", lambda found: "~" + found[0].encode().hex("~"), name)


def _name(label: str) -> str:
    return unquote(label.replace("~", "%"))
