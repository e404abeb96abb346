"""Tells Python that needs a later release than this one from Python that is wrong."""

import ast
import sys
import warnings
from collections.abc import Iterator

import tree_sitter_python
from tree_sitter import Language, Node, Parser

from jupyter_skills.interpreter.javascript.tree import Edit, apply, text, walk
from jupyter_skills.interpreter.syntax import rewrite

_LANGUAGE = Language(tree_sitter_python.language())


def needed_release(source: str) -> str | None:
    """For source that does not parse here, the release that it would parse in, if there is one.

    A grammar that knows the later syntax finds it. Once that is taken out, this Python judges the
    rest, so that a real mistake is never excused.
    """
    source = rewrite(source)
    found = list(_later_syntax(Parser(_LANGUAGE).parse(source.encode()).root_node))
    for release in sorted({release for release, _ in found if release > sys.version_info[:2]}):
        edits: list[Edit] = []
        for edit in sorted((e for r, e in found if r <= release), key=lambda e: (e[0], -e[1])):
            if not edits or edit[0] >= edits[-1][1]:  # the outermost of nested strings
                edits.append(edit)
        if _parses(apply(source, edits)):
            return f"{release[0]}.{release[1]}"
    return None


def _later_syntax(root: Node) -> Iterator[tuple[tuple[int, int], Edit]]:
    for node in walk(root):
        if node.has_error:
            continue
        start, end = node.start_byte, node.end_byte
        if node.type == "string":
            prefix = text(node.children[0]).lower()
            if "t" in prefix or "f" in prefix:
                # `apply` puts the line breaks after the edit, and so inside the triple quotes.
                release = (3, 14) if "t" in prefix else (3, 12)
                yield release, (start, end - 1, '"""')
                yield release, (end - 1, end, '"""')
        elif node.type in ("function_definition", "class_definition"):
            if parameters := node.child_by_field_name("type_parameters"):
                yield (3, 12), (parameters.start_byte, parameters.end_byte, "")
        elif node.type == "type_alias_statement":
            yield (3, 12), (start, node.children[1].end_byte, "alias")
        elif node.type == "except_clause":
            kinds = node.children_by_field_name("value")
            # `except Error, e` is Python 2's.
            if len(kinds) > 1 and not text(kinds[-1]).rpartition(".")[2].islower():
                yield (3, 14), (kinds[0].end_byte, kinds[-1].end_byte, "")


def _parses(source: str) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True
