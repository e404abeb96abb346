"""Follows functions to all that they use, and writes those as one module."""

import ast
import builtins
import inspect
import linecache
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from jupyter_skills.authoring.extraction.constants import as_value, still_gives
from jupyter_skills.authoring.extraction.imports import (
    InstalledPackages,
    import_of,
    imported_modules,
)
from jupyter_skills.authoring.extraction.secrets import holds_secret
from jupyter_skills.authoring.extraction.settings import later_changes
from jupyter_skills.authoring.extraction.statements import (
    Definition,
    NotCarriedError,
    Statement,
    statements,
)
from jupyter_skills.errors import NotFoundError, SkillError, did_you_mean
from jupyter_skills.interpreter.module import is_export

_NOTEBOOK_ONLY = {
    "get_ipython": "It stands for a magic or a `!` command, which works only in a notebook.",
    "display": "It works only in a notebook. Return the value, or print it.",
}
_CHANGED = "A cell has changed it. If results depend on that, make the change in the module too."


@dataclass(frozen=True)
class Omission:
    """Something that a function needs, and that is not in the module."""

    name: str
    used_by: str
    reason: str

    def __str__(self) -> str:
        return f"`{self.name}`, which `{self.used_by}` uses. {self.reason}"


@dataclass(frozen=True)
class Extract:
    functions: dict[str, str]
    """The first paragraph of each one's docstring, by its name."""
    source: str
    requirements: list[str]
    omissions: list[Omission]


def extract(functions: Sequence[str], namespace: dict[str, Any], cells: Sequence[str]) -> Extract:
    """Write a module that exports `functions`. None of them is called.

    Args:
        functions: Their names in `namespace`.
        namespace: The kernel's variables.
        cells: The Python of the cells that have run, oldest first.
    """
    return _Extractor(namespace, cells).extract(list(dict.fromkeys(functions)))


