"""The catalog of some sources, kept fresh."""

import logging
import threading
import time
from collections.abc import Sequence
from typing import NamedTuple

from jupyter_skills.catalog.catalog import Catalog
from jupyter_skills.catalog.discovery import Discovery, Found
from jupyter_skills.errors import UnavailableError
from jupyter_skills.skill.files import MANIFEST, Fingerprint
from jupyter_skills.skill.model import Skill

TRUSTED_SECONDS = 1.0

_log = logging.getLogger(__name__)


class _Seen(NamedTuple):
    skill: Skill
    fingerprints: list[Fingerprint | None]
    until: float


class Index:
    """A `SkillView` of the sources, of which a later one wins a name."""

    def __init__(self, discoveries: Sequence[Discovery], base: "Index | None" = None) -> None:
        """An index of overlays shares the catalog of its `base` while nothing differs."""
        self._discoveries = discoveries
        self._lock = threading.Lock()
        self._built: tuple[list[Found], Catalog] = base._built if base else ([], Catalog())
        self._seen: dict[str, _Seen] = {}

    def catalog(self) -> Catalog:
        found = [discovery.refresh() for discovery in self._discoveries]
        with self._lock:
            if list(map(id, found)) != list(map(id, self._built[0])):
                catalog = Catalog(
                    (skill for part in found for skill in part.skills),
                    (skill for part in found for skill in part.broken),
                    (problem for part in found for problem in part.problems),
                )
                self._built = found, catalog
                self.forget()
            return self._built[1]

    def find(self, name: str) -> Skill:
        """Look only at the skill's own `SKILL.md`, and where a rival of its name would be.

        A rival that is put elsewhere, by hand, is noticed within `TRUSTED_SECONDS`.
        """
        seen = self._seen.get(name)
        if seen and time.monotonic() < seen.until and self._probe(seen.skill) == seen.fingerprints:
            return seen.skill
        skill = self.catalog()[name]
        self._seen[name] = _Seen(skill, self._probe(skill), time.monotonic() + TRUSTED_SECONDS)
        return skill

    def forget(self) -> None:
        """Make the next `find` look at everything."""
        self._seen = {}

    def _probe(self, skill: Skill) -> list[Fingerprint | None]:
        fingerprints = [skill.files.fingerprint(skill.home.manifest)]
        for source in (discovery.source for discovery in reversed(self._discoveries)):
            if source.name == skill.source:
                break
            try:
                fingerprints.append(source.fingerprint(f"{skill.name}/{MANIFEST}"))
            except UnavailableError as error:  # the catalog names a source that is down
                _log.debug("No rival of %r is looked for in %r: %s", skill.name, source.name, error)
        return fingerprints
