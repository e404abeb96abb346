"""The Python packages that a skill declares. Reading them runs nothing and installs nothing."""

import posixpath
import re
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from jupyter_skills.sandbox.environments import known, locks
from jupyter_skills.sandbox.environments.files import (
    DeclarationError,
    DeclarationFiles,
    Replaced,
    folders_above,
)
from jupyter_skills.sandbox.environments.locks import Pin
from jupyter_skills.skill.model import Skill

HEADER = re.compile(r"^# /// script[ \t]*\r?\n((?:#(?: .*)?\r?\n)+?)# ///[ \t]*\r?$", re.MULTILINE)
"""The header in which a Python script declares its own packages (PEP 723)."""
HEADER_START = re.compile(rb"(?:^|(?<=\r)|(?<=\xbf))# ?/// ?script[ \t]*(?=\r|$)", re.MULTILINE)
"""The line that opens a header, or was meant to. It may follow a byte-order mark."""

_OWN_INDEX = "Packages come only from your own package index"
_OPTION = re.compile(r"(-\w|--[\w-]+)[\s=]*(.*)")
_HARMLESS_OPTIONS = ("--only-binary", "--prefer-binary", "--require-hashes", "--pre")


@dataclass
class PythonDeclaration:
    """Two declarations are equal if they install the same."""

    requirements: list[Requirement] = field(default_factory=list)
    pins: list[Pin] = field(default_factory=list)
    """The versions and hashes of lock files and constraints."""
    refusals: list[DeclarationError] = field(default_factory=list, compare=False)
    """Why nothing may be installed for it."""
    pythons: dict[str, SpecifierSet] = field(default_factory=dict, compare=False)
    """The versions of Python that each file asks for."""
    origins: dict[str, str] = field(default_factory=dict, compare=False)
    """The file that declares each package, by the package's normalized name."""
    files: list[str] = field(default_factory=list, compare=False)
    asked: Collection[str] = field(default=(), compare=False)
    """The names that the command gave to `uv run --with`."""

    @property
    def names(self) -> list[str]:
        return list(self.origins)

    def other_python(self, version: str) -> str | None:
        """A note, if a file asks for another Python than this version."""
        for name, versions in self.pythons.items():
            if not versions.contains(version, prereleases=True):
                return (
                    f"{name} asks for Python {versions}, but scripts run on {version}, which the "
                    "kernel or the remote sandbox has."
                )
        return None


def python_declaration(
    skill: Skill,
    scripts: Sequence[str] = ("",),
    replaced: Replaced = None,
    asked: Collection[str] = (),
) -> PythonDeclaration:
    """Read the Python packages of some of a skill's files. "" stands for the whole skill.

    A script's header comes before the files in its folder, and those before the ones above.
    A package that is `asked` for is added if the skill's own text gives it to `uv run --with`.
    """
    reader = _PythonReader(DeclarationFiles(skill, replaced))
    with_headers = dict.fromkeys(name for s in scripts for name in reader.with_headers(s))
    for name in with_headers:
        reader.read_header(name)
    folders = {folder for script in [*scripts, *with_headers] for folder in folders_above(script)}
    for folder in sorted(folders, reverse=True):
        reader.read_folder(folder)
    if asked:
        reader.read_instructions(known.text_of(skill, replaced), asked)
    return reader.declaration


def header_toml(block: str) -> str:
    """The TOML in the lines of a script's header."""
    return "".join(f"{line[2:]}\n" for line in block.splitlines())


