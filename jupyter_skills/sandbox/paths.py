"""One spelling of paths for an agent, also in a sandbox that keeps its folders elsewhere."""

import re
from collections.abc import Mapping


def translate(text: str, places: Mapping[str, str]) -> str:
    """Replace each path that starts with a key of `places`, and leave longer paths and URLs."""
    moved = sorted((old for old, new in places.items() if old != new), key=len, reverse=True)
    if not moved:
        return text
    pattern = rf"""(?<![\w./~*}})-])(?<![\w}})]")({"|".join(map(re.escape, moved))})(?![\w.-])"""
    return re.sub(pattern, lambda match: places[match[1]], text)


def reverse(places: Mapping[str, str]) -> dict[str, str]:
    return {new: old for old, new in places.items()}
