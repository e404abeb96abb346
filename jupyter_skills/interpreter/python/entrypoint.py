"""Python entrypoints in the kernel, which are loaded again when their files change."""

import itertools
import threading
import traceback
from collections.abc import Callable
from dataclasses import dataclass, field
from types import ModuleType
from typing import Any

from jupyter_skills.catalog.view import SkillView
from jupyter_skills.errors import NotFoundError, SkillError
from jupyter_skills.interpreter.errors import ScriptError, SkillSyntaxError
from jupyter_skills.interpreter.module import Keys
from jupyter_skills.interpreter.packages import Entrypoints, Packages
from jupyter_skills.interpreter.python.peers import peers_of, sharing_packages
from jupyter_skills.interpreter.python.sources import ResolvedSources
from jupyter_skills.interpreter.resolver import Module, Resolver
from jupyter_skills.interpreter.syntax import python_name
from jupyter_skills.sandbox.guest.call import error_frames, error_text
from jupyter_skills.sandbox.guest.loader import SkillPackage, export_names
from jupyter_skills.skill.model import Skill

_numbers = itertools.count(1)


@dataclass
class PythonEntrypoints:
    """The Python entrypoints of one view, which may import each other."""

    view: SkillView
    guard: Callable[[Skill], object]
    """Called before any of a skill's Python runs. It refuses by raising."""
    recheck: Callable[[Skill], object]
    """Called likewise before each use of Python that is loaded already."""
    import_names: Callable[..., Any]
    """Serves a `@/skills/` import, as `Interpreter.import_names` does."""
    packages: Packages
    lock: threading.RLock = field(default_factory=threading.RLock)
    _entrypoints: dict[str, "PythonEntrypoint"] = field(default_factory=dict)

    def __getitem__(self, name: str) -> "PythonEntrypoint":
        if name not in self._entrypoints:
            self._entrypoints.setdefault(name, PythonEntrypoint(self, name))
        return self._entrypoints[name]

    def close(self) -> None:
        for entrypoint in list(self._entrypoints.values()):
            entrypoint.close()


class PythonEntrypoint:
    """One skill's Python."""

    def __init__(self, peers: PythonEntrypoints, name: str) -> None:
        self._peers = peers
        self._name = name
        self._package_name = f"skill{next(_numbers)}_{python_name(name)}"
        self._package: SkillPackage | None = None
        self._resolver = Resolver(peers.view)
        self._declaring: Entrypoints = []
        """Of this entrypoint and those that it imports, the ones that declare packages."""
        self._version = 0
        self._loading = False
        self._needs: dict[PythonEntrypoint, int] = {}
        """The skills that this one has imported, each with the version that it got."""

    def refresh(self, skill: Skill) -> None:
        with self._peers.lock:
            if not self._is_fresh(skill, set()):
                self._load(skill)
            elif self._declaring:  # it may yet import a package that another skill has too
                self._peers.packages.activate(self._declaring)

    def names(self, keys: Keys) -> list[str]:
        return export_names(self._module)

    def get(self, keys: Keys) -> Any:
        with self._peers.lock:
            try:
                return getattr(self._module, keys[0])
            except AttributeError:
                raise KeyError(keys[0]) from None

    def variables(self) -> dict[str, Any]:
        return vars(self._module)

    def close(self) -> None:
        self._version += 1
        self._needs = {}
        package, self._package = self._package, None
        if package:
            package.unload()

    @property
    def _module(self) -> ModuleType:
        return (self._package and self._package.module) or ModuleType(self._package_name)

    def _is_fresh(self, skill: Skill, seen: set["PythonEntrypoint"]) -> bool:
        self._peers.recheck(skill)
        seen.add(self)
        if self._loading:  # two skills import each other
            return True
        if self._package is None or not self._resolver.is_fresh(skill):
            return False
        try:
            return all(
                other._version == version
                and (other in seen or other._is_fresh(self._resolver.find(other._name), seen))
                for other, version in list(self._needs.items())
            )
        except NotFoundError:
            return False

    def _load(self, skill: Skill) -> None:
        self.close()
        resolver = self._resolver = Resolver(self._peers.view)
        entry = resolver.entry(skill)
        sources = ResolvedSources(resolver, skill, self._peers.guard)
        packages, view = self._peers.packages, self._peers.view
        entrypoints = sharing_packages(peers_of(skill, view), view)
        self._declaring = packages.declaring(entrypoints, resolver)
        for declarer, _ in self._declaring:
            self._peers.guard(declarer)
        if self._declaring:
            packages.activate(self._declaring)

        def import_skill(file: str, spec: str, *names: str) -> Any:
            importer = resolver.read(skill, file) or entry
            other = self._peers[resolver.find_peer(importer, spec).name]
            imported = self._peers.import_names(spec, *names)
            self._needs[other] = other._version
            return imported

        self._package = SkillPackage(self._package_name, sources, import_skill)
        self._loading = True
        try:
            self._package.load()
        except BaseException as error:
            self.close()
            if isinstance(error, KeyboardInterrupt):
                raise
            explained = self._explain(error, entry, sources)
            raise explained from (error.__cause__ if explained is error else error)
        finally:
            self._loading = False

    def _explain(self, error: BaseException, entry: Module, sources: ResolvedSources) -> SkillError:
        """Say where in the author's files an import failed."""
        own = (m for m in self._resolver.modules if m.skill.name == self._name)
        paths = {sources.filename(module.name): module.path for module in own}
        places = [(paths[file], line) for file, line in error_frames(error) if file in paths]
        path, line = places[-1] if places else (entry.path, None)
        if isinstance(error, SkillError):
            if error.path in (None, path) and not error.line:
                error.path, error.line = path, line
            return error
        message = error_text(error).replace(f"{self._package_name}.", "")
        if isinstance(error, SyntaxError):
            return SkillSyntaxError(message, path=path, line=line)
        inside = [f.name for f in traceback.extract_tb(error.__traceback__) if f.filename in paths]
        if inside and inside[-1] != "<module>":
            message += f" (in {inside[-1]})"
        if isinstance(error, SystemExit):
            message += '. Put what only a script should do under `if __name__ == "__main__":`.'
        return ScriptError(message, path=path, line=line)
