"""Makes a skill of the fields of its frontmatter, and holds them against the specification."""

import re
import unicodedata
from difflib import get_close_matches
from functools import lru_cache
from typing import Any

import yaml

from jupyter_skills.errors import Problem, Severity
from jupyter_skills.skill.model import BrokenSkill, Skill, SkillLocation
from jupyter_skills.skill.yaml_text import Document, Key

KNOWN = ("name", "description", "license", "compatibility", "metadata", "allowed-tools")
"""The keys of the specification."""
PROSE = ("description", "when_to_use")
"""The keys by which a model chooses a skill."""
MAX_LENGTHS = {"name": 64, "description": 1024, "compatibility": 500}

_HONOURED = {
    "when_to_use": "It is honoured here, and stock Deep Agents never shows it to the model.",
    "disable-model-invocation": "It is honoured here, and stock Deep Agents ignores it.",
}
_CLAUDE_CODE = (
    *("agent", "argument-hint", "arguments", "background", "context", "disallowed-tools"),
    *("effort", "hooks", "model", "paths", "shell", "user-invocable"),
)
_TRUE, _FALSE = ("true", "yes", "on", "1"), ("false", "no", "off", "0")
_NAME = re.compile(r"[^\W_]+(-[^\W_]+)*")
_TOOL = re.compile(r"(?:[^\s,(]|\([^()]*\)|\()+")
_MAYBE_TYPED = frozenset(yaml.SafeLoader.yaml_implicit_resolvers)
_resolve: Any = yaml.resolver.Resolver().resolve


def is_valid_name(name: str) -> bool:
    """Whether the specification allows the name: lower case, digits and single hyphens."""
    return len(name) <= MAX_LENGTHS["name"] and name == name.lower() and bool(_NAME.fullmatch(name))


def stock_reading(text: str) -> str | None:
    """What stock Deep Agents makes of a value that has no quotes, or None if it fails on it."""
    tag = _resolve(yaml.ScalarNode, text, (True, False)) if text[:1] in _MAYBE_TYPED else ":str"
    if tag.endswith((":str", ":null")):
        return text
    try:
        loader: Any = yaml.constructor.SafeConstructor()
        return str(loader.construct_object(yaml.ScalarNode(tag, text)))
    except (ValueError, yaml.YAMLError):
        return None


