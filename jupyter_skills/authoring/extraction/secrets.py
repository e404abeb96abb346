"""Tells whether code from a notebook may hold a password or a key, which no skill should get."""

import re
from collections.abc import Sequence

from jupyter_skills.authoring.check.text import kind_of_key
from jupyter_skills.authoring.extraction.statements import Statement, names_in

SECRET_SOURCE = re.compile(r"\b(environ|getenv|getpass|keyring|dotenv\w*|input\()")

_QUOTE = re.compile("['\"]")
_SECRET_WORD = re.compile(
    r"(api|access|private|account)[_-]?key|token\b|secret|passw(or)?d|pwd\b|bearer |webhook", re.I
)
_PASSWORD = re.compile(
    r"""://[^\s/:@'"]*:[^\s/@{$'"]+@|(passw(or)?d|pwd)['"]?(: str)? *[:=] *['"][^\s{'"]+['"]""",
    re.I,
)


def holds_secret(code: str) -> bool:
    """Whether a password or a key is written out in the code."""
    return bool(_PASSWORD.search(code) or kind_of_key(code))


def may_hold_secret(assignment: str) -> bool:
    """Whether an assignment holds a secret, or has text in it and speaks of one."""
    is_suspect = _SECRET_WORD.search(assignment) or holds_secret(assignment)
    return bool(is_suspect and _QUOTE.search(assignment))


def may_come_from_secret(name: str, value: str, history: Sequence[Statement]) -> bool:
    """Whether a variable has text that may have come from the environment or the keyboard."""
    names = {name}
    for statement in reversed(history) if _QUOTE.search(value) else ():
        target = statement.target
        if any(map(statement.binds, names)) or (target and names & names_in(target)):
            if SECRET_SOURCE.search(statement.text):
                return True
            names |= names_in(statement.node)
    return False
