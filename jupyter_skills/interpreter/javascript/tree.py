"""Syntax trees of TypeScript, and of JavaScript, which the same grammar reads."""

from collections.abc import Iterable, Iterator
from functools import cache

import tree_sitter_typescript
from tree_sitter import Language, Node, Parser, Query, QueryCursor

_LANGUAGE = Language(tree_sitter_typescript.language_typescript())

Edit = tuple[int, int, str]
"""The bytes from one offset to another, and what is to replace them."""


def parse(source: str) -> Node:
    """Parse as much as can be parsed. Whether the code is valid is for the engine to say."""
    return Parser(_LANGUAGE).parse(source.encode(errors="replace")).root_node


def apply(source: str, edits: Iterable[Edit]) -> str:
    """Make edits that do not overlap, and keep every line where it was."""
    code, parts, position = source.encode(errors="replace"), [], 0
    for start, end, new in sorted(edits, key=lambda edit: edit[:2]):
        parts += [code[position:start], new.encode(), b"\n" * code.count(b"\n", start, end)]
        position = end
    return b"".join([*parts, code[position:]]).decode()


def text(node: Node | None) -> str:
    return node.text.decode() if node and node.text else ""


def field(node: Node, name: str) -> str:
    """The text of one of a node's fields, without quotes if it is a string."""
    child = node.child_by_field_name(name)
    return text(child)[1:-1] if child and child.type == "string" else text(child)


def has(node: Node, kind: str) -> bool:
    return any(child.type == kind for child in node.children)


def walk(root: Node, skip: frozenset[str] = frozenset()) -> Iterator[Node]:
    """Visit the nodes in the order of the source, leaving out the kinds in `skip` whole."""
    stack = [root]
    while stack:
        node = stack.pop()
        if node.type not in skip:
            yield node
            stack.extend(reversed(node.children))


def find(root: Node, kinds: frozenset[str]) -> list[Node]:
    """The nodes of some kinds, outer before inner. On a large tree this is faster than `walk`."""
    nodes = QueryCursor(_query(kinds)).captures(root).get("node", [])
    return sorted(nodes, key=lambda node: (node.start_byte, -node.end_byte))


@cache
def _query(kinds: frozenset[str]) -> Query:
    return Query(_LANGUAGE, f"[{' '.join(f'({kind})' for kind in kinds)}] @node")


def bound_names(pattern: Node | None) -> Iterator[str]:
    """The variables that a name or a destructuring pattern declares."""
    if pattern is None:
        return
    if pattern.type in ("identifier", "shorthand_property_identifier_pattern"):
        yield text(pattern)
    elif part := pattern.child_by_field_name("left") or pattern.child_by_field_name("value"):
        yield from bound_names(part)
    else:
        for child in pattern.named_children:
            yield from bound_names(child)


def imported_names(statement: Node) -> Iterator[tuple[str, str]]:
    """What an import statement takes at run time, and as what. `*` is the whole module."""
    if has(statement, "type"):
        return
    for node in walk(statement):
        if node.type == "import_specifier" and not has(node, "type"):
            yield field(node, "name"), field(node, "alias") or field(node, "name")
        elif node.type == "namespace_import":
            yield "*", text(node.named_children[-1])
        elif node.type == "identifier" and node.parent and node.parent.type == "import_clause":
            yield "default", text(node)
