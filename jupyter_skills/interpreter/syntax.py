"""Turns Python that imports from `@/skills/` into plain Python with the same lines."""

import keyword
import re

from jupyter_skills.sandbox.guest.loader import IMPORTER
from jupyter_skills.skill.model import IMPORT_PREFIX

_SPACE = r"(?:[ \t]|\\\r?\n)"
_SPEC = rf"{IMPORT_PREFIX}[^\s,;#()\\]*"
_NAME = rf"[\w$]+(?:{_SPACE}+as{_SPACE}+\w+)?"
_MODULE = rf"{_SPEC}(?:{_SPACE}+as{_SPACE}+\w+)?"
_COMMA = rf"{_SPACE}*,{_SPACE}*"
# Python's tokenizer gives up on a name like `3d-tools` and on IPython's escapes. This pattern
# steps over strings, comments and escapes whole, so that it finds only real statements.
_SCANNER = re.compile(
    rf"""
      \#.* | ^[ \t]*[!%].*
    | (?P<long>'''|\"\"\") (?:\\[\s\S]|[^\\])*? (?P=long)
    | (?P<short>['"]) (?:\\[\s\S]|[^\\\n])*? (?P=short)
    | (?P<lead>(?:^|[;:])[ \t]*) (?:
        from{_SPACE}+(?P<spec>{_SPEC}){_SPACE}+import\b{_SPACE}*
            (?P<names> \* | \((?:\#.*|[^#()])*+\) | {_NAME}(?:{_COMMA}{_NAME})* )
        | import{_SPACE}+(?P<modules>{_MODULE}(?:{_COMMA}{_MODULE})*)
      ) (?=[ \t]*(?:[;\#]|\r?$))
    """,
    re.MULTILINE | re.VERBOSE,
)


def python_name(skill_name: str) -> str:
    """The variable that a skill is bound to: `order-helpers` becomes `order_helpers`."""
    name = "".join(c if f"_{c}".isidentifier() else "_" for c in skill_name)
    if keyword.iskeyword(name):
        return f"{name}_"
    return name if name.isidentifier() else f"_{name}"


def rewrite(source: str, importer: str = IMPORTER) -> str:
    """Replace each import from `@/skills/` by a call of the expression `importer`.

    It is called with the specifier and any names, as `Interpreter.import_names` is.
    """
    if IMPORT_PREFIX not in source:
        return source
    return _SCANNER.sub(lambda match: _replace(match, importer), source)


def _replace(match: re.Match[str], importer: str) -> str:
    if match["lead"] is None:
        return match[0]
    pairs = _pairs(match["names"] or match["modules"])
    if not pairs:
        return match[0]  # Python reports it
    if match["modules"]:
        targets = [alias or python_name(spec.removeprefix(IMPORT_PREFIX)) for spec, alias in pairs]
        values = "".join(f"{importer}({spec!r}), " for spec, _ in pairs)
    else:
        targets = [alias or name for name, alias in pairs]
        values = f"{importer}({match['spec']!r}, {', '.join(repr(name) for name, _ in pairs)})"
    head = "globals().update" if targets == ["*"] else f"[{', '.join(targets)}] = "
    newlines = "\n" * match[0].count("\n")
    return f"{match['lead']}{head}({values}{newlines})"


def _pairs(clause: str) -> list[tuple[str, str | None]]:
    """Read `a, b as c` as names and their aliases. Returns nothing if it is malformed."""
    pairs: list[tuple[str, str | None]] = []
    for item in re.sub(r"#.*|[()\\]", " ", clause).rstrip().removesuffix(",").split(","):
        match item.split():
            case [name]:
                pairs.append((name, None))
            case [name, "as", alias]:
                pairs.append((name, alias))
            case _:
                return []
    return pairs
