"""The top-level statements of a notebook's cells, and the names that each binds and uses."""

import ast
import logging
import symtable
import warnings
from collections.abc import Iterator
from dataclasses import dataclass

from jupyter_skills.errors import logging_suppress

_log = logging.getLogger(__name__)

Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef


class NotCarriedError(Exception):
    """A name cannot go into the module. The message says why, as a sentence about "It"."""


@dataclass(frozen=True)
class Statement:
    node: ast.stmt
    text: str

    @staticmethod
    def parse(text: str) -> "Statement":
        return Statement(ast.parse(text).body[0], text)

    def defines(self, name: str, line: int) -> bool:
        """Whether it is a `def` or a `class` of that name, with that line of its cell in it."""
        is_here = _first_line(self.node) <= line <= (self.node.end_lineno or 0)
        return is_here and isinstance(self.node, Definition) and self.node.name == name

    def binds(self, name: str) -> bool:
        match self.node:
            case ast.Assign(targets):
                return any(name in names_in(target, ast.Store) for target in targets)
            case ast.AnnAssign(target) | ast.AugAssign(target):
                return name in names_in(target, ast.Store)
        return isinstance(self.node, Definition) and self.node.name == name

    @property
    def target(self) -> ast.expr | None:
        """What it assigns to or calls, and so may change in place."""
        match self.node:
            case ast.Assign([target, *_]) | ast.AugAssign(target) | ast.Expr(ast.Call(target)):
                return target
        return None

    def uses(self, *, at_once: bool = False) -> list[str]:
        """The globals that it uses. With `at_once`, not those in the bodies of its functions."""
        names: set[str] = set()
        tables = [symtable.symtable(self.text, "<cell>", "exec")]
        for table in tables:
            names |= {
                s.get_name() for s in table.get_symbols() if s.is_global() and s.is_referenced()
            }
            tables += [
                child
                for child in table.get_children()
                if not (at_once and isinstance(self.node, Definition))
                or not isinstance(child, symtable.Function)
            ]
        return sorted(names)


def statements(cell: str) -> Iterator[Statement]:
    """Those that run at a cell's top level, also inside an `if`, a `with` or a `try`."""
    with logging_suppress(_log, "A cell is not Python", SyntaxError, ValueError):
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(cell)
        yield from _flatten(tree, cell.split("\n"))


def names_in(node: ast.AST, context: type[ast.expr_context] = ast.expr_context) -> set[str]:
    return {n.id for n in ast.walk(node) if isinstance(n, ast.Name) and isinstance(n.ctx, context)}


def _flatten(parent: ast.AST, lines: list[str]) -> Iterator[Statement]:
    previous_end = 0
    children = list(ast.iter_child_nodes(parent))
    for node, following in zip(children, [*children[1:], None], strict=False):
        if isinstance(node, ast.stmt):
            first, last = _first_line(node), node.end_lineno or 0
            is_alone = previous_end < first and getattr(following, "lineno", 0) != last
            is_whole_lines = is_alone and node.col_offset == 0
            text = "\n".join(lines[first - 1 : last]) if is_whole_lines else ast.unparse(node)
            yield Statement(node, text)
            previous_end = last
        if not isinstance(node, Definition | ast.expr):
            yield from _flatten(node, lines)


def _first_line(node: ast.stmt) -> int:
    return min(each.lineno for each in [node, *getattr(node, "decorator_list", ())])
