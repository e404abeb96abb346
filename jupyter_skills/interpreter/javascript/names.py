"""The globals that a JavaScript or TypeScript module uses, read from its text."""

from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from jupyter_skills.interpreter.javascript import tree
from jupyter_skills.interpreter.javascript.tree import field, text

_TYPES = frozenset(
    {
        "abstract_method_signature",
        "ambient_declaration",
        "function_signature",
        "implements_clause",
        "index_signature",
        "interface_declaration",
        "method_signature",
        "type_alias_declaration",
        "type_annotation",
        "type_arguments",
        "type_parameters",
        "type_predicate_annotation",
        "asserts_annotation",
        "type_query",
        "nested_type_identifier",
        "function_type",
        "constructor_type",
        "tuple_type",
    }
)
# The field of each kind of node that declares names.
_DECLARING = {
    "arrow_function": "parameter",
    "catch_clause": "parameter",
    "for_in_statement": "left",
    "optional_parameter": "pattern",
    "required_parameter": "pattern",
    "variable_declarator": "name",
}
_NAMED = ("function", "class", "enum", "module")
_CONDITIONAL = {"if_statement", "try_statement", "ternary_expression", "switch_statement"}
_NAMES = ("identifier", "shorthand_property_identifier")


class GlobalUse(NamedTuple):
    name: str
    line: int
    is_conditional: bool
    """Whether it is in a branch or a `try`, and so may never fail."""


def used_globals(source: str) -> Iterator[GlobalUse]:
    """The first use of each name that the module declares nowhere, and never tests by `typeof`."""
    root = tree.parse(source)
    if root.has_error:
        return
    known, uses = {"arguments"}, []
    for node in tree.walk(root, _TYPES):
        if node.type in _NAMES and not _is_export_name(node):
            uses.append(node)
        elif node.type == "import_statement":
            known.update(text(inner) for inner in tree.walk(node) if inner.type == "identifier")
        elif node.type in _DECLARING:
            known.update(tree.bound_names(node.child_by_field_name(_DECLARING[node.type])))
        elif node.type == "unary_expression" and field(node, "operator") == "typeof":
            known.add(field(node, "argument").strip("() "))
        elif node.type == "import_alias":
            known.add(text(node.named_children[0]))
        elif node.type == "enum_body":
            known.update(field(member, "name") or text(member) for member in node.named_children)
        if any(word in node.type for word in _NAMED):
            known.update(field(node, "name").split("."))
    for node in uses:
        if text(node) not in known:
            known.add(text(node))
            yield GlobalUse(text(node), node.start_point.row + 1, _is_conditional(node))


def defined_globals(source: str) -> set[str]:
    """The names that the module assigns to, as in `globalThis.NAME = …`."""
    nodes = tree.find(tree.parse(source), frozenset({"member_expression"}))
    return {
        field(node, "property")
        for node in nodes
        if "globalThis" in field(node, "object")
        and node.parent
        and "assignment" in node.parent.type
    }


def _is_export_name(node: Node) -> bool:
    """A name in `export { a as b }` is an export or a type, of which the engine's parser knows."""
    return bool(node.parent and node.parent.type in ("export_specifier", "namespace_export"))


def _is_conditional(node: Node) -> bool:
    while parent := node.parent:
        is_lazy = parent.type == "binary_expression" and node != parent.children[0]
        if is_lazy and field(parent, "operator") in ("&&", "||", "??"):
            return True
        if parent.type in _CONDITIONAL:
            return True
        node = parent
    return False
