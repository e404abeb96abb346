"""Finds what would stop a skill from being imported. Nothing of the skill runs."""

import ast
import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache

from jupyter_skills.catalog.view import SkillView
from jupyter_skills.errors import Problem, Severity, SkillError, did_you_mean
from jupyter_skills.interpreter.errors import SkillImportError, SkillSyntaxError
from jupyter_skills.interpreter.javascript import tree
from jupyter_skills.interpreter.javascript.bundle import is_package
from jupyter_skills.interpreter.javascript.engine import Engine
from jupyter_skills.interpreter.javascript.imports import imports, required_names
from jupyter_skills.interpreter.javascript.names import defined_globals, used_globals
from jupyter_skills.interpreter.javascript.outline import outline
from jupyter_skills.interpreter.javascript.sources import json_module
from jupyter_skills.interpreter.javascript.stack import NOT_NODE, SourceText
from jupyter_skills.interpreter.python import outline as python
from jupyter_skills.interpreter.python.sources import ResolvedSources
from jupyter_skills.interpreter.resolver import Module, Resolver
from jupyter_skills.sandbox.guest.loader import is_python_folder
from jupyter_skills.skill.model import Skill

PARSE_SECONDS = 60


@dataclass
class Analysis:
    files: list[str] = field(default_factory=list)
    """The skill's own files that the entrypoint reaches, itself first."""
    problems: list[Problem] = field(default_factory=list)


def analyse(skill: Skill, view: SkillView | None, parser: Engine) -> Analysis:
    """Follow a skill's imports from its entrypoint.

    `view` finds the other skills that they name, and `parser` parses JavaScript.
    """
    if not skill.entrypoint:
        return Analysis()
    resolver = Resolver(view)
    try:
        modules = [resolver.entry(skill)]
    except SkillError as error:
        return Analysis(problems=[_problem(error, "entrypoint", skill.locate())])
    analysis = Analysis([modules[0].name])
    scripts = []
    for module in modules:
        if problem := _syntax_problem(module, parser):
            analysis.problems.append(problem)
        elif module.language in ("javascript", "typescript"):
            scripts.append(module)
        if module.language == "python" and not problem:
            analysis.problems += _python_imports(module, resolver)
            analysis.problems += _undefined_names(module)
        elif module.language in ("javascript", "typescript"):
            analysis.problems += _javascript_imports(module, resolver)
            analysis.problems += _missing_exports(module, resolver)
        for reached in resolver.modules:
            if reached.skill.name == skill.name and reached.name not in analysis.files:
                analysis.files.append(reached.name)
                modules.append(reached)
    analysis.problems += _missing_globals(scripts, parser)
    return analysis


def reached_skills(skill: Skill, view: SkillView) -> set[str]:
    """The names of the skills that import statements lead to from a Python entrypoint."""
    resolver, done = Resolver(view), 0
    resolver.entry(skill)
    while modules := resolver.modules[done:]:
        done += len(modules)
        for module in modules:
            with suppress(SkillSyntaxError):  # which the import will raise
                list(_python_imports(module, resolver))
    return {module.skill.name for module in resolver.modules}


def syntax_problem(skill: Skill, name: str, parser: Engine) -> Problem | None:
    """The first syntax error in a file of Python or JSON, or in an ES or TypeScript module."""
    try:
        module = Resolver(None).read(skill, name)
    except SkillError as error:
        return _problem(error, "syntax", skill.locate(name))
    return _syntax_problem(module, parser) if module else None


def _syntax_problem(module: Module, parser: Engine) -> Problem | None:
    try:
        if module.language == "python":
            python.compile_tree(python.parse(module.source, module.path), module.path, module.path)
        elif module.name.endswith(".json"):
            json_module(module)
        elif module.language and (
            fault := _parse(parser, module.source, module.language == "typescript")
        ):
            raise SkillSyntaxError(f"SyntaxError: {fault[0]}", line=fault[1])
    except SkillSyntaxError as error:
        return _problem(error, "syntax", module.path)
    return None


@lru_cache(maxsize=1024)
def _parse(parser: Engine, source: str, typescript: bool) -> tuple[str, int | None] | None:
    """Have the engine that would run a module parse it, so that the two always agree."""
    code, fault = parser.request(("check", source, typescript), PARSE_SECONDS)
    if code == "timeout" and isinstance(fault, str):
        return f"The file takes more than {PARSE_SECONDS} s to parse", None
    if fault is None:
        return None
    message, where = fault
    if code is not None:  # a stack, which counts the lines of what was compiled
        at = re.search(r":(\d+):(\d+)", where)
        script = SourceText("", source, code if typescript else None)
        where = script.original_line(int(at[1]), int(at[2])) if at else None
    return message, where and min(where, source.rstrip().count("\n") + 1)


def _javascript_imports(module: Module, resolver: Resolver) -> Iterator[Problem]:
    for spec, line, is_type in imports(module):
        try:
            if is_package(spec):
                from jupyter_skills.interpreter.javascript.npm import declaration_for

                declaration_for(module, spec)
            else:
                resolver.resolve_javascript(module, spec)
        except SkillError as error:
            problem = _import_problem(error, module, line)
            if not is_type:
                yield problem
            elif not _may_name_types(spec, module):
                message = f"{problem.message} The skill loads only while no value of it is used."
                yield replace(problem, severity="warning", message=message)


def _may_name_types(spec: str, module: Module) -> bool:
    """Whether TypeScript might find what the engine does not: a package, or a declaration file."""
    names = module.skill.files.fingerprints()
    return is_package(spec) or any(name.endswith(".d.ts") for name in names)


