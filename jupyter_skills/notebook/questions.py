"""Keeps IPython from taking a question at the end of a magic's line for a request for help."""

import re

from IPython.core.inputtransformer2 import make_tokens_by_line

_QUESTION = re.compile(r"\s*(?:[\w.]+\s*=\s*)?%(?:skills|skill_run)\s+\S.*\?\s*")


def keep_questions(lines: list[str]) -> list[str]:
    """End such a line in empty quotes, which add nothing when it is split into words."""
    lines = list(lines)
    for tokens in make_tokens_by_line(lines):  # so that a line within a string is left alone
        row = next((token.start[0] - 1 for token in tokens if token.string.strip()), None)
        if row is not None and _QUESTION.fullmatch(lines[row]):
            lines[row] = f'{lines[row].rstrip()}""\n'
    return lines
