"""Finds the module that an import means, and knows when what it has read has changed."""

import importlib.util
import posixpath
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from jupyter_skills.catalog.view import SkillView
from jupyter_skills.errors import LimitError, NotFoundError, SkillError, did_you_mean
from jupyter_skills.interpreter.errors import SkillImportError, SkillSyntaxError
from jupyter_skills.skill.files import Fingerprint
from jupyter_skills.skill.model import IMPORT_PREFIX, Skill

MAX_MODULE_BYTES = 8 * 2**20
MAX_MODULES = 1000

Language = Literal["typescript", "javascript", "python"]
_LANGUAGES: dict[str, Language] = {
    ".ts": "typescript",
    ".mts": "typescript",
    ".js": "javascript",
    ".mjs": "javascript",
    ".py": "python",
}


def language(skill: Skill) -> Language | None:
    """The language of a skill's entrypoint, if it has one that can be imported."""
    return language_of(skill.entrypoint or "")


def language_of(name: str) -> Language | None:
    return _LANGUAGES.get(posixpath.splitext(name)[1])


@dataclass(frozen=True, slots=True)
class Module:
    """One file of a skill, as it was read."""

    skill: Skill
    name: str
    source: str

    @property
    def path(self) -> str:
        """Where a person finds the file."""
        return self.skill.locate(self.name)

    @property
    def virtual_path(self) -> str:
        return f"{self.skill.path}/{self.name}"

    @property
    def language(self) -> Language | None:
        return language_of(self.name)