def _missing_exports(module: Module, resolver: Resolver) -> Iterator[Problem]:
    for spec, name, line in required_names(module):
        try:
            names = _export_names(resolver.resolve_javascript(module, spec), resolver, set())
        except (SkillError, RecursionError):  # reported as an import, or else not to be known
            continue
        if name not in names:
            yield _no_export(module, line, spec, name, names)


def _export_names(module: Module, resolver: Resolver, seen: set[str]) -> set[str]:
    """Raises `SkillError` if they cannot all be read from the text."""
    seen.add(module.virtual_path)
    source = module.source if module.language else json_module(module)
    if tree.parse(source).has_error:
        raise SkillSyntaxError("The module has syntax that only the engine reads.")
    names = {name.strip("'\"") for name in outline(source).exports}
    for spec in outline(source).stars:
        if (other := resolver.resolve_javascript(module, spec)).virtual_path not in seen:
            names |= _export_names(other, resolver, seen) - {"default"}
    return names


def _no_export(module: Module, line: int, spec: str, name: str, names: set[str]) -> Problem:
    hint = did_you_mean(name, names)
    if not hint and module.language == "typescript":
        hint = " If it is a type, write `type` before it."
    message = f"{spec!r} has no export {name!r}.{hint}"
    return Problem(module.path, line, "missing-export", "error", message)


def _missing_globals(modules: list[Module], parser: Engine) -> Iterator[Problem]:
    known = set().union(*(defined_globals(module.source) for module in modules))
    for module in modules:
        for name, line, is_conditional in used_globals(module.source):
            if name not in known and name not in _engine_globals(parser):
                hint = did_you_mean(name, _engine_globals(parser), 0.85) or f" {NOT_NODE}"
                message = f"`{name}` is not defined, so this line would throw.{hint}"
                severity: Severity = "warning" if is_conditional else "error"
                yield Problem(module.path, line, "missing-global", severity, message)


@lru_cache(maxsize=1)
def _engine_globals(parser: Engine) -> frozenset[str]:
    return frozenset(parser.request(("globals",), PARSE_SECONDS)[1])


def _undefined_names(module: Module) -> Iterator[Problem]:
    for name, line in python.undefined_names(module.source).items():
        message = f"`{name}` is not defined, so this line would raise NameError."
        yield Problem(module.path, line, "missing-global", "warning", message)


def _python_imports(module: Module, resolver: Resolver) -> Iterator[Problem]:
    sources = ResolvedSources(resolver, module.skill)
    listing = sources.names()
    parsed = python.parse(module.source, module.path)
    optional = {
        inner for node in ast.walk(parsed) if _is_optional(node) for inner in ast.walk(node)
    }
    for node in ast.walk(parsed):
        line = getattr(node, "lineno", 0)
        try:
            if imported := python.skill_import(node):
                other = resolver.entry(resolver.find_peer(module, imported[0]))
                if node not in optional:
                    yield from _missing_names(module, line, imported[0], imported[1:], other.source)
            for spec, names in _python_specs(node):
                stem = sources.stem_of(module, spec, listing)
                if stem is not None:
                    source, wanted = _reach_python(sources, stem, names, listing)
                    if source is not None and node not in optional:
                        yield from _missing_names(module, line, spec, wanted, source)
        except SkillError as error:
            if node not in optional:
                yield _import_problem(error, module, line)


def _is_optional(node: ast.AST) -> bool:
    if isinstance(node, ast.If):
        return ast.unparse(node.test).endswith("TYPE_CHECKING")
    return isinstance(node, ast.Try) and bool(node.handlers)


def _python_specs(node: ast.AST) -> list[tuple[str, list[str]]]:
    if isinstance(node, ast.ImportFrom):
        return [("." * node.level + (node.module or ""), [alias.name for alias in node.names])]
    return [(alias.name, []) for alias in node.names] if isinstance(node, ast.Import) else []


def _reach_python(
    sources: ResolvedSources, stem: str, names: list[str], listing: set[str]
) -> tuple[str | None, list[str]]:
    """Read what `from stem import names` would run: its packages, itself and its submodules.

    Returns its source, and those of the names that are no submodules.
    """
    parts = stem.split("/")
    for depth in range(len(parts)):
        sources.source("/".join([*parts[:depth], "__init__.py"]))
    module = sources.module_at(stem)
    wanted = [posixpath.join(stem, name) for name in names if name != "*"]
    absent = [path for path in wanted if not sources.module_at(path)]
    if module is None:  # a plain folder, which has nothing but the modules in it
        for path in filter(None, [stem, *absent]):
            if not is_python_folder(path, listing):
                hint = did_you_mean(f"{path}.py", listing)
                raise SkillImportError(f"Cannot import {path}.py: there is no such module.{hint}")
    names = [posixpath.basename(path) for path in absent if not is_python_folder(path, listing)]
    return sources.source(module) if module else None, names


def _missing_names(
    module: Module, line: int, spec: str, names: list[str], source: str
) -> Iterator[Problem]:
    if (bound := python.bound_names(source)) is not None:
        for name in names:
            if name not in bound and not name.startswith(("*", "__")):
                yield _no_export(module, line, spec, name, bound)


def _import_problem(error: SkillError, module: Module, line: int) -> Problem:
    message = error.message if error.path in (None, module.path) else str(error)
    return Problem(module.path, line, "import", "error", message)


def _problem(error: SkillError, code: str, path: str) -> Problem:
    return Problem(error.path or path, error.line, code, "error", error.message)
