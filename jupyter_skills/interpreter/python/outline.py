"""The top level of a Python module, read without running it."""

import ast
import builtins
import logging
import re
import warnings
from collections.abc import Iterator
from functools import lru_cache
from types import CodeType

from jupyter_skills.errors import logging_suppress
from jupyter_skills.interpreter.errors import SkillSyntaxError
from jupyter_skills.interpreter.outline import Export, Outline, Reference, one_line
from jupyter_skills.interpreter.syntax import rewrite
from jupyter_skills.sandbox.guest.loader import IMPORTER

_log = logging.getLogger(__name__)


def parse(source: str, path: str) -> ast.Module:
    """Parse a skill's Python, in which `@/skills/` imports become calls of `IMPORTER`."""
    try:
        with warnings.catch_warnings(action="ignore"):  # looking at a skill prints nothing
            return ast.parse(rewrite(source), path)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise _syntax_error(error, path) from None


def compile_tree(tree: ast.Module, filename: str, path: str) -> CodeType:
    try:
        with warnings.catch_warnings(action="ignore"):
            return compile(tree, filename, "exec", dont_inherit=True)
    except (SyntaxError, RecursionError) as error:
        raise _syntax_error(error, path) from None


def _syntax_error(error: Exception, path: str) -> SkillSyntaxError:
    message = getattr(error, "msg", None) or str(error) or "the code is nested too deeply"
    line = getattr(error, "lineno", None)
    return SkillSyntaxError(f"SyntaxError: {message}", path=path, line=line)


def skill_import(node: ast.AST) -> list[str]:
    """The specifier and the names of a rewritten `@/skills/` import; for any other node, none."""
    if isinstance(node, ast.Call) and getattr(node.func, "id", None) == IMPORTER:
        return [str(arg.value) for arg in node.args if isinstance(arg, ast.Constant)]
    return []


def bound_names(source: str) -> set[str] | None:
    """Every name that a module may define. None if only running it would tell."""
    if re.search(
        r"import\s*\*|__getattr__|\b(globals|vars|locals|exec|setattr)\(|sys\.modules", source
    ):
        return None
    names = set()
    with logging_suppress(_log, "Cannot read the names of a module", SkillSyntaxError):
        for node in ast.walk(parse(source, "")):
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                names.add(node.id)
            elif name := getattr(node, "asname", None) or getattr(node, "name", None):
                names.add(str(name).partition(".")[0])
        return names
    return None


def undefined_names(source: str) -> dict[str, int]:
    """The names that a module uses and nowhere sets, each with its first line. It must parse."""
    bound = bound_names(source)
    if bound is None or "NameError" in source:
        return {}
    nodes = list(ast.walk(parse(source, "")))
    bound |= {IMPORTER, *vars(builtins), *(n.arg for n in nodes if isinstance(n, ast.arg))}
    bound |= {n.rest for n in nodes if isinstance(n, ast.MatchMapping) and n.rest}
    notes = (getattr(n, "annotation", None) or getattr(n, "returns", None) for n in nodes)
    annotations = {inner for note in notes if note for inner in ast.walk(note)}
    uses = [(n.lineno, n.id) for n in nodes if isinstance(n, ast.Name) and n not in annotations]
    lines: dict[str, int] = {}
    for line, name in sorted(uses):
        if name not in bound and not name.startswith("__"):
            lines.setdefault(name, line)
    return lines


@lru_cache(maxsize=2048)
def outline(source: str) -> Outline:
    found = Outline()
    listed = None
    with logging_suppress(_log, "Cannot outline a module", SkillSyntaxError):
        for statement in parse(source, "").body:
            found.exports.update(_bindings(statement, found.stars))
            match statement:
                case ast.Assign([ast.Name("__all__")], ast.List(items) | ast.Tuple(items)):
                    listed = [str(item.value) for item in items if isinstance(item, ast.Constant)]
    if listed is None:
        public = {name: item for name, item in found.exports.items() if not name.startswith("_")}
        return Outline(public, found.stars)
    return Outline({name: found.exports.get(name, Export(name, name)) for name in listed})


def _bindings(node: ast.stmt, stars: list[str]) -> Iterator[tuple[str, Export | Reference]]:
    match node:
        case ast.FunctionDef(name) | ast.AsyncFunctionDef(name):
            returns = f" -> {ast.unparse(node.returns)}" if node.returns else ""
            signature = f"{name}({ast.unparse(node.args)}){returns}"
            yield name, Export(name, signature, ast.get_docstring(node) or "", "function")
        case ast.ClassDef(name):
            yield name, Export(name, f"class {name}", ast.get_docstring(node) or "", "class")
        case ast.AnnAssign(ast.Name(name), annotation):
            yield name, Export(name, one_line(f"{name}: {ast.unparse(annotation)}"))
        case ast.Assign([ast.Name(name)], value):
            literal = f" = {value.value!r}" if isinstance(value, ast.Constant) else ""
            yield name, Export(name, one_line(name + literal, 80))
        case ast.Assign([ast.List(targets)], value) if skill_import(value):
            spec, *names = skill_import(value)
            for target, name in zip(targets, names, strict=False):
                yield ast.unparse(target), Reference(spec, name)
        case ast.ImportFrom(module, aliases, level):
            spec = "." * level + (module or "")
            for alias in aliases:
                if alias.name == "*":
                    stars.append(spec)
                else:
                    yield alias.asname or alias.name, Reference(spec, alias.name)