class Resolver:
    """Resolves the imports of one entrypoint, and remembers every skill and file it looked at.

    Without a view, it resolves nothing outside the skill.
    """

    def __init__(self, view: SkillView | None) -> None:
        self._view = view
        self._skills: dict[str, Skill] = {}
        self._files: dict[tuple[str, str], tuple[Fingerprint, bytes | None]] = {}
        self._modules: dict[tuple[str, str], Module] = {}

    @property
    def modules(self) -> list[Module]:
        """The modules that have been read, in that order."""
        return list(self._modules.values())

    def is_fresh(self, known: Skill | None = None) -> bool:
        """Whether all would resolve and read as it did. `known` is a skill that was just found."""
        try:
            for name, old in list(self._skills.items()):
                new = known if known and known.name == name else self.find(name)
                if (new.home, new.entrypoint) != (old.home, old.entrypoint):
                    return False
                self._skills[name] = new
            for key, (fingerprint, data) in list(self._files.items()):
                skill = self._skills[key[0]]
                if skill.files.fingerprint(key[1]) != fingerprint:
                    now = _look(skill, key[1])
                    if now[1] != data:
                        return False
                    self._files[key] = now
        except SkillError:
            return False
        return True

    def find(self, spec: str) -> Skill:
        """Find the skill that `@/skills/NAME`, or a bare name, means."""
        name, _, rest = spec.removeprefix(IMPORT_PREFIX).partition("/")
        if self._view is None:
            raise SkillImportError(f"Cannot import {spec!r}: no other skill is in reach.")
        if rest:
            raise SkillImportError(
                f"Cannot import {spec!r}: only a skill's entrypoint can be imported, "
                f"as {IMPORT_PREFIX}NAME. Export what you need from there."
            )
        return self._view.find(name)

    def entry(self, skill: Skill) -> Module:
        """Read a skill's entrypoint."""
        name = posixpath.normpath(skill.entrypoint or "")
        if not skill.entrypoint:
            fault = (
                f"The skill {skill.name!r} has no entrypoint, so there is nothing to import. "
                "Name a module under `metadata`, as in `entrypoint: scripts/index.ts`."
            )
        elif name.startswith(("/", "../")):
            fault = f"The entrypoint {name!r} is outside the skill. Give a path within its folder."
        elif not language_of(name):
            fault = f"The entrypoint {name!r} must end in one of {', '.join(_LANGUAGES)}."
        elif module := self.read(skill, name):
            return module
        else:
            hint = (
                did_you_mean(name, skill.files.fingerprints()) or " Create it, or correct the path."
            )
            fault = f"The entrypoint {name!r} does not exist.{hint}"
        line = skill.lines.get(("metadata", "entrypoint"))
        raise SkillImportError(fault, path=skill.locate(), line=line)

    def read(self, skill: Skill, name: str) -> Module | None:
        """Read one of a skill's modules, or return None if there is no such file."""
        key = skill.name, name
        if key in self._modules:
            return self._modules[key]
        self._skills.setdefault(skill.name, skill)
        _, data = self._files[key] = _look(skill, name)
        if data is None:
            return None
        if len(self._modules) >= MAX_MODULES:
            message = f"The entrypoint reaches more than {MAX_MODULES} modules. Bundle them."
            raise LimitError(message, path=skill.locate(name))
        module = self._modules[key] = Module(skill, name, _decode(data, skill.locate(name)))
        return module

    def resolve_javascript(self, importer: Module, spec: str) -> Module:
        """Read the module that a JavaScript or TypeScript import means."""
        if spec.startswith(IMPORT_PREFIX):
            return self.entry(self.find_peer(importer, spec))
        if spec.partition("/")[0] not in (".", ".."):
            raise SkillImportError(
                f"Cannot import {spec!r}: a skill's own files are imported by relative path, "
                f"and other skills as {IMPORT_PREFIX}NAME.",
                path=importer.path,
            )
        name = posixpath.normpath(posixpath.join(posixpath.dirname(importer.name), spec))
        if name.partition("/")[0] == "..":
            raise SkillImportError(
                f"Cannot import {spec!r}: it is outside the skill. "
                f"Import another skill as {IMPORT_PREFIX}NAME.",
                path=importer.path,
            )
        if module := self._first(importer.skill, _candidates(name, importer)):
            return module
        hint = did_you_mean(name, set(importer.skill.files.fingerprints()) - {importer.name})
        message = f"Cannot import {spec!r}: the skill has no such module.{hint}"
        raise SkillImportError(message, path=importer.path)

    def find_peer(self, importer: Module, spec: str) -> Skill:
        """Find a skill that a module imports, which must be of the module's language."""
        skill = self.find(spec)
        theirs = language(skill)
        if theirs and (theirs == "python") != (importer.language == "python"):
            raise SkillImportError(
                f"Cannot import {spec!r}: its entrypoint is {skill.entrypoint}, and a skill can "
                "import only skills of its own language. Call both from the notebook instead.",
                path=importer.path,
            )
        return skill

    def _first(self, skill: Skill, names: Iterable[str]) -> Module | None:
        return next(filter(None, (self.read(skill, name) for name in names)), None)


def _candidates(name: str, importer: Module) -> list[str]:
    """The files that a relative import may mean, the importer's own language first."""
    stem, suffix = posixpath.splitext(name)
    if suffix in (".js", ".mjs"):
        names = [stem + suffix.replace("j", "t"), name]
    elif suffix in (".ts", ".mts", ".json"):
        names = [name]
    else:
        endings = [".ts", ".js", ".mts", ".mjs", ".json", "/index.ts", "/index.js"]
        return [posixpath.normpath(name + ending) for ending in endings]
    return sorted(names, key=lambda candidate: language_of(candidate) != importer.language)


def _look(skill: Skill, name: str) -> tuple[Fingerprint, bytes | None]:
    # The fingerprint is taken first, so that an edit in between is seen the next time.
    fingerprint = skill.files.fingerprint(name)
    try:
        return fingerprint, None if fingerprint is None else skill.files.read(
            name, MAX_MODULE_BYTES
        ).data
    except NotFoundError:
        return None, None


def _decode(data: bytes, path: str) -> str:
    try:
        if path.endswith(".py"):
            return importlib.util.decode_source(data)
        return data.decode("utf-8-sig").replace("\r\n", "\n")
    except (UnicodeDecodeError, SyntaxError):
        raise SkillSyntaxError("The file is not UTF-8. Save it as UTF-8.", path=path) from None
