"""Keeps the line numbers in errors true to what the author wrote."""

import bisect
import difflib
from functools import lru_cache

from tree_sitter import Node

from jupyter_skills.interpreter.javascript import tree

MAX_TOKENS = 200_000

_NOT_RUN = frozenset(
    {
        "ambient_declaration",
        "comment",
        "function_signature",
        "import_statement",
        "interface_declaration",
        "type_alias_declaration",
        "type_annotation",
        "type_arguments",
        "type_parameters",
        *";,'\"(){}",  # which the stripper adds and drops as it likes
    }
)

_BLOCKS = ("program", "statement_block", "switch_case", "switch_default")
_UNPLACED = frozenset(
    {
        "arrow_function",
        "export_statement",
        "for_in_statement",
        "for_statement",
        "if_statement",
        "lexical_declaration",
        "return_statement",
        "switch_statement",
        "variable_declaration",
        "while_statement",
    }
)

Place = tuple[int, int]


def mark_statements(source: str) -> str:
    """Put an expression that does nothing before each statement whose place QuickJS forgets.

    Without it, a failure in `return order.total` is blamed on some line above.
    """
    marks = [mark for node in tree.find(tree.parse(source), _UNPLACED) if (mark := _mark(node))]
    closing = [(node.end_byte, node.end_byte, after) for node, _, after in reversed(marks)]
    opening = [(node.start_byte, node.start_byte, before) for node, before, _ in marks]
    return tree.apply(source, closing + opening)


def _mark(node: Node) -> tuple[Node, str, str] | None:
    """A node, and what to put before and after it."""
    parent = node.parent
    if parent is None or parent.has_error:
        return None
    if node.type == "arrow_function":
        body = node.children[-1]
        return None if body.type == "statement_block" else (body, "{void 0;return(", ")}")
    if parent.type in _BLOCKS:
        declaration = node.child_by_field_name("declaration")  # overloads must stay together
        return None if declaration and "function" in declaration.type else (node, "void 0;", "")
    return (node, "{void 0;", "}") if node.type == "return_statement" else None


def original_line(source: str, code: str, line: int, column: int) -> int | None:
    """The line of `source` that became this place in `code`, or None if that is not certain.

    The stripper prints the code afresh and keeps no map. It does keep the order of the tokens, so
    the two texts are aligned by those.
    """
    places, lines = _align(source, code)
    index = bisect.bisect_left(places, (line, column))
    # Failing a token at the place itself, the one before it on the same line will do.
    for near in (index, index - 1):
        if near in lines and places[near][0] == line:
            return lines[near]
    return None


@lru_cache(maxsize=16)
def _align(source: str, code: str) -> tuple[list[Place], dict[int, int]]:
    (old, old_places), (new, new_places) = _tokens(source), _tokens(code)
    if len(old) > MAX_TOKENS:
        return [], {}
    # Tokens are compared in threes, which are rare enough to make the search quick and sure.
    matcher = difflib.SequenceMatcher(None, _threes(old), _threes(new))
    lines = {
        j + step: old_places[i + step][0]
        for i, j, size in matcher.get_matching_blocks()
        if size
        for step in range(size + 2)
        if i + step < len(old) and j + step < len(new)
    }
    return new_places, lines


def _threes(tokens: list[str]) -> list[tuple[str, ...]]:
    return [tuple(tokens[start : start + 3]) for start in range(len(tokens))]


def _tokens(source: str) -> tuple[list[str], list[Place]]:
    leaves = [node for node in tree.walk(tree.parse(source), _NOT_RUN) if not node.child_count]
    tokens = ["0" if node.type == "number" else tree.text(node) for node in leaves]
    return tokens, [(node.start_point.row + 1, node.start_point.column + 1) for node in leaves]
