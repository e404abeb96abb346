"""The JavaScript that stands in for what is not JavaScript: JSON files and Python skills."""

import json
from typing import Any

from jupyter_skills.interpreter.errors import SkillSyntaxError
from jupyter_skills.interpreter.javascript.values import encode
from jupyter_skills.interpreter.resolver import Module


def json_module(module: Module) -> str:
    """Export a JSON file's value as the default, and the keys of an object by name."""
    try:
        value = json.loads(module.source, parse_constant=_refuse)
    except (ValueError, RecursionError) as error:
        message = f"The file is not valid JSON: {getattr(error, 'msg', error)}."
        line = getattr(error, "lineno", None)
        raise SkillSyntaxError(message, path=module.path, line=line) from None
    keys = value if isinstance(value, dict) and len(value) <= 1000 else ()
    named = {key: f"data[{json.dumps(key)}]" for key in keys if key.isidentifier()}
    data = f"const data = JSON.parse({json.dumps(module.source)});"
    return data + _module({**named, "default": "data"})


def python_module(spec: str, functions: list[str], constants: dict[str, Any]) -> str:
    """Export a Python skill's constants, and async functions that ask the host to call its own."""
    call = "{{ {0}: (...args) => __skills.python({1}, {0}, args) }}[{0}]"
    calls = {name: call.format(json.dumps(name), json.dumps(spec)) for name in functions}
    data = {name: f"__skills.decode({json.dumps(encode(v))})" for name, v in constants.items()}
    return _module(calls | data)


def _refuse(constant: str) -> None:
    raise ValueError(f"it has no {constant}")


def _module(values: dict[str, str]) -> str:
    return "".join(
        f"const _{number} = {value}; export {{ _{number} as {json.dumps(name)} }};"
        for number, (name, value) in enumerate(values.items())
    )
