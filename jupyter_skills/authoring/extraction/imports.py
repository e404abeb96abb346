"""The imports that give a kernel's names, and the packages that they come from."""

import ast
import sys
from collections.abc import Iterator, Sequence
from functools import cached_property
from importlib.metadata import Distribution, distribution, packages_distributions
from types import ModuleType
from typing import Any

from packaging.version import Version

from jupyter_skills.authoring.extraction.statements import NotCarriedError, Statement


def import_of(name: str, value: Any, history: Sequence[Statement]) -> Statement | None:
    """An import that binds `name` to `value`: the notebook's own, or else one that would."""
    dotted: set[str] = set()
    for module, member, alias in _imports(history, name):
        if member is None and alias is None and sys.modules.get(name) is value:
            dotted.add(module)
        elif (sys.modules[module] if member is None else _member(module, member)) is value:
            return _statement(module, member, name)
    if dotted:  # `import xml.dom` and `import xml.sax` both bind `xml`
        return Statement.parse(f"import {', '.join(sorted(dotted))}")
    if isinstance(value, ModuleType):
        return _statement(value.__name__, None, name)
    if callable(value):
        module, member = getattr(value, "__module__", ""), getattr(value, "__name__", "")
        if module != "__main__" and _member(module, member) is value:
            return _statement(module, member, name)
    return None


def imported_modules(statement: Statement) -> Iterator[str]:
    for node in ast.walk(statement.node):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            names = [f"{node.module}.{alias.name}" for alias in node.names]
            yield from (name if name in sys.modules else node.module for name in names)


class InstalledPackages:
    """The kernel's packages, by the modules that they provide."""

    def requirements(self, module: str) -> list[str]:
        """What to declare so that `module` can be imported, at the kernel's version or later."""
        top = module.partition(".")[0]
        if top in sys.stdlib_module_names:
            return []
        found = [distribution(name) for name in dict.fromkeys(self._providers.get(top, ()))]
        if len(found) > 1:  # a namespace, such as `google`
            path = module.replace(".", "/")
            found = [d for d in found if any(str(f).startswith(path) for f in d.files or ())]
        if not found or not all(map(_is_from_an_index, found)):
            raise NotCarriedError(
                "It was not installed from a package index. Copy the module into scripts/, or "
                "name its package in requirements.txt."
            )
        return [f"{each.name}>={Version(each.version).public}" for each in found]

    @cached_property
    def _providers(self) -> dict[str, list[str]]:
        return dict(packages_distributions())


def _is_from_an_index(package: Distribution) -> bool:
    is_condas = (package.read_text("INSTALLER") or "").strip() == "conda"
    return is_condas or not package.read_text("direct_url.json")


def _imports(
    history: Sequence[Statement], name: str
) -> Iterator[tuple[str, str | None, str | None]]:
    """The module, member and alias of each import that ran and may bind `name`, newest first."""
    for node in (statement.node for statement in reversed(history)):
        for alias in node.names if isinstance(node, ast.Import | ast.ImportFrom) else ():
            if (alias.asname or alias.name.partition(".")[0]) not in (name, "*"):
                continue
            if isinstance(node, ast.ImportFrom) and node.module in sys.modules:
                yield node.module, name if alias.name == "*" else alias.name, alias.asname
            elif isinstance(node, ast.Import) and alias.name in sys.modules:
                yield alias.name, None, alias.asname


def _member(module: str, name: str) -> Any:
    return getattr(sys.modules.get(module), name, NotCarriedError)


def _statement(module: str, member: str | None, name: str) -> Statement:
    text = f"from {module} import {member}" if member else f"import {module}"
    return Statement.parse(text if name == (member or module) else f"{text} as {name}")
