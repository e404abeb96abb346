"""Reading the files in which a skill declares packages."""

import logging
import posixpath
import re
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from difflib import get_close_matches
from functools import lru_cache
from typing import Any

from jupyter_skills.errors import SkillError
from jupyter_skills.skill.files import decode
from jupyter_skills.skill.json_text import load_json
from jupyter_skills.skill.model import Skill

Replaced = Mapping[str, bytes | None] | None

_LONGEST_SEARCHED = 2**20
_TOML_CAUSES = {
    r"\A\s*```": "Remove the Markdown code fence.",
    r"\r(?!\n)": "Save it with LF line ends.",
    "\xa0": "Replace its no-break spaces with plain ones.",
    "[\u201c\u201d]": "Replace its curly quotes with straight ones.",
}

_log = logging.getLogger(__name__)


class DeclarationError(SkillError):
    """A declaration of packages cannot be read, or asks for what is never installed."""


class DeclarationFiles:
    """A skill's files, with `replaced` in place of some. None there stands for no file."""

    def __init__(self, skill: Skill, replaced: Replaced = None) -> None:
        self.skill = skill
        self._replaced = replaced or {}
        absent = {name for name, data in self._replaced.items() if data is None}
        self.names = {*skill.files.fingerprints(), *self._replaced} - absent

    def data(self, name: str) -> bytes:
        if name not in self.names:
            return b""
        replaced = self._replaced.get(name)
        return self.skill.files.read(name).data if replaced is None else replaced

    def glance(self, name: str) -> str:
        """A file's text for a search, or "" if it is large or cannot be read."""
        if (replaced := self._replaced.get(name)) is not None:
            return replaced.decode(errors="replace")
        try:
            return self.skill.files.read(name, _LONGEST_SEARCHED).data.decode(errors="replace")
        except SkillError as error:
            _log.debug("A file is not searched: %s", error)
            return ""

    def text(self, name: str) -> str:
        return decode(self.data(name), self.skill.locate(name))

    def toml(self, name: str, text: str | None = None) -> dict[str, Any]:
        """Parse a file, or a `text` from it. The result is shared, so it must not be changed."""
        source = self.text(name) if text is None else text
        try:
            return _parse_toml(source)
        except tomllib.TOMLDecodeError as error:
            what = "The file" if text is None else "The `# /// script` header"
            causes = [cause for sign, cause in _TOML_CAUSES.items() if re.search(sign, source)]
            message = " ".join([f"{what} is not valid TOML: {error}.", *causes])
            raise self.error(message, name) from None

    def json(self, name: str) -> Any:
        text = self.text(name)
        try:
            return load_json(text, self.skill.locate(name))
        except SkillError as error:
            raise self.error(error.message, name, error.line) from None

    def error(self, message: str, name: str, line: int | None = None) -> DeclarationError:
        return DeclarationError(message, path=self.skill.locate(name), line=line)

    def line_of(self, name: str, words: str) -> int | None:
        before, found, _ = self.data(name).partition(words.encode())
        return before.count(b"\n") + 1 if found else None

    def check_spelling(self, name: str, table: Mapping[str, object]) -> None:
        """Raise for a key that is nearly `dependencies`, as its packages would be left out."""
        for key in () if "dependencies" in table else table:
            if len(key) < len("devDependencies") and get_close_matches(
                key.lower(), ["dependencies"], cutoff=0.8
            ):
                message = f"`{key}` is not read. Did you mean `dependencies`?"
                raise self.error(message, name, self.line_of(name, key))

    @contextmanager
    def expecting(self, name: str, shape: str) -> Iterator[None]:
        """Report a value of the wrong type, met in the block, as a file that lacks its `shape`."""
        try:
            yield
        except SkillError:
            raise
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise self.error(f"The file does not have the form of {shape}.", name) from error


def folders_above(name: str) -> list[str]:
    """The folders whose declarations serve a file, the nearest first. "" means the whole skill."""
    if not name:
        return ["scripts", ""]
    parts = name.split("/")[:-1]
    return [posixpath.join("", *parts[:depth]) for depth in range(len(parts), -1, -1)]


@lru_cache(32)
def _parse_toml(text: str) -> dict[str, Any]:
    return tomllib.loads(text)
