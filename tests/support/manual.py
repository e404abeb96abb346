"""The manual's pages, and the examples in them."""

import re

from tests.support import REPOSITORY

PAGES = sorted([*REPOSITORY.glob("*.md"), *REPOSITORY.glob("docs/*.md")])


def blocks(page, language=r"\w*"):
    """The code blocks of a page, in order."""
    found = re.findall(r"^```(\w*)\n(.*?)^```", (REPOSITORY / page).read_text(), re.M | re.S)
    return [text for kind, text in found if re.fullmatch(language, kind)]


def example(page, words):
    """The first code block of `docs/PAGE.md` that has these words."""
    return next(text for text in blocks(f"docs/{page}.md") if words in text)
