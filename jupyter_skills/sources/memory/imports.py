"""The `@path` imports in a memory file, as Claude Code reads them."""

import re

MAX_IMPORT_DEPTH = 5
MAX_IMPORTS = 100

# Chinese and Japanese put no space around a path, and have punctuation of their own.
_MARKS = "\u2018-\u201d\u2026\u3001-\u3020\uff01-\uff0f\uff1a-\uff20"
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_IMPORT = (  # compiled on first use, as that is slow
    rf"(?<![^\s{_MARKS}{_UNSPACED}])@((?:[^\s\\{_MARKS}]|\\ )+?)"
    rf"(?:(?<=\.md)(?=[{_UNSPACED}])|(?![^\s\\{_MARKS}]|\\ ))"
)


def imports_in(text: str) -> list[str]:
    """The paths after an `@` in Markdown's prose. One in code or in a comment is no import."""
    if not re.search(_IMPORT, text):
        return []
    from markdown_it import MarkdownIt

    blocks = MarkdownIt("commonmark").disable(["emphasis", "escape"]).parse(text)
    prose = (t.content for block in blocks for t in block.children or () if t.type == "text")
    words = (word.partition("#")[0] for part in prose for word in re.findall(_IMPORT, part))
    paths = (word.replace("\\ ", " ").rstrip(".,;:!?)") for word in words)
    return list(dict.fromkeys(filter(None, paths)))


def looks_like_file(path: str) -> bool:
    """Whether a word was surely meant as a file, and is no handle or package such as `@acme/ui`."""
    return path.startswith(("./", "../", "~/", "/")) or path.endswith((".md", ".txt", ".json"))
