"""Reads JSON that a person wrote, and names the cause when it is not JSON."""

import json
import re
from collections.abc import Callable
from typing import Any

from jupyter_skills.errors import SkillError

# Each is matched at the place where the parser stopped.
_CAUSES = {
    r"\s*\Z": "it ends too early. Close every bracket and brace",
    r"```|~~~": "a Markdown code fence has been pasted in. Remove the fence's lines",
    r"//|/\*|#": "JSON has no comments. Remove this one",
    r"(<{7}|={7}|>{7})": "a merge conflict is still marked here. Resolve it",
    r"'": "JSON takes only double quotes. Replace the single ones",
    "[\u201c\u201d\u2018\u2019]": "these quotes are curly. Replace them with straight double ones",
    r"(True|False|None)\b": "this is Python's spelling. Write true, false or null",
    r"[^\W\d][\w-]*\s*:": "this key has no quotes. Put it in double quotes",
    "[\uff0c\uff1a]": "this comma or colon is a full-width one. Type a plain one",
    "[\xa0\u3000\u200b\ufeff]": "a no-break, wide or invisible space stands here. Remove it",
    r"\\": "a backslash must be written twice. Add another",
    r"[\r\n\t]": r"a string has a line break or a tab in it. Close the string, or write \n or \t",
}


def load_json(
    text: str, path: str, object_pairs_hook: Callable[[list[tuple[str, Any]]], Any] | None = None
) -> Any:
    """Parse JSON, or raise a `SkillError` with the line and the cause.

    Args:
        text: The file's text, with no byte-order mark.
        path: Where a person finds the file.
        object_pairs_hook: Builds each object, as in `json.loads`.
    """
    try:
        return json.loads(text, object_pairs_hook=object_pairs_hook)
    except json.JSONDecodeError as error:
        index, cause = _cause(text, error)
        line = text.count("\n", 0, min(index, len(text.rstrip()))) + 1
    except RecursionError:
        line, cause = 1, "it is nested too deeply. Flatten it"
    except ValueError:
        line, cause = 1, "a number has too many digits. Put it in quotes"
    raise SkillError(f"This is not JSON: {cause}.", path=path, line=line)


def _cause(text: str, error: json.JSONDecodeError) -> tuple[int, str]:
    """Where the mistake is, and what to say of it."""
    before, rest = text[: error.pos].rstrip(), text[error.pos :]
    if not text.strip():
        return 0, "the file is empty. Fill it in, or remove it"
    # Python stops after a trailing comma until 3.12, and at it from 3.13.
    if (before.endswith(",") and rest.startswith(("]", "}"))) or re.match(r",\s*[\]}]", rest):
        index = error.pos if rest.startswith(",") else len(before) - 1
        return index, "a comma follows the last item. Remove it"
    for pattern, cause in _CAUSES.items():
        if re.match(pattern, rest):
            return error.pos, cause
    if not before:
        return error.pos, "other text comes before the first bracket or brace. Remove it"
    return error.pos, f"{error.msg.removesuffix(' at').lower()}. Check the quotes and commas here"
