"""Names a skill's content, so that a result can be tied to what it was made from."""

from jupyter_skills.cache import LruCache
from jupyter_skills.errors import LimitError
from jupyter_skills.skill.files import File, Fingerprint
from jupyter_skills.skill.model import SkillLocation
from jupyter_skills.sources.source import version_of

KEPT_VERSIONS = 256


class SkillVersions:
    """Gives the version of a whole skill, and reads its files only when they may have changed."""

    def __init__(self) -> None:
        self._known = LruCache[str](KEPT_VERSIONS)

    def of(self, home: SkillLocation) -> str:
        """The version of the skill at `home`. Two copies with the same files have the same."""
        listed = home.files.fingerprints()
        return self._known.get(
            (home.path, *listed.items()),
            lambda: version_of({name: _read(home, name, listed[name]) for name in listed}),
        )


def _read(home: SkillLocation, name: str, fingerprint: Fingerprint) -> File:
    try:
        return home.files.read(name)
    except LimitError:  # a file that is too large to read is known by its size and times
        return File(repr(fingerprint).encode())
