"""Rewrites a cell of JavaScript, line for line, so that it can be run again and again."""

import json
from collections.abc import Iterator

from tree_sitter import Node

from jupyter_skills.interpreter.javascript import tree
from jupyter_skills.interpreter.javascript.lines import mark_statements
from jupyter_skills.interpreter.javascript.tree import Edit, field, text

_IMPORT = "__skills.import"  # see prelude.js


def prepare(source: str) -> str:
    """Make top-level declarations into `var`, and imports into calls that follow edits."""
    root = tree.parse(source)
    edits = [edit for statement in root.named_children for edit in _edits(statement)]
    for node in tree.walk(root):
        if node.type == "import" and node.parent and node.parent.type == "call_expression":
            edits.append(_replace(node, _IMPORT))
    return mark_statements(tree.apply(source, edits))


def declared(source: str) -> set[str]:
    """The variables that a cell declares at its top level."""
    return {
        name
        for statement in tree.parse(source).named_children
        for variable in statement.named_children
        if variable.type == "variable_declarator"
        for name in tree.bound_names(variable.child_by_field_name("name"))
    }


def _edits(node: Node) -> Iterator[Edit]:
    match node.type:
        case "lexical_declaration":
            yield _replace(node.children[0], "var")
            for variable in node.named_children:
                if variable.type == "variable_declarator" and not field(variable, "value"):
                    yield variable.end_byte, variable.end_byte, " = undefined"
        case "class_declaration" | "abstract_class_declaration":
            name = field(node, "name")
            yield node.start_byte, node.start_byte, f"var {name} = (() => {{ "
            yield node.end_byte, node.end_byte, f"; return {name}; }})();"
        case "export_statement" if declaration := node.child_by_field_name("declaration"):
            yield node.start_byte, declaration.start_byte, ""  # as when pasted from a module
            yield from _edits(declaration)
        case "return_statement" if node.next_named_sibling is None and node.named_children:
            value = node.named_children[0]
            yield node.start_byte, value.start_byte, ";("
            yield value.end_byte, value.end_byte, ")"
        case "import_statement" if not node.has_error:
            yield _replace(node, _import(node))


def _import(statement: Node) -> str:
    names = list(tree.imported_names(statement))
    if not names and tree.has(statement, "import_clause"):
        return ";"  # only types
    module = f"await {_IMPORT}({text(statement.child_by_field_name('source'))})"
    picked = ", ".join(f"{json.dumps(name)}: {local}" for name, local in names if name != "*")
    targets = [f"{{{picked}}}", *(local for name, local in names if name == "*")]
    return f"var {', '.join(f'{target} = {module}' for target in targets)};"


def _replace(node: Node, new: str) -> Edit:
    return node.start_byte, node.end_byte, new