class Fields:
    """The frontmatter of one skill. What is wrong with it is added to `problems`."""

    def __init__(
        self, document: Document, text: str, home: SkillLocation, problems: list[Problem]
    ) -> None:
        self._document = document
        self._values: dict[str, Any] = document.value
        self._text = text
        self._home = home
        self._problems = problems

    def skill(self, body: str, body_line: int) -> Skill | BrokenSkill:
        description = self._prose("description")
        if not description:
            message = "There is no description. Say what the skill does, and when to use it."
            if slip := next((key for key in self._values if _meant(key) == "description"), None):
                message = f"There is no description. Did you mean `description` by `{slip}`?"
            self._report(("description",), "missing-description", message, "error")
            return BrokenSkill(self._home, tuple(self._problems))
        self._check_spelling()
        return Skill(
            name=self._name(),
            description=description,
            body=body,
            home=self._home,
            metadata=self._metadata(),
            license=self._prose("license"),
            compatibility=self._prose("compatibility"),
            allowed_tools=self._tools(),
            when_to_use=self._when_to_use(),
            model_invocable=self._model_invocable(),
            extra=self._extra(),
            lines=self._document.lines,
            body_line=body_line,
            problems=tuple(sorted(self._problems, key=lambda problem: problem.line or 0)),
        )

    def _prose(self, name: str) -> str | None:
        value = self._values.get(name)
        if value is None or self._document.is_null((name,)):
            return None
        if not isinstance(value, str):
            message = (
                f"`{name}` must be text. Stock Deep Agents shows it as Python. Use one string."
            )
            self._report((name,), "wrong-type", message)
            return None
        value = value.strip()
        if name != "name" and len(value) > MAX_LENGTHS.get(name, len(value)):
            message = f"`{name}` has {len(value):,} characters. Stock Deep Agents cuts it at"
            self._report((name,), "too-long", f"{message} {MAX_LENGTHS[name]:,}. Shorten it.")
        return value or None

    def _when_to_use(self) -> str | None:
        key = ("when_to_use",)
        value = self._values.get("when_to_use")
        if value is None or self._document.is_null(key):
            return None
        parts = value if isinstance(value, list) else [value]
        if not all(isinstance(part, str) for part in parts):
            self._report(key, "wrong-type", "`when_to_use` is ignored. Write it as one string.")
            return None
        return "; ".join(part.strip() for part in parts) or None

    def _model_invocable(self) -> bool:
        key = ("disable-model-invocation",)
        if key[0] not in self._values or self._document.is_null(key):
            return True
        value = str(self._values[key[0]]).strip().lower()
        if value not in _TRUE + _FALSE:
            message = f"`{key[0]}` takes true or false. Until it has one, it counts as true."
            self._report(key, "wrong-type", message)
        return value in _FALSE

    def _name(self) -> str:
        name, folder = self._prose("name"), self._home.folder_name
        if not name:
            message = (
                "There is no name, so the folder's is used. Stock Deep Agents drops the skill."
            )
            self._report(("name",), "missing-name", f"{message} Add `name: {folder}`.")
            return folder
        stock = "Stock Deep Agents allows this name, and other tools may refuse it."
        if not is_valid_name(name):
            message = "A name is at most 64 lower-case letters, digits and single hyphens."
            self._report(("name",), "name-format", f"{message} {stock} Rename {name!r}.")
        elif name != folder and _composed(name) != _composed(folder):
            message = f"The name {name!r} differs from the folder's, {folder!r}. {stock}"
            self._report(("name",), "name-mismatch", f"{message} Make them the same.")
        return name

    def _metadata(self) -> dict[str, Any]:
        key: Key = ("metadata",)
        metadata = self._values.get("metadata", {})
        if not isinstance(metadata, dict):
            if not self._document.is_null(key):
                message = "`metadata` is ignored, by stock Deep Agents too. Use `key: value` lines."
                self._report(key, "wrong-type", message)
            return {}
        if nested := [name for name, value in metadata.items() if not isinstance(value, str)]:
            message = "The specification allows only text under `metadata`. Stock Deep Agents turns"
            message += f" {nested[0]!r} into Python's spelling of it. Flatten it to be portable."
            self._report((*key, nested[0]), "metadata-structure", message, "note")
        elif key in self._document.inline:
            message = "Strict validators refuse braces here. Put each key on a line of its own."
            self._report(key, "metadata-structure", message, "note")
        return metadata

    def _tools(self) -> tuple[str, ...]:
        key = ("allowed-tools",)
        value = self._values.get("allowed-tools")
        if value is None or self._document.is_null(key):
            return ()
        if isinstance(value, list) and all(isinstance(tool, str) for tool in value):
            if key in self._document.inline:
                message = "The specification takes tools with spaces between them, and strict"
                message += " validators refuse brackets. Write them as in `Read Grep`."
                self._report(key, "tools-list", message, "note")
            return tuple(tool.strip() for tool in value if tool.strip())
        if not isinstance(value, str):
            message = "`allowed-tools` is ignored: it must be names, in one line or in a list."
            self._report(key, "wrong-type", message)
            return ()
        tools = tuple(_TOOL.findall(value))
        if (pieces := len(value.replace(",", " ").split())) != len(tools):
            message = f"Stock Deep Agents splits inside parentheses, and sees {pieces} tools where"
            message += f" you name {len(tools)}. If that matters, use patterns with no spaces."
            self._report(key, "tools-split", message)
        return tools

    def _extra(self) -> dict[str, Any]:
        extra = {name: value for name, value in self._values.items() if name not in KNOWN}
        for name in extra:
            meant = _meant(name)
            about = _about_key(name, None if meant in self._values else meant)
            self._report((name,), "unknown-key", *about)
        return extra

    def _check_spelling(self) -> None:
        """Report what a YAML loader makes of the text that its author did not mean."""
        for key in self._document.repeated:
            message = f"`{key[-1]}` is given twice. The last wins, in stock Deep Agents too."
            self._report(key, "duplicate-key", f"{message} Remove one.")
        for key in self._document.tagged:
            message = "A value that begins with `!` loses its first word, as a YAML tag. Stock Deep"
            self._report(key, "unquoted-value", f"{message} Agents may drop the skill. Quote it.")
        for key in self._document.anchored:
            message = "A value that begins with `&` loses its first word, as a YAML anchor."
            message += " Strict validators refuse anchors. Quote the value, or write it out."
            self._report(key, "yaml-anchor", message, "note")
        for key, event in self._document.plain.items():
            if event.value[:1] in _MAYBE_TYPED and key[-1] != "<<":
                self._check_type(key, event.value)
        for name in PROSE if "#" in self._text else ():
            event = self._document.plain.get((name,))
            rest = self._text[event.end_mark.index :].partition("\n")[0].strip() if event else ""
            if event and event.value and rest.startswith("#"):
                message = f"{rest!r} is lost: YAML takes it for a comment, so every tool reads"
                message += f" only {event.value!r}. Put `{name}` in quotes."
                self._report((name,), "comment-in-value", message)

    def _check_type(self, key: Key, text: str) -> None:
        if (seen := stock_reading(text)) is None:
            message = f"YAML takes {text!r} for a date or a number, and it is none. Stock Deep"
            self._report(key, "invalid-value", f"{message} Agents fails on it. Put it in quotes.")
        elif seen != text and key[0] in KNOWN and len(key) <= 2:
            message = f"Stock Deep Agents reads {text!r} as {seen!r}. Put it in quotes."
            self._report(key, "altered-value", message, "note")

    def _report(self, key: Key, code: str, message: str, severity: Severity = "warning") -> None:
        line = self._document.lines.get(key, 1)
        self._problems.append(Problem(self._home.locate(), line, code, severity, message))


def _composed(name: str) -> str:
    return unicodedata.normalize("NFC", name)


def _about_key(name: str, meant: str | None) -> tuple[str, Severity]:
    """Explain a key from outside the specification. A slip that costs an effect is a warning."""
    if name in _HONOURED or name in _CLAUDE_CODE:
        effect = _HONOURED.get(name, "It is kept, and has no effect here.")
        return f"`{name}` is Claude Code's key, and not in the specification. {effect}", "note"
    message = f"`{name}` is not in the specification. It is kept, and has no effect here."
    if name == "entrypoint":
        return f"{message} Move it under `metadata`.", "warning"
    if not meant:
        return message, "note"
    return f"{message} Did you mean {meant!r}?", "note" if meant in _CLAUDE_CODE else "warning"


@lru_cache(maxsize=256)
def _meant(name: str) -> str | None:
    """The key that a mistyped one was meant to be."""
    keys = {_letters(key): key for key in (*KNOWN, *_HONOURED, *_CLAUDE_CODE)}
    near = get_close_matches(_letters(name), keys, n=1, cutoff=0.85)
    return keys[near[0]] if near and keys[near[0]] != name else None


def _letters(key: str) -> str:
    return re.sub(r"[\W_]", "", key).casefold()
