"""The skills that a Python entrypoint imports, which run in one process with it."""

import logging
import posixpath
import re
from collections.abc import Sequence
from importlib.util import decode_source
from typing import NamedTuple

from jupyter_skills.catalog.view import SkillView
from jupyter_skills.errors import SkillError, logging_suppress
from jupyter_skills.interpreter.resolver import language
from jupyter_skills.interpreter.syntax import rewrite
from jupyter_skills.skill.model import IMPORT_PREFIX, Skill

_log = logging.getLogger(__name__)

_IMPORTED = re.compile(rf"""\(['"]{IMPORT_PREFIX}([^'"]+)""")


class Peer(NamedTuple):
    """A skill with a Python entrypoint."""

    skill: Skill
    entry: str
    rewritten: dict[str, str]
    """Its files that import other skills, as plain Python."""


def peers_of(skill: Skill, view: SkillView) -> list[Peer]:
    """This skill, and then those that any of its files names in an import, directly or not."""
    found, names = [_peer(skill)], {skill.name}
    for peer in found:
        for name in sorted(set(_IMPORTED.findall("\n".join(peer.rewritten.values()))) - names):
            names.add(name)
            with logging_suppress(_log, f"An import of {name} will fail", SkillError):
                if language(other := view.find(name)) == "python":
                    found.append(_peer(other))
    return found


def sharing_packages(peers: Sequence[Peer], view: SkillView) -> list[tuple[Skill, str]]:
    """The first one's entrypoint and those that it imports, and not only an example or a test."""
    if len(peers) > 1 and peers[0].skill.files.fingerprint(peers[0].entry):
        from jupyter_skills.interpreter.analysis import reached_skills

        names = reached_skills(peers[0].skill, view)
        peers = [peer for peer in peers if peer.skill.name in names]
    return [(peer.skill, peer.entry) for peer in peers]


def _peer(skill: Skill) -> Peer:
    rewritten = {}
    for name in skill.files.fingerprints():
        failure = f"An import of {skill.locate(name)} will fail"
        with logging_suppress(_log, failure, SkillError, SyntaxError, UnicodeError):
            if name.endswith(".py"):
                source = decode_source(skill.files.read(name).data)
                if IMPORT_PREFIX in source:
                    rewritten[name] = rewrite(source)
    return Peer(skill, posixpath.normpath(skill.entrypoint or ""), rewritten)
