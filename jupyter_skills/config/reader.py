"""Turns the text of `skills.yaml` into a `Config`, or into an error with its line."""

import re
from collections.abc import Iterator
from dataclasses import fields, replace
from functools import cache
from pathlib import Path
from typing import Any

import pydantic
import yaml

from jupyter_skills.changes.rules import Rule
from jupyter_skills.config.checks import Mistake, mistakes
from jupyter_skills.config.model import (
    CheckConfig,
    Config,
    InterpreterConfig,
    SandboxConfig,
    SubagentConfig,
)
from jupyter_skills.config.model_spec import EXAMPLE, ModelSpec
from jupyter_skills.errors import ConfigError, SkillError, did_you_mean
from jupyter_skills.skill.files import decode
from jupyter_skills.skill.yaml_text import Document, Key, YamlError, load
from jupyter_skills.sources.spec import SourceSpec
from jupyter_skills.sources.state import CONFIG

# The class of each mapping, by its top key and how deep it lies.
_MAPPINGS: dict[tuple[object, int], type] = {
    ("sources", 2): SourceSpec,
    ("permissions", 2): Rule,
    ("subagents", 2): SubagentConfig,
    ("check", 1): CheckConfig,
    ("interpreter", 1): InterpreterConfig,
    ("sandbox", 1): SandboxConfig,
}
_NOT_KEYS = {"optional", "private", "number", "line"}
_EXPECTED = {
    "tuple_type": "a list, such as [a, b]",
    "dict_type": "a mapping of `key: value`",
    "dataclass_type": "a mapping of `key: value`",
    "string_type": "text",
    "bool_parsing": "true or false",
    "int_parsing": "a whole number",
    "float_parsing": "a number",
}


def read_config(data: bytes, root: Path) -> tuple[Config, frozenset[str]]:
    """Return the settings, and the top keys that the file gives a value."""
    document = _parse(data)
    values = {k: v for k, v in (document.value or {}).items() if not document.is_null((k,))}
    mistake = next(_wrong_keys(document), None)
    if mistake is None:
        try:
            config = _adapter().validate_python(_with_models(values, document))
        except pydantic.ValidationError as error:
            mistake = _explain(error.errors()[0])
        else:
            mistake = next(mistakes(config, root, default_sources="sources" not in values), None)
    if mistake:
        raise ConfigError(mistake.message, path=CONFIG, line=_line(document, mistake.key))
    rules = (
        replace(rule, number=index + 1, line=_line(document, ("permissions", index)))
        for index, rule in enumerate(config.permissions)
    )
    return replace(config, permissions=tuple(rules)), frozenset(values)


@cache
def _adapter() -> pydantic.TypeAdapter[Config]:
    return pydantic.TypeAdapter(Config)


def _parse(data: bytes) -> Document:
    try:
        document = load(decode(data, CONFIG))
    except SkillError as error:
        raise ConfigError(error.message, path=CONFIG, line=error.line) from None
    except YamlError as error:
        way = "Shorten it." if error.limit else "Check the line's quotes and indentation."
        message = f"This cannot be read as YAML: {error}. {way}"
        raise ConfigError(message, path=CONFIG, line=error.line) from None
    if document.value and not isinstance(document.value, dict):
        raise ConfigError("This must be a mapping of `key: value`.", path=CONFIG, line=1)
    return document


def _with_models(values: dict[str, Any], document: Document, key: Key = ()) -> dict[str, Any]:
    """Put a `ModelSpec` in place of each model that is a mapping, here and in the subagents."""
    values, here = dict(values), (*key, "model")
    if not key and isinstance(values.get("subagents"), list):
        values["subagents"] = [
            _with_models(each, document, ("subagents", n)) if isinstance(each, dict) else each
            for n, each in enumerate(values["subagents"])
        ]
    try:
        if isinstance(values.get("model"), list):
            raise ConfigError(f"`model` must be a name, or a mapping such as {EXAMPLE}.")
        if isinstance(values.get("model"), dict):
            values["model"] = ModelSpec.from_mapping(_typed(values["model"], document, here))
    except ConfigError as error:
        raise ConfigError(error.message, path=CONFIG, line=_line(document, here)) from None
    return values


def _typed(value: Any, document: Document, key: Key) -> Any:
    """Read numbers, `true`, `false` and `null` as such, for settings whose types we do not know."""
    if isinstance(value, dict):
        return {name: _typed(each, document, (*key, name)) for name, each in value.items()}
    if isinstance(value, list):
        return [_typed(each, document, (*key, n)) for n, each in enumerate(value)]
    is_quoted = key in document.lines and key not in document.plain
    is_typed = re.fullmatch(r"-?\d{1,18}(\.\d+)?|[Tt]rue|[Ff]alse|null|~|", value)
    return yaml.safe_load(value) if is_typed and not is_quoted and key[-1] != "api_key" else value


def _wrong_keys(document: Document) -> Iterator[Mistake]:
    for key in document.repeated:
        yield Mistake(key, f"`{key[-1]}` is given twice. Merge the two.")
    for key in document.lines:
        owner = Config if len(key) == 1 else _MAPPINGS.get((key[0], len(key) - 1))
        if owner and isinstance(key[-1], str) and key[-1] != "<<":
            known = [field.name for field in fields(owner) if field.name not in _NOT_KEYS]
            if key[-1] not in known:
                hint = did_you_mean(key[-1], known) or f" The keys here are: {', '.join(known)}."
                yield Mistake(key, f"There is no key `{key[-1]}`.{hint}")


def _explain(error: Any) -> Mistake:
    key: Key = error["loc"]
    name = next(part for part in reversed(key) if isinstance(part, str))
    if error["type"] == "missing":
        return Mistake(key, f"`{name}` is missing here. Add it.")
    if error["type"] == "literal_error":
        choices = error["ctx"]["expected"]
        hint = did_you_mean(str(error["input"]), re.findall(r"'(\w+)'", choices))
        return Mistake(key, f"`{name}` takes {choices}, not {error['input']!r}.{hint}")
    subject = f"`{name}`" if key[-1] == name else f"Each entry of `{name}`"
    expected = _EXPECTED.get(error["type"])
    return Mistake(
        key, f"{subject} must be {expected}." if expected else f"`{name}`: {error['msg']}."
    )


def _line(document: Document, key: Key) -> int:
    """The line of the key, or of the nearest one above it that the file has."""
    prefixes = (key[:length] for length in range(len(key), 0, -1))
    return next((document.lines[prefix] for prefix in prefixes if prefix in document.lines), 1)
