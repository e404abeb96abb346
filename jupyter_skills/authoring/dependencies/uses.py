"""The packages that a file imports, and the programs that it starts."""

import ast
import logging
import re
import sys
import warnings
from collections.abc import Iterator
from typing import Literal, NamedTuple

from jupyter_skills.authoring.check.bundle import line_at
from jupyter_skills.sandbox.environments.known import PROGRAMS, STARTED_BY

Kind = Literal["python", "npm", "program"]

_NODE_LISTED = """
    assert async_hooks buffer child_process cluster console constants crypto dgram
    diagnostics_channel dns domain events fs http http2 https inspector module net os path
    perf_hooks process punycode querystring readline repl stream string_decoder timers tls
    trace_events tty url util v8 vm wasi worker_threads zlib
"""
_NODE_MODULES = frozenset(_NODE_LISTED.split())
_NPM_NAME = re.compile(r"((?:@[\w-][\w.-]*/)?\w[\w.-]*)(?:/.*)?")
_NODE_STARTS = re.compile(r"\b(?:exec|execFile|spawn)(?:Sync)?\(\s*['\"`]([A-Za-z][\w.+-]*)['\"` ]")
_IMPORTS = re.compile(r"^[ \t]*(?:from +(\w+)\S* +import\b|import +([\w., ]+))", re.MULTILINE)
_STARTERS = re.compile(
    r"subprocess\.(?:run|call|check_call|check_output|Popen)|os\.(?:system|popen)"
)
_NO_MODULE = frozenset({"ImportError", "ModuleNotFoundError", "Exception"})
_NO_PROGRAM = frozenset({"FileNotFoundError", "OSError", "Exception"})
_PROGRAM = re.compile(r"[A-Za-z][\w.+-]*")
_FENCE = re.compile(r"^ *```(\w+)[^\n]*\n(.*?)^ *```", re.MULTILINE | re.DOTALL)

_log = logging.getLogger(__name__)


class Usage(NamedTuple):
    kind: Kind
    name: str
    line: int
    optional: bool = False
    """Whether the code looks for it first, or goes on without it."""


def uses(text: str, language: str) -> Iterator[Usage]:
    """Read a file in one of the languages that `language_of` names."""
    readers = {"python": _python, "node": _javascript, "shell": _shell}
    if language in readers:
        for use in readers[language](text):
            yield use
            if use.kind == "python" and use.name in STARTED_BY:
                yield use._replace(kind="program", name=STARTED_BY[use.name])
    if language not in ("python", "shell"):
        yield Usage("program", language, 1)


def uses_in_examples(markdown: str) -> Iterator[Usage]:
    """Read the blocks of code in instructions, which an agent may or may not follow."""
    for block in _FENCE.finditer(markdown):
        found: Iterator[Usage] = iter(())
        if block[1] in ("python", "py"):
            found = _python_lines(block[2])
        elif block[1] in ("bash", "sh", "shell"):
            found = _shell(block[2])
        elif block[1] in ("javascript", "js"):
            found = _javascript(block[2])
        for use in found:
            line = line_at(markdown, block.start()) + use.line
            yield use._replace(line=line, optional=True)


def _python(text: str) -> Iterator[Usage]:
    if not any(_python_lines(text)) and not _STARTERS.search(text):
        return
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text)
    except (SyntaxError, ValueError, RecursionError) as error:  # perhaps a later Python's
        _log.debug("Imports are read line by line: %s", error)
        yield from _python_lines(text)
        return
    yield from _python_imports(tree.body, optional=False)
    if _STARTERS.search(text):
        yield from _python_programs(tree, text)


def _python_lines(text: str) -> Iterator[Usage]:
    for found in _IMPORTS.finditer(text):
        for name in re.findall(r"(?:^|,) *(\w+)", found[1] or found[2]):
            if name not in sys.stdlib_module_names:
                yield Usage("python", name, line_at(text, found.start()))


def _python_imports(statements: list[ast.stmt], optional: bool) -> Iterator[Usage]:
    for node in statements:
        if isinstance(node, ast.Import | ast.ImportFrom) and not getattr(node, "level", 0):
            names = [a.name for a in node.names] if isinstance(node, ast.Import) else [node.module]
            tops = {str(name).partition(".")[0] for name in names} - sys.stdlib_module_names
            yield from (Usage("python", top, node.lineno, optional) for top in sorted(tops))
        elif isinstance(node, ast.Try):
            is_forgiven = any(_forgives(handler, _NO_MODULE) for handler in node.handlers)
            yield from _python_imports(node.body, optional or is_forgiven)
            for handler in node.handlers:
                yield from _python_imports(handler.body, optional=True)
            yield from _python_imports([*node.orelse, *node.finalbody], optional)
        elif isinstance(node, ast.If):
            is_conditional = optional or _depends_on_the_system(node)
            body = [] if "TYPE_CHECKING" in _names(node.test) else node.body
            yield from _python_imports([*body, *node.orelse], is_conditional)
        else:
            for block in (node, *getattr(node, "cases", ())):
                yield from _python_imports(getattr(block, "body", []), optional)


