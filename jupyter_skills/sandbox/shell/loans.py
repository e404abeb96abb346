"""Which of a skill's files a script opens by a path from the skill's top."""

import posixpath
import re
from collections.abc import Collection, Iterator

_LITERAL = re.compile(r"""(?<![\w/$}.-])(?:\./)?(\w[\w.@+-]*(?:/[\w.@+-]+)*)(/?)""")
_OPENED = r"""\(\s*['"](?:\./)?{}['"]"""
_OWN_FOLDERS = ("assets", "data", "references", "resources", "scripts", "templates")
_OF_ANY_PROJECT = re.compile(
    r"(?i)(?:agents|changelog|claude|license|package|pyproject|readme|requirements|skill|tsconfig)"
    r"\b[^/]*|(?:docs|evals|src|tests?)/.*"
)


def named_files(text: str, names: Collection[str]) -> Iterator[str]:
    """Those of a skill's files, and of its usual folders, that a script's text names.

    A script that looks for `README.md` means the project that it works on, so such a name is left.
    """
    for path, slash in set(_LITERAL.findall(text)):
        if path in names:
            is_meant = "/" in path or re.search(_OPENED.format(re.escape(path)), text)
            if is_meant and not _OF_ANY_PROJECT.fullmatch(path):
                yield path
        elif path.partition("/")[0] in _OWN_FOLDERS:
            folder = path if slash or "/" not in path else posixpath.dirname(path)
            is_meant = slash or re.search(_OPENED.format(re.escape(path)), text)
            if is_meant and any(name.startswith(f"{folder}/") for name in names):
                yield folder