class _Extractor:
    def __init__(self, namespace: dict[str, Any], cells: Sequence[str]) -> None:
        self._namespace = namespace
        self._history = [statement for cell in cells for statement in statements(cell)]
        self._packages = InstalledPackages()
        self._carried: dict[str, Statement] = {}
        self._omissions: dict[str, Omission] = {}
        self._requirements: set[str] = set()

    def extract(self, functions: list[str]) -> Extract:
        for name in functions:
            self._require_function(name)
            self._carry(name, name)
            if omission := self._omissions.get(name):
                raise SkillError(f"Cannot make a skill of `{name}`. {omission.reason}")
        omissions = list(self._omissions.values())
        requirements = sorted(self._requirements, key=str.lower)
        summaries = {name: _summary(self._namespace[name]) for name in functions}
        return Extract(summaries, self._source(functions), requirements, omissions)

    def _require_function(self, name: str) -> None:
        if name not in self._namespace:
            known = [key for key, value in self._namespace.items() if inspect.isfunction(value)]
            raise NotFoundError(f"This kernel has no function {name!r}.{did_you_mean(name, known)}")
        if not callable(value := self._namespace[name]) or isinstance(value, type):
            raise SkillError(f"`{name}` is no function. Its type is {type(value).__name__}.")

    def _carry(self, name: str, user: str) -> None:
        if name in self._carried or name in self._omissions or _is_builtin(name, self._namespace):
            return
        try:
            statement = self._statement(name)
            if holds_secret(statement.text):
                raise NotCarriedError("Its code holds a password or a key. Make that a parameter.")
        except NotCarriedError as error:
            self._omissions[name] = Omission(name, user, str(error))
            return
        self._carried[name] = statement
        for target in later_changes(statement, self._namespace, self._history):
            self._omissions.setdefault(target, Omission(target, user, _CHANGED))
        for module in imported_modules(statement):
            try:
                self._requirements.update(self._packages.requirements(module))
            except NotCarriedError as error:
                owner = user if _is_import(statement) else name
                self._omissions.setdefault(module, Omission(module, owner, str(error)))
        for used in statement.uses():
            self._carry(used, name)

    def _statement(self, name: str, assigning: tuple[str, ...] = ()) -> Statement:
        """The statement that gives `name` the value that it has now."""
        value = self._namespace.get(name)
        if name in _NOTEBOOK_ONLY and getattr(value, "__module__", "") != "__main__":
            raise NotCarriedError(_NOTEBOOK_ONLY[name])
        if name not in self._namespace:
            raise NotCarriedError("It is not defined in this kernel.")
        if is_export(value):
            raise NotCarriedError("It is another skill's. Import it there, or copy its code.")
        if found := self._definition(name, value) or import_of(name, value, self._history):
            return found
        last = next((each for each in reversed(self._history) if each.binds(name)), None)
        if last and isinstance(last.node, Definition) and callable(value):
            return last  # a class with no methods, or a function that a decorator hides
        if last and name not in assigning and still_gives(last, name, self._namespace):
            used = [] if callable(value) else last.uses()
            if all(self._can_carry(each, (*assigning, name)) for each in used):
                return last
        return as_value(name, self._namespace, self._history)

    def _can_carry(self, name: str, assigning: tuple[str, ...]) -> bool:
        try:
            return _is_builtin(name, self._namespace) or bool(self._statement(name, assigning))
        except NotCarriedError:
            return False

    def _definition(self, name: str, value: Any) -> Statement | None:
        """The `def` or `class` that made a value. A later one may be in a cell that failed."""
        parts = vars(value).values() if isinstance(value, type) else [value]
        for function in (inspect.unwrap(part) for part in parts if callable(part)):
            if inspect.isfunction(function) and function.__globals__ is self._namespace:
                code = function.__code__
                for statement in statements("".join(linecache.getlines(code.co_filename))):
                    if statement.defines(name, code.co_firstlineno):
                        self._refuse_old_defaults(name, function, statement.node)
                        return statement
        return None

    def _refuse_old_defaults(self, name: str, function: Any, node: ast.stmt) -> None:
        if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            return
        written = filter(None, [*node.args.defaults, *node.args.kw_defaults])
        held = [*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()]
        for default, value in zip(written, held, strict=False):
            now = self._namespace.get(default.id, value) if isinstance(default, ast.Name) else value
            if now is not value and repr(now) != repr(value):
                raise NotCarriedError(
                    f"Its default `{ast.unparse(default)}` has changed since it was defined. "
                    f"Run the cell that defines `{name}` again."
                )

    def _source(self, functions: list[str]) -> str:
        imports = {each.text: each for each in self._carried.values() if _is_import(each)}
        groups: dict[bool, list[str]] = {True: [], False: []}
        for text in sorted(imports, key=lambda text: (text.startswith("from"), text)):
            top = next(imported_modules(imports[text])).partition(".")[0]
            groups[top in sys.stdlib_module_names].append(text)
        head = [
            "\n".join(f"# TODO: {omission}" for omission in self._omissions.values()),
            *("\n".join(group) for group in groups.values()),
            f"__all__ = {functions!r}".replace("'", '"'),
        ]
        text, was_definition = "\n\n".join(filter(None, head)) + "\n", False
        for statement in self._ordered():
            is_definition = isinstance(statement.node, Definition)
            gap = "\n\n\n" if is_definition or was_definition else "\n"
            text = (text.rstrip() if len(gap) > 1 else text) + gap + statement.text
            was_definition = is_definition
        return text.rstrip() + "\n"

    def _ordered(self) -> list[Statement]:
        """Constants and then definitions, each after what it needs while the module loads."""
        own = {name: each for name, each in self._carried.items() if not _is_import(each)}
        ordered: list[Statement] = []

        def add(name: str, *, is_called: bool = False) -> None:
            if statement := own.pop(name, None):
                is_class = isinstance(statement.node, ast.ClassDef)
                for used in statement.uses(at_once=is_class or not is_called):
                    add(used, is_called=True)
                ordered.append(statement)

        for name in sorted(own, key=lambda name: isinstance(own[name].node, Definition)):
            add(name)
        return ordered


def _summary(function: Any) -> str:
    doc = inspect.getdoc(function) if inspect.isroutine(inspect.unwrap(function)) else None
    return " ".join((doc or "").partition("\n\n")[0].split())


def _is_import(statement: Statement) -> bool:
    return isinstance(statement.node, ast.Import | ast.ImportFrom)


def _is_builtin(name: str, namespace: dict[str, Any]) -> bool:
    if name in _NOTEBOOK_ONLY:
        return False
    return name.startswith("__") or (name not in namespace and hasattr(builtins, name))
