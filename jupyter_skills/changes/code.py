"""Which of a skill's files can run, or decide what runs."""

import ast
import posixpath
import re

from jupyter_skills.skill.files import File

_CODE = re.compile(
    r".*\.(py|pyw|pth|ipy|ipynb|so|pyd|dll|dylib|pkl|pickle"
    r"|js|jsx|cjs|mjs|ts|tsx|cts|mts|wasm|sh|bash|zsh|bat|cmd|ps1|exe|php|pl|r|rb)"
    # pytest runs the first as a doctest, and takes options and plugins from the others.
    r"|test.*\.txt|\.?pytest\.(ini|toml)|pyproject\.toml|tox\.ini|setup\.cfg",
    re.IGNORECASE,
)
_MAX_INERT_BYTES = 4096


def may_be_code(name: str) -> bool:
    """Whether a file of this name must be read to tell if it is code."""
    base = posixpath.basename(name)
    return bool(_CODE.fullmatch(base)) or not posixpath.splitext(base)[1]


def is_code(name: str, file: File) -> bool:
    """Whether a file is a program, a module, a notebook, a pickle or settings for pytest."""
    if _CODE.fullmatch(posixpath.basename(name)):
        return not file.link
    return may_be_code(name) and (file.executable or file.data.startswith(b"#!"))


def is_inert(name: str, file: File) -> bool:
    """Whether code does nothing by itself, and so is the same in many unrelated skills."""
    if len(file.data) > _MAX_INERT_BYTES:
        return False
    if not name.endswith(".py"):
        return not file.data.strip()
    try:
        body = ast.parse(file.data).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    is_package = posixpath.basename(name) == "__init__.py"
    return all(_is_blank(node) or (is_package and _is_boilerplate(node)) for node in body)


def _is_blank(node: ast.stmt) -> bool:
    return isinstance(node, ast.Pass) or (
        isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    )


def _is_boilerplate(node: ast.stmt) -> bool:
    """Whether a statement is an import of the package's own names, `__all__` or `__version__`."""
    match node:
        case ast.ImportFrom(level=level):
            return level > 0
        case ast.Assign([ast.Name("__all__" | "__version__")], value):
            parts = value.elts if isinstance(value, ast.List | ast.Tuple) else [value]
            return all(isinstance(part, ast.Constant) for part in parts)
    return False