def _names(expression: ast.expr) -> set[str]:
    return {getattr(node, "id", "") or getattr(node, "attr", "") for node in ast.walk(expression)}


def _depends_on_the_system(branch: ast.If) -> bool:
    return not _names(branch.test).isdisjoint({"platform", "system", "version_info"})


def _forgives(handler: ast.ExceptHandler, errors: frozenset[str]) -> bool:
    """Whether the script goes on after one of these errors. Many only say what to install."""
    if handler.type and errors.isdisjoint(_names(handler.type)):
        return False
    return not re.match(r"raise\b|(?:sys\.)?exit\(|return 1", ast.unparse(handler.body[-1]))


def _python_programs(tree: ast.Module, text: str) -> Iterator[Usage]:
    commands: dict[str, ast.expr] = {}
    nodes: list[ast.Assign | ast.Call | ast.List] = []
    guarded: set[int] = set()  # the lines that may fail, or that run on some systems only
    for each in ast.walk(tree):
        if isinstance(each, ast.Assign | ast.Call | ast.List):
            nodes.append(each)
        elif isinstance(each, ast.Try) and any(_forgives(h, _NO_PROGRAM) for h in each.handlers):
            guarded.update(range(each.lineno, each.handlers[0].lineno))
        elif isinstance(each, ast.If) and _depends_on_the_system(each):
            guarded.update(range(each.lineno, (each.end_lineno or 0) + 1))
    for node in sorted(nodes, key=lambda node: node.lineno):
        command: ast.expr | None = None
        if isinstance(node, ast.Assign):
            if isinstance(target := node.targets[0], ast.Name):
                commands[target.id] = node.value
        elif isinstance(node, ast.List):  # a command line that a function of the skill starts
            command = node if _is_command_line(node) else None
        elif node.args and _is_starter(node.func):
            first = node.args[0]
            command = commands.get(first.id) if isinstance(first, ast.Name) else first
        if command and (name := _first_word(command)):
            is_sought = re.search(rf"which\(['\"]{re.escape(name)}['\"]", text)
            is_guarded = not guarded.isdisjoint({node.lineno, command.lineno})
            yield Usage("program", name, node.lineno, bool(is_sought) or is_guarded)


def _is_command_line(words: ast.List) -> bool:
    """Whether a list has a well-known program, alone or with an option or a variable."""
    rest = (str(getattr(word, "value", "-")) for word in words.elts[1:])
    is_known = _first_word(words) in PROGRAMS
    return is_known and (len(words.elts) == 1 or any(word.startswith("-") for word in rest))


def _is_starter(function: ast.expr) -> bool:
    module = getattr(getattr(function, "value", None), "id", "")
    return bool(_STARTERS.fullmatch(f"{module}.{getattr(function, 'attr', '')}"))


def _first_word(command: ast.expr | None) -> str | None:
    if isinstance(command, ast.BinOp):
        return _first_word(command.left)
    if isinstance(command, ast.List | ast.Tuple) and command.elts:
        command = command.elts[0]
    elif isinstance(command, ast.JoinedStr) and " " in ast.unparse(command.values[0]):
        command = command.values[0]
    if isinstance(command, ast.Constant) and isinstance(command.value, str):
        word = command.value.partition(" ")[0]
        return word if _PROGRAM.fullmatch(word) else None
    return None


def _javascript(text: str) -> Iterator[Usage]:
    from jupyter_skills.interpreter.javascript import tree

    kinds = frozenset({"import_statement", "export_statement", "call_expression"})
    for node in tree.find(tree.parse(text), kinds):
        spec = "" if tree.has(node, "type") else tree.field(node, "source")
        if tree.field(node, "function") in ("require", "import"):
            arguments = node.children[-1].named_children
            spec = "".join(tree.text(n)[1:-1] for n in arguments[:1] if n.type == "string")
        if (found := _NPM_NAME.fullmatch(spec)) and found[1] not in _NODE_MODULES:
            above = node.parent
            while above and above.type != "try_statement":
                above = above.parent
            yield Usage("npm", found[1], node.start_point[0] + 1, above is not None)
    if "child_process" in text:
        for found in _NODE_STARTS.finditer(text):
            yield Usage("program", found[1], line_at(text, found.start()))


def _shell(text: str) -> Iterator[Usage]:
    from jupyter_skills.sandbox.shell.syntax import BUILTINS, ShellText

    shell = ShellText(text)
    sought = set(re.findall(r"\b(?:command -v|which|type|hash) +['\"]?([\w.+-]+)", text))
    # A word may be a function of another file, or a piece of what could not be read.
    is_certain = shell.is_whole and not any(c.program in (".", "source") for c in shell.calls)
    for call in shell.calls:
        name = call.words[0].text
        is_program = _PROGRAM.fullmatch(name) and name not in BUILTINS | shell.functions
        if is_program and (is_certain or name in PROGRAMS):
            yield Usage("program", name, call.line, name in sought)
