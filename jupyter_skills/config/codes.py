"""The codes of problems, as `check.ignore` names them."""

import fnmatch
from collections.abc import Iterable

from jupyter_skills.errors import did_you_mean

_LISTED = """
    altered-value broken-link byte-order-mark comment-in-value cut-off-change damaged-state
    declaration duplicate-key encoding entrypoint file-name grouping-folder import
    import-not-installed invalid-value invisible-unicode leading-blank lfs-pointer limit local-path
    long-body manifest-name memory merge-conflict metadata-structure missing-description
    missing-export missing-file missing-global missing-name missing-program missing-script
    missing-source missing-store name-format name-mismatch nested-skill newer-python
    no-final-newline no-frontmatter nondeterministic not-packed not-runnable outside-file
    outside-link ownerless-skill plugin-manifest renamed-source secret shadowed shell-line-ends
    similar-description source-unavailable stock-differs syntax too-long tools-list tools-split
    unclosed-frontmatter unknown-key unquoted-value unreadable upload-refused vague-description
    wrong-type yaml-anchor yaml-syntax
"""
CODES = frozenset(_LISTED.split())


def wrong_entry(entry: str) -> str | None:
    """Say why the text is neither `CODE` nor `CODE:SKILL`, if it is neither."""
    code, colon, skill = entry.partition(":")
    if code not in CODES:
        hint = did_you_mean(code, CODES) or " `check` shows each problem's code in brackets."
        return f"There is no check code {code!r}.{hint}"
    return f"Name a skill after the colon of {entry!r}." if colon and not skill.strip() else None


def ignores(entries: Iterable[str], code: str, *names: str) -> bool:
    """Whether an entry covers problems of that code, in a skill that has these names or in none."""
    parts = (entry.partition(":") for entry in entries)
    patterns = (pattern.strip() for own, _, pattern in parts if own == code)
    return any(not pattern or fnmatch.filter(names, pattern) for pattern in patterns)
