"""Loads a Python entrypoint from source, in the kernel and in a sandbox alike.

Each skill becomes a package of its own, at which its imports of its own files are pointed. So two
skills can each `import utils`, and neither the module nor its bytecode comes by `sys.path`.
"""

from __future__ import annotations

import ast
import importlib
import importlib.util
import linecache
import os
import posixpath
import sys
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from functools import cached_property, partial
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

IMPORTER = "__import_skill__"
"""The global that a rewritten `@/skills/` import calls."""

_DOT = "\N{ONE DOT LEADER}"  # stands for a dot in a file's name, which would split a module's


class PythonSources(ABC):
    """The files of one skill, wherever they are kept. Names are relative to `folder`."""

    folder: str
    entry: str

    @abstractmethod
    def names(self) -> set[str]: ...

    @abstractmethod
    def source(self, name: str) -> str | None:
        """The text of a module, or None if there is no such file."""

    @abstractmethod
    def sources_read(self) -> Iterable[str]: ...

    @abstractmethod
    def runnable(self, name: str, source: str) -> str:
        """The text to run, with `@/skills/` imports rewritten. Raises if it may not run."""

    @abstractmethod
    def data(self, name: str) -> bytes: ...

    def filename(self, name: str) -> str:
        return f"{self.folder}/{name}"

    def module_at(self, stem: str) -> str | None:
        """The file of the package or module at a path that has no extension."""
        names = [posixpath.join(stem, "__init__.py"), *[f"{stem}.py"] * bool(stem)]
        return next((name for name in names if self.source(name) is not None), None)

    def own_stem(self, importer: str, dotted: str, listing: set[str]) -> str | None:
        """The path in the skill that `import dotted` means, if it means one.

        It looks beside the importer, beside the entrypoint and at the skill's top. If the skill
        changes `sys.path`, it looks in its other folders too.
        """
        top, path = dotted.partition(".")[0], dotted.replace(".", "/")
        roots = [posixpath.dirname(importer), posixpath.dirname(self.entry), ""]
        standard = top in getattr(sys, "stdlib_module_names", ())
        if not standard and any("sys.path" in source for source in self.sources_read()):
            roots += sorted({posixpath.dirname(file) for file in listing})
        stems = {root: posixpath.join(root, top) for root in roots}
        for root, stem in stems.items():
            if ({f"{stem}.py", f"{stem}/__init__.py"} - {importer}) & listing:
                return posixpath.join(root, path)
        if standard:
            return None
        for root, stem in stems.items():
            if is_python_folder(stem, listing) and not self.is_installed(top):
                return posixpath.join(root, path)
        self.source(f"{stems[roots[0]]}.py")  # so that creating it counts as an edit
        return None

    def is_installed(self, name: str) -> bool:
        """Whether Python has a top-level module of this name elsewhere. Imports nothing."""
        try:
            spec = importlib.util.find_spec(name)
        except ValueError:  # loaded, but with no spec, as `__main__` is
            return True
        if spec is None:
            return False
        places = [spec.origin] if spec.origin else spec.submodule_search_locations or []
        own = self.folder + os.sep
        return not all(place.startswith(own) and "site-packages" not in place for place in places)


def is_python_folder(stem: str, listing: Iterable[str]) -> bool:
    return any(file.startswith(f"{stem}/") and file.endswith(".py") for file in listing)


class SkillPackage:
    """One skill's package. While that is loaded, this is its finder and loader in `importlib`.

    `import_skill` serves `@/skills/` imports. It is given the importing file, the specifier and
    any names.
    """

    def __init__(self, name: str, sources: PythonSources, import_skill: Callable[..., Any]) -> None:
        self.name = name
        self.sources = sources
        self._import_skill = import_skill
        stem = f"/{sources.entry}".removesuffix(".py").removesuffix("/__init__")
        self._entry = self.module_name(stem)

    @property
    def module(self) -> ModuleType | None:
        """The entrypoint, from the moment that it begins to run."""
        return sys.modules.get(self._entry)

    def load(self) -> ModuleType:
        if self not in sys.meta_path:
            # Replaced rather than changed, as an import on another thread may be going through it.
            sys.meta_path = [self, *sys.meta_path]
        return importlib.import_module(self._entry)

    def unload(self) -> None:
        sys.meta_path = [finder for finder in sys.meta_path if finder is not self]
        for name in [name for name in list(sys.modules) if self._owns(name)]:
            del sys.modules[name]

    def module_name(self, stem: str) -> str:
        """The name in `sys.modules` of the file or folder at a path without an extension."""
        return ".".join([self.name, *filter(None, stem.replace(".", _DOT).split("/"))])

    def _owns(self, name: str) -> bool:
        return name.partition(".")[0] == self.name

    # What `importlib` calls.

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if not self._owns(name):
            return None
        stem = "/".join(name.split(".")[1:]).replace(_DOT, ".")
        file = self.sources.entry if name == self._entry else self.sources.module_at(stem)
        if file is None:
            exists = not stem or is_python_folder(stem, self.sources.names())
            return ModuleSpec(name, None, is_package=True) if exists else None
        spec = ModuleSpec(
            name,
            self,  # type: ignore[arg-type]
            origin=self.sources.filename(file),
            loader_state=file,
            is_package=f"/{file}".endswith("/__init__.py"),
        )
        spec.has_location = True
        return spec

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        assert module.__spec__ is not None
        file = module.__spec__.loader_state
        filename, source = self.sources.filename(file), self.sources.source(file) or ""
        text = self.sources.runnable(file, source)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            tree = _OwnImports(self, file).visit(ast.parse(text, filename))
            code = compile(tree, filename, "exec", dont_inherit=True)
        # With no time of change, tracebacks keep these lines: the ones that run.
        linecache.cache[filename] = (0, None, source.splitlines(keepends=True), filename)
        vars(module)[IMPORTER] = partial(self._import_skill, file)
        exec(code, vars(module))

    def get_data(self, path: str) -> bytes:
        """Let `pkgutil.get_data` read a skill's files, also from a store."""
        return self.sources.data(os.path.relpath(path, self.sources.folder).replace(os.sep, "/"))


class _OwnImports(ast.NodeTransformer):
    """Rewrites the absolute imports that mean one of the skill's files."""

    def __init__(self, package: SkillPackage, file: str) -> None:
        self._package = package
        self._file = file

    @cached_property
    def _listing(self) -> set[str]:
        return self._package.sources.names()

    def visit_ImportFrom(self, node: ast.ImportFrom) -> ast.ImportFrom:
        if node.module and not node.level and node.module != "__future__":
            node.module = self._own(node.module) or node.module
        return node

    def visit_Import(self, node: ast.Import) -> list[ast.Import]:
        aliases = []
        for alias in node.names:
            own = self._own(alias.name)
            top = alias.name.partition(".")[0]
            aliases.append(ast.alias(own, alias.asname or top) if own else alias)
            if own and not alias.asname and top != alias.name:  # `import a.b` binds `a`
                aliases.append(ast.alias(own.removesuffix(alias.name) + top, top))
        return [ast.fix_missing_locations(ast.copy_location(ast.Import(aliases), node))]

    def _own(self, dotted: str) -> str | None:
        stem = self._package.sources.own_stem(self._file, dotted, self._listing)
        return None if stem is None else self._package.module_name(stem)


def export_names(module: ModuleType) -> list[str]:
    variables = vars(module)
    return list(variables.get("__all__") or [name for name in variables if name[0] != "_"])