class _PythonReader:
    def __init__(self, files: DeclarationFiles) -> None:
        self._files = files
        self._settled: set[str] = set()  # the packages that a nearer declaration has named
        self.declaration = PythonDeclaration()

    def with_headers(self, script: str) -> list[str]:
        """The script, if it has a header. If not, those that it mentions and that have one."""
        if self._header(script):
            return [script]
        others = sorted(name for name in self._files.names - {script} if name.endswith(".py"))
        if script and others:
            words = set(re.findall(r"[\w-]+", self._files.data(script).decode(errors="replace")))
            others = [name for name in others if posixpath.basename(name)[:-3] in words]
        return [name for name in others if self._header(name)]

    def read_header(self, name: str) -> None:
        table = self._files.toml(name, header_toml(self._header(name) or ""))
        with self._files.expecting(name, "a script with a `# /// script` header"):
            self._read_table(name, table, table)
        for key in () if "dependencies" in table else table.keys() - {"tool"}:
            if isinstance(table[key], list | dict):
                message = f"`{key}` is not read. A header lists its packages in `dependencies`."
                raise self._files.error(message, name, self._files.line_of(name, key))
        self._read_lock([f"{name}.lock"])

    def read_folder(self, folder: str) -> None:
        self._settled = set(self.declaration.origins)
        if (name := posixpath.join(folder, "requirements.txt")) in self._files.names:
            self._read_requirements(name, constraints=False)
        if (name := posixpath.join(folder, "pyproject.toml")) in self._files.names:
            with self._files.expecting(name, "a pyproject.toml"):
                document = self._files.toml(name)
                self._read_table(name, document.get("project", {}), document)
                self._read_poetry(name, document.get("tool", {}).get("poetry", {}))
        self._read_lock(posixpath.join(folder, lock) for lock in locks.PYTHON_LOCKS)

    def read_instructions(self, text: str, asked: Collection[str]) -> None:
        self.declaration.asked = asked
        for word in known.packages_after_with(text):
            if known.package_name(word) in asked:
                self._settled = set(self.declaration.origins)
                with suppress(InvalidRequirement):  # it is prose, such as `--with PACKAGE...`
                    self._require(Requirement(word), self._files.skill.home.manifest)

    def _header(self, name: str) -> str | None:
        data = self._files.data(name)
        if b"///" not in data or not (start := HEADER_START.search(data)):
            return None
        found = HEADER.search(re.sub(r"\r\n?", "\n", data.decode("utf-8-sig", "replace")))
        if not found:
            message = (
                "The script's header cannot be read. It must begin with the line `# /// script` "
                "and end with the line `# ///`, and each line between must begin with `# `."
            )
            raise self._files.error(message, name, data.count(b"\n", 0, start.start()) + 1)
        return found[1]

    def _read_table(self, name: str, table: dict[str, Any], document: dict[str, Any]) -> None:
        self.declaration.files.append(name)
        self._files.check_spelling(name, table)
        if not isinstance(texts := table.get("dependencies", []), list):
            raise self._files.error("`dependencies` must be a list of packages.", name)
        for text in texts:
            self._require(self._parse(text, name), name)
        if "requires-python" in table:
            self.declaration.pythons[name] = SpecifierSet(table["requires-python"])
        uv = document.get("tool", {}).get("uv", {})
        for key in uv.keys() & {"index", "index-url", "extra-index-url", "find-links"}:
            self._refuse(f"`{key}` names a place to install from", name, key)
        for package in uv.get("sources", {}):
            if canonicalize_name(package) in self.declaration.origins:
                self._refuse(f"`sources` names a place to install {package} from", name, "sources")

    def _read_poetry(self, name: str, poetry: dict[str, Any]) -> None:
        if "source" in poetry:
            self._refuse("`source` names a place to install from", name, "poetry.source")
        for package, value in poetry.get("dependencies", {}).items():
            spec = {"version": value} if isinstance(value, str) else value
            if spec.keys() & {"git", "path", "url"}:
                self._refuse(f"{package} is to come from a URL or a folder", name, package)
            if package != "python" and not spec.get("optional"):
                extras, marker = ",".join(spec.get("extras", [])), spec.get("markers")
                text = f"{package}[{extras}]{_poetry_range(spec.get('version', '*'))}"
                self._require(self._parse(f"{text}; {marker}" if marker else text, name), name)

    def _read_requirements(self, name: str, constraints: bool) -> None:
        if name in self.declaration.files:
            return
        self.declaration.files.append(name)
        for line in re.sub(r"\\\r?\n", " ", self._files.text(name)).splitlines():
            if not (line := re.sub(r"(^|\s)#.*", "", line).strip()):
                continue
            if option := _OPTION.fullmatch(line):
                self._read_option(name, option[1], option[2], constraints)
            elif re.match(r"[./]|[\w+]+://|\S+\.(?:whl|zip|tar\.gz)$", line):
                self._refuse(f"`{line}` is a URL or a path", name, line)
            else:
                requirement = self._parse(line.partition(" --")[0].strip(), name)
                hashes = tuple(re.findall(r"--hash[= ](\w+:\w+)", line))
                if constraints or hashes:
                    bare = f"{requirement.name}{requirement.specifier}"
                    marker = f"; {requirement.marker}" if requirement.marker else ""
                    self._pin(Pin(Requirement(bare + marker), hashes, bool(requirement.url)))
                if not constraints:
                    self._require(requirement, name)

    def _read_option(self, name: str, option: str, value: str, constraints: bool) -> None:
        if option in ("-r", "--requirement", "-c", "--constraint"):
            other = posixpath.normpath(posixpath.join(posixpath.dirname(name), value))
            if other not in self._files.names:
                message = f"`{option} {value}` names a file that is not in the skill."
                raise self._files.error(message, name, self._files.line_of(name, value))
            self._read_requirements(other, constraints or option in ("-c", "--constraint"))
        elif option not in _HARMLESS_OPTIONS:
            self._refuse(f"The option `{option}` is not followed", name, option)

    def _read_lock(self, names: Iterable[str]) -> None:
        if name := next((name for name in names if name in self._files.names), None):
            self.declaration.files.append(name)
            pins = locks.python_pins(self._files, name)
            for pin in pins:
                self._pin(pin)
            for requirement in self.declaration.requirements:
                self._check_locked(requirement, pins, name)

    def _check_locked(self, requirement: Requirement, pins: Sequence[Pin], lock: str) -> None:
        package = canonicalize_name(requirement.name)
        own = (p.requirement for p in pins if canonicalize_name(p.requirement.name) == package)
        versions = [exact.version for each in own for exact in each.specifier]
        if package in self._settled or requirement.marker or not versions:
            return
        if not any(requirement.specifier.contains(each, prereleases=True) for each in versions):
            message = (
                f"{lock} is out of date: it has {package} {versions[0]}, but "
                f"{self.declaration.origins[package]} asks for {requirement}. "
                "Make the lock file again, or delete it."
            )
            self.declaration.refusals.append(self._files.error(message, lock))

    def _pin(self, pin: Pin) -> None:
        if canonicalize_name(pin.requirement.name) not in self._settled:
            self.declaration.pins.append(pin)

    def _parse(self, text: str, name: str) -> Requirement:
        try:
            return Requirement(text)
        except InvalidRequirement:
            message = f"{text!r} is not a requirement such as `pypdf` or `pypdf>=6`."
            raise self._files.error(message, name, self._files.line_of(name, text)) from None

    def _require(self, requirement: Requirement, name: str) -> None:
        package = canonicalize_name(requirement.name)
        if package in self._settled or requirement in self.declaration.requirements:
            return
        if requirement.url:
            self._refuse(f"{requirement.name} is to come from a URL", name, requirement.url)
        self.declaration.requirements.append(requirement)
        self.declaration.origins.setdefault(package, name)

    def _refuse(self, what: str, name: str, words: str) -> None:
        message = (
            f"{what}. {_OWN_INDEX}. Remove this from the file, or install the skill's packages "
            "in the kernel's environment yourself."
        )
        self.declaration.refusals.append(
            self._files.error(message, name, self._files.line_of(name, words))
        )


def _poetry_range(text: str) -> str:
    """Spell Poetry's `^1.2`, `~1.2`, `1.2` and `*` as pip does."""
    found = re.fullmatch(r"([\^~]?)\s*(\d[\w.*]*)", text.strip())
    if not found:
        return "" if text == "*" else text
    sign, version = found.groups()
    if not sign:
        return f"=={version}"
    parts = re.findall(r"\d+", version)[:3]
    first = next((place for place, part in enumerate(parts) if int(part)), len(parts) - 1)
    return f">={version},=={'.'.join(parts[: first + 1 if sign == '^' else 2])}.*"
