"""Loads a Python entrypoint from source, as part of a package that only its skill uses."""

import importlib
import itertools
import linecache
import os
import sys
import traceback
from functools import partial
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import TYPE_CHECKING, Any

from jupyter_skills.errors import NotFoundError, SkillError
from jupyter_skills.interpreter.errors import ScriptError
from jupyter_skills.interpreter.module import Keys
from jupyter_skills.interpreter.python.imports import OwnImports, module_name, stem_of
from jupyter_skills.interpreter.python.outline import compile_tree, parse
from jupyter_skills.interpreter.resolver import Module, Resolver, is_python_folder
from jupyter_skills.interpreter.syntax import IMPORTER, python_name
from jupyter_skills.skill.model import Skill

if TYPE_CHECKING:
    from jupyter_skills.interpreter.interpreter import Interpreter

_numbers = itertools.count(1)


class PythonEntrypoint:
    """One skill's Python. While that is loaded, this is its finder and loader in `importlib`."""

    def __init__(self, interpreter: "Interpreter", name: str) -> None:
        self._interpreter = interpreter
        self._name = name
        self._package = f"skill{next(_numbers)}_{python_name(name)}"
        self._resolver = Resolver(interpreter.view)
        self._entry: Module | None = None
        self._module = ModuleType(self._package)
        self._version = 0
        self._loading = False
        self._needs: dict[PythonEntrypoint, int] = {}
        """The skills that this one has imported, each with the version that it got."""

    def refresh(self, skill: Skill) -> None:
        with self._interpreter.python_lock:
            if not self._is_fresh(skill, set()):
                self._load(skill)

    def names(self, keys: Keys) -> list[str]:
        variables = self.variables()
        return list(variables.get("__all__") or [name for name in variables if name[0] != "_"])

    def get(self, keys: Keys) -> Any:
        with self._interpreter.python_lock:
            try:
                return getattr(self._module, keys[0])
            except AttributeError:
                raise KeyError(keys[0]) from None

    def variables(self) -> dict[str, Any]:
        return vars(self._module)

    def close(self) -> None:
        self._version += 1
        self._entry = None
        self._module = ModuleType(self._package)
        self._needs = {}
        if self in sys.meta_path:
            # Replaced rather than changed, as an import on another thread may be going through it.
            sys.meta_path = [finder for finder in sys.meta_path if finder is not self]
            for name in [name for name in list(sys.modules) if self._owns(name)]:
                del sys.modules[name]

    def _is_fresh(self, skill: Skill, seen: set["PythonEntrypoint"]) -> bool:
        self._interpreter.guard(skill)
        seen.add(self)
        if self._loading:  # two skills import each other
            return True
        if self._entry is None or not self._resolver.is_fresh(skill):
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
        self._resolver = Resolver(self._interpreter.view)
        entry = self._entry = self._resolver.entry(skill)
        sys.meta_path = [self, *sys.meta_path]
        self._loading = True
        try:
            stem = f"/{entry.name}".removesuffix(".py").removesuffix("/__init__")
            self._module = importlib.import_module(module_name(self._package, stem))
        except BaseException as error:
            self.close()
            if isinstance(error, KeyboardInterrupt):
                raise
            explained = self._explain(error, entry)
            raise explained from (error.__cause__ if explained is error else error)
        finally:
            self._loading = False

    def _explain(self, error: BaseException, entry: Module) -> SkillError:
        """Say where in the author's files an import failed."""
        paths = {_filename(module): module.path for module in self._resolver.modules}
        frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename in paths]
        path, line = (paths[frames[-1].filename], frames[-1].lineno) if frames else (entry.path, 0)
        if isinstance(error, SkillError):
            if error.path in (None, path) and not error.line:
                error.path, error.line = path, line
            return error
        inside = f" (in {frames[-1].name})" if frames and frames[-1].name != "<module>" else ""
        message = f"{type(error).__name__}: {error}{inside}".replace(f"{self._package}.", "")
        if isinstance(error, SystemExit):
            message += '. Put what only a script should do under `if __name__ == "__main__":`.'
        return ScriptError(message, path=path, line=line)

    def _import_skill(self, importer: Module, spec: str, *names: str) -> Any:
        other = self._interpreter.python_entrypoint(self._resolver.find_peer(importer, spec).name)
        imported = self._interpreter.import_names(spec, *names)
        self._needs[other] = other._version
        return imported

    def _owns(self, name: str) -> bool:
        return name.partition(".")[0] == self._package

    # What `importlib` calls.

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if not self._owns(name) or self._entry is None:
            return None
        skill, stem = self._entry.skill, stem_of(name)
        is_entry = f"{stem}.py" == self._entry.name
        module = self._entry if is_entry else self._resolver.resolve_python(skill, stem)
        if module is None:
            exists = not stem or is_python_folder(stem, skill.files.fingerprints())
            return ModuleSpec(name, None, is_package=True) if exists else None
        spec = ModuleSpec(
            name,
            self,  # type: ignore[arg-type]
            origin=_filename(module),
            loader_state=module,
            is_package=f"/{module.name}".endswith("/__init__.py"),
        )
        spec.has_location = True
        return spec

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, target: ModuleType) -> None:
        assert target.__spec__ is not None
        module: Module = target.__spec__.loader_state
        self._interpreter.guard(module.skill)  # after the read, so that it covers what was read
        filename = _filename(module)
        tree = parse(module.source, module.path)
        tree = OwnImports(self._resolver, module, self._package).visit(tree)
        code = compile_tree(tree, filename, module.path)
        # With no time of change, tracebacks keep these lines: the ones that run.
        linecache.cache[filename] = (0, None, module.source.splitlines(keepends=True), filename)
        vars(target)[IMPORTER] = partial(self._import_skill, module)
        if self._loading and module is self._entry:
            self._module = target
        exec(code, vars(target))

    def get_data(self, path: str) -> bytes:
        """Let `pkgutil.get_data` read a skill's files, also from a store."""
        assert self._entry is not None
        skill = self._entry.skill
        name = os.path.relpath(path, skill.home.folder or skill.path)
        return skill.files.read(name.replace(os.sep, "/")).data


def _filename(module: Module) -> str:
    folder = module.skill.home.folder
    return str(folder / module.name) if folder else module.virtual_path
