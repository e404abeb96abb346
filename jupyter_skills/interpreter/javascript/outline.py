"""The top level of a JavaScript or TypeScript module, read without running it."""

import inspect
import keyword
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from inspect import Parameter, Signature

from tree_sitter import Node

from jupyter_skills.interpreter.javascript import tree
from jupyter_skills.interpreter.javascript.tree import field, has, text
from jupyter_skills.interpreter.outline import Export, Outline, Reference, one_line

_TYPES = {"interface_declaration", "type_alias_declaration", "ambient_declaration"}
_LITERALS = {"number", "string", "true", "false", "null"}


class Code(str):
    """A type or a default in the author's words, which a signature shows without quotes."""

    def __repr__(self) -> str:
        return str(self)


@lru_cache(maxsize=2048)
def outline(source: str) -> Outline:
    found = Outline()
    statements = tree.parse(source).named_children
    scope: dict[str, Export | Reference | None] = {}  # None is a type, which is gone at run time
    docs = [_doc(statements, index) for index in range(len(statements))]
    for statement, doc in zip(statements, docs, strict=True):
        if statement.type == "import_statement":
            for name, local in tree.imported_names(statement):
                scope[local] = Reference(field(statement, "source"), name)
        declaration = statement.child_by_field_name("declaration") or statement
        if declaration.type in _TYPES:
            scope.setdefault(field(declaration, "name"), None)
        for export in _declared(declaration, doc):
            earlier = scope.get(export.name)  # an overload, which is where the doc comment is
            scope[export.name] = replace(export, doc=export.doc or getattr(earlier, "doc", ""))
    for statement, doc in zip(statements, docs, strict=True):
        if statement.type == "export_statement" and not has(statement, "type"):
            for name, item in _exported(statement, doc, scope, found.stars):
                if isinstance(item, Export) and item.name != name:
                    signature = item.signature.replace(item.name, name, 1)
                    item = replace(item, name=name, signature=signature)
                if item:
                    found.exports[name] = item
    return found


def _exported(
    statement: Node, doc: str, scope: dict[str, Export | Reference | None], stars: list[str]
) -> Iterator[tuple[str, Export | Reference | None]]:
    spec = field(statement, "source")
    if declaration := statement.child_by_field_name("declaration"):
        for export in _declared(declaration, ""):
            yield "default" if has(statement, "default") else export.name, scope[export.name]
    elif value := statement.child_by_field_name("value"):
        yield "default", scope.get(text(value), _describe("default", value, doc))
    elif has(statement, "*") and not statement.has_error:  # the grammar lacks `export type *`
        stars.append(spec)
    for clause in statement.named_children:
        if clause.type == "namespace_export":
            yield text(clause.named_children[-1]), Reference(spec, "*")
        elif clause.type == "export_clause":
            for item in clause.named_children:
                if item.type == "export_specifier" and not has(item, "type"):
                    name = field(item, "name")
                    origin = Reference(spec, name) if spec else scope.get(name, Export(name, name))
                    yield field(item, "alias") or name, origin


def _declared(node: Node, doc: str) -> Iterator[Export]:
    if node.type in ("lexical_declaration", "variable_declaration"):
        for variable in node.named_children:
            value = variable.child_by_field_name("value")
            for name in tree.bound_names(variable.child_by_field_name("name")):
                if value and name == field(variable, "name"):
                    yield _describe(name, value, doc, field(variable, "type"))
                else:
                    yield Export(name, name, doc)
    elif node.type not in _TYPES and (name := field(node, "name")):
        yield _describe(name, node, doc)


def _describe(name: str, node: Node, doc: str, annotation: str = "") -> Export:
    if "class" in node.type:
        return Export(name, f"class {name}", doc, "class")
    if "function" not in node.type:
        literal = f" = {text(node)}" if node.type in _LITERALS and not annotation else ""
        return Export(name, one_line(name + annotation + literal, 80), doc)
    listed = node.child_by_field_name("parameters")
    parameters = listed.named_children if listed else node.children_by_field_name("parameter")
    parameters = [p for p in parameters if p.type != "comment" and field(p, "pattern") != "this"]
    returns = field(node, "return_type")
    head = f"{name}{field(node, 'type_parameters')}({', '.join(map(text, parameters))}){returns}"
    prefix = "async " if has(node, "async") else ""
    return Export(name, prefix + one_line(head, 400), doc, "function", _python(parameters, returns))


def _python(nodes: list[Node], returns: str) -> Signature | None:
    """The signature in Python's terms. The keys of a last `{ options }` become keywords."""
    parameters: list[Parameter] = []
    for number, node in enumerate(nodes, 1):
        pattern = node.child_by_field_name("pattern") or node
        name = text(pattern).removeprefix("...")
        if not name.isidentifier():
            name = "options" if pattern.type == "object_pattern" else f"arg{number}"
        name += "_" * keyword.iskeyword(name)
        annotation = _annotation(field(node, "type"))
        if pattern.type == "rest_pattern":
            parameters.append(Parameter(name, Parameter.VAR_POSITIONAL, annotation=annotation))
            continue
        optional = has(node, "?") or any(p.default is not p.empty for p in parameters)
        default = one_line(field(node, "value"), 40) or ("undefined" if optional else "")
        kind = Parameter.POSITIONAL_OR_KEYWORD
        shown = Code(default) if default else Parameter.empty
        parameters.append(Parameter(name, kind, default=shown, annotation=annotation))
        if pattern.type == "object_pattern" and number == len(nodes):
            parameters += _keywords(pattern)
    try:
        return Signature(parameters, return_annotation=_annotation(returns))
    except ValueError:  # two of one name
        return None


def _keywords(pattern: Node) -> Iterator[Parameter]:
    for part in pattern.named_children:
        key = field(part, "left") or field(part, "key") or text(part)
        if key.isidentifier() and not keyword.iskeyword(key):
            default = Code(one_line(field(part, "right"), 40) or "undefined")
            yield Parameter(key, Parameter.KEYWORD_ONLY, default=default)


def _annotation(code: str) -> object:
    return Code(one_line(code.removeprefix(":"))) if code else Parameter.empty


def _doc(statements: list[Node], index: int) -> str:
    """The `/** comment */` just above a statement, or else the `//` lines there."""
    lines: list[str] = []
    if statements[index].type == "comment":
        return ""
    while index and (above := statements[index - 1]).type == "comment":
        node, comment = statements[index], text(above)
        trails = index > 1 and statements[index - 2].end_point.row == above.start_point.row
        if above.end_point.row < node.start_point.row - 1:
            break
        if comment.startswith("/**"):
            return inspect.cleandoc(re.sub(r"(?m)^[ \t]*\*", "", comment[3:-2])).strip()
        if trails or not comment.startswith("//"):
            break
        lines.insert(0, comment.lstrip("/").strip())
        index -= 1
    return "\n".join(lines)
