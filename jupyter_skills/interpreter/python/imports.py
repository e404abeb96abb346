"""Points a Python module's imports of its own files at the skill's private package.

So two skills can each `import utils`, and neither the module nor its bytecode comes by `sys.path`.
"""

import ast
import posixpath
from functools import cached_property

from jupyter_skills.interpreter.errors import SkillImportError
from jupyter_skills.interpreter.resolver import Module, Resolver
from jupyter_skills.skill.model import IMPORT_PREFIX

_DOT = "\N{ONE DOT LEADER}"  # stands for a dot in a file's name, which would split a module's


def module_name(package: str, stem: str) -> str:
    """The name in `sys.modules` of the file or folder at `stem`, a path without an extension."""
    return ".".join([package, *filter(None, stem.replace(".", _DOT).split("/"))])


def stem_of(name: str) -> str:
    """The reverse of `module_name`."""
    return "/".join(name.split(".")[1:]).replace(_DOT, ".")


def own_stem(resolver: Resolver, importer: Module, spec: str, listing: set[str]) -> str | None:
    """The path in the skill that a module such as `utils` or `..lib.io` has, if it is its own."""
    dotted = spec.lstrip(".")
    level = len(spec) - len(dotted)
    parts = dotted.split(".") if dotted else []
    if not level:
        root = resolver.python_root(importer, parts[0], listing)
        return None if root is None else posixpath.join(root, *parts)
    folders = importer.name.split("/")
    if level > len(folders):
        raise SkillImportError(
            f"Cannot import {spec!r}: it is outside the skill. "
            f"Import another skill as {IMPORT_PREFIX}NAME.",
            path=importer.path,
        )
    return "/".join(folders[:-level] + parts)


def resolve_import(resolver: Resolver, importer: Module, spec: str) -> Module | None:
    """Read the module that an import means, if it is in this skill or is another skill."""
    if spec.startswith(IMPORT_PREFIX):
        return resolver.entry(resolver.find_peer(importer, spec))
    stem = own_stem(resolver, importer, spec, set(importer.skill.files.fingerprints()))
    return None if stem is None else resolver.resolve_python(importer.skill, stem)


class OwnImports(ast.NodeTransformer):
    """Rewrites the absolute imports that mean one of the skill's files."""

    def __init__(self, resolver: Resolver, module: Module, package: str) -> None:
        self._resolver = resolver
        self._module = module
        self._package = package

    @cached_property
    def _listing(self) -> set[str]:
        return set(self._module.skill.files.fingerprints())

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

    def _own(self, spec: str) -> str | None:
        stem = own_stem(self._resolver, self._module, spec, self._listing)
        return None if stem is None else module_name(self._package, stem)
