"""Finds what would stop a skill from being imported. Nothing of the skill runs."""

import ast
import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import lru_cache

from jupyter_skills.catalog.view import SkillView
from jupyter_skills.errors import Problem, Severity, SkillError, did_you_mean
from jupyter_skills.interpreter.errors import SkillImportError, SkillSyntaxError
from jupyter_skills.interpreter.javascript.engine import Engine
from jupyter_skills.interpreter.javascript.imports import imports
from jupyter_skills.interpreter.javascript.sources import json_module
from jupyter_skills.interpreter.javascript.stack import SourceText
from jupyter_skills.interpreter.python import outline as python
from jupyter_skills.interpreter.python.sources import ResolvedSources
from jupyter_skills.interpreter.resolver import Module, Resolver
from jupyter_skills.sandbox.guest.loader import is_python_folder
from jupyter_skills.skill.model import IMPORT_PREFIX, Skill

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
    for module in modules:
        if problem := _syntax_problem(module, parser):
            analysis.problems.append(problem)
        if module.language == "python" and not problem:
            analysis.problems += _python_imports(module, resolver)
        elif module.language in ("javascript", "typescript"):
            analysis.problems += _javascript_imports(module, resolver)
        for reached in resolver.modules:
            if reached.skill.name == skill.name and reached.name not in analysis.files:
                analysis.files.append(reached.name)
                modules.append(reached)
    return analysis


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
    is_package = not spec.startswith((".", IMPORT_PREFIX))
    return is_package or any(name.endswith(".d.ts") for name in module.skill.files.fingerprints())


def _python_imports(module: Module, resolver: Resolver) -> Iterator[Problem]:
    sources = ResolvedSources(resolver, module.skill)
    listing = sources.names()
    tree = python.parse(module.source, module.path)
    optional = {inner for node in ast.walk(tree) if _is_optional(node) for inner in ast.walk(node)}
    for node in ast.walk(tree):
        line = getattr(node, "lineno", 0)
        try:
            if imported := python.skill_import(node):
                resolver.entry(resolver.find_peer(module, imported[0]))
            for spec, names in _python_specs(node):
                stem = sources.stem_of(module, spec, listing)
                top = spec.partition(".")[0]
                if stem is not None:
                    _reach_python(sources, stem, names, listing)
                elif node not in optional and not sources.is_installed(top):
                    message = f"{top!r} is neither in the skill nor installed here. Install it."
                    yield _problem(
                        SkillError(message, line=line),
                        "import-not-installed",
                        module.path,
                        "warning",
                    )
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


def _reach_python(sources: ResolvedSources, stem: str, names: list[str], listing: set[str]) -> None:
    """Read what `from stem import names` would run: its packages, itself and its submodules."""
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


def _import_problem(error: SkillError, module: Module, line: int) -> Problem:
    message = error.message if error.path in (None, module.path) else str(error)
    return Problem(module.path, line, "import", "error", message)


def _problem(error: SkillError, code: str, path: str, severity: Severity = "error") -> Problem:
    return Problem(error.path or path, error.line, code, severity, error.message)
