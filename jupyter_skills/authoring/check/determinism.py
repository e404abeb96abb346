"""Finds where an entrypoint reads the clock or random numbers."""

import ast
import re
from collections.abc import Iterable, Iterator

from jupyter_skills.authoring.check.bundle import Bundle
from jupyter_skills.errors import Problem, SkillError
from jupyter_skills.interpreter.python import outline
from jupyter_skills.interpreter.resolver import language_of

_CLOCK = re.compile(
    r"(?:Date|performance|Temporal)\.now|(?:new )?Date"
    r"|time\.(?:(?:time|monotonic|perf_counter)(?:_ns)?|localtime|gmtime|ctime)"
    r"|(?:datetime\.date(?:time)?|pandas\.Timestamp)\.(?:now|utcnow|today)"
)
_RANDOM = re.compile(
    r"Math\.random|crypto\.(?:randomUUID|getRandomValues)"
    r"|(?:(?:numpy\.)?random|secrets)\.(?!compare_digest)\w+|uuid\.uuid[147]|os\.urandom"
)
# With an argument, these convert a given time or take a given seed.
_ONLY_BARE = (
    "Date",
    "localtime",
    "gmtime",
    "ctime",
    "Random",
    "RandomState",
    "default_rng",
    "seed",
)

Call = tuple[int, str, bool]
"""Its line, the full name of what is called, and whether it has arguments."""


def check_determinism(bundle: Bundle, reached: Iterable[str]) -> Iterator[Problem]:
    """Note the first such call of each kind, in each file that the entrypoint reaches."""
    for name in reached:
        if name not in bundle.data or not (language := language_of(name)):
            continue
        find = _python_calls if language == "python" else _javascript_calls
        calls = sorted(find(bundle.text(name)))
        seeded = tuple(c.removesuffix("seed") for _, c, has in calls if has and c.endswith(".seed"))
        for pattern, what in ((_CLOCK, "the clock"), (_RANDOM, "random numbers")):
            for line, called, has_arguments in calls:
                is_fixed = has_arguments and called.endswith(_ONLY_BARE)
                if pattern.fullmatch(called) and not is_fixed and not called.startswith(seeded):
                    message = f"`{called}()` reads {what}, so the entrypoint is not deterministic."
                    message += " To test it, take the value as an argument."
                    yield bundle.problem(name, line, "nondeterministic", message, "note")
                    break


def _python_calls(source: str) -> Iterator[Call]:
    try:
        nodes = list(ast.walk(outline.parse(source, "")))
    except SkillError:  # reported as a syntax error
        return
    imported: dict[str, str] = {}
    for node in nodes:
        if isinstance(node, ast.Import):
            imported |= {alias.asname or alias.name: alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and not node.level:
            imported |= {a.asname or a.name: f"{node.module}.{a.name}" for a in node.names}
    for node in nodes:
        if isinstance(node, ast.Call):
            called, path = node.func, ""
            while isinstance(called, ast.Attribute):
                path = f".{called.attr}{path}"
                called = called.value
            if isinstance(called, ast.Name) and called.id in imported:
                yield node.lineno, imported[called.id] + path, bool(node.args or node.keywords)


def _javascript_calls(source: str) -> Iterator[Call]:
    from jupyter_skills.interpreter.javascript import tree

    for node in tree.walk(tree.parse(source)):
        if node.type in ("call_expression", "new_expression"):
            called = tree.field(node, "function") or f"new {tree.field(node, 'constructor')}"
            arguments = node.child_by_field_name("arguments")
            yield node.start_point.row + 1, called, bool(arguments and arguments.named_children)
