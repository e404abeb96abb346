"""What stock Deep Agents makes of a skill, worked out without its slow import.

A test holds this against the real loader.
"""

import os
import re
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

import yaml

from jupyter_skills.skill.fields import MAX_LENGTHS
from jupyter_skills.skill.files import MANIFEST
from jupyter_skills.skill.model import BrokenSkill, Skill
from jupyter_skills.sources.paths import SKILLS, join

Verdict = Literal["loads", "alters", "drops", "unknown"]

_FRONTMATTER = re.compile(r"(?>---\s*\n)(.*?)\n---\s*\n", re.DOTALL)
# Stock uses PyYAML's Python parser. The C one is ten times as fast, and differs only around these.
_DIVISIVE = re.compile(
    r"[\t\x85\u2028\u2029\ufeff]|\r(?!\n|\Z)|\\[uU]|[\n:?-] *[\[{!&*?%]|[|>]\S*#"
)
# Most frontmatter is only lines of plain words, which every loader reads alike.
_WORDS = r"(?!(?i:null)\b)[A-Za-z][ -~\xa1-\u2027]*\n"
_KEY = r"(?!(?i:yes|no|on|off|true|false|null):)[a-z][a-z_-]*"
_PLAIN = re.compile(rf"---\n(?:[a-z]+: {_WORDS}|metadata:\n(?:  {_KEY}: {_WORDS})+)+---\n")


class Stock(NamedTuple):
    """A verdict, and its reason as the end of a sentence that begins "Stock Deep Agents"."""

    verdict: Verdict
    reason: str = ""
    field: str = ""
    """The first field that is altered."""
    is_missed: bool = False
    """Whether stock never finds the file, whatever it holds."""


class _Dropped(Exception):
    """Holds the reason."""


def judge(skill: Skill | BrokenSkill, data: bytes | None) -> Stock:
    """Say whether the stock loader gives the model what the author wrote in `data`."""
    if miss := _missed(skill):
        return Stock("drops", f"misses it, as {miss}", is_missed=True)
    is_refused = any(p.code == "limit" and p.severity == "error" for p in skill.problems)
    if data is None or is_refused:
        return Stock("unknown", "is not judged on a file that cannot be read here")
    if not skill.problems and _PLAIN.match(data.decode()):
        return Stock("loads")
    try:
        seen = _load(data, sound=isinstance(skill, Skill))
    except _Dropped as error:
        return Stock("drops", str(error))
    if isinstance(skill, BrokenSkill):
        shown = seen["description"][:80]
        return Stock("alters", f"lists it with the description {shown!r}", "description")
    return next(_alterations(skill, seen), Stock("loads"))


def _missed(skill: Skill | BrokenSkill) -> str | None:
    home = skill.home
    if home.manifest != MANIFEST:
        return f"its file is named {home.manifest}"
    if any(problem.code in ("grouping-folder", "nested-skill") for problem in skill.problems):
        return "it lies below another folder"
    if home.path == join(SKILLS, home.source) and home.location != ".":  # a skill opened alone
        return "its folder is itself the source"
    if home.disk_path:
        for path in (home.disk_path, f"{home.disk_path}/{MANIFEST}"):
            if os.path.islink(path):
                source = os.path.realpath(os.path.dirname(home.disk_path))
                if not os.path.realpath(path).startswith(source + os.sep):
                    return "it is linked from outside its source"
    return None


def _load(data: bytes, *, sound: bool) -> dict[str, Any]:
    """The fields as stock reads them. `sound` says that the YAML is known to be within limits."""
    try:
        found = _FRONTMATTER.match(data.decode())
    except UnicodeDecodeError:
        raise _Dropped("drops it, as it is not UTF-8") from None
    if not found:
        raise _Dropped("drops it, as it finds no frontmatter")
    is_plain = sound and not _DIVISIVE.search(f"\n{found[1]}")
    try:
        values = yaml.load(found[1], yaml.CSafeLoader if is_plain else yaml.SafeLoader)
    except yaml.YAMLError:
        raise _Dropped("drops it, as it cannot read the YAML") from None
    except Exception as error:  # PyYAML lets through whatever a constructor raises
        raise _Dropped(f"fails on it, and the whole run with it ({error})") from None
    values = values if isinstance(values, dict) else {}
    texts = ("name", "description", "license", "compatibility")
    seen: dict[str, Any] = {name: str(values.get(name, "")).strip() for name in texts}
    if not seen["name"] or not seen["description"]:
        raise _Dropped("drops it, for want of a name or a description")
    for name in ("description", "compatibility"):
        seen[name] = seen[name][: MAX_LENGTHS[name]]
    metadata = values.get("metadata")
    pairs = metadata.items() if isinstance(metadata, dict) else ()
    seen["metadata"] = {str(key): str(value) for key, value in pairs}
    tools = values.get("allowed-tools")
    tools = tools.replace(",", " ").split() if isinstance(tools, str) else tools
    tools = tools if isinstance(tools, list) else []
    seen["allowed-tools"] = [t.strip() for t in tools if isinstance(t, str) and t.strip()]
    return seen


def _alterations(skill: Skill, seen: dict[str, Any]) -> Iterator[Stock]:
    meant = {
        "name": skill.own_name,
        "description": skill.description,
        "license": skill.license or "",
        "compatibility": skill.compatibility or "",
        "allowed-tools": list(skill.allowed_tools),
        "metadata": skill.metadata,
    }
    for field, value in meant.items():
        if seen[field] != value:
            shown = repr(seen[field])
            shown = shown if len(shown) <= 80 else f"{shown[:38]} … {shown[-38:]}"
            yield Stock("alters", f"reads `{field}` as {shown}", field)
    line = skill.lines.get(("description",))
    if any((p.code, p.line) == ("comment-in-value", line) for p in skill.problems):
        yield Stock("alters", "cuts `description` at the `#`", "description")
