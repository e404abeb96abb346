"""Makes users' text safe to show to a person."""

import re

_HIDDEN = re.compile(
    r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f"  # control characters, but for tabs and line ends
    r"\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069"  # those that change the direction of text
    r"\u200b\u2028\u2029\u2060-\u2064\ufeff\U000e0000-\U000e007f"  # those that are not drawn
    r"\ud800-\udfff]|\r(?!\n)"
)


def visible(text: str) -> str:
    """Spell out the characters that could hide or reorder text, or command a terminal."""
    return _HIDDEN.sub(lambda found: ascii(found[0])[1:-1], text)
