"""The imports that a JavaScript or TypeScript module spells out."""

from collections.abc import Iterator

from tree_sitter import Node

from jupyter_skills.interpreter.javascript import tree
from jupyter_skills.interpreter.resolver import Module

_VALUES = ("identifier", "shorthand_property_identifier")
_NOT_VALUES = frozenset({"import_statement", "type_annotation", "nested_type_identifier"})


def imports(module: Module) -> Iterator[tuple[str, int, bool]]:
    """Give each specifier, its line, and whether it only brings types and so is never loaded."""
    root = tree.parse(module.source)
    used = {tree.text(node) for node in tree.walk(root, _NOT_VALUES) if node.type in _VALUES}
    for node in tree.walk(root, frozenset({"type_annotation", "type_alias_declaration"})):
        line = node.start_point.row + 1
        if node.type in ("import_statement", "export_statement"):
            if spec := tree.field(node, "source"):
                yield spec, line, module.language == "typescript" and _is_for_types(node, used)
        elif node.type == "call_expression" and tree.field(node, "function") == "import":
            arguments = node.children[-1].named_children
            if arguments and arguments[0].type == "string":
                yield tree.text(arguments[0])[1:-1], line, False


def line_of(spec: str, module: Module) -> int | None:
    return next((line for found, line, _ in imports(module) if found == spec), None)


def _is_for_types(statement: Node, used: set[str]) -> bool:
    if tree.has(statement, "import_clause"):
        return not any(local in used for _, local in tree.imported_names(statement))
    return tree.has(statement, "type") or statement.has_error  # as `export type *` has
