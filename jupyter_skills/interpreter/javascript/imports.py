"""The imports that a JavaScript or TypeScript module spells out."""

from collections.abc import Iterator

from tree_sitter import Node

from jupyter_skills.interpreter.javascript import tree
from jupyter_skills.interpreter.resolver import Module

_VALUES = ("identifier", "shorthand_property_identifier")
_NOT_VALUES = frozenset(
    {"import_statement", "type_annotation", "nested_type_identifier", "type_query"}
)


def imports(module: Module) -> Iterator[tuple[str, int, bool]]:
    """Give each specifier, its line, and whether it only brings types and so is never loaded."""
    root = tree.parse(module.source)
    used = _used_values(root)
    for node in tree.walk(root, frozenset({"type_annotation", "type_alias_declaration"})):
        line = node.start_point.row + 1
        if node.type in ("import_statement", "export_statement"):
            if spec := tree.field(node, "source"):
                yield spec, line, module.language == "typescript" and _is_for_types(node, used)
        elif node.type == "call_expression" and tree.field(node, "function") == "import":
            arguments = node.children[-1].named_children
            if arguments and arguments[0].type == "string":
                yield tree.text(arguments[0])[1:-1], line, False


def required_names(module: Module) -> Iterator[tuple[str, str, int]]:
    """Give each specifier, a name that it must export for the module to load, and the line."""
    root = tree.parse(module.source)
    used = _used_values(root)
    for statement in root.named_children:
        spec, line = tree.field(statement, "source"), statement.start_point.row + 1
        if not spec or statement.has_error or tree.has(statement, "type"):
            continue
        for name, local in tree.imported_names(statement):
            if name != "*" and (local in used or module.language == "javascript"):
                yield spec, name, line
        for node in tree.find(statement, frozenset({"export_specifier"})):
            if not tree.has(node, "type"):
                yield spec, tree.field(node, "name"), line


def _used_values(root: Node) -> set[str]:
    own = (statement for statement in root.children if not tree.field(statement, "source"))
    nodes = (node for statement in own for node in tree.walk(statement, _NOT_VALUES))
    return {tree.text(node) for node in nodes if node.type in _VALUES}


def line_of(spec: str, module: Module) -> int | None:
    return next((line for found, line, _ in imports(module) if found == spec), None)


def _is_for_types(statement: Node, used: set[str]) -> bool:
    if tree.has(statement, "import_clause"):
        return not any(local in used for _, local in tree.imported_names(statement))
    return tree.has(statement, "type") or statement.has_error  # as `export type *` has
