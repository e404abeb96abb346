"""Finds the statements that changed a class, a function or a library after it was made.

Such a change is in no definition and in no import, so a module that copies those would lack it.
"""

import ast
import re
from collections.abc import Iterator, Sequence
from types import ModuleType
from typing import Any

from jupyter_skills.authoring.extraction.imports import imported_modules
from jupyter_skills.authoring.extraction.statements import Definition, Statement

_SETTER = re.compile(r"set\w*|seed|use|register\w*|add|append|extend|insert|update|pop|remove")


def later_changes(
    carried: Statement, namespace: dict[str, Any], history: Sequence[Statement]
) -> Iterator[str]:
    """What cells have set on the subject of a definition or an import. No value is given."""
    packages: set[str] = set()
    name = carried.node.name if isinstance(carried.node, Definition) else None
    if name:
        made = [n for n, statement in enumerate(history) if statement.text == carried.text]
        history = history[made[-1] :] if made else ()
    else:
        packages = {module.partition(".")[0] for module in imported_modules(carried)}
    for statement in history:
        root = _changed_name(statement)
        if statement.target and root and (root == name or _package(namespace, root) in packages):
            yield ast.unparse(statement.target)


def _changed_name(statement: Statement) -> str | None:
    node = statement.target
    if isinstance(statement.node, ast.Expr):
        called = getattr(node, "attr", None) or getattr(node, "id", "")
        if not _SETTER.fullmatch(called):
            return None
    elif isinstance(node, ast.Name):
        return None
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Call):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id if isinstance(node, ast.Name) else None


def _package(namespace: dict[str, Any], name: str) -> str:
    """The package of an imported module, function or class. Data has none."""
    value = namespace.get(name)
    if isinstance(value, ModuleType):
        return value.__name__.partition(".")[0]
    return str(getattr(value, "__module__", "")).partition(".")[0] if callable(value) else ""
