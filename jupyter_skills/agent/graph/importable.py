"""The skills that an agent can import, and what it is told about them."""

import logging
import threading
from collections.abc import Collection
from dataclasses import dataclass, field, replace

from jupyter_skills.cache import LruCache
from jupyter_skills.catalog.catalog import Catalog
from jupyter_skills.catalog.view import SkillView
from jupyter_skills.errors import SkillError
from jupyter_skills.interpreter.exports import exports_of
from jupyter_skills.interpreter.resolver import Resolver, language
from jupyter_skills.skill.model import IMPORT_PREFIX, Skill

HEADING = "## Importable skills"
MAX_EXPORTS = 25
MAX_ENTRIES = 10_000

_log = logging.getLogger(__name__)

INTRODUCTION = """\
These skills come with tested code. Where one fits the task, call it with the `eval` tool rather \
than work the answer out yourself:

    const { someExport } = await import("@/skills/NAME");"""


class VirtualView:
    """Finds skills whose errors name their files by virtual path, which an agent can read."""

    def __init__(self, view: SkillView) -> None:
        self._view = view

    def catalog(self) -> Catalog:
        return self._view.catalog()

    def find(self, name: str) -> Skill:
        skill = self._view.find(name)
        return replace(skill, home=replace(skill.home, location=skill.path))


@dataclass
class _Entry:
    """What an agent is told of one skill, and the resolver that knows if that still holds."""

    lock: threading.Lock = field(default_factory=threading.Lock)
    resolver: Resolver | None = None
    text: str = ""


class Importable:
    """Writes the list for each request, reading again only the entrypoints that have changed."""

    def __init__(self, view: SkillView) -> None:
        self._view = view
        self._entries = LruCache[_Entry](MAX_ENTRIES)

    def describe(self, loaded: Collection[str], *, with_python: bool) -> str:
        """The block for the system message, or "" if no skill is importable.

        A skill that only a person may choose is listed once it is `loaded`.
        """
        texts = []
        languages = {"javascript", "typescript"} | ({"python"} if with_python else set())
        for skill in self._view.catalog().importable:
            is_wanted = skill.model_invocable or skill.name in loaded
            if is_wanted and language(skill) in languages:
                texts.append(self.entry(skill))
        return "\n\n".join([HEADING, INTRODUCTION, *filter(None, texts)]) if any(texts) else ""

    def entry(self, skill: Skill) -> str:
        """What an agent is told of one skill's exports, or "" if it cannot import the skill."""
        try:
            return self._text(skill) if skill.entrypoint and language(skill) else ""
        except SkillError as error:  # it is missing, or denied to this agent
            _log.debug("%s is not offered for import: %s", skill.name, error)
            return ""

    def _text(self, skill: Skill) -> str:
        entry = self._entries.get((skill.files, skill.name), _Entry)  # users' skills share names
        with entry.lock:
            if not (entry.resolver and entry.resolver.is_fresh(skill)):
                entry.resolver = None
                entry.resolver, entry.text = self._read(skill)
            return entry.text

    def _read(self, skill: Skill) -> tuple[Resolver, str]:
        resolver = Resolver(self._view)
        found = exports_of(resolver.entry(skill), resolver)
        lines = [IMPORT_PREFIX + skill.name]
        if language(skill) == "python":
            lines[0] += " (Python: await each call, and pass arguments by position)"
            found = [export for export in found if export.kind != "class"]
        for export in found[:MAX_EXPORTS]:
            lines.append(f"- `{export.signature}` {export.summary[:200]}".rstrip())
        if len(found) > MAX_EXPORTS:
            lines.append(f"- and {len(found) - MAX_EXPORTS} more, which `Object.keys` lists")
        return resolver, "\n".join(lines)
